"""A question from the web, as a stream of events that ends in the answer or an error."""

import asyncio
import logging
from collections.abc import AsyncIterator
from dataclasses import asdict
from threading import Event, Thread
from typing import Any

from agent.answering.agent import AskOptions
from agent.plan import Plan
from index.errors import SunbaeError, UsageError
from sunbae.app import Sunbae
from sunbae.questions.approvals import PlanApprovals
from sunbae.questions.queue import QuestionQueue, QueueEntry
from sunbae.web.schemas import Answered, Question

log = logging.getLogger(__name__)


def failure(error: Exception) -> tuple[int, str]:
    if isinstance(error, SunbaeError):
        return (400 if isinstance(error, UsageError) else 503), str(error)
    log.debug("The cause:", exc_info=error)
    log.error("A request failed (%s); run `sunbae --verbose serve` for more.", type(error).__name__)
    return 500, "Sunbae failed; its log says more."


def events(
    app: Sunbae,
    queue: QuestionQueue,
    entry: QueueEntry,
    asked: Question,
    approvals: PlanApprovals | None,
) -> AsyncIterator[dict[str, Any]]:
    """Without `approvals` every plan is run. A reader that goes away stops the question."""
    loop, stop = asyncio.get_running_loop(), Event()
    pending: asyncio.Queue[dict[str, Any]] = asyncio.Queue()

    def emit(kind: str, **fields: Any) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(pending.put_nowait, {"type": kind, **fields})

    def approve(plan: Plan) -> Any:
        if approvals is None:
            return True
        with queue.aside(entry):
            return approvals.wait(None, lambda key: emit("plan", key=key, **plan.to_json()), stop)

    def work() -> None:
        try:
            with queue.turn(entry):
                options = AskOptions(
                    models=app.models(),
                    effort=asked.effort,
                    thread=asked.thread,
                    history=asked.history,
                    plan=asked.plan,
                    approve=approve,
                    on_step=lambda step: emit("step", **asdict(step)),
                    stop=stop,
                    origin="web",
                )
                answer = app.agent.ask(asked.question, options)
            emit("answer", **Answered.of(answer).model_dump(mode="json"))
        except Exception as error:
            status, detail = failure(error)
            emit("error", status=status, detail=detail)

    async def read() -> AsyncIterator[dict[str, Any]]:
        try:
            while (event := await pending.get())["type"] in ("step", "plan"):
                yield event
            yield event
        finally:
            stop.set()

    Thread(target=work, daemon=True).start()
    return read()
