"""The source kind `notion-export`: a "Markdown & CSV" export, as a ZIP or a folder."""

from collections.abc import Mapping

from ingest.notion.export.names import CURSOR, is_notion_export, page_ids
from ingest.notion.settings import NotionExportSettings
from ingest.source import Source
from ingest.source_kind import AddTarget, Detection, SourceKind


def _open(name: str, settings: NotionExportSettings, environ: Mapping[str, str]) -> Source:
    from ingest.notion.export.source import NotionExportSource

    return NotionExportSource(name, settings, environ)


def _detect(target: AddTarget) -> Detection | None:
    if not is_notion_export(entries := target.entries()):
        return None
    return Detection(str(target.path), frozenset(page_ids(entries)))


NOTION_EXPORT = SourceKind(
    settings=NotionExportSettings, open=_open, detect=_detect, export_cursor=CURSOR
)
