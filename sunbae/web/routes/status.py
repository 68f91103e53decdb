"""Coverage and health over HTTP."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter

from index.reports.breakdown import read_months
from index.store.catalog import Catalog
from sunbae.configuration import Configuration
from sunbae.reports.coverage import troubled_sources, visible_coverage
from sunbae.web.routes.caller import Caller
from sunbae.web.schemas import Covered, Health


def status_router(
    catalog: Catalog, config: Configuration, is_connected: Callable[[], bool] | None
) -> APIRouter:
    """Return the coverage and health routes.

    `is_connected` tells whether the bot is connected to Slack, and is None without a bot.
    """
    router, started = APIRouter(), datetime.now(UTC)

    @router.get("/api/coverage")
    def coverage(viewer: Caller) -> Covered:
        """What is indexed of the sources that the caller may read."""
        sources = [s.to_public_json() for s in visible_coverage(catalog, config.settings, viewer)]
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
