"""Deadlines for what could wait for ever: a call to another service, or a file lock."""

import contextvars
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread
from time import monotonic
from typing import TypeVar

from filelock import FileLock, Timeout

from index.errors import SunbaeError

T = TypeVar("T")

# How often a wait looks at its stop event.
POLL_SECONDS = 0.1
# How long a service that has hung is left alone.
_OPEN_SECONDS = 15


class DeadlineExceeded(Exception):
    """A call had not returned by its deadline."""


class CallStopped(Exception):
    """The caller stopped waiting for a call."""


class LockTimeout(SunbaeError):
    """Another process or thread did not release a lock in time."""


def call_within(seconds: float, call: Callable[[], T], stop: Event | None = None) -> T:
    """Return the result of `call`, or raise `DeadlineExceeded`, or `CallStopped` on `stop`.

    An HTTP client's own timeout is for each read, so a reply that drips never reaches it. A late
    call is left to end in its own thread, which that timeout still ensures when nothing arrives.
    """
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    deadline = monotonic() + seconds
    Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    while not wait([outcome], min(POLL_SECONDS, deadline - monotonic())).done:
        if stop and stop.is_set():
            raise CallStopped
        if monotonic() >= deadline:
            raise DeadlineExceeded(f"no reply within {seconds:.0f} s")
    return outcome.result()


class CircuitBreaker:
    """Fails calls at once for a while after one has hung, so that not every search waits."""

    def __init__(self, hang: type[Exception] | tuple[type[Exception], ...]) -> None:
        """`hang` is what a call raises when it has waited until its deadline."""
        self._hang = hang
        self._open_until, self._cause = 0.0, ""

    def call(self, call: Callable[[], T]) -> T:
        """Return the result of `call`, or raise `DeadlineExceeded` if it or a recent one hung."""
        if monotonic() < self._open_until:
            raise DeadlineExceeded(self._cause)
        try:
            return call()
        except self._hang as error:
            self._cause, self._open_until = str(error), monotonic() + _OPEN_SECONDS
            raise DeadlineExceeded(self._cause) from None


def acquire(lock: FileLock, seconds: float) -> None:
    """Take a file lock, or raise `LockTimeout` after `seconds`."""
    try:
        lock.acquire(seconds)
    except Timeout:
        raise LockTimeout(
            f"Another Sunbae process has held {lock.lock_file} for over {seconds:.0f} s; let it "
            "finish, or end it if it is stuck."
        ) from None


@contextmanager
def file_lock(file: Path | str, seconds: float) -> Iterator[None]:
    """Hold a file lock within the block. Raises `LockTimeout` if it is not free in time."""
    lock = FileLock(file)
    acquire(lock, seconds)
    try:
        yield
    finally:
        lock.release()
