"""The settings of the two Notion sources."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, Field

from index.links import link_ids, parse_id
from index.settings import HTTP_URL
from ingest.source_settings import SourceSettings

_Links = TypeVar("_Links", bound=Iterable[str])


def _check_links(links: _Links) -> _Links:
    for link in links:
        if linked_id(link) is None:
            raise ValueError(f"{link!r} is not a Notion link or id; use Copy link on the page")
    return links


class _PageTreeSettings(SourceSettings):
    # The readers of a page or database and of all below it, by its link.
    root_readers: Annotated[dict[str, tuple[str, ...]], AfterValidator(_check_links)] = Field({})

    def restrictions(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        yield from super().restrictions()
        yield from ((link_ids(link)[0], names) for link, names in self.root_readers.items())


class NotionSettings(_PageTreeSettings):
    kind: Literal["notion"] = "notion"
    # Links or ids of pages and databases. Empty means all that the integration can see.
    roots: Annotated[tuple[str, ...], AfterValidator(_check_links)] = ()
    # Links, ids or titles of pages and databases, and names of properties.
    exclude: tuple[str, ...] = ()
    base_url: str = Field("https://api.notion.com", pattern=HTTP_URL)
    requests_per_minute: float = Field(180, gt=0)
    # "inline" costs a request for every block.
    comments: Literal["none", "page", "inline"] = "page"
    # Requests that a sync may spend on pages whose edit time has not moved.
    reread_requests: int = Field(1000, ge=0)
    token_env: str = "NOTION_TOKEN"


class NotionExportSettings(_PageTreeSettings):
    kind: Literal["notion-export"] = "notion-export"
    # A ZIP or its unpacked folder.
    path: Path


def linked_id(link: str) -> str | None:
    """The Notion id, without dashes, that a link or bare id names."""
    first = parse_id(link_ids(link)[0])
    return first.container if first.service == "notion" else None
