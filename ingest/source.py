"""What a source is: something that yields events, which the engine writes and reports.

An event is stored before the source is resumed. A source therefore yields a `Checkpoint` after
the documents that it stands for, and an interrupted sync goes on from the last one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from threading import Event as Flag
from typing import Any, Protocol

from index.document import Document
from ingest.source_state import SourceState

# The reason given in coverage for whatever `forget` keeps out.
FORGOTTEN = "It was forgotten with `sunbae forget`."


@dataclass(frozen=True, slots=True)
class Removed:
    """Proof that a document is gone. A live source also removes an export's copy, for good."""

    id: str


@dataclass(frozen=True, slots=True)
class Unchanged:
    """A document or other subject has not changed, so `ListingComplete` must not remove it."""

    subject: str


@dataclass(frozen=True, slots=True)
class Skipped:
    """Something was left out for a known reason: one sentence, with the remedy if there is one.

    `subject` is the id of the document that it belongs to, or any stable key, such as a
    channel's id. A problem stands in coverage until a later sync yields that subject again, as a
    document, a removal, a problem or `ProblemsCleared`.
    """

    subject: str
    reason: str
    title: str = ""
    url: str = ""
    count: int = 1


@dataclass(frozen=True, slots=True)
class Failed:
    """Something could not be read this time. What is indexed of it stays. See `Skipped`."""

    subject: str
    reason: str
    title: str = ""
    url: str = ""
    count: int = 1


@dataclass(frozen=True, slots=True)
class ProblemsCleared:
    """A subject was read again, so the problems that earlier syncs had with it are over."""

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
class ListingComplete:
    """This sync has named all that the source holds, so whatever it did not name is gone."""


@dataclass(frozen=True, slots=True)
class Progress:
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
    | ListingComplete
    | Progress
)


def read_whole_export(events: Iterator[Event], cursor: str, version: Any) -> Iterator[Event]:
    """All that an export holds. Its cursor takes `version` only if nothing failed."""
    yield Checkpoint(cursor, None)
    failed = False
    for event in events:
        failed |= isinstance(event, Failed)
        yield event
    yield ListingComplete()
    if not failed:
        yield Checkpoint(cursor, version)


class SyncStopped(Exception):
    """The sync was asked to stop while a source was waiting."""


@dataclass(frozen=True, slots=True)
class SyncContext:
    """What a source is told about the sync that reads it."""

    state: SourceState
    stop: Flag
    # Read everything again, whatever the cursors say.
    full: bool = False
    # Read only the document with this id.
    only: str | None = None
    # The share of a service's rate limit that it may use.
    share: float = 1.0


class Source(Protocol):
    @property
    def live(self) -> bool:
        """Whether it reads the service itself, which wins over an export of the same thing."""

    @property
    def requests(self) -> int:
        """How many HTTP requests it has made, retries included."""

    def read(self, run: SyncContext) -> Iterator[Event]:
        """Yield what has changed. Raise `SunbaeError` when the whole source cannot be read."""
