"""Searching over HTTP."""

from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, Query

from index.document import KINDS, Kind
from index.filters import Filters, parse_filters
from index.search.details import all_authors
from sunbae.reports.coverage import visible_sources
from sunbae.services import Services
from sunbae.web.presenting import Presenter
from sunbae.web.routes.caller import Caller
from sunbae.web.schemas import Search


def search_router(services: Services) -> APIRouter:
    """Return the routes that search, and that list the values of the filters."""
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
        presenter = Presenter(services, viewer)
        found = [presenter.search_hit(hit, q) for hit in hits]
        return Search(query=q, hits=found, notice=hits.notice)

    @router.get("/api/page/filters", include_in_schema=False)
    def filter_values(viewer: Caller) -> dict[str, Any]:
        """The values that each filter can take for this viewer. An author comes with a label."""
        view = services.view(viewer)
        directory, authors = view.people().directory, {}
        for person in all_authors(catalog, viewer):
            colleague = directory.identify(person)
            authors[(colleague or person).name] = colleague.label if colleague else person.name
        return {
            "source": list(visible_sources(catalog, config.settings, viewer)),
            "kind": [kind for kind in KINDS if view.has(Filters(kinds=(kind,)))],
            "channel": view.channels(Filters()),
            "author": list(authors.items()),
        }

    return router
