"""What a curator can do about coverage: ask why a link is missing, and sync now."""

from collections.abc import Callable
from threading import Event
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException

from index.errors import require_known
from index.links import is_page_or_message_id, link_ids, parse_id
from index.reports.document_status import read_document_status
from ingest.sync.kinds import kind_of
from sunbae.reports.coverage import visible_sources
from sunbae.services import Services
from sunbae.syncing import plan_sync, run_sync
from sunbae.web.background import BackgroundJobs
from sunbae.web.problems import ProblemReader
from sunbae.web.routes.caller import CallingCurator
from sunbae.web.schemas import Reference


def sources_router(
    services: Services, syncs: BackgroundJobs[bool], sync_source: Callable[[str], bool]
) -> APIRouter:
    """Return the routes. `syncs` holds the running syncs, by their source's name or their link."""
    router, catalog, config = APIRouter(), services.index.catalog, services.config

    def can_read_again(link: str) -> bool:
        id = link_ids(link)[0]
        live = {kind_of(source).live_service for source in config.settings.sources.values()}
        return is_page_or_message_id(id) and parse_id(id).service in live

    def read_again(link: str) -> bool:
        report = run_sync(plan_sync(services.index, config, [link], stop=Event()), config.home)
        return not any(source.error for source in report.sources)

    @router.get("/link")
    def explain(curator: CallingCurator, url: Reference) -> dict[str, Any]:
        """What became of a link. One that the curator may not read looks like an unknown one."""
        view, status = services.view(curator.viewer), read_document_status(catalog, url.strip())
        sources = visible_sources(catalog, config.settings, curator.viewer)
        reader = ProblemReader(catalog, view, is_curator=True)
        shown = {problem for source in sources for problem, _ in reader.shown(source)}
        reply: dict[str, Any] = {
            "state": "unknown",
            "reasons": [problem for problem in status.problems if problem in shown],
            "can_read_again": can_read_again(url),
        }
        if (document := status.document) and view.can_read([document.id]):
            return reply | {
                "state": "limited" if status.limits else "indexed",
                **{name: getattr(document, name) for name in ("title", "url", "source")},
                "indexed_at": status.indexed_at,
            }
        if not document and reader.may_know_of(link_ids(url)[0], sources):
            was = "forgotten" if status.forgotten else "deleted" if status.deleted else None
            reply["state"] = was or reply["state"]
        is_explained = reply["state"] == "unknown" and reply["reasons"]
        return reply | {"state": "left_out"} if is_explained else reply

    @router.post("/syncs", status_code=204)
    def start(curator: CallingCurator, target: Annotated[Reference, Body(embed=True)]) -> None:
        if can_read_again(target):
            syncs.start(target, lambda: read_again(target))
        else:
            visible = visible_sources(catalog, config.settings, curator.viewer)
            require_known(target, [n for n in config.settings.sources if n in visible], "source")
            syncs.start(target, lambda: sync_source(target))

    @router.get("/syncs")
    def progress(curator: CallingCurator, target: str) -> dict[str, bool]:
        """Whether a sync that was started here is running, and if not, whether it succeeded."""
        if not (job := syncs.find(target)):
            raise HTTPException(404, "No such sync was started; start it again.")
        has_worked = job.done() and not job.exception() and job.result()
        return {"running": not job.done(), "worked": has_worked}

    return router
