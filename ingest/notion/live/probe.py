"""`doctor --live`: each of Notion's calls that a sync relies on, once and read-only."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

from ingest.notion.api.client import VERSION, NotionApi, NotionApiError, NotionRequestError
from ingest.notion.records.parse_pages import TYPES
from ingest.notion.records.types import KNOWN, Json
from ingest.notion.settings import NotionSettings
from ingest.shapes import compare, safe_name
from ingest.source_kind import Finding

_OBJECT = {"object": str, "id": str, "parent": {"type": str}, "in_trash": bool}
_PAGE = _OBJECT | {"url": str, "last_edited_time": str, "created_time": str, "properties": dict}
_BLOCK = {"id": str, "type": str, "has_children": bool, "parent": {"type": str}}
_COMMENT = {"discussion_id": str, "rich_text": [{"plain_text": str}], "created_by": {"id": str}}
# Enough of a file to show that its address works.
_DOWNLOAD_BYTES = 1024

Probe = Generator[Finding, None, Json]


def probe_integration(settings: NotionSettings, token: str) -> Iterator[Finding]:
    """Yield a finding for each call."""
    with closing(NotionApi(settings, token)) as api:
        yield "ok", f"Asking for Notion-Version {VERSION}."
        yield from _get(api, "users/me", "", {"bot": {"owner": {"type": str}}})
        for kind, probe in (("page", _probe_page), ("data_source", _probe_data_source)):
            only = {"filter": {"property": "object", "value": kind}}
            only["sort"] = {"timestamp": "last_edited_time", "direction": "descending"}
            found = yield from _list(api, "POST", "search", "", only, {"object": str, "id": str})
            if first := next(iter(found), None):
                yield from probe(api, str(first.get("id")))
            else:
                yield "warning", f"Search shows no {kind}, so the calls for one were not tried."


def _probe_page(api: NotionApi, id: str) -> Iterator[Finding]:
    page = yield from _get(api, "pages/{}", id, _PAGE)
    yield from _list(api, "GET", "pages/{}/properties/title", id, {}, {"type": str})
    yield from _list(api, "GET", "comments", "", {"block_id": id}, _COMMENT)
    if author := (page.get("created_by") or {}).get("id"):
        yield from _get(api, "users/{}", author, {"id": str, "name": str | None})
    blocks = yield from _list(api, "GET", "blocks/{}/children", id, {}, _BLOCK)
    yield from _unknown("block", {block.get("type") for block in blocks} - KNOWN)
    for block in blocks[:1]:
        yield from _get(api, "blocks/{}", block.get("id", ""), _BLOCK)
    payloads = (block.get(str(block.get("type"))) or {} for block in blocks)
    if url := next(filter(None, ((p.get("file") or {}).get("url") for p in payloads)), None):
        try:
            api.download(url, _DOWNLOAD_BYTES)
            yield "ok", "A file's download: as expected."
        except NotionApiError:
            yield "failed", "A file's download: no usable reply."


def _probe_data_source(api: NotionApi, id: str) -> Iterator[Finding]:
    shape = _OBJECT | {"parent": {"type": str}, "title": list, "properties": dict}
    source = yield from _get(api, "data_sources/{}", id, shape)
    if database := (source.get("parent") or {}).get("database_id"):
        yield from _get(api, "databases/{}", database, _OBJECT | {"data_sources": [{"id": str}]})
    order = {"sorts": [{"timestamp": "created_time", "direction": "ascending"}]}
    rows = yield from _list(api, "POST", "data_sources/{}/query", id, order, _PAGE)
    columns = source.get("properties") or {}
    yield from _unknown("property", {column.get("type") for column in columns.values()} - {*TYPES})
    if rows and len(columns) > 1 and all(len(row.get("properties") or ()) <= 1 for row in rows):
        yield "failed", "POST data_sources/{id}/query: rows have only their title property."


def _unknown(what: str, types: set[Any]) -> Iterator[Finding]:
    if types:
        yield "warning", f"Unknown {what} types: {', '.join(sorted(map(safe_name, types)))}."


def _get(api: NotionApi, path: str, id: str, shape: Any) -> Probe:
    """Yield the finding for a look-up, and return its reply, or {} if it failed."""
    call = f"GET {path.format('{id}')}"
    try:
        reply = api.get(path.format(id))
    except NotionApiError as error:
        yield _failure(call, error)
        return {}
    yield compare(call, reply, shape)
    return reply


def _list(
    api: NotionApi, method: str, path: str, id: str, parameters: Json, item: Any
) -> Generator[Finding, None, list[Json]]:
    """Yield the finding for a listing's first page, and return its results."""
    call = f"{method} {path.format('{id}')}"
    try:
        reply = next(api.paginate(method, path.format(id), parameters))
    except NotionApiError as error:
        yield _failure(call, error)
        return []
    yield compare(call, reply, {"results": [item], "has_more": bool, "next_cursor": str | None})
    return [result for result in reply.get("results") or () if isinstance(result, dict)]


def _failure(call: str, error: NotionApiError) -> Finding:
    if not isinstance(error, NotionRequestError):
        return "failed", f"{call}: no usable reply."
    # A sync does without a missing capability, and without a user who has left.
    is_optional = call.startswith(("GET comments", "GET users/{")) and error.status in (403, 404)
    detail = f"{call}: HTTP {error.status} {safe_name(error.code)}."
    return "warning" if is_optional else "failed", detail
