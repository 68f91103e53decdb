"""Asking in a serving process: through the queue, and with plans approved by another request."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from threading import Event

from agent.answer import Answer, Stage, Step
from agent.journal.record import Origin
from agent.plan import Plan, PlanDecision, PlanInput
from agent.run.budget import BudgetLimits
from agent.settings import Effort
from index.viewer import Viewer
from sunbae.questions.approvals import PlanApprovals
from sunbae.questions.queue import QuestionQueue
from sunbae.services import Services


@dataclass(frozen=True, slots=True)
class RemoteApproval:
    """How the Slack bot or the web API gets a plan approved."""

    waiting: PlanApprovals
    # Shows the asker a plan, with the key that `PlanApprovals.decide` takes.
    show: Callable[[Plan, str], None]
    on_approved: Callable[[], None] = lambda: None


class QueuedQuestion:
    """One question, from joining the queue to its answer.

    Creating it joins the queue, or raises `QueueRejected`. Then call `ask` within `turn`, or else
    call `leave`. Setting `stop` cancels the question.
    """

    def __init__(
        self,
        services: Services,
        queue: QuestionQueue,
        asker: str,
        thread: str | None,
        stop: Event,
        effort: Effort | None = None,
    ) -> None:
        self._services, self._queue, self._thread, self._stop = services, queue, thread, stop
        settings = services.agent.settings
        self._effort = effort or settings.effort
        self._entry = queue.join(
            asker, thread, BudgetLimits.of(settings, self._effort).seconds, stop
        )

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait as `QuestionQueue.turn` does, and leave the queue when the block ends."""
        with self._queue.turn(self._entry):
            yield

    def leave(self) -> None:
        """Leave the queue. It is safe to call more than once."""
        self._queue.leave(self._entry)

    def ask(
        self,
        question: str,
        *,
        viewer: Viewer,
        origin: Origin,
        history: Iterable[Mapping[str, str]] = (),
        plan: bool | PlanInput = False,
        on_step: Callable[[Step], None] = lambda step: None,
        on_stage: Callable[[Stage], None] = lambda stage: None,
        approval: RemoteApproval | None = None,
    ) -> Answer:
        """Answer the question. Without `approval`, every drafted plan is run."""

        def approve(drafted: Plan) -> PlanDecision:
            if approval is None:
                return True
            with self._queue.without_worker(self._entry):
                show = partial(approval.show, drafted)
                decision = approval.waiting.wait(viewer.user, show, self._stop)
            if decision:
                approval.on_approved()
            return decision

        return self._services.ask(
            question,
            viewer=viewer,
            origin=origin,
            effort=self._effort,
            thread=self._thread,
            history=history,
            plan=plan,
            approve=approve,
            on_step=on_step,
            on_stage=on_stage,
            stop=self._stop,
            waited=time.monotonic() - self._entry.joined,
        )
