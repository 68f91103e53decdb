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


class TurnedAway(Exception):
    def __init__(self, why: Literal["rate", "full"]) -> None:
        super().__init__(why)
        self.why = why


@dataclass(eq=False, slots=True)
class Ticket:
    # Questions of one thread are answered in order, so that each sees the one before.
    thread: str | None
    state: Literal["waiting", "working", "aside"] = "waiting"


class Line:
    def __init__(self, workers: int, per_minute: int) -> None:
        self._workers, self._per_minute = workers, per_minute
        self._changed = Condition()
        self._tickets: list[Ticket] = []
        self._asked: defaultdict[str, deque[float]] = defaultdict(deque)

    def join(self, who: str, thread: str | None) -> Ticket:
        """Raises `TurnedAway`. A ticket must be given to `turn` or to `leave`."""
        with self._changed:
            now, times = time.monotonic(), self._asked[who]
            while times and times[0] <= now - 60:
                times.popleft()
            if len(times) >= self._per_minute:
                raise TurnedAway("rate")
            if len(self._tickets) >= MAX_WAITING:
                raise TurnedAway("full")
            times.append(now)
            self._tickets.append(Ticket(thread))
            return self._tickets[-1]

    @contextmanager
    def turn(self, ticket: Ticket) -> Iterator[None]:
        try:
            self._wait(ticket)
            yield
        finally:
            self.leave(ticket)

    @contextmanager
    def aside(self, ticket: Ticket) -> Iterator[None]:
        """Lets others work while this question waits for a person."""
        with self._changed:
            ticket.state = "aside"
            self._changed.notify_all()
        try:
            yield
        finally:
            self._wait(ticket)

    def leave(self, ticket: Ticket) -> None:
        with self._changed:
            self._tickets = [other for other in self._tickets if other is not ticket]
            self._changed.notify_all()

    def give_way(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._working, _PAUSE_SECONDS)

    @property
    def _working(self) -> int:
        return sum(ticket.state == "working" for ticket in self._tickets)

    def _wait(self, ticket: Ticket) -> None:
        with self._changed:
            ticket.state = "waiting"
            self._changed.wait_for(lambda: self._working < self._workers and self._next() is ticket)
            ticket.state = "working"
            self._changed.notify_all()

    def _next(self) -> Ticket | None:
        busy = {t.thread for t in self._tickets if t.state == "working"} - {None}
        return next(
            (t for t in self._tickets if t.state == "waiting" and t.thread not in busy), None
        )
