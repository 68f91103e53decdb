"""One channel's records in the catalog, shared by the export and the live source.

Keys put each reply right after its parent, so one scan in key order gives whole threads:

    m/THREAD  m/THREAD/REPLY     a message
    f/FILE/MESSAGE-KEY           that message shared that file (it may since have dropped it)
    f/FILE/canvas                a canvas that Slack lists in the channel
    f/FILE/text                  what was read from a file
    t/THREAD                     when the thread was last read from the API
    listed                       the spans of time that the API has listed
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

from index.links import slack_id
from ingest.slack.fields import END_OF_TIME, as_ts
from ingest.slack.records.message import DELETED, File, Message, SlackRecord, Thread
from ingest.source_state import SourceState

# How many threads `newest_first` loads at once. Few, since a crawl scans all channels together.
_BATCH = 12


class ThreadReadState(SlackRecord):
    """When a thread's replies were last read (`at`), and what was found.

    `reply_count` and `latest_reply` are the parent's at that time. `kept` counts the replies
    stored.
    """

    at: int
    reply_count: int
    latest_reply: int
    kept: int


class FileContent(SlackRecord):
    """A file as it was when read, with its text or the reason why it has none."""

    file: File
    markdown: str = ""
    problem: str = ""
    left_out: str = ""
    # Whether it has pictures that wait for OCR.
    waits: bool = False
    # The `READER_VERSION` that read it.
    reader: int = 0


@dataclass(frozen=True, slots=True)
class SharedFile:
    """A file in the channel, with the message that shares it and what was read from it.

    `file` is None once nothing shares it any more.
    """

    id: str
    file: File | None
    message: Message | None
    content: FileContent | None


class ChannelStore:
    """Reads and writes one channel's records."""

    def __init__(self, state: SourceState, channel: str) -> None:
        self._state, self._scope = state, slack_id(channel)

    def threads(
        self, first: int = 0, last: int = END_OF_TIME, *, reverse: bool = False
    ) -> Iterator[Thread]:
        """Yield the threads and lone messages whose `ts` is from `first` to `last`, inclusive."""
        rows = self._state.records.scan(self._scope, _key(first), _key(last) + "~", reverse=reverse)
        for ts, group in groupby((Message(**row) for _, row in rows), lambda m: m.thread or m.ts):
            found = sorted(group, key=lambda message: message.ts)
            parent = next((message for message in found if not message.thread), None)
            yield Thread(ts, parent, tuple(message for message in found if message.thread))

    def newest_first(self, first: int = 0, last: int = END_OF_TIME) -> Iterator[Thread]:
        """Yield the same as `threads`, newest first, loading only a few at a time."""
        while batch := list(islice(self.threads(first, last, reverse=True), _BATCH)):
            yield from batch
            last = batch[-1].ts - 1

    def thread(self, ts: int) -> Thread:
        """Return the thread at `ts`, which is empty if nothing is stored there."""
        return next(self.threads(ts, ts), Thread(ts, None, ()))

    def stored(self, message: Message) -> Message | None:
        """Return the stored version of a message, or None."""
        record = self._state.records.get(self._scope, _key_of(message))
        return Message(**record) if record else None

    def hold(self, messages: Iterable[Message]) -> None:
        """Record that the source gives these messages and their files. Call it before `keep`."""
        items = (item for m in messages for item in (as_ts(m.ts), *(file.id for file in m.files)))
        self._state.hold([f"{self._scope}:{item}" for item in items])

    def keep(self, messages: Iterable[Message], gone: Iterable[Message] = ()) -> None:
        """Store the new or changed `messages`, and delete those in `gone`."""
        records: dict[str, Any] = {}
        for message in gone:
            # A document's id may come from a top-level message, so leave a placeholder by which the
            # publisher can find and remove that document.
            placeholder = Message(ts=message.ts, subtype=DELETED, export=message.export)
            records[_key_of(message)] = None if message.thread else placeholder.record()
        for message in messages:
            key, record = _key_of(message), message.record()
            if record != self._state.records.get(self._scope, key):
                records[key] = record
                records.update({f"f/{file.id}/{key}": True for file in message.files})
        self._write(records)

    def read_state(self, ts: int) -> ThreadReadState | None:
        record = self._state.records.get(self._scope, f"t/{ts:016}")
        return ThreadReadState(**record) if record else None

    def read_states(self, first: int) -> Iterator[tuple[int, ThreadReadState]]:
        """Yield the `ts` and read state of each thread from `first` on."""
        rows = self._state.records.scan(self._scope, f"t/{first:016}", "t/~")
        return ((int(key[2:]), ThreadReadState(**row)) for key, row in rows)

    def keep_read_state(self, ts: int, state: ThreadReadState | None) -> None:
        """Store a thread's read state. None deletes it."""
        self._write({f"t/{ts:016}": state and state.record()})

    def listed_spans(self) -> list[tuple[int, int]]:
        """Return the spans of time, as first and last `ts`, that the API has listed."""
        return [
            (first, last) for first, last in self._state.records.get(self._scope, "listed") or ()
        ]

    def keep_listed_span(self, first: int, last: int) -> None:
        """Record that the API has listed a span of time, merging it with those that it overlaps."""
        disjoint = []
        for start, end in self.listed_spans():
            if start <= last and first <= end:
                first, last = min(first, start), max(last, end)
            else:
                disjoint.append((start, end))
        self._write({"listed": [*disjoint, (first, last)]})

    def shared_files(self) -> Iterator[SharedFile]:
        """Yield every file and canvas that the channel has a record of."""
        rows = self._state.records.scan(self._scope, "f/", "f/~")
        for id, group in groupby(rows, lambda row: row[0].split("/")[1]):
            places = {key.split("/", 2)[2]: value for key, value in group}
            content = FileContent(**places.pop("text")) if "text" in places else None
            file, message = File(**places.pop("canvas")) if "canvas" in places else None, None
            for key in places:
                record = self._state.records.get(self._scope, key)
                sharer = Message(**record) if record else Message(ts=0)
                for copy in (copy for copy in sharer.files if copy.id == id):
                    # The API's copy of the file's details outranks an export's.
                    if message is None or (message.export and not sharer.export):
                        message, shared = sharer, copy
            yield SharedFile(id, file or (shared if message else None), message, content)

    def keep_canvases(self, canvases: Iterable[File]) -> None:
        """Replace the channel's list of canvases."""
        rows = self._state.records.scan(self._scope, "f/", "f/~")
        old = {key: None for key, _ in rows if key.endswith("/canvas")}
        self._write(old | {f"f/{file.id}/canvas": file.record() for file in canvases})

    def keep_content(self, id: str, content: FileContent | None) -> None:
        """Store what was read from a file. None deletes it."""
        self._write({f"f/{id}/text": content and content.record()})

    def delete_all(self) -> None:
        """Delete all of the channel's records."""
        self._state.records.delete_scope(self._scope)

    def _write(self, records: dict[str, Any]) -> None:
        if records:
            self._state.keep(self._scope, records)


def _key(ts: int) -> str:
    return f"m/{ts:016}"


def _key_of(message: Message) -> str:
    return f"{_key(message.thread)}/{message.ts:016}" if message.thread else _key(message.ts)
