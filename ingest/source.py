"""The `Source` protocol, and the events that a source yields for the engine to store and report.

The engine stores each event before it asks for the next. A source therefore yields a `Checkpoint`
after the documents that it covers, and an interrupted sync resumes from the last one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from threading import Event as Flag
from typing import Any, Protocol

from index.document import Document
from ingest.files.reader import FileReader
from ingest.source_state import SourceState

# The reason that coverage shows for anything that `forget` keeps out of the index.
FORGOTTEN = "It was forgotten with `sunbae forget`."
WAITS_FOR_OCR = (
    "Scanned pages or pictures wait for OCR; each sync reads some, unless `sunbae doctor` says "
    "that OCR is off or not installed."
)


@dataclass(frozen=True, slots=True)
class Removed:
    """A document is known to be deleted.

    From a live source, this also removes an export's copy and stops exports from adding it again.
    """

    id: str


@dataclass(frozen=True, slots=True)
class Unchanged:
    """A document or other subject has not changed, so `ListingComplete` must not remove it."""

    subject: str


@dataclass(frozen=True, slots=True)
class Skipped:
    """Something was left out for a known reason.

    `reason` is one sentence, with the remedy if there is one. `subject` is the id of the document
    concerned, or any stable key, such as a channel's id. The problem stays in coverage until a
    later sync yields that subject again, as a document, a removal, a problem or `ProblemsCleared`.
    """

    subject: str
    reason: str
    title: str = ""
    url: str = ""
    count: int = 1
    # The document id of a file that waits for OCR, which the engine will ask the source for.
    scan: str | None = None


@dataclass(frozen=True, slots=True)
class Failed:
    """Something could not be read this time; its indexed text stays. Fields are as in `Skipped`."""

    subject: str
    reason: str
    title: str = ""
    url: str = ""
    count: int = 1


@dataclass(frozen=True, slots=True)
class ProblemsCleared:
    """A subject was read again, so the problems that earlier syncs reported for it are dropped."""

    subject: str


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """Sets one of this source's cursors to a JSON value; None deletes it."""

    key: str
    value: Any


@dataclass(frozen=True, slots=True)
class Audience:
    """The Slack user ids of all who may read the documents with this audience key."""

    key: str
    members: frozenset[str]


@dataclass(frozen=True, slots=True)
class ExportedPages:
    """The ids of all the Notion pages that an export has or names.

    A limited page that is not among them may lie above any of them.
    """

    ids: frozenset[str]


@dataclass(frozen=True, slots=True)
class ListingComplete:
    """The source has yielded all that it holds, so any document that it left out is deleted."""


@dataclass(frozen=True, slots=True)
class Progress:
    """How far the source has got. `label` names what is counted; `total` is None if unknown."""

    done: int
    total: int | None = None
    label: str = ""


Event = (
    Document
    | Removed
    | Unchanged
    | Skipped
    | Failed
    | ProblemsCleared
    | Checkpoint
    | Audience
    | ExportedPages
    | ListingComplete
    | Progress
)


def read_whole_export(events: Iterator[Event], cursor: str, version: Any) -> Iterator[Event]:
    """Yield an export's events as a complete listing.

    `cursor` is cleared first and set to `version` only if nothing failed, so that an interrupted or
    partly failed export is read again by the next sync.
    """
    yield Checkpoint(cursor, None)
    failed = False
    for event in events:
        failed |= isinstance(event, Failed)
        yield event
    yield ListingComplete()
    if not failed:
        yield Checkpoint(cursor, version)


def report_unread_parts(file: Skipped, waiting_id: str | None) -> Iterator[Skipped]:
    """Yield `file` if it has a reason, and that it waits for OCR if it has a `waiting_id`."""
    if file.reason:
        yield file
    if waiting_id:
        yield replace(file, reason=WAITS_FOR_OCR, scan=waiting_id)


class SyncStopped(Exception):
    """The sync was asked to stop while a source was waiting."""


@dataclass(frozen=True, slots=True)
class SyncContext:
    """What a source is told about the sync that reads it."""

    state: SourceState
    stop: Flag
    # Reads files. If it has `scans`, the source reads those files again and nothing else.
    files: FileReader
    # Read everything again, whatever the cursors say.
    full: bool = False
    # Read only the document with this id.
    only: str | None = None
    # The fraction of a service's rate limit that the source may use.
    share: float = 1.0


class Source(Protocol):
    """Something that a sync reads, such as a workspace, an export, a repository or a folder."""

    @property
    def live(self) -> bool:
        """Whether it reads the service itself. A live copy of a document outranks an export's."""

    @property
    def requests(self) -> int:
        """How many HTTP requests it has made, retries included."""

    def read(self, sync: SyncContext) -> Iterator[Event]:
        """Yield what has changed. Raise `SunbaeError` when the whole source cannot be read."""
