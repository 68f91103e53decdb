"""A file lock that is shared fairly between processes."""

from pathlib import Path

from filelock import FileLock

from index.deadline import acquire

# The longest wait. A holder may be chunking the whole index again, for a change of model.
_WAIT_SECONDS = 3600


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
        acquire(self._turnstile, _WAIT_SECONDS)
        try:
            acquire(self._lock, _WAIT_SECONDS)
        finally:
            self._turnstile.release()

    def __exit__(self, *_: object) -> None:
        self._lock.release()
