"""Bringing the records up to date with the outline: reading pages, and following what they hold."""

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
class _Began:
    """A node's digests when its reading began. A look-up may change them meanwhile."""

    seen: int
    version: int


class PageRefresh:
    def __init__(
        self,
        sync: SyncContext,
        shared: FetchContext,
        store: PageStore,
        discovery: PageDiscovery,
        people: UserNames,
        publisher: PagePublisher,
    ) -> None:
        self._sync, self._shared, self._store = sync, shared, store
        self._discovery, self._people, self._publisher = discovery, people, publisher
        self._tree, self._nodes = store.tree, store.tree.nodes
        # Pages to read although they are not stale.
        self.due: set[str] = set()
        self._reading: dict[str, _Began] = {}
        self._tried: set[str] = set()
        self._changed_originals: set[str] = set()

    def needs_reading(self, node: PageNode) -> bool:
        return node.id not in self._tried and (reread.is_stale(node) or node.id in self.due)

    def round(self, only: str = "") -> Generator[Event, None, bool]:
        """Refresh all that needs it, changed and newest pages first. False if nothing did."""
        pages: list[PageNode] = []
        kept = False
        heard = [node for node in self._nodes.values() if self._discovery.knows(node.id)]
        # A database's record comes before its data sources', whose documents draw on it.
        for node in sorted(heard, key=lambda node: node.kind != "database"):
            if node.id in self._discovery.failed or self._tree.scope(node) != "inside":
                continue
            if node.kind == "page" and self.needs_reading(node):
                if only in ("", node.id):
                    pages.append(node)
            elif node.id not in self._tried and (entry := self._store.fresh(node)):
                old, seen, kept = self._store.record(node), node.seen, True
                record = Record(entry, old.body if old else Body())
                yield from self._meet(record)
                yield from self._publisher.keep(node, record, seen)
        self._store.flush()
        pages.sort(key=lambda node: (reread.is_stale(node), node.edited), reverse=True)
        total = len(self._tried) + len(pages)
        for reading in run_parallel(map(self._job, pages), self._sync.stop):
            yield from self._take(reading)
            yield Progress(len(self._tried), total, "pages")
        return kept or bool(pages)

    def _job(self, node: PageNode) -> Iterator[PageFetch]:
        old = self._store.record(node)
        entry = self._store.fresh(node) or (old and old.entry)
        if not entry:
            self._tried.add(node.id)
            return iter(())
        self._reading[node.id] = _Began(node.seen, node.version)
        body = old.body if old else Body()
        return fetch_page(self._shared, entry, body, reread.settled_before(node))

    def _take(self, reading: PageFetch) -> Iterator[Event]:
        node, body = self._nodes[reading.entry.id], reading.body
        began = self._reading.pop(node.id)
        self._tried.add(node.id)
        if body is None:
            yield from self._fail(node, reading)
            return
        record = Record(reading.entry, body)
        self._follow(node, body, reading.previous)
        self._spread(record, Record(reading.entry, reading.previous))
        yield from self._meet(record)
        node.read_version = 0 if any(gap.failed for gap in body.gaps) else began.version
        node.read_at, node.cost = self._shared.api.began, max(1, reading.requests)
        yield from self._publisher.keep(node, record, began.seen)

    def _fail(self, node: PageNode, reading: PageFetch) -> Iterator[Event]:
        self._store.expire(node)
        if isinstance(reading.error, NotionRequestError):
            self._discovery.queue_lookup(node.id, again=True)
            yield from self._discovery.run_lookups()
        if not node.gone:
            # So that the problem is withdrawn with the page, even if it is never indexed.
            node.documents = node.documents or (notion_id(node.id),)
            self._store.touch(node)
            reason = f"The page could not be read ({reading.error}); the next sync asks again."
            yield Failed(notion_id(node.id), reason, node.title, reading.entry.url)

    def _follow(self, node: PageNode, body: Body, previous: Body) -> None:
        """Learn from a page's blocks what has come, moved or gone beneath it."""
        left = {block.id for block, _ in _subpages(previous.blocks)}
        for block, holder in _subpages(body.blocks):
            left.discard(block.id)
            child = self._discovery.queue_if_new(
                block.id, "page" if block.type == "child_page" else "database"
            )
            if holder and (child.state == "unseen" or child.block):
                child.parent, child.block = node.id, holder
                self._store.touch(child)
            if child.parent != node.id or child.title != self._store.clean(
                plain(block.text).strip()
            ):
                self._discovery.queue_lookup(child.id)
        for id in left:
            child = self._discovery.queue_lookup(id)
            if child.block and child.parent == node.id:
                # Its block may have been moved or deleted with it inside.
                self._discovery.queue_lookup(id, again=True).block = ""

    def _spread(self, record: Record, old: Record) -> None:
        """Editing a synced block changes every page that shows it, and stamps one at most."""
        before = old.synced
        changed = {id for id, shown in record.synced.items() if before.get(id, shown) != shown}
        if changed := changed - self._changed_originals:
            self._changed_originals |= changed
            for other in self._nodes.values():
                if other.id not in self._tried and not changed.isdisjoint(other.synced):
                    self._store.expire(other)

    def _meet(self, record: Record) -> Iterator[Event]:
        """Learn the names in a record first, so that its document is embedded only once."""
        related = {s.target for c in record.cells if c.type == "relation" for s in c.spans}
        for id in record.targets:
            if self._discovery.queue_if_new(id, "page" if id in related else "").gone:
                self._discovery.queue_lookup(id)
        yield from self._discovery.run_lookups()
        yield from self._people.fetch_names(record.users)


def _subpages(blocks: tuple[Block, ...]) -> Iterator[tuple[Block, str]]:
    """Each subpage and database, with the id of the block that it stands in, if any."""
    holders = {c.id: block.id for block in walk(blocks, copies=False) for c in block.children}
    for block in walk(blocks, copies=False):
        if block.type in ("child_page", "child_database"):
            yield block, holders.get(block.id, "")
