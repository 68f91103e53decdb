"""Updating the page tree: which pages exist, where they are, and which are gone.

Search is cheap, but it lags and omits things, so its results never remove or restore a node.
Whatever it omits, and whatever it may be wrong about, is looked up by id.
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

# The subject under which problems with listings and look-ups are reported. One is enough, because
# every sync tries them all again.
SUBJECT = "notion-listing"
# How many databases each sync looks up, in rotation, to notice a change to the database alone.
_DATABASES_PER_SYNC = 10


class PageDiscovery:
    """Updates the page tree during one sync, from search, queries and look-ups by id."""

    def __init__(self, api: NotionApi, store: PageStore, stop: Flag, comments: str) -> None:
        self._api, self._store, self._stop, self._comments = api, store, stop, comments
        self._tree, self._nodes = store.tree, store.tree.nodes
        # Ids that search returned.
        self._listed: set[str] = set()
        # Ids that were asked for directly, by a look-up or as rows of a query.
        self._looked_up: set[str] = set()
        # Ids whose look-up failed or whose JSON could not be parsed.
        self.failed: set[str] = set()
        self._queued: set[str] = set()
        # Nodes inside a block whose containing page has yet to be found.
        self._unplaced: set[str] = set()
        # Nodes that were live until this sync found them trashed or missing.
        self._newly_gone: set[str] = set()
        # Data sources that were queried, and whether the listing was complete.
        self._queried: dict[str, bool] = {}
        # The items of `exclude` that have not matched any property's name so far.
        self.unmatched = set(store.tree.excluded)
        self._blocks: OncePerKey[Json] = OncePerKey()

    def was_checked(self, id: str) -> bool:
        """Whether search, a query or a look-up has covered this id in this sync."""
        return id in self._listed or id in self._looked_up

    def search(self) -> Iterator[Event]:
        """Update the tree from Notion's search, and yield progress and problems."""
        for batch in run_parallel([listings.search(self._api)], self._stop):
            yield from self._handle_results(batch.results, direct=False)
            yield Progress(len(self._listed), label="found")
            if batch.error and not (self._nodes or self._tree.roots):
                raise self._api.outage_error(batch.error)
            if batch.error:
                yield _partial_listing_problem("Notion's search", batch.error, "")
            elif batch.done and not self._listed:
                reason = (
                    "Notion's search shows nothing; add the integration to a page's Connections."
                )
                yield Skipped(SUBJECT, reason)
        # Search returns data sources but not their databases, which can be renamed separately.
        # Leave the databases that were checked longest ago to be looked up. Count each of the rest
        # as listed, if it is unchanged and search returned all its data sources.
        databases = [node for node in self._nodes.values() if node.kind == "database" and node.kept]
        for node in sorted(databases, key=lambda node: node.read_at)[_DATABASES_PER_SYNC:]:
            if node.seen == node.kept and self._listed.issuperset(node.data_sources):
                self._listed.add(node.id)

    def queue_lookup(self, id: str, kind: ObjectKind = "", *, again: bool = False) -> PageNode:
        """Queue a look-up of an id, and return its node, adding one if needed.

        An id that was already looked up in this sync is skipped, unless `again` is set.
        """
        if again:
            self._looked_up.discard(id)
        self._queued.add(id)
        return self._get_or_add_node(id, kind)

    def queue_if_new(self, id: str, kind: ObjectKind = "") -> PageNode:
        """Return an id's node. If the tree has none, add one and queue a look-up."""
        return self._nodes.get(id) or self.queue_lookup(id, kind)

    def run_lookups(self) -> Iterator[Event]:
        """Run the queued look-ups, and any further ones that their results call for."""
        while self._queued or self._unplaced:
            queued = [self._nodes[id] for id in sorted(self._queued - self._looked_up)]
            self._queued.clear()
            wanted = [n for n in queued if n.id not in self._tree.excluded]
            lookups = (listings.look_up(self._api, node.id, node.kind) for node in wanted)
            for found in run_parallel(lookups, self._stop):
                yield from self._handle_lookup(found)
            unplaced = [self._nodes[id] for id in self._unplaced]
            self._unplaced.clear()
            outer_blocks = (
                listings.find_outer_block(self._api, n.id, n.block, self._blocks) for n in unplaced
            )
            for found in run_parallel(outer_blocks, self._stop):
                yield from self._handle_outer_block(found)

    def check_nodes(self, within: str = "") -> Iterator[Event]:
        """Run queries and look-ups until every node, or every one under `within`, is checked."""
        while True:
            yield from self.run_lookups()
            nodes = [
                node
                for node in self._nodes.values()
                if not within or any(above.id == within for above in self._tree.lineage(node))
            ]
            unchecked = [node for node in nodes if self._needs_look_up(node)]
            # A query returns a hundred rows in one request, so look up single pages only after
            # every query has run.
            containers = [node for node in unchecked if node.kind != "page"]
            unqueried = [node for node in nodes if self._needs_query(node)]
            if unqueried and not containers:
                yield from self._query(unqueried)
            elif unchecked:
                self._queued.update(node.id for node in containers or unchecked)
            else:
                return

    def _needs_look_up(self, node: PageNode) -> bool:
        """Whether a node that may be indexed has to be confirmed by a look-up.

        That is so if search omitted it, if it is a row that a complete query omitted, or if one of
        its ancestors has just gone.
        """
        if node.id in self._looked_up or node.gone or node.id in self._tree.excluded:
            return False
        scope = self._tree.scope(node)
        if scope == "excluded" or (scope not in ("inside", "unknown") and not node.kept):
            return False
        return (
            node.id not in self._listed
            or (node.kind == "page" and self._queried.get(node.parent or "", False))
            or any(above.id in self._newly_gone for above in self._tree.lineage(node))
        )

    def _needs_query(self, node: PageNode) -> bool:
        new = node.kind == "data_source" and node.id not in self._queried
        return new and self._tree.scope(node) == "inside"

    def _query(self, sources: list[PageNode]) -> Iterator[Event]:
        """List the rows of these data sources, and report the listings that are incomplete."""
        queries = (listings.query(self._api, source.id) for source in sources)
        for batch in run_parallel(queries, self._stop):
            source = self._nodes[batch.data_source]
            yield from self._handle_results(batch.results, direct=True, source=source)
            if not batch.done:
                continue
            self._queried[source.id] = batch.error is None
            if batch.error and batch.error.not_found:
                self.queue_lookup(source.id)
                yield from self.run_lookups()
            if batch.error and not source.gone:
                title = self._tree.title(source) or "Untitled"
                yield _partial_listing_problem(
                    f"The query of {title}", batch.error, source.parent or source.id
                )

    def _handle_lookup(self, found: listings.LookupResult) -> Iterator[Event]:
        node = self._nodes[found.id]
        self._looked_up.add(node.id)
        # An HTTP 400 does not prove that a live node is gone, so it is reported as a failure. For
        # any other node it is taken to mean a dead link.
        dead_link = isinstance(found.error, NotionRequestError) and found.error.status == 400
        if found.error and (node.state == "live" or not dead_link):
            yield self._record_failure(node, found.error)
        elif found.raw and parse_pages.is_partial(found.raw):
            yield self._record_failure(node, "only its id")
        elif found.raw:
            yield from self._handle_results([found.raw], direct=True)
        else:
            self._set_gone(node, trashed=False)

    def _handle_outer_block(self, found: listings.LookupResult) -> Iterator[Event]:
        """Set a node's parent from the outermost block around it. A trashed block trashes it."""
        node = self._nodes[found.id]
        if found.error:
            yield self._record_failure(node, found.error)
            return
        kind, node.parent = parse_blocks.parent((found.raw or {}).get("parent"))
        if node.parent:
            self.queue_if_new(node.parent, kind)
        if parse_pages.in_trash(found.raw or {}):
            node.block = ""
            self._set_gone(node, trashed=True)
        self._store.touch(node)

    def _handle_results(
        self, results: Iterable[Json], *, direct: bool, source: PageNode | None = None
    ) -> Iterator[Event]:
        """Parse listed objects and update their nodes.

        `direct` says that they come from a query or look-up, which is trusted over search. `source`
        is the data source whose rows they are.
        """
        for raw in results:
            if raw.get("object") not in listings.ENDPOINTS or not raw.get("id"):
                continue
            node = self._get_or_add_node(parse_blocks.bare_id(raw["id"]), raw["object"])
            if parse_pages.is_partial(raw):
                self.queue_lookup(node.id)
                continue
            try:
                entry = parse_pages.entry(raw, self._tree.excluded)
                self._update_node(node, entry, direct)
                if self.unmatched:
                    self.unmatched.difference_update(
                        map(parse_pages.fold_name, raw.get("properties") or ())
                    )
            except parse_blocks.MALFORMED as error:
                self._looked_up.add(node.id)
                yield self._record_failure(node, f"an unexpected answer, {type(error).__name__}")
                continue
            if source:
                self._record_computed_types(source, entry)

    def _update_node(self, node: PageNode, entry: Entry, direct: bool) -> None:
        """Update a node from its entry, and queue the look-ups that the change calls for."""
        # Search lags. If it would trash or restore a node, or shows an older version, confirm that
        # with a look-up.
        if not direct and (entry.trashed or node.gone or entry.edited < node.edited):
            if not (entry.trashed and node.gone):
                self.queue_lookup(node.id)
            self._listed.add(node.id)
            return
        (self._looked_up if direct else self._listed).add(node.id)
        node.kind, node.title = entry.kind, self._store.mask_secrets(entry.title)
        if entry.trashed or (entry.kind == "database" and not entry.data_sources):
            self._set_gone(node, entry.trashed)
            return
        seen = digest(entry, self._comments)
        if seen != node.kept:
            self._store.put_fresh(entry)
        self._update_parent(node, entry)
        if entry.kind == "database":
            node.read_at = self._api.began
            for id in {*node.data_sources, *entry.data_sources}:
                if (
                    self._get_or_add_node(id, "data_source").state != "live"
                    or id not in entry.data_sources
                ):
                    self.queue_lookup(id)
        elif seen == node.seen and node.state == "live":
            return
        elif entry.kind == "data_source" and node.parent:
            self.queue_lookup(node.parent)
        # `version` covers only what requires fetching the body again: a new file or reference does,
        # and a formula's new value does not.
        fetched = [cell for cell in entry.cells if cell.cut or cell.origin == "files"]
        node.version = digest(entry.edited, entry.authors, fetched, self._comments)
        node.state, node.seen, node.edited = "live", seen, entry.edited
        node.data_sources = entry.data_sources
        self._store.touch(node)

    def _update_parent(self, node: PageNode, entry: Entry) -> None:
        """Set a node's parent, and queue a look-up if the parent is new or may be restored."""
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

    def _record_computed_types(self, source: PageNode, row: Entry) -> None:
        """Record a data source's formula and rollup types, which Notion gives only in rows."""
        known: dict[str, PropertyType] = dict(source.computed)
        for cell in row.cells:
            if cell.origin in ("formula", "rollup") and (cell.value is not None or cell.spans):
                known[cell.id] = cell.type
        if (computed := tuple(sorted(known.items()))) != source.computed:
            source.computed = computed
            self._store.touch(source)

    def _set_gone(self, node: PageNode, trashed: bool) -> None:
        """Set a node's state to trashed or missing."""
        if node.state == "live":
            self._newly_gone.add(node.id)
            if node.kind == "data_source" and node.parent:
                self.queue_lookup(node.parent)
        node.state = "trashed" if trashed else "missing"
        self._store.touch(node)

    def _get_or_add_node(self, id: str, kind: ObjectKind) -> PageNode:
        if id not in self._nodes:
            self._nodes[id] = PageNode(id, kind)
            self._store.touch(self._nodes[id])
        return self._nodes[id]

    def _record_failure(self, node: PageNode, cause: object) -> Failed:
        self.failed.add(node.id)
        reason = f"Notion did not answer a look-up of it ({cause}); the next sync asks again."
        return Failed(SUBJECT, reason, node.title, notion_url(node.id))


def _partial_listing_problem(what: str, error: NotionApiError, id: str) -> Skipped | Failed:
    """Return the problem for an incomplete listing: `Skipped` at a Notion limit, else `Failed`."""
    reason = (
        f"{what} gave a partial listing ({error}); nothing was removed for being absent from it, "
        "and the next sync asks again."
    )
    known_limit = isinstance(error, CursorRejected) or not isinstance(error, NotionUnavailable)
    problem = Skipped if known_limit else Failed
    return problem(SUBJECT, reason, url=id and notion_url(id))
