"""The list of the kinds of source. A new kind adds its entry here."""

from collections.abc import Mapping
from typing import Any

from ingest.folder.kind import FOLDER
from ingest.git.kind import GIT
from ingest.github.kind import GITHUB
from ingest.notion.export.kind import NOTION_EXPORT
from ingest.notion.live.kind import NOTION
from ingest.record_policy import RecordPolicy
from ingest.slack.export.kind import SLACK_EXPORT
from ingest.slack.live.kind import SLACK
from ingest.source import Source
from ingest.source_kind import SourceKind
from ingest.source_settings import SourceSettings

# `add` picks the first kind that detects its path. FOLDER detects any folder, so it comes last.
KINDS: tuple[SourceKind[Any], ...] = (
    NOTION,
    SLACK,
    GITHUB,
    GIT,
    SLACK_EXPORT,
    NOTION_EXPORT,
    FOLDER,
)


def kind_of(settings: SourceSettings) -> SourceKind[Any]:
    return next(kind for kind in KINDS if kind.name == settings.kind)


def open_source(name: str, settings: SourceSettings, environ: Mapping[str, str]) -> Source:
    """Build the source that these settings describe. Raises `UsageError` for a missing token."""
    return kind_of(settings).open(name, settings, environ)


def record_policies() -> list[RecordPolicy]:
    """Return each service's record policy once, even if its live and export kinds share it."""
    return list(dict.fromkeys(kind.records for kind in KINDS if kind.records))
