"""The settings that sources of every kind, or of both Notion kinds, take."""

from pydantic import Field, field_validator

from index.links import link_ids
from index.settings import StrictSettings


class SourceSettings(StrictSettings):
    # The people and channels that may read it. Without the key, everyone may.
    readers: tuple[str, ...] | None = None
    # Its own schedule, in place of [schedule] cron.
    cron: str | None = None


class NotionRootSettings(SourceSettings):
    # The same for a page or database and all below it, by its link.
    root_readers: dict[str, tuple[str, ...]] = Field(default={})

    @field_validator("root_readers")
    @classmethod
    def _check_roots(cls, roots: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        for root in roots:
            if not link_ids(root)[0].startswith("notion:"):
                raise ValueError(f"{root!r} is not a Notion link or id; use Copy link on the page")
        return roots
