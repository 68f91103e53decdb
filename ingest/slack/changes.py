"""What one of Slack's events says has changed."""

from dataclasses import dataclass

from ingest.slack.fields import Json, part, stamp, text

# The events to subscribe to.
EVENTS = (
    *("message.channels", "message.groups", "member_joined_channel", "member_left_channel"),
    *("channel_left", "group_left", "team_join", "user_change"),
)


@dataclass(frozen=True, slots=True)
class SlackChange:
    """What to read again after an event.

    That is either a `user`, or a `channel` with its members and, if `ts` is set, one message in it.
    """

    user: str = ""
    channel: str = ""
    ts: int = 0
    # The parent's `ts`, if the message is a reply.
    thread: int = 0
    deleted: bool = False
    has_files: bool = False

    @classmethod
    def of(cls, event: Json) -> "SlackChange | None":
        """Return the change that an event reports, or None if it does not affect the index."""
        kind, channel = text(event, "type"), text(event, "channel")
        if kind in ("team_join", "user_change"):
            user = text(part(event, "user"), "id")
            return cls(user=user) if user else None
        if not channel or text(event, "channel_type") in ("im", "mpim"):
            return None
        if kind != "message":
            return cls(channel=channel) if kind in EVENTS else None
        before = part(event, "previous_message")
        message = part(event, "message") or before or event
        ts, thread = stamp(event, "deleted_ts") or stamp(message, "ts"), stamp(message, "thread_ts")
        return cls(
            channel=channel,
            ts=ts,
            thread=thread if thread != ts else 0,
            deleted=text(event, "subtype") == "message_deleted",
            has_files=bool(message.get("files") or before.get("files")),
        )
