"""Keeping requests within a service's rate limit."""

import time
from threading import Event, Lock

from ingest.source import SyncStopped


class Pacer:
    """Spaces requests evenly across threads, and pauses them all when the service asks."""

    def __init__(self, per_minute: float, stop: Event) -> None:
        self._interval = 60 / per_minute
        self._stop = stop
        self._lock = Lock()
        self._next_request_at = 0.0

    def wait(self) -> None:
        """Block until a request may be sent. Raises `SyncStopped` if the sync is ending."""
        while not self._stop.is_set():
            with self._lock:
                now = time.monotonic()
                delay = self._next_request_at - now
                if delay <= 0:
                    # Count from the scheduled time, up to half an interval ago, so that waking a
                    # little late does not lower the rate.
                    self._next_request_at = (
                        max(self._next_request_at, now - self._interval / 2) + self._interval
                    )
                    return
            self._stop.wait(delay)
        raise SyncStopped

    def hold(self, seconds: float) -> None:
        """Let no request through for this long, as `Retry-After` or a back-off demands."""
        with self._lock:
            self._next_request_at = max(self._next_request_at, time.monotonic() + seconds)
