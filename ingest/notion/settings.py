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
    """The settings that the live source and the export share."""

    # Who may read a page or database and everything below it, keyed by its link.
    root_readers: Annotated[dict[str, tuple[str, ...]], AfterValidator(_check_links)] = Field({})

    def restrictions(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        yield from super().restrictions()
        yield from self.root_readers.items()


class NotionSettings(_PageTreeSettings):
    """A workspace that is read through Notion's API."""

    kind: Literal["notion"] = "notion"
    # Links or ids of pages and databases. Empty means all that the integration can see.
    roots: Annotated[tuple[str, ...], AfterValidator(_check_links)] = ()
    # What to leave out: links, ids or titles of pages and databases, and names of properties.
    exclude: tuple[str, ...] = ()
    base_url: str = Field("https://api.notion.com", pattern=HTTP_URL)
    requests_per_minute: float = Field(180, gt=0)
    # "page" reads a page's own comments. "inline" also reads those on blocks, at one request for
    # every block.
    comments: Literal["none", "page", "inline"] = "page"
    # The requests a day that may be spent on reading pages again whose edit time has not changed.
    reread_requests: int = Field(1000, ge=0)
    token_env: str = "NOTION_TOKEN"
    # Accept a personal access token without `roots`, and so index its owner's private pages.
    personal_token: bool = False


class NotionExportSettings(_PageTreeSettings):
    """A workspace's "Markdown & CSV" export."""

    kind: Literal["notion-export"] = "notion-export"
    # A ZIP or its unpacked folder.
    path: Path


def linked_id(link: str) -> str | None:
    """Return the Notion id, without dashes, in a link or bare id. None if it is not Notion's."""
    first = parse_id(link_ids(link)[0])
    return first.container if first.service == "notion" else None
