"""A message as it is stored: only the parts of Slack's JSON that rendering may need."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict

from ingest.slack.fields import Json, number, part, parts, stamp, text

# JSON that is nested deeper than this is dropped.
MAX_NESTING = 24
# The subtype of a record that stands in for a message that is known to be gone.
DELETED = "(deleted)"
# The subtype of a record whose text `forget` has removed.
FORGOTTEN_SUBTYPE = "message_forgotten"

# The subtypes of system messages, such as joins and pins. Their text is not stored.
_NOTICE = re.compile(
    r"(?:channel|group|sh_room)_.*|(?:un)?pinned_item|bot_(?:add|remove|enable|disable)"
    r"|slackbot_response|reminder_add|joiner_notification.*|tombstone|message_.*"
)
# An access token in the query string of a file's URL.
_FILE_TOKEN = re.compile(r"(?:\?|&(?:amp;)?)t=xox[\w.%-]*", re.ASCII)
_QUOTED_CHANNEL = re.compile(r"slack\.com/archives/(\w+)")
# Keys that hold no text worth indexing, such as colours, icons and block ids.
_DECORATION = re.compile(r"(?:block|action)_id|color|mrkdwn_in|(?:image|thumb|video)_.*|.*_icon")


class SlackRecord(BaseModel):
    model_config = ConfigDict(frozen=True)

    def record(self) -> Json:
        """Return the JSON to store, without the fields that have their default value."""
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
    # The name of the export source that imported it; empty if it came from the API.
    export: str = ""
    # Identifies the import that last saw it, by its start time in nanoseconds; 0 from the API.
    reading: int = 0

    @property
    def is_notice(self) -> bool:
        """Whether it is a system message, such as a join or a pin."""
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
    """Parse Slack's JSON for a message, or return None if it has no `ts`.

    `may_quote` takes a channel's id, and says whether previews of its messages may be kept.
    """
    if not (ts := stamp(raw, "ts")):
        return None
    raw = _prune_json(raw, MAX_NESTING)
    thread, subtype = stamp(raw, "thread_ts"), text(raw, "subtype")
    fields: Json = {"ts": ts, "subtype": subtype}
    if thread not in (0, ts):
        fields["thread"] = thread
    elif "reply_count" in raw:
        fields.update(
            reply_count=number(raw, "reply_count"), latest_reply=stamp(raw, "latest_reply")
        )
    elif thread or subtype == "tombstone":
        fields["reply_count"] = 1
    if _NOTICE.fullmatch(subtype):
        return Message(**fields)
    files = map(parse_file, parts(raw, "files") or [part(raw, "file")])
    return Message(
        **fields,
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
    """Whether an attachment may be kept: not if it previews a channel that `may_quote` refuses."""
    link = _QUOTED_CHANNEL.search(text(attachment, "from_url", "original_url"))
    if not (link or attachment.get("is_msg_unfurl") or attachment.get("is_share")):
        return True
    return may_quote(text(attachment, "channel_id") or (link[1] if link else ""))


def _prune_json(value: Any, depth: int) -> Any:
    """Return JSON without decoration, file tokens, or anything nested deeper than `depth`."""
    if isinstance(value, str):
        # JSON can encode a lone surrogate, which cannot be stored.
        return _FILE_TOKEN.sub("", value).encode(errors="ignore").decode()
    if not isinstance(value, dict | list):
        return value
    if not depth:
        return None
    if isinstance(value, list):
        return [_prune_json(item, depth - 1) for item in value]
    return {
        key: _prune_json(item, depth - 1)
        for key, item in value.items()
        if key.isascii() and not _DECORATION.fullmatch(key)
    }
