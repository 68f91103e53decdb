"""Parsing the names of an export's files and folders, and recognising an export by them."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import unquote

from index.links import notion_id
from ingest.archive import ArchiveEntry

# The cursor that holds the version of the export that was last read whole.
CURSOR = "export"
_PAGE_EXTENSIONS = (".md", ".csv", ".html")
# `Title <id>`, with `_all` for a CSV of every row. Notion writes the spaces in an attachment's name
# as underscores, so an attachment is not mistaken for a page.
_TITLE_AND_ID = re.compile(r"(?:(.*) )?([0-9a-f]{32})(_all)?", re.IGNORECASE | re.DOTALL)
# The folders that unpacking an export adds. Each part of a split export has its own, and a page's
# children may be in another part, so these folders are ignored.
_WRAPPER_FOLDER = re.compile(
    r"(?:[0-9a-f-]+_)?Export\w*-(?:\S*Part-\d+|[0-9a-f-]{36})", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class ExportName:
    """A parsed `Title <id>` name. The title has lost its punctuation and may be truncated."""

    title: str
    id: str
    # Whether the name ends in `_all`, as that of a CSV with all of a database's rows does.
    all_rows: bool = False


def parse_name(stem: str) -> ExportName | None:
    """Parse a folder name or a file name without its extension. None if it has no Notion id."""
    found = _TITLE_AND_ID.fullmatch(stem)
    return found and ExportName((found[1] or "").strip(), found[2].lower(), bool(found[3]))


def file_name(path: PurePosixPath) -> ExportName | None:
    """Return the parsed name of a page's or database's file, or None for an attachment."""
    return parse_name(path.stem) if path.suffix.lower() in _PAGE_EXTENSIONS else None


def merged_path(entry: ArchiveEntry) -> PurePosixPath:
    """Return a file's path without wrapper folders, as if the export had come in one part."""
    folders = (name for name in entry.path.parent.parts if not _WRAPPER_FOLDER.fullmatch(name))
    return PurePosixPath(*folders, entry.path.name)


def decode_path(path: str) -> str:
    """Return a path in a form in which a link and its file compare equal.

    Either may be in decomposed Unicode, and percent-encoded up to twice.
    """
    return unicodedata.normalize("NFC", unquote(unquote(path)))


def is_notion_export(entries: list[ArchiveEntry]) -> bool:
    """Whether at least half of the Markdown, CSV and HTML files are named as Notion names them.

    `index.html` and the attachments in a page's folder are not counted.
    """
    texts = [
        merged_path(entry) for entry in entries if entry.path.suffix.lower() in _PAGE_EXTENSIONS
    ]
    named = {path: name for path in texts if (name := file_name(path)) and name.title}
    folders = {
        path.parent / folder
        for path, name in named.items()
        for folder in (name.title, f"{name.title} {name.id}")
    }
    others = sum(
        path not in named and path.name != "index.html" and folders.isdisjoint(path.parents)
        for path in texts
    )
    return bool(named) and len(named) >= others


def has_pages(entries: list[ArchiveEntry]) -> bool:
    """Whether any file is a page by its name or, if names have lost their ids, by its place.

    Such a page lies beside a folder of its name, or in the folder that Notion wraps an export in.
    """
    folders = {folder for entry in entries for folder in entry.path.parents}
    return any(
        file_name(entry.path)
        or entry.path.with_suffix("") in folders
        or merged_path(entry) != entry.path
        for entry in entries
        if entry.path.suffix.lower() in _PAGE_EXTENSIONS
    )


def page_ids(entries: list[ArchiveEntry]) -> set[str]:
    """Return the document ids of the export's pages, rows and databases."""
    return {notion_id(name.id) for entry in entries if (name := file_name(entry.path))}
