"""Plans that wait for their asker's word, which comes by another request."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event

from agent.plan import PlanDecision

WAIT_SECONDS = 600


@dataclass(slots=True)
class PendingPlan:
    asker: str | None
    decision: PlanDecision = False
    given: Event = field(default_factory=Event)


class PlanApprovals:
    def __init__(self) -> None:
        self._pending: dict[str, PendingPlan] = {}

    def wait(self, asker: str | None, show: Callable[[str], None], stop: Event) -> PlanDecision:
        """`show` gets the key by which to answer. Silence is a rejection."""
        key = secrets.token_urlsafe(16)
        pending = self._pending[key] = PendingPlan(asker)
        try:
            show(key)
            for _ in range(WAIT_SECONDS * 5):
                if pending.given.wait(0.2) or stop.is_set():
                    break
            return pending.decision
        finally:
            del self._pending[key]

    def decide(self, key: str, who: str | None, decision: PlanDecision) -> bool | None:
        """False for anyone but the asker, and None if the plan waits no more."""
        pending = self._pending.get(key)
        if pending is None or pending.given.is_set():
            return None
        if pending.asker == who:
            pending.decision = decision
            pending.given.set()
        return pending.asker == who
