"""The retry policy that all sources share.

A source decides what is worth retrying, and raises `TransientError` for it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from threading import Event
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

from index.deadline import CallStopped, DeadlineExceeded, call_within
from index.http_headers import read_retry_after
from ingest.pacing import Pacer
from ingest.source import SyncStopped

T = TypeVar("T")

# How many rate-limit responses one request may get. They do not count against `attempts`, since
# being told to slow down is not a failure.
_MAX_THROTTLES = 30
# The wait doubles after each attempt, up to this many times the first wait.
_MAX_BACKOFF = 32
# The deadline of one attempt, which may be a download. The clients give up sooner on silence.
_ATTEMPT_SECONDS = 300


class TransientError(Exception):
    """An attempt failed, but a retry may work. The text is a short cause, such as "HTTP 503"."""

    def __init__(
        self,
        cause: str,
        *,
        throttled: bool = False,
        retry_after: float | None = None,
        answered: bool = True,
    ) -> None:
        super().__init__(cause)
        # Whether the service said to slow down, and for how many seconds if it said so.
        self.throttled, self.retry_after = throttled, retry_after
        # False if the service could not be reached at all.
        self.answered = answered

    @classmethod
    def of_response(cls, status: int, headers: Mapping[str, str]) -> "TransientError":
        """Build the error for an HTTP response, with its `Retry-After` if it has one."""
        return cls(f"HTTP {status}", throttled=status == 429, retry_after=read_retry_after(headers))


@dataclass(frozen=True, slots=True)
class RetryPolicy:
    """Retries with exponential back-off. `Retry-After` overrides the wait, and `stop` ends it."""

    attempts: int
    first_wait: float
    stop: Event

    def call(self, attempt: Callable[[], T], pacer: Pacer | None = None) -> T:
        """Call `attempt` until it succeeds, and raise its last `TransientError` if it never does.

        Each attempt waits for `pacer`. A wait that the service demands is applied to the pacer, so
        that it delays every thread's requests.
        """
        backoff = wait_exponential(self.first_wait, max=self.first_wait * _MAX_BACKOFF)
        throttles = 0

        def paced() -> T:
            if pacer:
                pacer.wait()
            try:
                return call_within(_ATTEMPT_SECONDS, attempt, self.stop)
            except DeadlineExceeded as error:
                raise TransientError(str(error), answered=False) from None
            except CallStopped:
                raise SyncStopped from None

        def wait(state: RetryCallState) -> float:
            # tenacity calls this after every failed attempt, the last one included.
            nonlocal throttles
            error = state.outcome and state.outcome.exception()
            assert isinstance(error, TransientError)
            throttles += error.throttled
            seconds = error.retry_after or backoff(state)
            if pacer and (error.throttled or error.retry_after):
                pacer.hold(seconds)
                return 0
            return seconds

        def is_exhausted(state: RetryCallState) -> bool:
            return throttles >= _MAX_THROTTLES or state.attempt_number - throttles >= self.attempts

        retrying = Retrying(
            retry=retry_if_exception_type(TransientError),
            wait=wait,
            stop=is_exhausted,
            sleep=self._sleep,
            reraise=True,
        )
        return retrying(paced)

    def _sleep(self, seconds: float) -> None:
        if self.stop.wait(seconds):
            raise SyncStopped
