"""The settings of a live Notion source."""

from typing import Literal

from pydantic import Field, field_validator

from index.links import link_ids
from index.settings import HTTP_URL
from ingest.source_settings import NotionRootSettings


class NotionSettings(NotionRootSettings):
    kind: Literal["notion"] = "notion"
    # Links or ids of pages and databases. Empty means all that the integration can see.
    roots: tuple[str, ...] = ()
    # Links, ids or titles of pages and databases, and names of properties.
    exclude: tuple[str, ...] = ()
    base_url: str = Field("https://api.notion.com", pattern=HTTP_URL)
    requests_per_minute: float = Field(180, gt=0)
    # "inline" costs a request for every block.
    comments: Literal["none", "page", "inline"] = "page"
    # Requests that a sync may spend on pages whose edit time has not moved.
    reread_requests: int = Field(1000, ge=0)
    token_env: str = "NOTION_TOKEN"

    @field_validator("roots")
    @classmethod
    def _name_pages(cls, roots: tuple[str, ...]) -> tuple[str, ...]:
        for root in roots:
            if linked_id(root) is None:
                raise ValueError(f"{root!r} is not a Notion link or id; use Copy link on the page")
        return roots


def linked_id(link: str) -> str | None:
    """The Notion id, without dashes, that a link or bare id names."""
    first = link_ids(link)[0]
    return first.removeprefix("notion:") if first.startswith("notion:") else None
