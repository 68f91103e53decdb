"""The question queue of `serve`: a few questions run at a time, and take priority over syncs."""

import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Condition
from typing import Literal

# The most questions in the queue, counting those that are being answered.
MAX_WAITING = 200
# The longest that a sync pauses for questions at each step. The limit keeps it from starving.
_PAUSE_SECONDS = 2.0


class QueueRejected(Exception):
    """A question was not queued: its asker is over the rate limit, or the queue is full."""

    def __init__(self, why: Literal["rate", "full"]) -> None:
        super().__init__(why)
        self.why = why


@dataclass(eq=False, slots=True)
class QueueEntry:
    """One question's place in the queue."""

    # Questions of one thread are answered in order, so that each sees the one before.
    thread: str | None
    # "paused" means that it waits for a person's decision, and holds no worker.
    state: Literal["waiting", "working", "paused"] = "waiting"


class QuestionQueue:
    """Runs at most `workers` questions at once, and limits each asker to `per_minute`."""

    def __init__(self, workers: int, per_minute: int) -> None:
        self._workers, self._per_minute = workers, per_minute
        self._changed = Condition()
        self._entries: list[QueueEntry] = []
        self._ask_times: defaultdict[str, deque[float]] = defaultdict(deque)

    def join(self, who: str, thread: str | None) -> QueueEntry:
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
            self._entries.append(QueueEntry(thread))
            return self._entries[-1]

    @contextmanager
    def turn(self, entry: QueueEntry) -> Iterator[None]:
        """Wait for a free worker, and leave the queue when the block ends."""
        try:
            self._wait_for_worker(entry)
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
            self._wait_for_worker(entry)

    def leave(self, entry: QueueEntry) -> None:
        with self._changed:
            self._entries = [other for other in self._entries if other is not entry]
            self._changed.notify_all()

    def pause_for_questions(self) -> None:
        """Block until no question is being answered, or for `_PAUSE_SECONDS`. Syncs call this."""
        with self._changed:
            self._changed.wait_for(lambda: not self._working, _PAUSE_SECONDS)

    @property
    def _working(self) -> int:
        return sum(entry.state == "working" for entry in self._entries)

    def _wait_for_worker(self, entry: QueueEntry) -> None:
        with self._changed:
            entry.state = "waiting"
            self._changed.wait_for(
                lambda: self._working < self._workers and self._next_entry() is entry
            )
            entry.state = "working"
            self._changed.notify_all()

    def _next_entry(self) -> QueueEntry | None:
        """Return the first waiting entry whose thread has no question being answered."""
        busy = {e.thread for e in self._entries if e.state == "working"} - {None}
        return next(
            (e for e in self._entries if e.state == "waiting" and e.thread not in busy), None
        )
