"""The routes."""

import json
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, StreamingResponse
from fastapi.staticfiles import StaticFiles

from index.document import Kind
from index.errors import SunbaeError
from index.filters import Filters
from index.viewer import Viewer
from sunbae.app import Sunbae
from sunbae.questions.approvals import PlanApprovals
from sunbae.questions.queue import QuestionQueue, QueueEntry, QueueRejected
from sunbae.reports.coverage import shared_coverage, troubled_sources
from sunbae.web.guard import GuardMiddleware, RequestPolicy
from sunbae.web.routes.ask import events, failure
from sunbae.web.schemas import Answered, Covered, Found, Health, Question, Search, Verdict

_STATIC = Path(__file__).parents[1] / "static"


def build_api(
    app: Sunbae,
    queue: QuestionQueue,
    policy: RequestPolicy,
    is_connected: Callable[[], bool] | None,
) -> FastAPI:
    # FastAPI's own documentation pages load scripts from a CDN.
    api = FastAPI(title="Sunbae", version=version("sunbae"), docs_url=None, redoc_url=None)
    api.add_middleware(GuardMiddleware, policy=policy)
    api.mount("/static", StaticFiles(directory=_STATIC))
    approvals, started = PlanApprovals(), datetime.now(UTC)

    def join(request: Request, asked: Question) -> QueueEntry:
        try:
            return queue.join(request.client.host if request.client else "", asked.thread)
        except QueueRejected:
            detail = "There are too many questions; ask again in a minute."
            raise HTTPException(429, detail, {"Retry-After": "60"}) from None

    @api.exception_handler(SunbaeError)
    def refuse(request: Request, error: SunbaeError) -> JSONResponse:
        status, detail = failure(error)
        return JSONResponse({"detail": detail}, status)

    @api.exception_handler(RequestValidationError)
    def correct(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        detail = f"{'.'.join(map(str, first['loc']))} is wrong: {first['msg']}."
        return JSONResponse({"detail": detail.encode(errors="replace").decode()}, 422)

    @api.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @api.post("/api/ask")
    async def ask(request: Request, asked: Question) -> Answered:
        """Answer a question. A plan is run without approval."""
        last = [event async for event in events(app, queue, join(request, asked), asked, None)][-1]
        if last["type"] == "error":
            raise HTTPException(last["status"], last["detail"])
        return Answered.model_validate(last)

    @api.post("/api/ask/stream")
    async def ask_live(request: Request, asked: Question) -> StreamingResponse:
        """JSON Lines of the types step and plan, and last of all answer or error."""
        stream = events(app, queue, join(request, asked), asked, approvals)
        lines = (json.dumps(event) + "\n" async for event in stream)
        unbuffered = {"X-Accel-Buffering": "no"}
        return StreamingResponse(lines, media_type="application/x-ndjson", headers=unbuffered)

    @api.post("/api/plans/{key}", status_code=204)
    async def decide(key: str, verdict: Verdict) -> None:
        """Approve or reject the plan that a stream is waiting with."""
        if not approvals.decide(key, None, verdict.approve and (verdict.plan or True)):
            raise HTTPException(404, "This plan is no longer waiting; ask again.")

    @api.get("/api/search")
    def search(
        q: str,
        k: Annotated[int, Query(ge=1, le=100)] = 5,
        source: Annotated[list[str] | None, Query()] = None,
        kind: Annotated[list[Kind] | None, Query()] = None,
        channel: str | None = None,
        author: str | None = None,
        after: date | None = None,
        before: date | None = None,
    ) -> Search:
        """The best documents, one hit each. The days are in UTC."""
        filters = Filters(
            sources=tuple(source or ()),
            kinds=tuple(kind or ()),
            channel=channel,
            authors=(author,) if author else (),
            after=datetime.combine(after, time(), UTC) if after else None,
            before=datetime.combine(before, time(), UTC) if before else None,
        )
        hits = app.index.search(q, viewer=Viewer(), k=k, filters=filters)
        return Search(query=q, hits=list(map(Found.of, hits)))

    @api.get("/api/coverage")
    def coverage() -> Covered:
        """What is indexed of the sources that everyone may read."""
        return Covered(**shared_coverage(app))

    @api.get("/api/health")
    def health() -> Health:
        """Needs no token, and names nothing."""
        slack: Any = (
            "off" if is_connected is None else "connected" if is_connected() else "disconnected"
        )
        troubled = troubled_sources(app, started)
        return Health(
            status="degraded" if troubled or slack == "disconnected" else "ok",
            syncs="failed or overdue" if troubled else "ok",
            slack=slack,
        )

    return api
