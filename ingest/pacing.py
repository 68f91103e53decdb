"""Keeping requests within a service's rate limit."""

import time
from threading import Event, Lock

from ingest.source import SyncStopped


class Pacer:
    """Spaces requests evenly, across threads, and holds them all back when the service asks."""

    def __init__(self, per_minute: float, stop: Event) -> None:
        self._interval = 60 / per_minute
        self._stop = stop
        self._lock = Lock()
        self._next = 0.0

    def wait(self) -> None:
        """Return when a request may be sent. Raises `SyncStopped` if the sync is ending."""
        while not self._stop.is_set():
            with self._lock:
                now = time.monotonic()
                delay = self._next - now
                if delay <= 0:
                    # Waking a little late must not lower the rate.
                    self._next = max(self._next, now - self._interval / 2) + self._interval
                    return
            self._stop.wait(delay)
        raise SyncStopped

    def hold(self, seconds: float) -> None:
        """Let no request through for this long, as `Retry-After` or a back-off demands."""
        with self._lock:
            self._next = max(self._next, time.monotonic() + seconds)
