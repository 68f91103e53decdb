"""The ways to learn what Notion holds: search, queries and direct look-ups."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import partial

from ingest.notion.api.client import Api, ApiError, Refused, Unavailable, is_incomplete
from ingest.notion.records import parse_blocks as slim
from ingest.notion.records.parse_pages import in_trash
from ingest.notion.records.types import Json
from ingest.parallel import Once

ENDPOINTS = {"page": "pages", "database": "databases", "data_source": "data_sources"}


@dataclass(frozen=True, slots=True)
class Batch:
    """Part of a listing. Its last batch has `done`, and `error` if it stopped short."""

    data_source: str = ""
    results: tuple[Json, ...] = ()
    done: bool = False
    error: ApiError | None = None


@dataclass(frozen=True, slots=True)
class Found:
    """The answer to a look-up. With neither `raw` nor `error`, Notion says it is not there."""

    id: str
    raw: Json | None = None
    error: ApiError | None = None


def search(api: Api) -> Iterator[Batch]:
    """All that search shows, newest first."""
    error: ApiError | None = None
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
                yield Batch(results=tuple(answer["results"]))
                if is_incomplete(answer):
                    error = error or ApiError("Notion marked it incomplete")
        except ApiError as failure:
            error = error or failure
        if not (error and answered):
            break
    yield Batch(done=True, error=error)


def query(api: Api, data_source: str) -> Iterator[Batch]:
    """Every row. A query ends at 10,000, so a longer one goes on in windows of creation time."""
    since, comparison = "", "on_or_after"
    error: ApiError | None = None
    try:
        while True:
            last = yield from _window(api, data_source, comparison, since)
            if last is None:
                break
            if last > since:
                since, comparison = last, "on_or_after"
                continue
            error = ApiError("Notion marked it incomplete")
            if not since or comparison == "after":
                break
            # An import can make more rows in one minute than a query returns. Step past it.
            comparison = "after"
    except ApiError as failure:
        error = failure
    yield Batch(data_source, done=True, error=error)


def look_up(api: Api, id: str, kind: str) -> Iterator[Found]:
    """Ask for one thing by id, at each endpoint in turn if its kind is unknown or wrong."""
    error: ApiError | None = None
    for name in sorted(ENDPOINTS, key=lambda name: name != kind):
        try:
            raw = api.get(f"{ENDPOINTS[name]}/{id}")
        except ApiError as failure:
            linked_view = "does not contain any data sources" in str(failure)
            if not (failure.not_found or linked_view):
                error = failure
            wrong_endpoint = isinstance(failure, Refused) and failure.status == 400
            if linked_view or not (wrong_endpoint or (failure.not_found and name != kind)):
                break
        else:
            yield Found(id, {"object": name, **raw})
            return
    yield Found(id, error=error)


def holder(api: Api, id: str, block: str, blocks: Once[Json]) -> Iterator[Found]:
    """For something that stands inside a block, the outermost or first trashed one around it."""
    passed = set()
    try:
        while block not in passed:
            passed.add(block)
            raw = blocks.get(block, partial(api.get, f"blocks/{block}"))
            kind, above = slim.parent(raw.get("parent"))
            if kind != "block" or in_trash(raw):
                break
            block = above
    except Refused:
        yield Found(id)
    except Unavailable as error:
        yield Found(id, error=error)
    else:
        yield Found(id, raw)


def _window(
    api: Api, data_source: str, comparison: str, since: str
) -> Generator[Batch, None, str | None]:
    """The rows of one query. If Notion cut it short, returns the last creation time in it."""
    body: Json = {"sorts": [{"timestamp": "created_time", "direction": "ascending"}]}
    if since:
        body["filter"] = {"timestamp": "created_time", "created_time": {comparison: since}}
    last, incomplete = since, False
    for answer in api.pages("POST", f"data_sources/{data_source}/query", body):
        rows = tuple(answer["results"])
        last = max([last, *(row.get("created_time") or "" for row in rows)])
        incomplete |= is_incomplete(answer)
        yield Batch(data_source, rows)
    return last if incomplete else None
