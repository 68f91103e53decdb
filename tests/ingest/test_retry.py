from threading import Event

import pytest

from ingest.pacing import Pacer
from ingest.retry import RetryPolicy, TransientError
from ingest.source import SyncStopped


class Clock(Event):
    """A stop event that notes each wait and returns at once."""

    def __init__(self):
        super().__init__()
        self.waits = []

    def wait(self, timeout=None):
        self.waits.append(timeout)
        return self.is_set()


def failing(*errors):
    left = list(errors)

    def attempt():
        if left:
            raise left.pop(0)
        return "done"

    return attempt


def test_waits_double_up_to_a_limit_and_the_last_error_is_raised():
    errors = [TransientError(str(n)) for n in range(9)]
    with pytest.raises(TransientError, match="7"):
        RetryPolicy(8, 1, clock := Clock()).call(failing(*errors))
    assert clock.waits == [1, 2, 4, 8, 16, 32, 32]


def test_being_throttled_has_a_larger_allowance_of_its_own():
    throttled = TransientError("HTTP 429", throttled=True)
    policy = RetryPolicy(2, 1, Clock())
    assert policy.call(failing(*[throttled] * 29, TransientError("HTTP 503"))) == "done"
    with pytest.raises(TransientError, match="429"):
        policy.call(failing(*[throttled] * 30))


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("1.5", 1.5), ("999999", 3600), ("Tue, 03 Mar 2026 09:05:00 GMT", 300), ("soon", 1)],
)
def test_retry_after_holds_back_the_pacer_even_after_the_last_attempt(monkeypatch, header, seconds):
    held, clock = [], Clock()
    monkeypatch.setattr(Pacer, "hold", lambda _, seconds: held.append(seconds))
    headers = {"Retry-After": header, "Date": "Tue, 03 Mar 2026 09:00:00 GMT"}
    errors = [TransientError.of_response(429, headers)] * 30
    with pytest.raises(TransientError):
        RetryPolicy(2, 1, clock).call(failing(*errors), Pacer(1e9, Event()))
    assert (held[0], len(held)) == (seconds, 30)


def test_a_stop_ends_the_wait():
    (stop := Event()).set()
    with pytest.raises(SyncStopped):
        RetryPolicy(3, 3600, stop).call(failing(TransientError("HTTP 503")))


def test_any_other_error_is_not_retried():
    with pytest.raises(KeyError):
        RetryPolicy(3, 1, Clock()).call(failing(KeyError()))
