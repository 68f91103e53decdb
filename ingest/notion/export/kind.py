"""The source kind `notion-export`: an export in Markdown or HTML, as a ZIP or a folder."""

from collections.abc import Mapping

from ingest.notion.export.names import CURSOR, has_pages, is_notion_export, page_ids
from ingest.notion.settings import NotionExportSettings
from ingest.source import Source
from ingest.source_kind import AddTarget, Detection, SourceKind


def _open(name: str, settings: NotionExportSettings, environ: Mapping[str, str]) -> Source:
    from ingest.notion.export.source import NotionExportSource

    return NotionExportSource(name, settings, environ)


def _detect(target: AddTarget) -> Detection | None:
    entries = target.entries()
    # A folder of other Markdown is read as a folder. A ZIP can only be an export.
    if not (is_notion_export(entries) or (target.path.is_file() and has_pages(entries))):
        return None
    return Detection(str(target.path), frozenset(page_ids(entries)))


NOTION_EXPORT = SourceKind(
    settings=NotionExportSettings, open=_open, detect=_detect, export_cursor=CURSOR
)
