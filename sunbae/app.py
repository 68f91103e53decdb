"""`Sunbae`: the Python interface, which `sunbae.open` returns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Self

from agent.answer import Answer, Step
from agent.plan import Approve, PlanInput
from agent.settings import Effort
from index.filters import parse_filters
from index.reports.coverage import Coverage, read_coverage
from index.search.hit import Hits
from index.viewer import Viewer
from ingest.source import Progress
from ingest.sync.report import SyncReport
from sunbae.services import Services
from sunbae.syncing import plan_sync, require_sources, run_sync, source_kinds
from sunbae.viewers import viewer_for

if TYPE_CHECKING:
    from llama_index.core.retrievers import BaseRetriever


class Sunbae:
    """An open home. Every method here is public, and is described in docs/commands.md.

    `as_user` is a Slack user id, and limits a read to what that person would see in a direct
    message. Without it everything is read.
    """

    def __init__(self, services: Services) -> None:
        self._services = services
        self._config, self._index = services.config, services.index

    def sync(
        self,
        *sources: str,
        full: bool = False,
        allow_deletions: bool = False,
        stop: Event | None = None,
        progress: Callable[[str, Progress], None] = lambda name, progress: None,
    ) -> SyncReport:
        """Sync the named sources, or all. Given one link, read that page or thread again."""
        require_sources(self._config.settings)
        sync = plan_sync(
            self._index,
            self._config,
            sources,
            stop=stop or Event(),
            full=full,
            allow_deletions=allow_deletions,
            progress=progress,
        )
        return run_sync(sync, self._config.home)

    def search(
        self,
        query: str,
        k: int = 5,
        *,
        source: str | Sequence[str] = (),
        kind: str | Sequence[str] = (),
        channel: str | None = None,
        author: str | None = None,
        after: date | None = None,
        before: date | None = None,
        as_user: str | None = None,
    ) -> Hits:
        """Return the best `k` documents, one hit each. `after` and `before` take days or times."""
        view = self._services.view(self._viewer(as_user))
        filters = parse_filters(
            timezone=self._config.settings.timezone,
            known_sources=self._source_kinds,
            source=source,
            kind=kind,
            channel=channel,
            authors=view.people().author_keys(author),
            after=after,
            before=before,
        )
        return view.search(query, k=k, filters=filters)

    def ask(
        self,
        question: str,
        *,
        model: str | None = None,
        as_user: str | None = None,
        on_step: Callable[[Step], None] = lambda step: None,
        thread: str | None = None,
        history: Iterable[Mapping[str, str]] = (),
        effort: Effort | None = None,
        plan: bool | PlanInput | None = False,
        approve: Approve = lambda plan: True,
    ) -> Answer:
        """Answer a question, with a link for every claim."""
        return self._services.ask(
            question,
            viewer=self._viewer(as_user),
            origin="python",
            model=model,
            effort=effort,
            thread=thread,
            history=history,
            plan=False if plan is None else plan,
            approve=approve,
            on_step=on_step,
        )

    def coverage(self) -> list[Coverage]:
        """Return what is indexed of each source, and how much was left out."""
        return [read_coverage(self._index.catalog, *item) for item in self._source_kinds().items()]

    def as_retriever(self, k: int = 5, *, as_user: str | None = None) -> "BaseRetriever":
        """Return `search` as a LlamaIndex retriever."""
        from sunbae.retriever import Retriever

        return Retriever(partial(self.search, k=k, as_user=as_user))

    def close(self) -> None:
        self._services.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _viewer(self, as_user: str | None) -> Viewer:
        return viewer_for(self._index.catalog, self._config.settings.access, as_user)

    def _source_kinds(self) -> dict[str, str]:
        return source_kinds(self._index.catalog, self._config.settings)
