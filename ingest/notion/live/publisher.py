"""Keeping the index in step with the records, by rendering and removing their documents."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from index.document import Document
from index.links import parse_id
from ingest.notion.live.store import PageStore
from ingest.notion.live.tree import PageNode
from ingest.notion.records.types import Record, digest
from ingest.notion.render.documents import RENDERER_VERSION, Context, render
from ingest.notion.render.inline import Names
from ingest.source import Checkpoint, Event, Removed
from ingest.source_state import SourceState


class PagePublisher:
    """Yields the events that add, update and remove the documents of each node."""

    def __init__(
        self, source: str, store: PageStore, state: SourceState, users: Mapping[str, str]
    ) -> None:
        self._source, self._store, self._state, self._users = source, store, state, users
        self._tree = store.tree

    def store_and_publish(self, node: PageNode, record: Record, seen: int) -> Iterator[Event]:
        """Store and publish a record whose entry has the digest `seen`."""
        node.kept = seen
        self._store.write_record(node, record)
        yield from self.publish(node, record)

    def publish(self, node: PageNode, record: Record | None = None) -> Iterator[Event]:
        """Yield a node's documents, if its record or anything that they show has changed."""
        if not node.kept or node.kind == "database":
            return
        if (scope := self._tree.scope(node)) != "inside":
            # What is indexed stays while its place is unknown, but limits must learn of that.
            yield from self._mark_place(node) if scope == "unknown" else ()
            return
        context, above = self._build_context(node), self._tree.parent(node)
        database = above if node.kind == "data_source" and above and above.kept else None
        # The cursor `shown:ID` holds a digest of every input to the node's last rendering.
        render_digest = digest(RENDERER_VERSION, node.revision, context, database and database.kept)
        if render_digest == self._state.cursor(f"shown:{node.id}"):
            return
        if not (record := record or self._store.record(node)):
            return
        # A data source without a description shows its database's.
        if database and not record.entry.description and (own := self._store.record(database)):
            record = replace(record, entry=replace(record.entry, description=own.entry.description))
        events = list(render(record, context, self._source))
        ids = tuple(event.id for event in events if isinstance(event, Document))
        if ids != node.documents:
            yield from self._replace_documents(node, ids)
            # Store the ids before yielding the documents. Otherwise an interrupted sync could leave
            # an indexed document that no node lists, and it would never be removed.
            self._store.flush()
        yield from events
        yield Checkpoint(f"shown:{node.id}", render_digest)

    def withdraw(self, node: PageNode) -> Iterator[Event]:
        """Remove a node's documents, problems and record."""
        yield Checkpoint(f"shown:{node.id}", None)
        yield from self._replace_documents(node, ())
        self._store.write_record(node, None)

    def _mark_place(self, node: PageNode) -> Iterator[Event]:
        """Yield a node's indexed documents again, with what is known of their parents now."""
        above = self._tree.ancestor_ids(node)
        for document in map(self._state.document, node.documents):
            if document and document.source == self._source and document.above != above:
                yield Checkpoint(f"shown:{node.id}", None)
                yield replace(document, above=above)

    def _replace_documents(self, node: PageNode, new_ids: tuple[str, ...]) -> Iterator[Event]:
        """Set a node's document ids to `new_ids`, and yield the removal of the others."""
        for id in node.documents:
            if id not in new_ids and not self._is_taken_over(id, node):
                yield Removed(id)
        node.documents = new_ids
        self._store.touch(node)

    def _is_taken_over(self, id: str, node: PageNode) -> bool:
        """Whether `id` is a database's id that now belongs to another of its data sources."""
        parsed = parse_id(id)
        database = None if parsed.item else self._tree.nodes.get(parsed.container)
        if not database or not database.data_sources:
            return False
        first = self._tree.nodes.get(database.data_sources[0])
        return bool(first and first is not node and self._tree.scope(first) == "inside")

    def _build_context(self, node: PageNode) -> Context:
        tree = self._tree
        targets = [tree.nodes[id] for id in node.targets if id in tree.nodes]
        scopes = {target.id: tree.scope(target) for target in targets}
        names = Names(
            titles={
                target.id: tree.title(target) or "Untitled"
                for target in targets
                if target.state == "live" and scopes[target.id] != "excluded"
            },
            users={id: self._users[id] for id in node.users if id in self._users},
            hidden=tuple(id for id, scope in scopes.items() if scope in ("excluded", "trashed")),
            missing=tuple(id for id, scope in scopes.items() if scope == "missing"),
        )
        return Context(
            id=tree.document_id(node),
            kind=tree.document_kind(node),
            title=tree.title(node),
            path=tree.path(node),
            parent=tree.parent_id(node),
            above=tree.ancestor_ids(node),
            names=names,
            computed=dict(node.computed),
        )
