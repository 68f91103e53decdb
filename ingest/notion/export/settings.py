"""Settings of a Notion export."""

from pathlib import Path
from typing import Literal

from index.settings import Strict


class NotionExportSettings(Strict):
    kind: Literal["notion-export"] = "notion-export"
    # A ZIP or its unpacked folder.
    path: Path
