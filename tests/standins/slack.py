"""A Slack workspace behind the Web API, on loopback.

with Slack() as slack:
    mina, general = slack.add_user("Mina Park"), slack.add_channel("general")
    question = slack.post(general, mina, "Where do visitors park?")
    slack.reply(general, question, mina, "On B3.")
    SlackSettings(base_url=slack.base_url), {"SLACK_BOT_TOKEN": slack.token}
"""

import math
import time
from collections import defaultdict, deque
from dataclasses import dataclass
from decimal import Decimal
from inspect import signature
from threading import RLock
from urllib.parse import parse_qsl

from slack_sdk import WebClient

from tests.standins.server import Loopback, Response
from tests.standins.slack_workspace import Workspace

LOGIN_PAGE = b"<!DOCTYPE html><html><title>Slack</title><body>Sign in to Acme</body></html>"
SCOPES = {
    "conversations.list": "channels:read",
    "conversations.info": "channels:read",
    "conversations.members": "channels:read",
    "conversations.history": "channels:history",
    "conversations.replies": "channels:history",
    "conversations.join": "channels:join",
    "users.list": "users:read",
    "users.info": "users:read",
    "files.list": "files:read",
    "canvases.getContent": "canvases:read",
}


# `chat.update` takes these, though the SDK does not list them.
_UNLISTED = {"unfurl_links", "unfurl_media"}


@dataclass(frozen=True)
class Call:
    """A request. A download has the method "download" and the argument "file"."""

    method: str
    args: dict
    time: float


@dataclass
class Fault:
    method: str
    answer: object
    times: float
    after: int
    args: dict


class Refused(Exception):
    pass


def _check_arguments(method, args):
    """Refuse a call that the SDK's own method for it would not take."""
    if own := getattr(WebClient, method.replace(".", "_"), None):
        named = [p for p in signature(own).parameters.values() if p.kind is p.KEYWORD_ONLY]
        required = {parameter.name for parameter in named if parameter.default is parameter.empty}
        if not required <= args.keys() <= {parameter.name for parameter in named} | _UNLISTED:
            raise Refused("invalid_arguments")


class Slack(Workspace, Loopback):
    def __init__(self, page_size=999):
        super().__init__()
        self.token = "xoxb" + "-stand-in"
        self.page_size = page_size
        self.scopes = {*SCOPES.values(), "groups:read", "groups:history"}
        # A method's name -> (calls, seconds). Methods without an entry are not limited.
        self.limits = {}
        # Messages before this time are hidden, as on a free plan.
        self.horizon = 0
        self.oldest_first = False
        self.log = []
        self.throttled = 0
        self._faults = []
        self._recent = defaultdict(deque)
        self._lock = RLock()

    @property
    def base_url(self):
        return f"{self.url}/api/"

    def calls(self, method):
        """The arguments of each request for a method, in order."""
        return [call.args for call in self.log if call.method == method]

    def fail(self, method, answer, *, times=math.inf, after=0, **args):
        """Answer the requests that have `args` otherwise, once `after` of them have passed.

        `answer` is an error's name, an HTTP status (0 drops the connection), a Response, or a
        function that runs before the usual answer.
        """
        self._faults.append(Fault(method, answer, times, after, args))

    def heal(self):
        self._faults.clear()

    def respond(self, request):
        if request.path.startswith("/files/"):
            method, args = "download", {"file": request.path.split("/")[2]}
        else:
            method = request.path.removeprefix("/api/")
            is_json = "json" in request.headers.get("Content-Type", "")
            body = request.json if is_json else dict(parse_qsl(request.body.decode()))
            args = request.query | body
        authorized = request.headers.get("Authorization") == f"Bearer {self.token}"
        with self._lock:
            self.log.append(Call(method, args, time.monotonic()))
            try:
                if instead := self._throttle(method) or self._fault(method, args):
                    return instead
                if method == "download":
                    return self._download(args["file"], authorized)
                if not authorized:
                    raise Refused("invalid_auth")
                if method in SCOPES:
                    self._need(SCOPES[method])
                answer = getattr(self, "_api_" + method.replace(".", "_"), None)
                if answer is None:
                    raise Refused("unknown_method")
                _check_arguments(method, args)
                return Response({"ok": True} | answer(args))
            except Refused as refusal:
                fields = zip(("error", "needed"), refusal.args, strict=False)
                return Response({"ok": False, **dict(fields)})

    def _throttle(self, method):
        if method not in self.limits:
            return None
        (calls, seconds), recent, now = self.limits[method], self._recent[method], time.monotonic()
        while recent and recent[0] <= now - seconds:
            recent.popleft()
        if len(recent) < calls:
            return recent.append(now)
        self.throttled += 1
        wait = {"Retry-After": math.ceil(recent[0] + seconds - now)}
        return Response({"ok": False, "error": "ratelimited"}, 429, wait)

    def _fault(self, method, args):
        for fault in self._faults:
            if fault.method != method or not fault.times or fault.args.items() - args.items():
                continue
            if fault.after:
                fault.after -= 1
                continue
            fault.times -= 1
            match fault.answer:
                case str():
                    raise Refused(fault.answer)
                case int():
                    return Response(b"Something went wrong", fault.answer)
                case Response():
                    return fault.answer
            fault.answer()
        return None

    def _need(self, scope):
        if scope not in self.scopes:
            raise Refused("missing_scope", scope)

    def _download(self, file, authorized):
        if not authorized or "files:read" not in self.scopes:
            return Response(LOGIN_PAGE, headers={"Content-Type": "text/html; charset=utf-8"})
        if file not in self.contents:
            return Response(b"Not found", 404)
        return Response(self.contents[file], headers={"Content-Type": self.files[file]["mimetype"]})

    def _page(self, key, items, args, default=100, shape=lambda item: item):
        start = int(args.get("cursor") or 0)
        end = start + min(int(args.get("limit") or default), self.page_size)
        more = end < len(items)
        return {
            key: [shape(item) for item in items[start:end]],
            "has_more": more,
            "response_metadata": {"next_cursor": str(end) if more else ""},
        }

    def _visible(self):
        return {id: c for id, c in self.channels.items() if c["is_member"] or not c["is_private"]}

    def _channel(self, args, *, as_member=False):
        channel = self._visible().get(args.get("channel"))
        if channel is None:
            raise Refused("channel_not_found")
        if as_member and not channel["is_member"]:
            raise Refused("not_in_channel")
        return channel

    def _within(self, stamps, args):
        oldest, latest = (Decimal(args.get(bound) or 0) for bound in ("oldest", "latest"))
        if min(oldest.as_tuple().exponent, latest.as_tuple().exponent) < -6:
            return []
        slack = Decimal("0.0000001") if args.get("inclusive") in ("1", "true") else 0
        low, high = max(oldest - slack, Decimal(self.horizon)), (latest or 10**11) + slack
        return sorted((ts for ts in stamps if low < Decimal(ts) < high), key=Decimal)

    def _api_api_test(self, _):
        return {}

    def _api_auth_test(self, _):
        ids = {"team_id": self.team, "user_id": self.bot_user, "bot_id": self.bot_id}
        return {"url": f"{self.workspace_url}/", **ids}

    def _api_conversations_list(self, args):
        private = "private_channel" in args.get("types", "")
        if private:
            self._need("groups:read")
        found = [c for c in self._visible().values() if private or not c["is_private"]]
        return self._page("channels", found, args)

    def _api_conversations_info(self, args):
        return {"channel": self._channel(args)}

    def _api_conversations_join(self, args):
        channel = self._channel(args)
        if channel["is_archived"]:
            raise Refused("is_archived")
        channel["is_member"] = True
        return {"channel": channel}

    def _api_conversations_members(self, args):
        return self._page("members", self.members[self._channel(args)["id"]], args)

    def _api_conversations_history(self, args):
        id = self._channel(args, as_member=True)["id"]
        stamps = self._within(self.timeline(id), args)[:: 1 if self.oldest_first else -1]
        # Slack's cursor names a message, so a page does not shift when another one arrives.
        if cursor := args.get("cursor"):
            sign, edge = 1 if self.oldest_first else -1, Decimal(cursor)
            stamps = [ts for ts in stamps if sign * (Decimal(ts) - edge) > 0]
        page = self._page(
            "messages", stamps, args | {"cursor": ""}, shape=lambda ts: self.message(id, ts)
        )
        if page["has_more"]:
            page["response_metadata"]["next_cursor"] = page["messages"][-1]["ts"]
        return page

    def _api_conversations_replies(self, args):
        id, ts = self._channel(args, as_member=True)["id"], args.get("ts")
        if ts not in self.messages[id] or Decimal(ts) < self.horizon:
            raise Refused("thread_not_found")
        stamps = self._within(self.replies[id].get(ts, ()), args)
        page = self._page("messages", stamps, args, 1000, lambda ts: self.message(id, ts))
        page["messages"].insert(0, self.message(id, ts))
        return page

    def _api_users_list(self, args):
        listed = [user for user in self.users.values() if not user.get("is_stranger")]
        return self._page("members", listed, args)

    def _api_users_info(self, args):
        if args.get("user") not in self.users:
            raise Refused("user_not_found")
        return {"user": self.users[args["user"]]}

    def _api_files_list(self, args):
        found = list(self.files.values())
        if args.get("types") == "canvas":
            found = [file for file in found if file.get("filetype") == "quip"]
        count, page = min(int(args.get("count", 100)), self.page_size), int(args.get("page", 1))
        paging = {"page": page, "pages": math.ceil(len(found) / count)}
        return {"files": found[(page - 1) * count : page * count], "paging": paging}

    def _api_canvases_getContent(self, args):
        if args.get("canvas_id") not in self.contents:
            raise Refused("canvas_not_found")
        return {"content": self.contents[args["canvas_id"]].decode()}
