"""The ways to learn what Notion holds: search, queries and direct look-ups."""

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
    """Part of a listing. Its last batch has `done`, and `error` if it stopped short."""

    data_source: str = ""
    results: tuple[Json, ...] = ()
    done: bool = False
    error: NotionApiError | None = None


@dataclass(frozen=True, slots=True)
class LookupResult:
    """The answer to a look-up. With neither `raw` nor `error`, Notion says it is not there."""

    id: str
    raw: Json | None = None
    error: NotionApiError | None = None


def search(api: NotionApi) -> Iterator[ListingBatch]:
    """All that search shows, newest first."""
    error: NotionApiError | None = None
    answered = False
    # Search gives up on long listings. Its other end and the data sources then get their own.
    for direction, only in (
        ("descending", ""),
        ("ascending", "page"),
        ("descending", "data_source"),
    ):
        body: Json = {"sort": {"timestamp": "last_edited_time", "direction": direction}}
        if only:
            body["filter"] = {"property": "object", "value": only}
        try:
            for answer in api.pages("POST", "search", body):
                answered = True
                yield ListingBatch(results=tuple(answer["results"]))
                if is_incomplete(answer):
                    error = error or NotionApiError("Notion marked it incomplete")
        except NotionApiError as failure:
            error = error or failure
        if not (error and answered):
            break
    yield ListingBatch(done=True, error=error)


def query(api: NotionApi, data_source: str) -> Iterator[ListingBatch]:
    """Every row. A query ends at 10,000, so a longer one goes on in windows of creation time."""
    since, comparison = "", "on_or_after"
    error: NotionApiError | None = None
    try:
        while True:
            last = yield from _window(api, data_source, comparison, since)
            if last is None:
                break
            if last > since:
                since, comparison = last, "on_or_after"
                continue
            error = NotionApiError("Notion marked it incomplete")
            if not since or comparison == "after":
                break
            # An import can make more rows in one minute than a query returns. Step past it.
            comparison = "after"
    except NotionApiError as failure:
        error = failure
    yield ListingBatch(data_source, done=True, error=error)


def look_up(api: NotionApi, id: str, kind: str) -> Iterator[LookupResult]:
    """Ask for one thing by id, at each endpoint in turn if its kind is unknown or wrong."""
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


def holder(api: NotionApi, id: str, block: str, blocks: OncePerKey[Json]) -> Iterator[LookupResult]:
    """For something that stands inside a block, the outermost or first trashed one around it."""
    passed = set()
    try:
        while block not in passed:
            passed.add(block)
            raw = blocks.get(block, partial(api.get, f"blocks/{block}"))
            kind, above = parse_blocks.parent(raw.get("parent"))
            if kind != "block" or in_trash(raw):
                break
            block = above
    except NotionRequestError:
        yield LookupResult(id)
    except NotionUnavailable as error:
        yield LookupResult(id, error=error)
    else:
        yield LookupResult(id, raw)


def _window(
    api: NotionApi, data_source: str, comparison: str, since: str
) -> Generator[ListingBatch, None, str | None]:
    """The rows of one query. If Notion cut it short, returns the last creation time in it."""
    body: Json = {"sorts": [{"timestamp": "created_time", "direction": "ascending"}]}
    if since:
        body["filter"] = {"timestamp": "created_time", "created_time": {comparison: since}}
    last, incomplete = since, False
    for answer in api.pages("POST", f"data_sources/{data_source}/query", body):
        rows = tuple(answer["results"])
        last = max([last, *(row.get("created_time") or "" for row in rows)])
        incomplete |= is_incomplete(answer)
        yield ListingBatch(data_source, rows)
    return last if incomplete else None
