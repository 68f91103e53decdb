"""Importing one channel's day files into its records, without overwriting what the API gave."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from ingest.slack.fields import END_OF_TIME, part, stamp, text
from ingest.slack.records.directory import WorkspaceDirectory
from ingest.slack.records.message import DELETED, Message, parse_message
from ingest.slack.records.store import ChannelStore
from ingest.source_state import SourceState

# The subtypes of entries that log an edit or a deletion of another message.
_LOG_SUBTYPES = ("message_changed", "message_deleted")
_NO_TS = "Entries without a `ts` are not messages."
_REPEATED = "Further copies of a message, and logs of its edits or deletion, are left out."
_DELETED_SINCE = "Messages that Slack has deleted since the export are left out."


class ChannelImporter:
    """Imports one channel of an export, and counts in `left_out` the entries that it skips.

    `import_id` is stored on each message as `reading`, to tell it from earlier imports' messages.
    """

    def __init__(
        self,
        state: SourceState,
        directory: WorkspaceDirectory,
        channel: str,
        source: str,
        import_id: int,
    ) -> None:
        self._store, self._directory = ChannelStore(state, channel), directory
        self._may_quote = partial(directory.may_quote, channel)
        self._source, self._import_id = source, import_id
        self._oldest = END_OF_TIME
        self.left_out: Counter[str] = Counter()

    def import_day(self, day: list[Any]) -> None:
        """Store the messages of one day file. Of two exported copies, the later edit wins."""
        listed = self._store.listed_spans()
        kept: dict[int, Message] = {}
        messages = list(map(self._parse_entry, day))
        self._store.hold(filter(None, messages))
        for raw, message in zip(day, messages, strict=True):
            if not message:
                self.left_out[_REPEATED if text(raw, "subtype") in _LOG_SUBTYPES else _NO_TS] += 1
                continue
            self._oldest = min(self._oldest, message.ts)
            old = kept.get(message.ts) or self._store.stored(message)
            if old and old.reading == self._import_id:
                self.left_out[_REPEATED] += 1
            if old is None or old.export:
                stamps = (message.ts, message.thread or message.ts)
                # The API has listed this span of time without the message, so it has been deleted.
                if old is None and all(any(a <= ts <= b for a, b in listed) for ts in stamps):
                    self.left_out[_DELETED_SINCE] += 1
                else:
                    newer = old if old and old.edited > message.edited else message
                    origin = {"export": self._source, "reading": self._import_id}
                    kept[message.ts] = newer.model_copy(update=origin)
            elif old.subtype == DELETED:
                self.left_out[_DELETED_SINCE] += 1
        self._store.keep(kept.values())

    def drop_absent(self, *, whole: bool = False) -> None:
        """Delete the messages that this source imported earlier and this export lacks.

        A free plan's export reaches back only so far, so messages older than its oldest are kept,
        unless `whole` is set.
        """
        for thread in self._store.threads():
            self._store.keep((), gone=self._absent(thread.messages, 0 if whole else self._oldest))

    def _absent(self, messages: tuple[Message, ...], oldest: int) -> Iterator[Message]:
        for message in messages:
            is_stale = message.export == self._source and message.reading != self._import_id
            if is_stale and message.ts >= oldest and message.subtype != DELETED:
                yield message

    def _parse_entry(self, raw: Any) -> Message | None:
        """Parse an entry, or return None. A log entry becomes the edited or deleted message."""
        if not isinstance(raw, dict):
            return None
        if raw.get("subtype") == "message_changed" and stamp(part(raw, "message"), "ts"):
            raw = {"edited": {"ts": raw.get("ts")}} | part(raw, "message")
        elif raw.get("subtype") == "message_deleted" and stamp(raw, "deleted_ts"):
            # The log entry replaces the message, and counts as its last edit.
            thread = stamp(part(raw, "previous_message"), "thread_ts")
            ts, edited = stamp(raw, "deleted_ts"), stamp(raw, "ts")
            thread = 0 if thread == ts else thread
            return Message(ts=ts, thread=thread, subtype="message_deleted", edited=edited)
        elif text(raw, "subtype") in _LOG_SUBTYPES:
            return None
        message = parse_message(raw, self._may_quote)
        return message and self._directory.without_own_text(message)
