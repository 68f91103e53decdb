"""Searching over HTTP."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query

from index.document import Kind
from index.filters import parse_filters
from index.search.view import IndexView
from index.store.catalog import Catalog
from sunbae.configuration import Configuration
from sunbae.reports.coverage import public_sources
from sunbae.web.schemas import Found, Search


def search_router(view: IndexView, catalog: Catalog, config: Configuration) -> APIRouter:
    """Return the search route, which reads only through `view`."""
    router = APIRouter()

    @router.get("/api/search")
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
        """The best documents, one hit each. Days are in the company's time zone."""
        filters = parse_filters(
            timezone=config.settings.timezone,
            # A restricted source gets the same error as one that does not exist.
            known_sources=lambda: public_sources(catalog, config.settings),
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
