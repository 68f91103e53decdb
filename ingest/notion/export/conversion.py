"""Presenting any Notion export as one in Markdown and CSV, with an id in each page's name."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import quote

from index.errors import SunbaeError
from ingest.archive import ArchiveEntry
from ingest.files.reader import FileReader
from ingest.notion.export.html_page import HtmlPage, HtmlTable, convert_page
from ingest.notion.export.names import ExportName, file_name, merged_path, parse_name


class HtmlConverter:
    """Replaces an export's HTML pages by Markdown and CSV files, which it writes to `scratch`."""

    def __init__(self, entries: list[ArchiveEntry], reader: FileReader, scratch: Path) -> None:
        self._reader, self._scratch, self._written = reader, scratch, 0
        self._folders = {folder for entry in entries for folder in merged_path(entry).parents}
        # The ending and id of each file that the export already has.
        self._present = {(e.path.suffix.lower(), n.id) for e in entries if (n := file_name(e.path))}
        # In a Markdown export, an HTML file is an attachment.
        self._is_html = not any(ending == ".md" for ending, _ in self._present)

    def convert(self, entry: ArchiveEntry) -> Iterator[ArchiveEntry]:
        """Yield the files that stand for an entry, which is itself unless it is an HTML page."""
        if not (self._is_html and entry.path.suffix.lower() == ".html"):
            yield entry
            return
        name, path = file_name(entry.path), merged_path(entry)
        try:
            page = self._reader.run(convert_page, entry.read())
        except SunbaeError as error:
            failing = replace(entry, path=path.with_suffix(".md"), open=partial(_fail, error))
            yield failing if name else entry
            return
        if not (page and (name or page.id)):
            yield entry
            return
        # A page whose name has lost its id still has it inside.
        name = name or ExportName(path.stem, page.id)
        yield self._write(entry, path.with_name(f"{name.title} {name.id}.md"), page.markdown)
        yield from self._tables(entry, name, page)

    def _tables(
        self, entry: ArchiveEntry, name: ExportName, page: HtmlPage
    ) -> Iterator[ArchiveEntry]:
        for table in page.tables:
            if (".csv", table.id or name.id) not in self._present:
                self._present.add((".csv", table.id or name.id))
                yield self._write(entry, self._table_path(entry, name, table), table.csv)

    def _table_path(self, entry: ArchiveEntry, name: ExportName, table: HtmlTable) -> PurePosixPath:
        """Return where a database's CSV would be: beside the folder of its rows."""
        beside = merged_path(entry).parent
        if not table.id:
            return beside / f"{name.title} {name.id}.csv"
        endings = (f" {name.id}", f" {name.id[:4]}-{name.id[-4:]}", "")
        folders = (beside / (name.title + ending) for ending in endings)
        own = next((folder for folder in folders if folder in self._folders), beside)
        # The rows of a linked view lie in another database's folder.
        rows = beside / table.folder
        title = rows.name if rows.parent == own else table.title.replace("/", " ")
        return own / f"{named.title if (named := parse_name(title)) else title} {table.id}.csv"

    def _write(self, entry: ArchiveEntry, path: PurePosixPath, text: str) -> ArchiveEntry:
        self._written += 1
        file = self._scratch / str(self._written)
        size = file.write_bytes(text.encode(errors="replace"))
        return replace(entry, path=path, size=size, open=lambda: file.open("rb"))


def restore_ids(
    entries: list[ArchiveEntry], strays: list[ArchiveEntry], export: Path, source: str
) -> tuple[list[ArchiveEntry], dict[str, str]]:
    """Rename the Markdown and CSV files that belong to no page, as pages of their own.

    Return all the entries, and the link to the file of each page whose id had to be made up. A page
    whose folder has kept its id gets that.
    """
    folders = {folder for entry in entries for folder in merged_path(entry).parents}
    kept = {f.parent / name.title: name.id for f in sorted(folders) if (name := parse_name(f.name))}
    renamed, links = {}, {}
    for entry in filter(is_page_file, strays):
        path = merged_path(entry)
        title = path.stem.removesuffix("_all")
        if not (id := kept.get(path.parent / title)):
            id = hashlib.sha256(f"{source}/{path.parent / title}".encode()).hexdigest()[:32]
            inside = "/" if export.is_dir() else "#"
            links[id] = f"{export.resolve().as_uri()}{inside}{quote(str(entry.path))}"
        named = path.with_name(f"{title} {id}{path.name[len(title) :]}")
        renamed[entry.path] = replace(entry, path=named)
    return [renamed.get(entry.path, entry) for entry in entries], links


def is_page_file(entry: ArchiveEntry) -> bool:
    return entry.path.suffix.lower() in (".md", ".csv")


def _fail(error: SunbaeError) -> IO[bytes]:
    raise error
