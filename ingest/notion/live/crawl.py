"""One sync: survey the workspace, read what is stale, and publish what has changed."""

from collections.abc import Iterator

from index.links import notion_url
from ingest.notion.api.client import NotionApi
from ingest.notion.api.page_body import FetchContext
from ingest.notion.api.people import UserNames
from ingest.notion.live import reread
from ingest.notion.live.discovery import SUBJECT, PageDiscovery
from ingest.notion.live.publisher import PagePublisher
from ingest.notion.live.refresh import PageRefresh
from ingest.notion.live.store import PageStore
from ingest.notion.live.tree import PageNode
from ingest.notion.records.parse_pages import folded
from ingest.notion.settings import NotionSettings
from ingest.source import Checkpoint, Event, Failed, ProblemsCleared, Skipped, SyncContext

_COMMENTS = "notion-comments"
_NOT_INDEXED = {
    "missing": "Notion does not show it to the integration; add that under the page's Connections.",
    "trashed": "It is in Notion's trash; restore it to have it indexed.",
    "excluded": "It is left out by `exclude` in the settings.",
    "outside": "It is outside the `roots` in the settings.",
    "unknown": "The pages above it could not be looked up; try again later.",
}


class NotionCrawl:
    def __init__(
        self,
        name: str,
        settings: NotionSettings,
        sync: SyncContext,
        api: NotionApi,
        store: PageStore,
    ) -> None:
        self._settings, self._sync, self._api, self._store = settings, sync, api, store
        self._tree, self._nodes = store.tree, store.tree.nodes
        self._discovery = PageDiscovery(api, store, sync.stop, settings.comments)
        self._people = UserNames(api, sync)
        self._publisher = PagePublisher(name, store, sync.state, self._people.names)
        self._shared = FetchContext(api, settings.comments)
        self._refresh = PageRefresh(
            sync, self._shared, store, self._discovery, self._people, self._publisher
        )

    def everything(self) -> Iterator[Event]:
        self._refresh.due.update(node.id for node in reread.overlap(self._read_pages()))
        if self._sync.full:
            # Stored, so that the next sync finishes the job if this one is cut short.
            for node in self._nodes.values():
                self._store.expire(node)
            self._store.flush()
        yield from self._discovery.search()
        for id in self._tree.roots:
            if not self._discovery.knows(id):
                self._discovery.queue_lookup(id)
        yield from self._discovery.review()
        yield from self._check_roots()
        yield from self._withdraw()
        now, last = self._api.began, self._sync.state.cursor("reread")
        quiet = [node for node in self._read_pages() if not self._refresh.needs_reading(node)]
        chosen = reread.rolling(quiet, self._settings.reread_requests, now, last or now)
        self._refresh.due.update(node.id for node in chosen)
        while (yield from self._refresh.round()):
            yield from self._discovery.review()
        yield from self._people.fetch_names(
            id for node in self._nodes.values() for id in node.users if id not in self._people.names
        )
        yield from self._finish()
        yield from self._check_exclusions()
        self._prune()
        yield Checkpoint("reread", now)
        yield ProblemsCleared(SUBJECT)

    def one(self, id: str) -> Iterator[Event]:
        """Read one page now, or the changed rows of one database."""
        node = self._discovery.queue_lookup(id)
        yield from self._discovery.run_lookups()
        self._store.expire(node)
        if node.kind != "page" or node.gone:
            yield from self._discovery.review(within=id)
        scope = self._tree.scope(node)
        if scope != "inside" and not node.kept and id not in self._discovery.failed:
            yield Skipped(SUBJECT, _NOT_INDEXED[scope], url=notion_url(id))
        yield from self._refresh.round(only=id if node.kind == "page" else "")
        yield from self._finish()

    def _finish(self) -> Iterator[Event]:
        if not self._api.answered and self._discovery.failed:
            raise self._api.outage("every request failed")
        yield from self._withdraw()
        # A rename or a move changes breadcrumbs and names in documents that were not read.
        for node in self._nodes.values():
            yield from self._publisher.publish(node)
        self._store.flush()
        if self._shared.may_comment is False:
            yield Skipped(
                _COMMENTS,
                "The integration may not read comments; turn on “Read comments” in its "
                "capabilities and run `sunbae sync --full`.",
            )
        elif self._shared.may_comment or self._settings.comments == "none":
            yield ProblemsCleared(_COMMENTS)

    def _withdraw(self) -> Iterator[Event]:
        for node in self._nodes.values():
            if not (node.kept or node.documents):
                continue
            scope = self._tree.scope(node)
            # One that could not be looked up may have been moved away from what is gone.
            unsure = node.id in self._discovery.failed and scope != "excluded"
            if scope not in ("inside", "unknown") and not unsure:
                yield from self._publisher.withdraw(node)

    def _check_roots(self) -> Iterator[Event]:
        for id in sorted(self._tree.roots):
            if (scope := self._tree.scope(self._nodes[id])) in ("missing", "trashed"):
                yield Failed(SUBJECT, _NOT_INDEXED[scope], "A page in `roots`", url=notion_url(id))

    def _check_exclusions(self) -> Iterator[Event]:
        """A misspelt exclusion would silently let through what it was meant to keep out."""
        named = filter(self._tree.is_named, self._nodes.values())
        matched = {name for node in named for name in (node.id, folded(node.title))}
        for name in sorted(self._discovery.unmatched - matched):
            reason = f"`exclude` has “{name}”, which matches nothing in Notion; check its spelling."
            yield Skipped(SUBJECT, reason)

    def _prune(self) -> None:
        """Forget what is gone or out of reach, once nothing refers to it."""
        needed: set[str] = set()
        for node in self._nodes.values():
            if node.kept or node.documents or self._discovery.knows(node.id):
                for id in (node.id, *node.targets, *node.data_sources):
                    if id not in needed and id in self._nodes:
                        needed.update(above.id for above in self._tree.line(self._nodes[id]))
        for id in self._nodes.keys() - needed:
            self._store.forget(self._nodes[id])
        self._store.flush()

    def _read_pages(self) -> list[PageNode]:
        pages = (node for node in self._nodes.values() if node.read_version)
        return [node for node in pages if self._tree.scope(node) == "inside"]
