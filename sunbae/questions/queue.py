"""The question queue of `serve`: a few questions run at a time, and take priority over syncs."""

import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Condition, Event, local
from typing import Literal

from index.deadline import POLL_SECONDS

# The most questions in the queue, counting those that are being answered.
MAX_WAITING = 200
# The longest that a sync pauses for questions at each step.
_PAUSE_SECONDS = 2.0
# A question whose time ran out in the queue gets quotes, or is refused this much later.
_GRACE_SECONDS = 5.0


class QueueRejected(Exception):
    """A question gets no answer: its asker is over the rate limit, or too many are waiting."""

    def __init__(self, why: Literal["rate", "full"]) -> None:
        super().__init__(why)
        self.why = why


@dataclass(eq=False, slots=True)
class QueueEntry:
    """One question's place in the queue."""

    # Questions of one thread are answered in order, so that each sees the one before.
    thread: str | None
    # How long it may wait for a worker.
    seconds: float
    stop: Event
    joined: float = field(default_factory=time.monotonic)
    # "joined" has yet to ask for a worker, and "paused" waits for a person's decision. "late" has
    # run out of time or been stopped, and is being ended without a model.
    state: Literal["joined", "waiting", "working", "paused", "late"] = "joined"


class QuestionQueue:
    """Runs at most `workers` questions at once, and limits each asker to `per_minute`."""

    def __init__(self, workers: int, per_minute: int) -> None:
        self._workers, self._per_minute = workers, per_minute
        self._changed = Condition()
        self._entries: list[QueueEntry] = []
        self._ask_times: defaultdict[str, deque[float]] = defaultdict(deque)
        # For each thread of a sync, when it last went on working.
        self._sync_thread = local()

    def join(self, who: str, thread: str | None, seconds: float, stop: Event) -> QueueEntry:
        """Add a question to the queue, or raise `QueueRejected`.

        The caller must pass the entry to `turn` or to `leave`.
        """
        with self._changed:
            now, times = time.monotonic(), self._ask_times[who]
            while times and times[0] <= now - 60:
                times.popleft()
            if len(times) >= self._per_minute:
                raise QueueRejected("rate")
            if len(self._entries) >= MAX_WAITING:
                raise QueueRejected("full")
            times.append(now)
            self._entries.append(QueueEntry(thread, seconds, stop))
            return self._entries[-1]

    @contextmanager
    def turn(self, entry: QueueEntry) -> Iterator[None]:
        """Wait for a free worker, and leave the queue when the block ends.

        The block also runs if the entry's time ends first or it is stopped, since the question then
        asks no model. Raises `QueueRejected` if there is no room even for that.
        """
        try:
            self._wait_for_worker(entry, entry.joined + entry.seconds)
            yield
        finally:
            self.leave(entry)

    @contextmanager
    def without_worker(self, entry: QueueEntry) -> Iterator[None]:
        """Free the entry's worker while it waits for a person, and then wait for one again."""
        with self._changed:
            entry.state = "paused"
            self._changed.notify_all()
        try:
            yield
        finally:
            self._wait_for_worker(entry, time.monotonic() + entry.seconds)

    def leave(self, entry: QueueEntry) -> None:
        with self._changed:
            self._entries = [other for other in self._entries if other is not entry]
            self._changed.notify_all()

    def pause_for_questions(self) -> None:
        """Block while questions are being answered. Syncs call this between pieces of work.

        A pause is never longer than the work before it, so pauses at most double a sync's time.
        """
        now = time.monotonic()
        worked = now - getattr(self._sync_thread, "resumed", now)
        with self._changed:
            self._changed.wait_for(lambda: not self._count("working"), min(worked, _PAUSE_SECONDS))
        self._sync_thread.resumed = time.monotonic()

    def _count(self, state: str) -> int:
        return sum(entry.state == state for entry in self._entries)

    def _wait_for_worker(self, entry: QueueEntry, deadline: float) -> None:
        with self._changed:
            entry.state = "waiting"
            while entry.state == "waiting":
                overdue = time.monotonic() - deadline
                if self._count("working") < self._workers and self._next_entry() is entry:
                    entry.state = "working"
                elif entry.stop.is_set() or (overdue >= 0 and self._count("late") < self._workers):
                    entry.state = "late"
                elif overdue >= _GRACE_SECONDS:
                    raise QueueRejected("full")
                else:
                    self._changed.wait(POLL_SECONDS)
            self._changed.notify_all()

    def _next_entry(self) -> QueueEntry | None:
        """Return the first waiting entry that no other question of its thread is ahead of."""
        busy = {entry.thread for entry in self._entries if entry.state == "working"}
        for entry in self._entries:
            if entry.state == "waiting" and (entry.thread is None or entry.thread not in busy):
                return entry
            if entry.state == "joined":
                busy.add(entry.thread)
        return None
