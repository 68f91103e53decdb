"""Asking over HTTP: a question becomes a stream of events that ends in the answer or an error."""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import asdict
from threading import Event, Thread
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import StreamingResponse

from agent.answer import Stage
from agent.plan import Plan
from sunbae.questions.approvals import PlanApprovals
from sunbae.questions.asking import QueuedQuestion, RemoteApproval
from sunbae.questions.queue import QuestionQueue, QueueRejected
from sunbae.services import Services
from sunbae.web.presenting import Presenter
from sunbae.web.routes.caller import Caller, asker_of, viewer_of
from sunbae.web.routes.errors import TOO_MANY, describe_error
from sunbae.web.schemas import Answered, Question, Verdict


def ask_router(services: Services, queue: QuestionQueue) -> APIRouter:
    """Return the routes that ask a question and decide on its plan."""
    router, approvals = APIRouter(), PlanApprovals()

    def start(
        request: Request, asked: Question, waiting: PlanApprovals | None
    ) -> AsyncIterator[dict[str, Any]]:
        """Queue the question and return its events. Responds with 429 if the queue rejects it."""
        asker, stop = asker_of(request), Event()
        try:
            queued = QueuedQuestion(services, queue, asker, asked.thread, stop, asked.effort)
        except QueueRejected:
            raise HTTPException(429, TOO_MANY, {"Retry-After": "60"}) from None
        presenter = Presenter(services, viewer_of(request))
        return _answer_events(request, queued, asked, waiting, stop, presenter)

    @router.post("/api/ask")
    async def ask(request: Request, asked: Question) -> Answered:
        """Answer a question. A plan is run without approval."""
        last = [event async for event in start(request, asked, None)][-1]
        if last["type"] == "error":
            raise HTTPException(last["status"], last["detail"])
        return Answered.model_validate(last)

    @router.post("/api/ask/stream")
    async def ask_live(request: Request, asked: Question) -> StreamingResponse:
        """JSON Lines of the types step, plan and stage, and last of all answer or error."""
        stream = start(request, asked, approvals)
        lines = (json.dumps(event) + "\n" async for event in stream)
        unbuffered = {"X-Accel-Buffering": "no"}
        return StreamingResponse(lines, media_type="application/x-ndjson", headers=unbuffered)

    @router.post("/api/plans/{key}", status_code=204)
    async def decide(key: str, verdict: Verdict, viewer: Caller) -> None:
        """Approve or reject the plan that a stream is waiting with."""
        if not approvals.decide(key, viewer.user, verdict.approve and (verdict.plan or True)):
            raise HTTPException(404, "This plan is no longer waiting; ask again.")

    return router


def _answer_events(
    request: Request,
    queued: QueuedQuestion,
    asked: Question,
    approvals: PlanApprovals | None,
    stop: Event,
    presenter: Presenter,
) -> AsyncIterator[dict[str, Any]]:
    """Answer in a thread, and return its events. A client that disconnects stops the question."""
    loop = asyncio.get_running_loop()
    pending: asyncio.Queue[dict[str, Any]] = asyncio.Queue()

    def emit(kind: str, **fields: Any) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(pending.put_nowait, {"type": kind, **fields})

    def show_plan(plan: Plan, key: str) -> None:
        emit("plan", key=key, **plan.to_json())

    def show_stage(stage: Stage) -> None:
        if asked.stages:
            emit("stage", stage=stage)

    def work() -> None:
        try:
            with queued.turn():
                answer = queued.ask(
                    asked.question,
                    viewer=viewer_of(request),
                    origin="web",
                    history=asked.history,
                    plan=asked.plan,
                    on_step=lambda step: emit("step", **asdict(step)),
                    on_stage=show_stage,
                    approval=RemoteApproval(approvals, show_plan) if approvals else None,
                )
            emit("answer", **presenter.answer(answer).model_dump(mode="json"))
        except QueueRejected:
            emit("error", status=429, detail=TOO_MANY)
        except Exception as error:
            status, detail = describe_error(error)
            emit("error", status=status, detail=detail)

    async def stop_on_disconnect() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        stop.set()

    async def read() -> AsyncIterator[dict[str, Any]]:
        try:
            while (event := await pending.get())["type"] not in ("answer", "error"):
                yield event
            yield event
        finally:
            watching.cancel()
            stop.set()

    watching = asyncio.create_task(stop_on_disconnect())
    Thread(target=work, daemon=True).start()
    return read()
