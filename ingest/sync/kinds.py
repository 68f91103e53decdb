"""The settings of the sources, and the source that each kind stands for."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from index.settings import StrictSettings
from ingest.git.settings import GitSettings
from ingest.notion.export.settings import NotionExportSettings
from ingest.notion.settings import NotionSettings
from ingest.slack.settings import SlackExportSettings, SlackSettings
from ingest.source import Source
from ingest.source_settings import SourceSettings


class FolderSettings(SourceSettings):
    kind: Literal["folder"] = "folder"
    path: Path


class SyncSettings(StrictSettings):
    # A sync that would delete more than this share of a large source stops instead.
    max_deleted_share: float = Field(default=0.5, ge=0, le=1)


class MaskingSettings(StrictSettings):
    # Regular expressions for the company's own secrets.
    patterns: tuple[re.Pattern[str], ...] = ()


AnySourceSettings = Annotated[
    NotionSettings
    | SlackSettings
    | NotionExportSettings
    | SlackExportSettings
    | FolderSettings
    | GitSettings,
    Field(discriminator="kind"),
]


def open_source(name: str, settings: AnySourceSettings, environ: Mapping[str, str]) -> Source:
    # Imported here, so that a command loads only the clients that it uses.
    match settings:
        case NotionSettings():
            from ingest.notion.live.source import NotionSource

            return NotionSource(name, settings, environ)
        case SlackSettings():
            from ingest.slack.live.source import SlackSource

            return SlackSource(name, settings, environ)
        case NotionExportSettings():
            from ingest.notion.export.source import NotionExportSource

            return NotionExportSource(name, settings, environ)
        case SlackExportSettings():
            from ingest.slack.export.source import SlackExportSource

            return SlackExportSource(name, settings, environ)
        case FolderSettings():
            from ingest.folder.source import FolderSource

            return FolderSource(name, settings.path)
        case GitSettings():
            from ingest.git.source import GitSource

            return GitSource(name, settings, environ)
