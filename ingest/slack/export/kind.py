"""The kind `slack-export`."""

from collections.abc import Mapping

from ingest.slack.export.layout import CURSOR, is_slack_export
from ingest.slack.records.redact import SLACK_RECORDS
from ingest.slack.settings import SlackExportSettings
from ingest.source import Source
from ingest.source_kind import AddTarget, Detection, SourceKind


def _open(name: str, settings: SlackExportSettings, environ: Mapping[str, str]) -> Source:
    from ingest.slack.export.source import SlackExportSource

    return SlackExportSource(name, settings, environ)


def _detect(target: AddTarget) -> Detection | None:
    return Detection(str(target.path)) if is_slack_export(target.entries()) else None


SLACK_EXPORT = SourceKind(
    settings=SlackExportSettings,
    open=_open,
    detect=_detect,
    export_cursor=CURSOR,
    records=SLACK_RECORDS,
)
