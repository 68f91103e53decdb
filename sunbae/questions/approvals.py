"""Plans that wait for the asker's decision, which arrives in a separate request."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event

from agent.plan import PlanDecision

# A plan that gets no decision within this time is rejected.
WAIT_SECONDS = 600


@dataclass(slots=True)
class PendingPlan:
    """The state of one waiting plan. `given` is set once `decision` has been made."""

    asker: str | None
    decision: PlanDecision = False
    given: Event = field(default_factory=Event)


class PlanApprovals:
    """Passes each decision from the request that brings it to the question that waits for it."""

    def __init__(self) -> None:
        self._pending: dict[str, PendingPlan] = {}

    def wait(self, asker: str | None, show: Callable[[str], None], stop: Event) -> PlanDecision:
        """Block until the asker decides, and return the decision.

        `show` is called first, with the key that `decide` takes. A timeout or `stop` rejects the
        plan.
        """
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
        """Deliver a decision, and return True if it was accepted.

        Returns False if `who` is not the asker, and None if the plan is no longer waiting.
        """
        pending = self._pending.get(key)
        if pending is None or pending.given.is_set():
            return None
        if pending.asker == who:
            pending.decision = decision
            pending.given.set()
        return pending.asker == who
