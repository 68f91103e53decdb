"""Searching over HTTP."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query

from index.document import Kind
from index.filters import parse_filters
from sunbae.reports.coverage import visible_sources
from sunbae.services import Services
from sunbae.web.routes.caller import Caller
from sunbae.web.schemas import Found, Search


def search_router(services: Services) -> APIRouter:
    """Return the search route."""
    router, catalog, config = APIRouter(), services.index.catalog, services.config

    @router.get("/api/search")
    def search(
        viewer: Caller,
        q: str,
        k: Annotated[int, Query(ge=1, le=100)] = 5,
        source: Annotated[list[str] | None, Query()] = None,
        kind: Annotated[list[Kind] | None, Query()] = None,
        channel: str | None = None,
        author: str | None = None,
        after: date | None = None,
        before: date | None = None,
    ) -> Search:
        """The best documents, one hit each. Days are in the company's time zone."""
        view = services.view(viewer)
        filters = parse_filters(
            timezone=config.settings.timezone,
            # A restricted source gets the same error as one that does not exist.
            known_sources=lambda: visible_sources(catalog, config.settings, viewer),
            source=source or (),
            kind=kind or (),
            channel=channel,
            authors=view.people().author_keys(author),
            after=after,
            before=before,
        )
        hits = view.search(q, k=k, filters=filters)
        return Search(query=q, hits=list(map(Found.of, hits)), notice=hits.notice)

    return router
