"""Keeping the index in step with the records: which documents to render again, and to remove."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from index.document import Document
from index.links import notion_id, parse_id
from ingest.notion.live.store import PageStore
from ingest.notion.live.tree import PageNode
from ingest.notion.records.types import Record, digest
from ingest.notion.render.documents import RENDERER, Context, render
from ingest.notion.render.inline import Names
from ingest.source import Checkpoint, Event, Removed
from ingest.source_state import SourceState


class PagePublisher:
    def __init__(
        self, source: str, store: PageStore, state: SourceState, users: Mapping[str, str]
    ) -> None:
        self._source, self._store, self._state, self._users = source, store, state, users
        self._tree = store.tree

    def keep(self, node: PageNode, record: Record, seen: int) -> Iterator[Event]:
        """Store and publish a record whose entry has the digest `seen`."""
        node.kept = seen
        self._store.keep(node, record)
        yield from self.publish(node, record)

    def publish(self, node: PageNode, record: Record | None = None) -> Iterator[Event]:
        """Yield a node's documents, if its record or anything that they show has changed."""
        if not node.kept or node.kind == "database" or self._tree.scope(node) != "inside":
            return
        context, above = self._context(node), self._tree.parent(node)
        database = above if node.kind == "data_source" and above and above.kept else None
        look = digest(RENDERER, node.revision, context, database and database.kept)
        if look == self._state.cursor(f"shown:{node.id}"):
            return
        if not (record := record or self._store.record(node)):
            return
        if database and not record.entry.description and (own := self._store.record(database)):
            record = replace(record, entry=replace(record.entry, description=own.entry.description))
        events = list(render(record, context, self._source))
        ids = tuple(event.id for event in events if isinstance(event, Document))
        if ids != node.documents:
            yield from self._remove(node, ids)
            # Noted first, so that a sync cut short leaves no document that nothing would remove.
            self._store.flush()
        yield from events
        yield Checkpoint(f"shown:{node.id}", look)

    def withdraw(self, node: PageNode) -> Iterator[Event]:
        """Remove a node's documents, problems and record."""
        yield Checkpoint(f"shown:{node.id}", None)
        yield from self._remove(node, ())
        self._store.keep(node, None)

    def _remove(self, node: PageNode, keep: tuple[str, ...]) -> Iterator[Event]:
        for id in node.documents:
            if id not in keep and not self._inherited(id, node):
                yield Removed(id)
        node.documents = keep
        self._store.touch(node)

    def _inherited(self, id: str, node: PageNode) -> bool:
        """Whether another data source has come first in the database and taken this id over."""
        parsed = parse_id(id)
        database = None if parsed.item else self._tree.nodes.get(parsed.container)
        if not database or not database.data_sources:
            return False
        first = self._tree.nodes.get(database.data_sources[0])
        return bool(first and first is not node and self._tree.scope(first) == "inside")

    def _context(self, node: PageNode) -> Context:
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
            above=tuple(notion_id(above.id) for above in tree.line(node)),
            names=names,
            computed=dict(node.computed),
        )
