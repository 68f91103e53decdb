"""Listing what Notion holds, through search, data source queries and look-ups by id."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import partial

from ingest.notion.api.client import (
    NotionApi,
    NotionApiError,
    NotionRequestError,
    NotionUnavailable,
    is_incomplete,
)
from ingest.notion.records import parse_blocks
from ingest.notion.records.parse_pages import in_trash
from ingest.notion.records.types import Json
from ingest.parallel import OncePerKey

ENDPOINTS = {"page": "pages", "database": "databases", "data_source": "data_sources"}


@dataclass(frozen=True, slots=True)
class ListingBatch:
    """Part of a listing. The last batch has `done`, and `error` if the listing is incomplete."""

    data_source: str = ""
    results: tuple[Json, ...] = ()
    done: bool = False
    error: NotionApiError | None = None


@dataclass(frozen=True, slots=True)
class LookupResult:
    """The result of a look-up. With neither `raw` nor `error`, Notion says it is not there."""

    id: str
    raw: Json | None = None
    error: NotionApiError | None = None


def search(api: NotionApi) -> Iterator[ListingBatch]:
    """Yield everything that Notion's search returns, most recently edited first."""
    error: NotionApiError | None = None
    answered = False
    # Search ends a long listing early. If it does, also list the pages oldest first, and then the
    # data sources alone, to reach more of the workspace.
    for direction, object_type in (
        ("descending", ""),
        ("ascending", "page"),
        ("descending", "data_source"),
    ):
        body: Json = {"sort": {"timestamp": "last_edited_time", "direction": direction}}
        if object_type:
            body["filter"] = {"property": "object", "value": object_type}
        try:
            for response in api.paginate("POST", "search", body):
                answered = True
                yield ListingBatch(results=tuple(response["results"]))
                if is_incomplete(response):
                    error = error or NotionApiError("Notion marked it incomplete")
        except NotionApiError as failure:
            error = error or failure
        if not (error and answered):
            break
    yield ListingBatch(done=True, error=error)


def query(api: NotionApi, data_source: str) -> Iterator[ListingBatch]:
    """Yield every row of a data source.

    Notion ends a query at 10,000 rows, so each further query starts at the last creation time that
    the one before reached.
    """
    since, comparison = "", "on_or_after"
    error: NotionApiError | None = None
    try:
        while True:
            last = yield from _query_window(api, data_source, comparison, since)
            if last is None:
                break
            if last > since:
                since, comparison = last, "on_or_after"
                continue
            error = NotionApiError("Notion marked it incomplete")
            if not since or comparison == "after":
                break
            # An import can create more rows in one minute than a query returns. Skip the rest of
            # that minute, and report the listing as incomplete.
            comparison = "after"
    except NotionApiError as failure:
        error = failure
    yield ListingBatch(data_source, done=True, error=error)


def look_up(api: NotionApi, id: str, kind: str) -> Iterator[LookupResult]:
    """Fetch a page, database or data source by id, and yield one result.

    The endpoint for `kind` comes first. The others are tried if the kind is unknown or wrong.
    """
    error: NotionApiError | None = None
    for name in sorted(ENDPOINTS, key=lambda name: name != kind):
        try:
            raw = api.get(f"{ENDPOINTS[name]}/{id}")
        except NotionApiError as failure:
            linked_view = "does not contain any data sources" in str(failure)
            if not (failure.not_found or linked_view):
                error = failure
            wrong_endpoint = isinstance(failure, NotionRequestError) and failure.status == 400
            if linked_view or not (wrong_endpoint or (failure.not_found and name != kind)):
                break
        else:
            yield LookupResult(id, {"object": name, **raw})
            return
    yield LookupResult(id, error=error)


def find_outer_block(
    api: NotionApi, id: str, block: str, blocks: OncePerKey[Json]
) -> Iterator[LookupResult]:
    """Yield the outermost block around the page or database `id`, which is inside `block`.

    That block's parent is the containing page. The search stops early at a trashed block. `blocks`
    caches the blocks that were fetched.
    """
    visited = set()
    try:
        while block not in visited:
            visited.add(block)
            raw = blocks.get(block, partial(api.get, f"blocks/{block}"))
            kind, parent_id = parse_blocks.parent(raw.get("parent"))
            if kind != "block" or in_trash(raw):
                break
            block = parent_id
    except NotionRequestError:
        yield LookupResult(id)
    except NotionUnavailable as error:
        yield LookupResult(id, error=error)
    else:
        yield LookupResult(id, raw)


def _query_window(
    api: NotionApi, data_source: str, comparison: str, since: str
) -> Generator[ListingBatch, None, str | None]:
    """Yield the rows of one query. Return their last creation time if Notion ended it early."""
    body: Json = {"sorts": [{"timestamp": "created_time", "direction": "ascending"}]}
    if since:
        body["filter"] = {"timestamp": "created_time", "created_time": {comparison: since}}
    last, incomplete = since, False
    for response in api.paginate("POST", f"data_sources/{data_source}/query", body):
        rows = tuple(response["results"])
        last = max([last, *(row.get("created_time") or "" for row in rows)])
        incomplete |= is_incomplete(response)
        yield ListingBatch(data_source, rows)
    return last if incomplete else None
