"""A loopback stand-in for Notion's API, version 2026-03-11.

with Notion() as notion:
    page = notion.add_page("Parking", "Guests park on B2.")
    ...  # sync with base_url=notion.url and the token notion.token
    notion.advance(days=1)
    notion.edit(page, "Guests park on B3.")
    notion.trash(page)

`Workspace` has the other ways to build and change content.
"""

import math
import re
import threading
import time
import uuid
from dataclasses import dataclass
from email.utils import format_datetime
from urllib.parse import quote, unquote

from tests.standins.notion_workspace import Workspace, block, mention, rich, table, text
from tests.standins.server import Loopback, Response

__all__ = ["Notion", "block", "mention", "rich", "table", "text"]

_CODES = {
    400: "validation_error",
    401: "unauthorized",
    403: "restricted_resource",
    404: "object_not_found",
    409: "conflict_error",
    429: "rate_limited",
    500: "internal_server_error",
    503: "service_unavailable",
    504: "gateway_timeout",
    529: "service_overload",
}


def error(status, message="The request failed.", headers=None):
    """Notion's own error, a gateway's page for other statuses, or for 0 a dropped connection."""
    if status not in _CODES:
        return Response(b"<html>Bad gateway</html>", status, headers or {})
    body = {"object": "error", "status": status, "code": _CODES[status], "message": message}
    return Response(body, status, headers or {})


@dataclass
class Fault:
    match: str
    response: Response
    times: float
    after: int


class Notion(Workspace, Loopback):
    def __init__(self, requests_per_minute=None, latency=0.0):
        super().__init__()
        self.token = "stand-in-" + "notion-token"
        self.requests_per_minute = requests_per_minute
        self.latency = latency
        # Each request as "METHOD path parameters", with ids undashed.
        self.log = []
        self.download_headers = []
        self.throttled = 0
        self.faults = []
        self.unsearchable = set()
        # Those that listings show with nothing but their id.
        self.partial = set()
        self.search_limit = self.query_limit = 10_000
        self.capabilities = {"comments", "users"}
        # What `users/me` answers. This is an internal integration's.
        self.own_user = {"object": "user", "type": "bot", "bot": {"owner": {"type": "workspace"}}}
        self._frozen_search = None
        self._listings = []
        self._lock = threading.Lock()
        self._busy_until = 0.0

    def __enter__(self):
        super().__enter__()
        handler = self._server.RequestHandlerClass
        handler.date_time_string = lambda *_: format_datetime(self.now, usegmt=True)
        # A client that gives up on a sync hangs up on the requests in flight.
        self._server.handle_error = lambda *_: None
        return self

    def fail(self, match="", status=503, times=math.inf, after=0, **details):
        """Fail the requests whose log line holds `match`, once `after` of them have passed."""
        response = status if isinstance(status, Response) else error(status, **details)
        self.faults.append(Fault(_undashed(match), response, times, after))

    def freeze_search(self):
        """Let search lag: it goes on showing the workspace as it is now."""
        self._frozen_search = [self._shown(id) for id in self._searchable()]

    def requests_for(self, match):
        return [line for line in self.log if _undashed(match) in line]

    def respond(self, request):
        time.sleep(self.latency)
        parameters = request.query | request.json
        line = _undashed(f"{request.method} {request.path} {parameters}")
        with self._lock:
            self.log.append(line)
            if response := self._fault(line):
                return response
            if request.path.startswith("/files/"):
                return self._download(request)
            if request.headers["Authorization"] != f"Bearer {self.token}":
                return error(401, "API token is invalid.")
            if (version := request.headers["Notion-Version"]) not in ("2026-03-11", "2026-12-01"):
                return error(400, "This stand-in speaks 2026-03-11 and 2026-12-01.")
            answer = self._throttle() or self._route(request.path.split("/")[2:], parameters)
            if isinstance(answer, Response):
                return answer
            if version == "2026-12-01" and request.method == "POST":
                answer = answer | {"results": list(map(_title_only, answer["results"]))}
            return Response(answer)

    def _fault(self, line):
        for fault in self.faults:
            if fault.match in line and fault.times > 0:
                fault.after -= 1
                if fault.after < 0:
                    fault.times -= 1
                    return fault.response
        return None

    def _throttle(self):
        """The average rate, with bursts of up to a second's worth or ten requests."""
        if not self.requests_per_minute:
            return None
        now, interval = time.monotonic(), 60 / self.requests_per_minute
        if (over := self._busy_until - now - max(1, 10 * interval)) > 0:
            self.throttled += 1
            return error(429, "Rate limited.", {"Retry-After": math.ceil(over)})
        self._busy_until = max(self._busy_until, now) + interval
        return None

    def _route(self, path, parameters):
        if path == ["users", "me"]:
            return self.own_user
        id = str(uuid.UUID(path[1])) if len(path) > 1 else None
        match path:
            case ["search"]:
                return self._list(parameters, lambda: self._search(parameters), self.search_limit)
            case ["comments" | "users" as capability, *_] if capability not in self.capabilities:
                return error(403, "Insufficient permissions for this endpoint.")
            case ["comments"]:
                on = str(uuid.UUID(parameters["block_id"]))
                return self._list(parameters, lambda: self.comments.get(on, []))
            case ["users", _]:
                return self.users.get(id) or error(404, "Could not find user.")
            case _ if not self.visible(id):
                return error(404, f"Could not find the object with ID: {id}.")
            case ["blocks", _]:
                return self._block(id)
            case ["blocks", _, "children"]:
                return self._list(parameters, lambda: map(self._block, self._children(id)))
            case [kind, *_] if id not in self.objects or kind != f"{self.objects[id]['object']}s":
                return error(400, f"Provided ID {id} is of another type.")
            case ["data_sources", _, "query"]:
                return self._list(parameters, lambda: self._query(id, parameters), self.query_limit)
            case ["pages", _, "properties", property]:
                return self._property(id, property, parameters)
            case [_, _]:
                return self._shown(id)
        return error(400, "Invalid request URL.")

    def _list(self, parameters, items, limit=None):
        size = int(parameters.get("page_size", 100))
        if size > 100:
            return error(400, "page_size should be at most 100.")
        if cursor := parameters.get("start_cursor"):
            number, start = map(int, cursor.split(":"))
            found = self._listings[number]
        else:
            number, start, found = len(self._listings), 0, list(items())
            self._listings.append(found if len(found) > size else None)
        end = min(len(found), limit or len(found))
        more = start + size < end
        results = [
            self._shown(item) if isinstance(item, str) else self._signed(item)
            for item in found[start : min(end, start + size)]
        ]
        answer = {
            "object": "list",
            "results": [
                {"object": r["object"], "id": r["id"]} if r["id"] in self.partial else r
                for r in results
            ],
            "has_more": more,
            "next_cursor": f"{number}:{start + size}" if more else None,
        }
        if not more and end < len(found):
            reason = "query_result_limit_reached"
            answer["request_status"] = {"type": "incomplete", "incomplete_reason": reason}
        return answer

    def _present(self, ids):
        return [id for id in ids if self.visible(id) and not self.trashed(id)]

    def _searchable(self):
        ids = (id for id, held in self.objects.items() if held["object"] != "database")
        return self._present(id for id in ids if id not in self.unsearchable)

    def _search(self, parameters):
        if self._frozen_search is not None:
            return self._frozen_search
        kind = parameters.get("filter", {}).get("value")
        ids = [id for id in self._searchable() if kind in (None, self.objects[id]["object"])]
        descending = parameters.get("sort", {}).get("direction") != "ascending"
        return sorted(ids, key=lambda id: self.objects[id]["last_edited_time"], reverse=descending)

    def _query(self, id, parameters):
        def created(row):
            return self.objects[row]["created_time"]

        bounds = parameters.get("filter", {}).get("created_time", {})
        return [
            row
            for row in sorted(self._present(self.rows[id]), key=created)
            if created(row) >= bounds.get("on_or_after", "")
            and created(row) > bounds.get("after", "")
        ]

    def _children(self, id):
        ids = self.children.get(id, [])
        return [id for id in ids if not (self.objects.get(id) or self.blocks[id])["in_trash"]]

    def _block(self, id):
        held = self.blocks[id] | {"has_children": bool(self._children(id))}
        if page := self.objects.get(id):
            titles = (p["title"] for p in page.get("properties", {}).values() if "title" in p)
            runs = page.get("title") or next(titles, [])
            held[held["type"]] = {"title": "".join(run["plain_text"] for run in runs)}
        return held

    def _shown(self, id):
        held = self.objects[id] | {"in_trash": self.trashed(id)}
        if held["object"] == "database":
            held["data_sources"] = [s for s in held["data_sources"] if self._present([s["id"]])]
        elif held["object"] == "data_source":
            held["database_parent"] = self.objects[self.parent(id)]["parent"]
        else:
            held["properties"] = {name: _cut(cell) for name, cell in held["properties"].items()}
        return self._signed(held)

    def _property(self, page, id, parameters):
        cell = next(c for c in self.objects[page]["properties"].values() if c["id"] == id)
        kind, about = cell["type"], {"object": "property_item", "id": id, "type": cell["type"]}
        if not isinstance(cell[kind], list):
            return about | cell
        items = [about | {kind: item} for item in cell[kind]]
        return self._list(parameters, lambda: items) | {"property_item": about | {kind: {}}}

    def _signed(self, value):
        """A copy in which every hosted file has an address that is good for an hour."""
        if isinstance(value, list):
            return [self._signed(item) for item in value]
        if not isinstance(value, dict):
            return value
        if value.get("url") in self.files:
            query = f"X-Amz-Signature=sig{len(self.log)}&Expires={self.now.timestamp() + 3600}"
            return {"url": f"{self.url}{quote(value['url'])}?{query}"}
        return {key: self._signed(item) for key, item in value.items()}

    def _download(self, request):
        self.download_headers.append(request.headers)
        if float(request.query["Expires"]) < self.now.timestamp():
            return Response(b"Request has expired", 403)
        return Response(self.files[unquote(request.path)], 200, {"Content-Type": "binary/file"})


def _title_only(result):
    """From 2026-12-01 on, a listed page has no other property unless it is asked for."""
    if result["object"] != "page":
        return result
    cells = result["properties"].items()
    return result | {"properties": {name: cell for name, cell in cells if cell["type"] == "title"}}


def _cut(cell):
    """A page object holds 25 references of a property."""
    kind = cell["type"]
    if kind == "relation":
        return cell | {kind: cell[kind][:25], "has_more": len(cell[kind]) > 25}
    if kind in ("title", "rich_text"):
        mentions = [i for i, run in enumerate(cell[kind]) if run["type"] == "mention"]
        return cell | {kind: cell[kind][: mentions[25]]} if len(mentions) > 25 else cell
    return cell | {kind: cell[kind][:25]} if kind == "people" else cell


def _undashed(line):
    return re.sub(r"(\w{8})-(\w{4})-(\w{4})-(\w{4})-(\w{12})", r"\1\2\3\4\5", line)
