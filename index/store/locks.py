"""A file lock that a holder cannot take again while another is waiting for it."""

from pathlib import Path

from filelock import FileLock


class FairLock:
    """Waiting for a file lock is polling, so a loop that lets go only briefly would keep it."""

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
