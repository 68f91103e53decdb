"""The settings of syncing and masking, and the type of a source of any kind."""

import re
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from index.settings import StrictSettings
from ingest.source_settings import SourceSettings
from ingest.sync.kinds import KINDS

# The union of every kind's settings, told apart by `kind`. Type checkers see only the base class.
if TYPE_CHECKING:
    AnySourceSettings = SourceSettings
else:
    AnySourceSettings = Annotated[
        reduce(or_, (kind.settings for kind in KINDS)), Field(discriminator="kind")
    ]


class SyncSettings(StrictSettings):
    # A sync that would delete more than this share of a large source stops instead.
    max_deleted_share: float = Field(default=0.5, ge=0, le=1)
    # How many scanned pages and pictures a sync reads with OCR, at a few seconds each. 0 is off.
    ocr_pages: int = Field(default=500, ge=0)


class MaskingSettings(StrictSettings):
    # Regular expressions for the company's own secrets.
    patterns: tuple[re.Pattern[str], ...] = ()
