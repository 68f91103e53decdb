"""Running several requests at once, while one thread consumes their results."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from threading import Event, Lock
from typing import Generic, TypeVar

from ingest.source import SyncStopped

T = TypeVar("T")

# Enough threads to send ten requests a second when each takes most of a second.
_THREADS = 8
# How many jobs may be started or queued at a time.
_MAX_OPEN_JOBS = 3 * _THREADS


def run_parallel(jobs: Iterable[Iterator[T]], stop: Event) -> Iterator[T]:
    """Advance generators in threads, and yield their items as they come.

    Jobs are taken in order and only a few ahead, so memory does not grow with their number.
    """
    waiting = iter(jobs)
    running: dict[Future[list[T]], Iterator[T]] = {}
    pool = ThreadPoolExecutor(_THREADS, "requests")

    def advance(job: Iterator[T]) -> None:
        running[pool.submit(lambda: list(islice(job, 1)))] = job

    try:
        while not stop.is_set():
            for job in islice(waiting, _MAX_OPEN_JOBS - len(running)):
                advance(job)
            if not running:
                return
            done, _ = wait(running, timeout=0.1, return_when=FIRST_COMPLETED)
            for future in [future for future in running if future in done]:
                job = running.pop(future)
                for item in future.result():
                    advance(job)
                    yield item
        raise SyncStopped
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class OncePerKey(Generic[T]):
    """Does each piece of work once, however many threads ask for it at the same time."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._results: dict[str, Future[T]] = {}

    def get(self, key: str, work: Callable[[], T]) -> T:
        """Return the result for `key`, calling `work` only the first time. Errors are kept too."""
        new_future: Future[T] = Future()
        with self._lock:
            result = self._results.setdefault(key, new_future)
        if result is new_future:
            try:
                new_future.set_result(work())
            except Exception as error:
                new_future.set_exception(error)
        return result.result()
