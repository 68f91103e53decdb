"""Work that a curator starts on the page, and that may outlast the request."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Lock, Thread
from typing import Generic, TypeVar

from index.errors import safe_cause

T = TypeVar("T")

log = logging.getLogger(__name__)


class BackgroundJobs(Generic[T]):
    """Runs at most one job for each key, and keeps the outcome of the latest."""

    def __init__(self) -> None:
        self._jobs: dict[str, Future[T]] = {}
        self._lock = Lock()

    def start(self, key: str, work: Callable[[], T]) -> Future[T]:
        """Return the key's running job, or else start a new one."""
        job: Future[T] = Future()

        def run() -> None:
            try:
                job.set_result(work())
            except Exception as error:
                log.warning("Work that a curator started failed: %s", safe_cause(error))
                job.set_exception(error)

        with self._lock:
            if key not in self._jobs or self._jobs[key].done():
                self._jobs[key] = job
                Thread(target=run, daemon=True).start()
            return self._jobs[key]

    def find(self, key: str) -> Future[T] | None:
        """Return the key's latest job, which may have ended."""
        return self._jobs.get(key)

    def wait_for_all(self, seconds: float) -> None:
        wait(list(self._jobs.values()), seconds)
