"""Settings of a Notion export."""

from pathlib import Path
from typing import Literal

from ingest.source_settings import NotionRootSettings


class NotionExportSettings(NotionRootSettings):
    kind: Literal["notion-export"] = "notion-export"
    # A ZIP or its unpacked folder.
    path: Path
