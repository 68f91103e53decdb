"""One sync: list the workspace, fetch the stale pages, and publish what has changed."""

from collections.abc import Iterator
from itertools import groupby

from index.links import notion_url, parse_id
from ingest.notion.api.client import NotionApi
from ingest.notion.api.page_body import FetchContext
from ingest.notion.api.people import UserNames
from ingest.notion.live import reread
from ingest.notion.live.discovery import SUBJECT, PageDiscovery
from ingest.notion.live.publisher import PagePublisher
from ingest.notion.live.refresh import PageRefresh
from ingest.notion.live.store import PageStore
from ingest.notion.live.tree import PageNode
from ingest.notion.records.parse_pages import fold_name
from ingest.notion.settings import NotionSettings
from ingest.source import Checkpoint, Event, Failed, ProblemsCleared, Skipped, SyncContext

# The subject under which a missing permission to read comments is reported.
_COMMENTS_SUBJECT = "notion-comments"
_NOT_INDEXED_REASONS = {
    "missing": "Notion does not show it to the integration; add that under the page's Connections.",
    "trashed": "It is in Notion's trash; restore it to have it indexed.",
    "excluded": "It is left out by `exclude` in the settings.",
    "outside": "It is outside the `roots` in the settings.",
    "unknown": "The pages above it could not be looked up; try again later.",
}


class NotionCrawl:
    """Runs the steps of one sync: discovery, refresh and publishing."""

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
        self._fetch_context = FetchContext(api, sync.files, settings.comments)
        self._refresh = PageRefresh(
            sync, self._fetch_context, store, self._discovery, self._people, self._publisher
        )

    def sync_all(self) -> Iterator[Event]:
        """Sync the whole workspace."""
        self._refresh.due.update(
            node.id for node in reread.latest_minute_pages(self._fetched_pages())
        )
        if self._sync.full:
            # Store the expiry now, so that if this sync is interrupted the next fetches the rest.
            for node in self._nodes.values():
                self._store.expire(node)
            self._store.flush()
        yield from self._discovery.search()
        for id in self._tree.roots:
            if not self._discovery.was_checked(id):
                self._discovery.queue_lookup(id)
        yield from self._discovery.check_nodes()
        yield from self._check_roots()
        yield from self._withdraw_out_of_scope()
        now, last = self._api.began, self._sync.state.cursor("reread")
        unchanged = [
            node for node in self._fetched_pages() if not self._refresh.needs_reading(node)
        ]
        chosen = reread.overdue_pages(unchanged, self._settings.reread_requests, now, last or now)
        self._refresh.due.update(node.id for node in chosen)
        while (yield from self._refresh.run_round()):
            yield from self._discovery.check_nodes()
        yield from self._people.fetch_names(
            id for node in self._nodes.values() for id in node.users if id not in self._people.names
        )
        yield from self._finish()
        yield from self._check_exclusions()
        self._prune_tree()
        yield Checkpoint("reread", now)
        yield ProblemsCleared(SUBJECT)

    def sync_one(self, id: str) -> Iterator[Event]:
        """Sync one page, changed or not, or the changed rows of one database."""
        node = self._discovery.queue_lookup(id)
        yield from self._discovery.run_lookups()
        self._store.expire(node)
        if node.kind != "page" or node.gone:
            yield from self._discovery.check_nodes(within=id)
        scope = self._tree.scope(node)
        if scope != "inside" and not node.kept and id not in self._discovery.failed:
            yield Skipped(SUBJECT, _NOT_INDEXED_REASONS[scope], url=notion_url(id))
        yield from self._refresh.run_round(only=id if node.kind == "page" else "")
        yield from self._finish()

    def sync_scans(self) -> Iterator[Event]:
        """Fetch again the pages whose files wait for OCR, since the links to those expire."""
        files = self._sync.files
        for page, ids in groupby(sorted(files.scans), lambda id: parse_id(id).container):
            if any(map(files.runs_ocr, ids)):
                self._discovery.queue_lookup(page)
                yield from self._discovery.run_lookups()
                self._refresh.due.add(page)
                yield from self._refresh.run_round(only=page)
        yield from self._finish()

    def _finish(self) -> Iterator[Event]:
        """Publish the remaining removals and changes, and report if comments were forbidden."""
        if not self._api.answered and self._discovery.failed:
            raise self._api.outage_error("every request failed")
        yield from self._withdraw_out_of_scope()
        # A rename or a move changes breadcrumbs and names in documents that were not read.
        for node in self._nodes.values():
            yield from self._publisher.publish(node)
        self._store.flush()
        if self._fetch_context.may_comment is False:
            yield Skipped(
                _COMMENTS_SUBJECT,
                "The integration may not read comments; turn on “Read comments” in its "
                "capabilities and run `sunbae sync --full`.",
            )
        elif self._fetch_context.may_comment or self._settings.comments == "none":
            yield ProblemsCleared(_COMMENTS_SUBJECT)

    def _withdraw_out_of_scope(self) -> Iterator[Event]:
        """Remove the documents and records of nodes that are gone, excluded or outside `roots`."""
        for node in self._nodes.values():
            if not (node.kept or node.documents):
                continue
            scope = self._tree.scope(node)
            # Keep a node whose look-up failed: it may have been moved out from under the ancestor
            # that is gone.
            unsure = node.id in self._discovery.failed and scope != "excluded"
            if scope not in ("inside", "unknown") and not unsure:
                yield from self._publisher.withdraw(node)

    def _check_roots(self) -> Iterator[Event]:
        """Report each page in `roots` that is missing or in the trash."""
        for id in sorted(self._tree.roots):
            if (scope := self._tree.scope(self._nodes[id])) in ("missing", "trashed"):
                yield Failed(
                    SUBJECT, _NOT_INDEXED_REASONS[scope], "A page in `roots`", url=notion_url(id)
                )

    def _check_exclusions(self) -> Iterator[Event]:
        """Report each item of `exclude` that matches nothing.

        A misspelt item would otherwise silently let through what it was meant to keep out.
        """
        named = filter(self._tree.is_named_in_exclude, self._nodes.values())
        matched = {name for node in named for name in (node.id, fold_name(node.title))}
        for name in sorted(self._discovery.unmatched - matched):
            reason = f"`exclude` has “{name}”, which matches nothing in Notion; check its spelling."
            yield Skipped(SUBJECT, reason)

    def _prune_tree(self) -> None:
        """Delete the nodes that are not stored or checked, and that no such node refers to."""
        needed: set[str] = set()
        for node in self._nodes.values():
            if node.kept or node.documents or self._discovery.was_checked(node.id):
                for id in (node.id, *node.targets, *node.data_sources):
                    if id not in needed and id in self._nodes:
                        needed.update(above.id for above in self._tree.lineage(self._nodes[id]))
        for id in self._nodes.keys() - needed:
            self._store.delete_node(self._nodes[id])
        self._store.flush()

    def _fetched_pages(self) -> list[PageNode]:
        """Return the pages in scope that have been fetched and not expired since."""
        pages = (node for node in self._nodes.values() if node.read_version)
        return [node for node in pages if self._tree.scope(node) == "inside"]
