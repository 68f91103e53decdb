"""The line of questions in a serving process: a few at a time, and ahead of any sync."""

import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Condition
from typing import Literal

MAX_WAITING = 200
# A sync pauses this long at each step while questions are being answered, so it never starves.
_PAUSE_SECONDS = 2.0


class QueueRejected(Exception):
    def __init__(self, why: Literal["rate", "full"]) -> None:
        super().__init__(why)
        self.why = why


@dataclass(eq=False, slots=True)
class QueueEntry:
    # Questions of one thread are answered in order, so that each sees the one before.
    thread: str | None
    state: Literal["waiting", "working", "aside"] = "waiting"


class QuestionQueue:
    def __init__(self, workers: int, per_minute: int) -> None:
        self._workers, self._per_minute = workers, per_minute
        self._changed = Condition()
        self._entries: list[QueueEntry] = []
        self._asked: defaultdict[str, deque[float]] = defaultdict(deque)

    def join(self, who: str, thread: str | None) -> QueueEntry:
        """Raises `QueueRejected`. A ticket must be given to `turn` or to `leave`."""
        with self._changed:
            now, times = time.monotonic(), self._asked[who]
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
        try:
            self._wait(entry)
            yield
        finally:
            self.leave(entry)

    @contextmanager
    def aside(self, entry: QueueEntry) -> Iterator[None]:
        """Lets others work while this question waits for a person."""
        with self._changed:
            entry.state = "aside"
            self._changed.notify_all()
        try:
            yield
        finally:
            self._wait(entry)

    def leave(self, entry: QueueEntry) -> None:
        with self._changed:
            self._entries = [other for other in self._entries if other is not entry]
            self._changed.notify_all()

    def give_way(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._working, _PAUSE_SECONDS)

    @property
    def _working(self) -> int:
        return sum(entry.state == "working" for entry in self._entries)

    def _wait(self, entry: QueueEntry) -> None:
        with self._changed:
            entry.state = "waiting"
            self._changed.wait_for(lambda: self._working < self._workers and self._next() is entry)
            entry.state = "working"
            self._changed.notify_all()

    def _next(self) -> QueueEntry | None:
        busy = {t.thread for t in self._entries if t.state == "working"} - {None}
        return next(
            (t for t in self._entries if t.state == "waiting" and t.thread not in busy), None
        )
