"""Updating the records to match the page tree: fetching stale pages and following their links."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass

from index.links import notion_id
from ingest.notion.api.client import NotionRequestError
from ingest.notion.api.page_body import FetchContext, PageFetch, fetch_page
from ingest.notion.api.people import UserNames
from ingest.notion.live import reread
from ingest.notion.live.discovery import PageDiscovery
from ingest.notion.live.publisher import PagePublisher
from ingest.notion.live.store import PageStore
from ingest.notion.live.tree import PageNode
from ingest.notion.records.types import Block, Body, Record, plain, walk
from ingest.parallel import run_parallel
from ingest.source import Event, Failed, Progress, SyncContext


@dataclass(frozen=True, slots=True)
class _DigestsAtStart:
    """A node's digests when its fetch began. A look-up may change the node during the fetch."""

    seen: int
    version: int


class PageRefresh:
    """Fetches the pages that need it during one sync, and stores and publishes their records."""

    def __init__(
        self,
        sync: SyncContext,
        fetch_context: FetchContext,
        store: PageStore,
        discovery: PageDiscovery,
        people: UserNames,
        publisher: PagePublisher,
    ) -> None:
        self._sync, self._fetch_context, self._store = sync, fetch_context, store
        self._discovery, self._people, self._publisher = discovery, people, publisher
        self._tree, self._nodes = store.tree, store.tree.nodes
        # Pages to read although they are not stale.
        self.due: set[str] = set()
        self._in_flight: dict[str, _DigestsAtStart] = {}
        # Pages that this sync has fetched or failed to fetch. None is fetched twice.
        self._tried: set[str] = set()
        # Synced blocks, by the original's id, whose change has already expired the other pages.
        self._changed_originals: set[str] = set()

    def needs_reading(self, node: PageNode) -> bool:
        """Whether a page is stale or due for a re-read, and this sync has not tried it yet."""
        return node.id not in self._tried and (reread.is_stale(node) or node.id in self.due)

    def run_round(self, only: str = "") -> Generator[Event, None, bool]:
        """Refresh every record that needs it, and return whether any did.

        Stale pages are fetched first, newest first. If `only` is set, no other page is fetched. A
        record whose entry alone has changed is updated without fetching its body.
        """
        pages: list[PageNode] = []
        updated_entry = False
        checked = [node for node in self._nodes.values() if self._discovery.was_checked(node.id)]
        # Store databases first, since a data source's document uses its database's record.
        for node in sorted(checked, key=lambda node: node.kind != "database"):
            if node.id in self._discovery.failed or self._tree.scope(node) != "inside":
                continue
            if node.kind == "page" and self.needs_reading(node):
                if only in ("", node.id):
                    pages.append(node)
            elif node.id not in self._tried and (entry := self._store.fresh_entry(node)):
                old, seen, updated_entry = self._store.record(node), node.seen, True
                record = Record(entry, old.body if old else Body())
                yield from self._resolve_names(record)
                yield from self._publisher.store_and_publish(node, record, seen)
        self._store.flush()
        pages.sort(key=lambda node: (reread.is_stale(node), node.edited), reverse=True)
        total = len(self._tried) + len(pages)
        for fetch in run_parallel(map(self._fetch_job, pages), self._sync.stop):
            yield from self._handle_fetch(fetch)
            yield Progress(len(self._tried), total, "pages")
        return updated_entry or bool(pages)

    def _fetch_job(self, node: PageNode) -> Iterator[PageFetch]:
        """Return the job that fetches a page, or an empty job if the page has no entry."""
        old = self._store.record(node)
        entry = self._store.fresh_entry(node) or (old and old.entry)
        if not entry:
            self._tried.add(node.id)
            return iter(())
        self._in_flight[node.id] = _DigestsAtStart(node.seen, node.version)
        body = old.body if old else Body()
        return fetch_page(self._fetch_context, entry, body, reread.settled_before(node))

    def _handle_fetch(self, fetch: PageFetch) -> Iterator[Event]:
        """Store and publish a fetched page, or report why it could not be fetched."""
        node, body = self._nodes[fetch.entry.id], fetch.body
        at_start = self._in_flight.pop(node.id)
        self._tried.add(node.id)
        if body is None:
            yield from self._handle_failure(node, fetch)
            return
        record = Record(fetch.entry, body)
        self._update_subpages(node, body, fetch.previous)
        self._expire_synced_copies(record, Record(fetch.entry, fetch.previous))
        yield from self._resolve_names(record)
        # A page with a failed part stays stale, so that the next sync fetches it again.
        node.read_version = 0 if any(gap.failed for gap in body.gaps) else at_start.version
        node.read_at, node.cost = self._fetch_context.api.began, max(1, fetch.requests)
        yield from self._publisher.store_and_publish(node, record, at_start.seen)

    def _handle_failure(self, node: PageNode, fetch: PageFetch) -> Iterator[Event]:
        """Expire a page that could not be fetched, and report it unless it proves to be gone."""
        self._store.expire(node)
        if isinstance(fetch.error, NotionRequestError):
            self._discovery.queue_lookup(node.id, again=True)
            yield from self._discovery.run_lookups()
        if not node.gone:
            # List the page's document id even if it was never indexed, so that removing the page
            # also clears this problem.
            node.documents = node.documents or (notion_id(node.id),)
            self._store.touch(node)
            reason = f"The page could not be read ({fetch.error}); the next sync asks again."
            yield Failed(notion_id(node.id), reason, node.title, fetch.entry.url)

    def _update_subpages(self, node: PageNode, body: Body, previous: Body) -> None:
        """Queue look-ups for the subpages and databases that were added, renamed or removed."""
        removed = {block.id for block, _ in _subpages(previous.blocks)}
        for block, enclosing_block in _subpages(body.blocks):
            removed.discard(block.id)
            child = self._discovery.queue_if_new(
                block.id, "page" if block.type == "child_page" else "database"
            )
            if enclosing_block and (child.state == "unseen" or child.block):
                child.parent, child.block = node.id, enclosing_block
                self._store.touch(child)
            if child.parent != node.id or child.title != self._store.mask_secrets(
                plain(block.text).strip()
            ):
                self._discovery.queue_lookup(child.id)
        for id in removed:
            child = self._discovery.queue_lookup(id)
            if child.block and child.parent == node.id:
                # The block around the child may have been moved or deleted. Clear it, so that the
                # child's place is looked up again.
                self._discovery.queue_lookup(id, again=True).block = ""

    def _expire_synced_copies(self, record: Record, old: Record) -> None:
        """Expire the other pages that show a synced block which has changed on this page.

        An edit to a synced block changes every page that shows it, but Notion updates the edit time
        of at most one.
        """
        before = old.synced
        changed = {id for id, shown in record.synced.items() if before.get(id, shown) != shown}
        if changed := changed - self._changed_originals:
            self._changed_originals |= changed
            for other in self._nodes.values():
                if other.id not in self._tried and not changed.isdisjoint(other.synced):
                    self._store.expire(other)

    def _resolve_names(self, record: Record) -> Iterator[Event]:
        """Look up the pages and users that a record refers to.

        Doing this before the record is published means that its document is embedded only once.
        """
        related = {s.target for c in record.cells if c.type == "relation" for s in c.spans}
        for id in record.targets:
            if self._discovery.queue_if_new(id, "page" if id in related else "").gone:
                self._discovery.queue_lookup(id)
        yield from self._discovery.run_lookups()
        yield from self._people.fetch_names(record.users)


def _subpages(blocks: tuple[Block, ...]) -> Iterator[tuple[Block, str]]:
    """Yield each subpage and database block, with the id of the block around it, if any."""
    enclosing_blocks = {
        c.id: block.id for block in walk(blocks, copies=False) for c in block.children
    }
    for block in walk(blocks, copies=False):
        if block.type in ("child_page", "child_database"):
            yield block, enclosing_blocks.get(block.id, "")
