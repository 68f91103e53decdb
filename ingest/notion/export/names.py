"""What the name of a file or folder in an export says."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import unquote

from index.links import notion_id
from ingest.archive import ArchiveEntry

# The cursor that holds the version of the export that was last read whole.
CURSOR = "export"
_ENDINGS = (".md", ".csv", ".html")
# Notion writes the spaces of an attachment's name as underscores, so none can pass for a page.
_NAMED = re.compile(r"(?:(.*) )?([0-9a-f]{32})(_all)?", re.IGNORECASE | re.DOTALL)
# Folders that unpacking adds. Each part has its own, though a page's children may be in another.
_PACKAGING = re.compile(r"(?:[0-9a-f-]+_)?Export\w*-(?:\S*Part-\d+|[0-9a-f-]{36})", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ExportName:
    """`Title <id>`. The title has lost its punctuation and may be cut short."""

    title: str
    id: str
    all_rows: bool = False


def parse_name(stem: str) -> ExportName | None:
    found = _NAMED.fullmatch(stem)
    return found and ExportName((found[1] or "").strip(), found[2].lower(), bool(found[3]))


def file_name(path: PurePosixPath) -> ExportName | None:
    """The name of a page's or a database's file, or None for an attachment."""
    return parse_name(path.stem) if path.suffix.lower() in _ENDINGS else None


def place(entry: ArchiveEntry) -> PurePosixPath:
    """Where a file would be if the export had come in one piece."""
    folders = (name for name in entry.path.parent.parts if not _PACKAGING.fullmatch(name))
    return PurePosixPath(*folders, entry.path.name)


def spelled_out(path: str) -> str:
    """One form for a link and its file: either may be decomposed, and encoded up to twice."""
    return unicodedata.normalize("NFC", unquote(unquote(path)))


def is_notion_export(entries: list[ArchiveEntry]) -> bool:
    """Whether pages and databases are the rule among the files, and not a stray one."""
    texts = [place(entry) for entry in entries if entry.path.suffix.lower() in _ENDINGS]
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


def page_ids(entries: list[ArchiveEntry]) -> set[str]:
    """The ids of the export's pages, rows and databases."""
    return {notion_id(name.id) for entry in entries if (name := file_name(entry.path))}
