"""Bringing the outline up to date: what exists, where it stands, and what is gone.

Search is cheap, but it lags and leaves things out. So it never removes or revives anything:
whatever it omits, and whatever there is reason to doubt, is asked for directly.
"""

from collections.abc import Iterable, Iterator
from threading import Event as Flag

from index.document import PropertyType
from index.links import notion_url
from ingest.notion.api import listings
from ingest.notion.api.client import (
    CursorRejected,
    NotionApi,
    NotionApiError,
    NotionRequestError,
    NotionUnavailable,
)
from ingest.notion.live.store import PageStore
from ingest.notion.live.tree import PageNode
from ingest.notion.records import parse_blocks, parse_pages
from ingest.notion.records.types import Entry, Json, ObjectKind, digest
from ingest.parallel import OncePerKey, run_parallel
from ingest.source import Event, Failed, Progress, Skipped

# Every sync tries all listings and look-ups again, so their problems share one subject.
SUBJECT = "notion-listing"
_DATABASES_PER_SYNC = 10


class PageDiscovery:
    def __init__(self, api: NotionApi, store: PageStore, stop: Flag, comments: str) -> None:
        self._api, self._store, self._stop, self._comments = api, store, stop, comments
        self._tree, self._nodes = store.tree, store.tree.nodes
        # Ids that search showed, and ids that a query or a look-up answered for.
        self._listed: set[str] = set()
        self._asked: set[str] = set()
        self.failed: set[str] = set()
        self._queued: set[str] = set()
        self._unplaced: set[str] = set()
        self._lost: set[str] = set()
        # Data sources that were queried, and whether the answer was whole.
        self._queried: dict[str, bool] = {}
        # What `exclude` names and no property has been seen to be called.
        self.unmatched = set(store.tree.excluded)
        self._blocks: OncePerKey[Json] = OncePerKey()

    def knows(self, id: str) -> bool:
        """Whether this sync has heard of it."""
        return id in self._listed or id in self._asked

    def search(self) -> Iterator[Event]:
        for batch in run_parallel([listings.search(self._api)], self._stop):
            yield from self._take(batch.results, direct=False)
            yield Progress(len(self._listed), label="found")
            if batch.error and not (self._nodes or self._tree.roots):
                raise self._api.outage(batch.error)
            if batch.error:
                yield _partial("Notion's search", batch.error, "")
            elif batch.done and not self._listed:
                reason = (
                    "Notion's search shows nothing; add the integration to a page's Connections."
                )
                yield Skipped(SUBJECT, reason)
        # Search shows data sources, but not the databases around them, whose names can change
        # alone. Those with all their data sources listed take turns to be looked up.
        databases = [node for node in self._nodes.values() if node.kind == "database" and node.kept]
        for node in sorted(databases, key=lambda node: node.read_at)[_DATABASES_PER_SYNC:]:
            if node.seen == node.kept and self._listed.issuperset(node.data_sources):
                self._listed.add(node.id)

    def queue_lookup(self, id: str, kind: ObjectKind = "", *, again: bool = False) -> PageNode:
        """Have something looked up, unless that has been done in this sync."""
        if again:
            self._asked.discard(id)
        self._queued.add(id)
        return self._node(id, kind)

    def queue_if_new(self, id: str, kind: ObjectKind = "") -> PageNode:
        """Have something looked up if it is new."""
        return self._nodes.get(id) or self.queue_lookup(id, kind)

    def run_lookups(self) -> Iterator[Event]:
        """Look up all that is doubted, and whatever that brings up."""
        while self._queued or self._unplaced:
            doubted = [self._nodes[id] for id in sorted(self._queued - self._asked)]
            self._queued.clear()
            wanted = [n for n in doubted if n.id not in self._tree.excluded]
            lookups = (listings.look_up(self._api, node.id, node.kind) for node in wanted)
            for found in run_parallel(lookups, self._stop):
                yield from self._found(found)
            unplaced = [self._nodes[id] for id in self._unplaced]
            self._unplaced.clear()
            holders = (listings.holder(self._api, n.id, n.block, self._blocks) for n in unplaced)
            for found in run_parallel(holders, self._stop):
                yield from self._placed(found)

    def review(self, within: str = "") -> Iterator[Event]:
        """Account for every node, or for those in one subtree, until nothing is left to ask."""
        while True:
            yield from self.run_lookups()
            nodes = [
                node
                for node in self._nodes.values()
                if not within or any(above.id == within for above in self._tree.line(node))
            ]
            unheard = [node for node in nodes if self._needs_look_up(node)]
            # Rows come a hundred to a query, so pages wait until every query has been made.
            containers = [node for node in unheard if node.kind != "page"]
            unqueried = [node for node in nodes if self._needs_query(node)]
            if unqueried and not containers:
                yield from self._query(unqueried)
            elif unheard:
                self._queued.update(node.id for node in containers or unheard)
            else:
                return

    def _needs_look_up(self, node: PageNode) -> bool:
        if node.id in self._asked or node.gone or node.id in self._tree.excluded:
            return False
        scope = self._tree.scope(node)
        if scope == "excluded" or (scope not in ("inside", "unknown") and not node.kept):
            return False
        return (
            node.id not in self._listed
            or (node.kind == "page" and self._queried.get(node.parent or "", False))
            or any(above.id in self._lost for above in self._tree.line(node))
        )

    def _needs_query(self, node: PageNode) -> bool:
        new = node.kind == "data_source" and node.id not in self._queried
        return new and self._tree.scope(node) == "inside"

    def _query(self, sources: list[PageNode]) -> Iterator[Event]:
        queries = (listings.query(self._api, source.id) for source in sources)
        for batch in run_parallel(queries, self._stop):
            source = self._nodes[batch.data_source]
            yield from self._take(batch.results, direct=True, source=source)
            if not batch.done:
                continue
            self._queried[source.id] = batch.error is None
            if batch.error and batch.error.not_found:
                self.queue_lookup(source.id)
                yield from self.run_lookups()
            if batch.error and not source.gone:
                title = self._tree.title(source) or "Untitled"
                yield _partial(f"The query of {title}", batch.error, source.parent or source.id)

    def _found(self, found: listings.LookupResult) -> Iterator[Event]:
        node = self._nodes[found.id]
        self._asked.add(node.id)
        # A refusal is no proof against what was read before, but a link may well lead nowhere.
        dead_link = isinstance(found.error, NotionRequestError) and found.error.status == 400
        if found.error and (node.state == "live" or not dead_link):
            yield self._failure(node, found.error)
        elif found.raw and parse_pages.is_partial(found.raw):
            yield self._failure(node, "only its id")
        elif found.raw:
            yield from self._take([found.raw], direct=True)
        else:
            self._lose(node, trashed=False)

    def _placed(self, found: listings.LookupResult) -> Iterator[Event]:
        node = self._nodes[found.id]
        if found.error:
            yield self._failure(node, found.error)
            return
        kind, node.parent = parse_blocks.parent((found.raw or {}).get("parent"))
        if node.parent:
            self.queue_if_new(node.parent, kind)
        if parse_pages.in_trash(found.raw or {}):
            node.block = ""
            self._lose(node, trashed=True)
        self._store.touch(node)

    def _take(
        self, results: Iterable[Json], *, direct: bool, source: PageNode | None = None
    ) -> Iterator[Event]:
        for raw in results:
            if raw.get("object") not in listings.ENDPOINTS or not raw.get("id"):
                continue
            node = self._node(parse_blocks.bare(raw["id"]), raw["object"])
            if parse_pages.is_partial(raw):
                self.queue_lookup(node.id)
                continue
            try:
                entry = parse_pages.entry(raw, self._tree.excluded)
                self._observe(node, entry, direct)
                if self.unmatched:
                    self.unmatched.difference_update(
                        map(parse_pages.folded, raw.get("properties") or ())
                    )
            except parse_blocks.MALFORMED as error:
                self._asked.add(node.id)
                yield self._failure(node, f"an unexpected answer, {type(error).__name__}")
                continue
            if source:
                self._learn_types(source, entry)

    def _observe(self, node: PageNode, entry: Entry, direct: bool) -> None:
        if not direct and (entry.trashed or node.gone or entry.edited < node.edited):
            if not (entry.trashed and node.gone):
                self.queue_lookup(node.id)
            self._listed.add(node.id)
            return
        (self._asked if direct else self._listed).add(node.id)
        node.kind, node.title = entry.kind, self._store.clean(entry.title)
        if entry.trashed or (entry.kind == "database" and not entry.data_sources):
            self._lose(node, entry.trashed)
            return
        seen = digest(entry, self._comments)
        if seen != node.kept:
            self._store.put_fresh(entry)
        self._place(node, entry)
        if entry.kind == "database":
            node.read_at = self._api.began
            for id in {*node.data_sources, *entry.data_sources}:
                if self._node(id, "data_source").state != "live" or id not in entry.data_sources:
                    self.queue_lookup(id)
        elif seen == node.seen and node.state == "live":
            return
        elif entry.kind == "data_source" and node.parent:
            self.queue_lookup(node.parent)
        # A formula's new value needs no new reading of the page; a new file or reference does.
        fetched = [cell for cell in entry.cells if cell.cut or cell.origin == "files"]
        node.version = digest(entry.edited, entry.authors, fetched, self._comments)
        node.state, node.seen, node.edited = "live", seen, entry.edited
        node.data_sources = entry.data_sources
        self._store.touch(node)

    def _place(self, node: PageNode, entry: Entry) -> None:
        before = node.parent, node.block
        if entry.parent_kind != "block":
            node.parent, node.block = entry.parent, ""
        elif node.block != entry.parent or node.parent is None:
            node.parent, node.block = None, entry.parent
            self._unplaced.add(node.id)
        if node.parent:
            above = self.queue_if_new(node.parent, "page" if node.block else entry.parent_kind)
            if above.state == "trashed" or (above.gone and node.state != "live"):
                self.queue_lookup(above.id)
            if entry.parent_kind == "data_source" and entry.grandparent and not above.parent:
                above.parent = self.queue_if_new(entry.grandparent, "database").id
        if (node.parent, node.block) != before:
            self._store.touch(node)

    def _learn_types(self, source: PageNode, row: Entry) -> None:
        known: dict[str, PropertyType] = dict(source.computed)
        for cell in row.cells:
            if cell.origin in ("formula", "rollup") and (cell.value is not None or cell.spans):
                known[cell.id] = cell.type
        if (computed := tuple(sorted(known.items()))) != source.computed:
            source.computed = computed
            self._store.touch(source)

    def _lose(self, node: PageNode, trashed: bool) -> None:
        if node.state == "live":
            self._lost.add(node.id)
            if node.kind == "data_source" and node.parent:
                self.queue_lookup(node.parent)
        node.state = "trashed" if trashed else "missing"
        self._store.touch(node)

    def _node(self, id: str, kind: ObjectKind) -> PageNode:
        if id not in self._nodes:
            self._nodes[id] = PageNode(id, kind)
            self._store.touch(self._nodes[id])
        return self._nodes[id]

    def _failure(self, node: PageNode, cause: object) -> Failed:
        self.failed.add(node.id)
        reason = f"Notion did not answer a look-up of it ({cause}); the next sync asks again."
        return Failed(SUBJECT, reason, node.title, notion_url(node.id))


def _partial(what: str, error: NotionApiError, id: str) -> Skipped | Failed:
    reason = (
        f"{what} gave a partial listing ({error}); nothing was removed for being absent from it, "
        "and the next sync asks again."
    )
    known_limit = isinstance(error, CursorRejected) or not isinstance(error, NotionUnavailable)
    problem = Skipped if known_limit else Failed
    return problem(SUBJECT, reason, url=id and notion_url(id))
