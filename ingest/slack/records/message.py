"""A message as it is kept: what a renderer could want from Slack's JSON, and nothing else."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict

from ingest.slack.fields import Json, number, part, parts, stamp, text

MAX_NESTING = 24
# The subtype of a record that stands in for a message that is known to be gone.
DELETED = "(deleted)"
# The subtype of a record whose text `forget` has removed.
FORGOTTEN_SUBTYPE = "message_forgotten"

_NOTICE = re.compile(
    r"(?:channel|group|sh_room)_.*|(?:un)?pinned_item|bot_(?:add|remove|enable|disable)"
    r"|slackbot_response|reminder_add|joiner_notification.*|tombstone|message_.*"
)
_FILE_TOKEN = re.compile(r"(?:\?|&(?:amp;)?)t=xox[\w.%-]*", re.ASCII)
_QUOTED_CHANNEL = re.compile(r"slack\.com/archives/(\w+)")
_DECORATION = re.compile(r"(?:block|action)_id|color|mrkdwn_in|(?:image|thumb|video)_.*|.*_icon")


class SlackRecord(BaseModel):
    model_config = ConfigDict(frozen=True)

    def record(self) -> Json:
        return self.model_dump(mode="json", exclude_defaults=True)


class File(SlackRecord):
    id: str
    name: str = ""
    title: str = ""
    mode: str = ""
    mimetype: str = ""
    is_canvas: bool = False
    size: int = 0
    user: str = ""
    created: int = 0
    updated: int = 0
    permalink: str = ""
    download: str = ""
    # The start of a snippet, which is all that an export has of it.
    preview: str = ""


class Message(SlackRecord):
    ts: int
    # The parent's `ts`, on replies only.
    thread: int = 0
    subtype: str = ""
    user: str = ""
    bot_id: str = ""
    # The speaker's name as the message gives it.
    name: str = ""
    text: str = ""
    blocks: tuple[Json, ...] = ()
    attachments: tuple[Json, ...] = ()
    files: tuple[File, ...] = ()
    edited: int = 0
    reply_count: int = 0
    latest_reply: int = 0
    # The export source that brought it and in which reading; empty if it came from the API.
    export: str = ""
    reading: int = 0

    @property
    def is_notice(self) -> bool:
        return bool(_NOTICE.fullmatch(self.subtype))


@dataclass(frozen=True, slots=True)
class Thread:
    """A top-level message with its replies, if any. An export may lack the parent."""

    ts: int
    parent: Message | None
    replies: tuple[Message, ...]

    @property
    def has_replies(self) -> bool:
        return bool(self.replies or (self.parent and self.parent.reply_count))

    @property
    def messages(self) -> tuple[Message, ...]:
        return (self.parent, *self.replies) if self.parent else self.replies


def parse_message(raw: Json, may_quote: Callable[[str], bool]) -> Message | None:
    """The message, or None if it has no `ts`. `may_quote` says whose messages it may preview."""
    if not (ts := stamp(raw, "ts")):
        return None
    raw = _pruned(raw, MAX_NESTING)
    thread, subtype = stamp(raw, "thread_ts"), text(raw, "subtype")
    place: Json = {"ts": ts, "subtype": subtype}
    if thread not in (0, ts):
        place["thread"] = thread
    elif "reply_count" in raw:
        place.update(
            reply_count=number(raw, "reply_count"), latest_reply=stamp(raw, "latest_reply")
        )
    elif thread or subtype == "tombstone":
        place["reply_count"] = 1
    if _NOTICE.fullmatch(subtype):
        return Message(**place)
    files = map(parse_file, parts(raw, "files") or [part(raw, "file")])
    return Message(
        **place,
        user=text(raw, "user") or text(part(raw, "comment"), "user"),
        bot_id=text(raw, "bot_id"),
        name=text(raw, "username")
        or text(part(raw, "bot_profile"), "name")
        or text(part(raw, "user_profile"), "display_name", "real_name", "name"),
        text=text(raw, "text"),
        blocks=tuple(parts(raw, "blocks")),
        attachments=tuple(a for a in parts(raw, "attachments") if is_quotable(a, may_quote)),
        files=tuple(file for file in files if file.id),
        edited=stamp(part(raw, "edited"), "ts"),
    )


def parse_file(raw: Json) -> File:
    mode, mimetype = text(raw, "mode"), text(raw, "mimetype")
    return File(
        id=text(raw, "id"),
        name=text(raw, "name", "title"),
        title=text(raw, "title", "name"),
        mode="external" if raw.get("is_external") else mode,
        mimetype=mimetype,
        is_canvas=raw.get("filetype") == "quip" or mimetype == "application/vnd.slack-docs",
        size=number(raw, "size"),
        user=text(raw, "user"),
        created=stamp(raw, "created"),
        updated=max(stamp(raw, "updated"), stamp(raw, "edit_timestamp")),
        permalink=text(raw, "permalink"),
        download=text(raw, "url_private_download", "url_private"),
        preview=text(raw, "preview") if mode == "snippet" else "",
    )


def is_quotable(attachment: Json, may_quote: Callable[[str], bool]) -> bool:
    """False for the preview of a message from a channel that its readers may not see."""
    link = _QUOTED_CHANNEL.search(text(attachment, "from_url", "original_url"))
    if not (link or attachment.get("is_msg_unfurl") or attachment.get("is_share")):
        return True
    return may_quote(text(attachment, "channel_id") or (link[1] if link else ""))


def _pruned(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which cannot be stored.
        return _FILE_TOKEN.sub("", value).encode(errors="ignore").decode()
    if not isinstance(value, dict | list):
        return value
    if not depth:
        return None
    if isinstance(value, list):
        return [_pruned(item, depth - 1) for item in value]
    return {
        key: _pruned(item, depth - 1)
        for key, item in value.items()
        if key.isascii() and not _DECORATION.fullmatch(key)
    }
