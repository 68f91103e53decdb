"""Waiting for a local model, which serves one request at a time."""

from collections.abc import Callable
from threading import Event, Lock
from time import monotonic

from agent.llm.chat import ModelError
from index.deadline import POLL_SECONDS


def wait_for_turn(lock: Lock, seconds: float, stop: Event | None) -> Callable[[], bool]:
    """Take a model's lock, and return a test of whether `seconds` have passed or `stop` is set.

    Raises `ModelError` if that happens before the lock is free.
    """
    deadline = monotonic() + seconds

    def is_over() -> bool:
        return monotonic() >= deadline or bool(stop and stop.is_set())

    while not lock.acquire(timeout=POLL_SECONDS):
        if is_over():
            raise ModelError("The local model was busy with other questions; ask again.")
    return is_over
