"""A file lock that is shared fairly between processes."""

from pathlib import Path

from filelock import FileLock


class FairLock:
    """A reentrant file lock that goes to a waiter before its last holder can take it again.

    Waiters poll a file lock, so a loop that releases it only briefly would starve them. Here a
    waiter holds a second lock, the turnstile, which the last holder must pass to get back in.
    """

    def __init__(self, file: Path) -> None:
        self._lock, self._turnstile = FileLock(file), FileLock(f"{file}.next")

    def __enter__(self) -> None:
        if self._lock.is_locked:
            self._lock.acquire()
            return
        with self._turnstile:
            self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()
