"""Coverage and health over HTTP."""

from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any, Literal

from fastapi import APIRouter

from index.reports.breakdown import read_months
from sunbae.learning.curators import find_curator
from sunbae.reports.coverage import SourceCoverage, troubled_sources, visible_coverage
from sunbae.services import Services
from sunbae.web.problems import ProblemReader
from sunbae.web.routes.caller import Caller
from sunbae.web.schemas import Covered, Health

SourceHealth = Literal["ok", "failed", "overdue", "unsynced", "unlisted"]


def status_router(services: Services, is_connected: Callable[[], bool] | None) -> APIRouter:
    """Return the coverage and health routes.

    `is_connected` tells whether the bot is connected to Slack, and is None without a bot.
    """
    router, started = APIRouter(), datetime.now(UTC)
    catalog, config = services.index.catalog, services.config

    @router.get("/api/coverage")
    def coverage(viewer: Caller) -> Covered:
        """What is indexed of the sources that the caller may read, and what was left out."""
        troubled = troubled_sources(catalog, config.settings, started)
        is_curator = find_curator(services, viewer.user) is not None
        problems = ProblemReader(catalog, services.view(viewer), is_curator)
        sources = [
            source.to_public_json()
            | {
                "health": _health_of(source, source.totals.name in troubled),
                "reasons": list(map(asdict, problems.groups(source.totals.name))),
            }
            for source in visible_coverage(catalog, config.settings, viewer)
        ]
        return Covered(sources=sources, months=read_months(catalog, viewer))

    @router.get("/api/health")
    def health() -> Health:
        """Needs no token, and names nothing."""
        slack: Any = (
            "off" if is_connected is None else "connected" if is_connected() else "disconnected"
        )
        troubled = troubled_sources(catalog, config.settings, started)
        return Health(
            status="degraded" if troubled or slack == "disconnected" else "ok",
            syncs="failed or overdue" if troubled else "ok",
            slack=slack,
        )

    return router


def _health_of(source: SourceCoverage, is_troubled: bool) -> SourceHealth:
    if source.totals.kind == "unlisted":
        return "unlisted"
    if is_troubled:
        ended = (run.outcome for run in source.runs if run.outcome in ("done", "failed"))
        return "failed" if next(ended, None) == "failed" else "overdue"
    return "ok" if source.totals.last_success else "unsynced"
