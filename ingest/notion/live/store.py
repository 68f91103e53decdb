"""Storing the page tree and the records between syncs, and newly listed entries within one."""

import pickle
import sqlite3
from dataclasses import replace
from functools import cache

from pydantic import TypeAdapter

from index.links import notion_id
from ingest.notion.live.tree import PageNode, PageTree
from ingest.notion.records.types import Entry, Record
from ingest.notion.settings import NotionSettings
from ingest.source_state import SourceState

# The most changed nodes that `flush` writes in one transaction.
_NODES_PER_WRITE = 500


@cache
def _adapters() -> tuple[TypeAdapter[PageNode], TypeAdapter[Record]]:
    return TypeAdapter(PageNode), TypeAdapter(Record)


class PageStore:
    """One source's page tree, which is loaded into memory, and its records, read on demand."""

    def __init__(self, state: SourceState, source: str, settings: NotionSettings) -> None:
        self._state, self._scope = state, f"notion:{source}"
        self._nodes, self._records = _adapters()
        self._changed: set[str] = set()
        stored = state.records.scan(self._scope, "node:", "node;")
        nodes = (self._nodes.validate_python(value) for _, value in stored)
        self.tree = PageTree({node.id: node for node in nodes}, settings, state.forgotten())
        # Listed entries wait in a private temporary database. They may not fit in memory, and they
        # cannot go in the catalog yet: which are excluded is known only when the listing ends.
        self._fresh = sqlite3.connect("")
        self._fresh.execute("CREATE TABLE entries (id TEXT PRIMARY KEY, entry BLOB)")

    def close(self) -> None:
        self._fresh.close()

    def mask_secrets(self, text: str) -> str:
        return str(self._state.masked(text))

    def put_fresh(self, entry: Entry) -> None:
        """Hold a newly listed entry for the rest of this sync."""
        row = entry.id, pickle.dumps(entry)
        self._fresh.execute("INSERT OR REPLACE INTO entries VALUES (?, ?)", row)

    def fresh_entry(self, node: PageNode) -> Entry | None:
        """Return the entry that this sync listed, if it differs from the one in the record."""
        if node.seen == node.kept:
            return None
        row = self._fresh.execute("SELECT entry FROM entries WHERE id = ?", (node.id,)).fetchone()
        return pickle.loads(row[0]) if row else None

    def record(self, node: PageNode) -> Record | None:
        """Return a node's stored record, or None."""
        value = self._state.records.get(self._scope, f"record:{node.id}")
        return self._records.validate_python(value) if value else None

    def touch(self, node: PageNode) -> None:
        """Flag a node as changed, so that the next write stores it."""
        self._changed.add(node.id)

    def expire(self, node: PageNode) -> None:
        """Flag a page and its files to be fetched again, by this sync or else by the next."""
        node.read_version = 0
        self.touch(node)

    def write_record(self, node: PageNode, record: Record | None) -> None:
        """Write a node's record, or delete it if None, in one transaction with changed nodes."""
        node.revision += 1
        if record:
            node.targets, node.users, node.synced = record.targets, record.users, (*record.synced,)
        else:
            node.targets = node.users = node.synced = ()
            node.kept = node.read_version = 0
        self.touch(node)
        value = record and self._records.dump_python(record, exclude_defaults=True)
        self._write({f"record:{node.id}": value})

    def delete_node(self, node: PageNode) -> None:
        """Remove a node from the tree. The next write deletes it from the catalog."""
        self.touch(self.tree.nodes.pop(node.id))

    def flush(self) -> None:
        """Write every changed node to the catalog."""
        while len(self._changed) > _NODES_PER_WRITE:
            self._write({}, _NODES_PER_WRITE)
        self._write({})

    def _forget_parts(self, ids: list[str]) -> None:
        """Forget the nodes that have been added to something forgotten, before they are stored."""
        tree = self.tree
        # Read them again, since `forget` may run during a sync.
        tree.forgotten = self._state.forgotten() if ids else tree.forgotten
        nodes = filter(None, map(tree.nodes.get, ids if tree.forgotten else ()))
        parts = {notion_id(node.id) for node in nodes if tree.is_part_of_forgotten(node)}
        self._state.forget(parts - tree.forgotten.keys())

    def _write(self, values: dict[str, object], max_nodes: int | None = None) -> None:
        """Write `values` and the changed nodes, or `max_nodes` of them, in one transaction."""
        ids = [self._changed.pop() for _ in range(max_nodes or len(self._changed))]
        self._forget_parts(ids)
        for id in ids:
            node = self.tree.nodes.get(id)
            # Store no title for a node below an excluded one. A node that `exclude` names keeps its
            # title, which may be what the setting matches.
            if (
                node
                and self.tree.scope(node) == "excluded"
                and not self.tree.is_named_in_exclude(node)
            ):
                node = replace(node, title="")
            values[f"node:{id}"] = node and self._nodes.dump_python(node, exclude_defaults=True)
        if values:
            self._state.keep(self._scope, values)
