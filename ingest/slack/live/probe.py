"""`doctor --live`: each of Slack's reading calls that Sunbae relies on, once."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from threading import Event
from typing import Any

from ingest.files import UnreadableFile
from ingest.shapes import compare, safe_name
from ingest.slack.api.client import MissingScope, SlackApi, SlackRequestError
from ingest.slack.api.download import Downloader
from ingest.slack.fields import Json, parts, text
from ingest.slack.live.crawl import RESTRICTED_PAGE_SIZE
from ingest.slack.records.message import parse_file
from ingest.slack.settings import APP_TOKEN, SlackSettings
from ingest.source_kind import Finding

_USER = {"id": str, "name": str, "profile": dict}
_CHANNEL = {"id": str, "name": str, "is_private": bool, "is_member": bool, "created": int}
_MESSAGE = {"ts": str, "text": str | None, "reply_count": int | None, "latest_reply": str | None}
_MESSAGES = {"messages": [_MESSAGE], "has_more": bool | None}
# More than the 15 to which Slack limits a distributed app, so that the limit shows.
_PAGE_SIZE = 50
# A larger file is not downloaded for a test.
_MAX_FILE_BYTES = 10**6


def probe_app(settings: SlackSettings, environ: Mapping[str, str]) -> Iterator[Finding]:
    """Yield a finding for each call."""
    token = environ[settings.token_env].strip()
    api = SlackApi(settings, token, Event())
    identity = yield from _call(api, "auth.test", {"url": str, "team_id": str, "user_id": str})
    yield from _call(api, "users.list", {"members": [_USER]}, limit=_PAGE_SIZE)
    yield from _call(api, "users.info", {"user": _USER}, user=text(identity, "user_id"))
    types = "public_channel,private_channel"
    listed = yield from _call(api, "conversations.list", {"channels": [_CHANNEL]}, types=types)
    if joined := next((c for c in parts(listed, "channels") if c.get("is_member")), None):
        messages = yield from _probe_channel(api, text(joined, "id"))
        with closing(Downloader(api, settings.base_url, token)) as downloader:
            yield from _probe_download(downloader, messages)
    else:
        yield "warning", "The app is in no listed channel, so the calls for one were not tried."
    shape = {"files": [{"id": str}], "paging": {"pages": int}}
    canvases = yield from _call(api, "files.list", shape, types="canvas", count=1)
    for canvas in parts(canvases, "files")[:1]:
        yield from _call(api, "canvases.getContent", {"content": str}, canvas_id=text(canvas, "id"))
    if app_token := environ.get(APP_TOKEN, "").strip():
        app = SlackApi(settings.model_copy(update={"token_env": APP_TOKEN}), app_token, Event())
        yield from _call(app, "apps.connections.open", {"url": str})
    yield "ok", "The calls that write (messages, streams, statuses) were not tried."


def _probe_channel(api: SlackApi, id: str) -> Generator[Finding, None, list[Json]]:
    """Yield the findings for one channel, and return its latest messages."""
    yield from _call(api, "conversations.info", {"channel": _CHANNEL}, channel=id)
    yield from _call(api, "conversations.members", {"members": [str]}, channel=id)
    page = yield from _call(api, "conversations.history", _MESSAGES, channel=id, limit=_PAGE_SIZE)
    messages = list(parts(page, "messages"))
    if page.get("has_more") and len(messages) == RESTRICTED_PAGE_SIZE:
        yield "warning", "conversations.history: 15 messages a page, as for a distributed app."
    for message in sorted(messages, key=lambda message: not message.get("reply_count"))[:1]:
        ts = text(message, "ts")
        yield from _call(api, "conversations.replies", _MESSAGES, channel=id, ts=ts)
    return messages


def _probe_download(downloader: Downloader, messages: list[Json]) -> Iterator[Finding]:
    files = (parse_file(raw) for message in messages for raw in parts(message, "files"))
    small = (f for f in files if f.download and f.mode != "external" and f.size < _MAX_FILE_BYTES)
    if file := next(small, None):
        try:
            downloader.download(file, file.name)
            yield "ok", "A file's download: as expected."
        except (SlackRequestError, UnreadableFile):
            yield "failed", "A file's download: an error, or Slack's sign-in page."


def _call(
    api: SlackApi, method: str, shape: Any, **arguments: Any
) -> Generator[Finding, None, Json]:
    """Yield the finding for a call, and return its reply, or {} if it failed."""
    try:
        reply = api.call(method, **arguments)
    except MissingScope:
        yield "failed", f"{method}: missing_scope."
    except SlackRequestError as error:
        yield "failed", f"{method}: {safe_name(error.code.replace('HTTP ', 'http_'))}."
    else:
        yield compare(method, reply, shape)
        return reply
    return {}
