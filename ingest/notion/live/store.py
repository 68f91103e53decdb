"""Where the outline and the records are kept between syncs, and fresh entries within one."""

import pickle
import sqlite3
from dataclasses import replace

from pydantic import TypeAdapter

from ingest.notion.live.tree import PageNode, PageTree
from ingest.notion.records.types import Entry, Record
from ingest.notion.settings import NotionSettings
from ingest.source_state import SourceState

_BATCH = 500


class PageStore:
    def __init__(self, state: SourceState, source: str, settings: NotionSettings) -> None:
        self._state, self._scope = state, f"notion:{source}"
        self._nodes, self._records = TypeAdapter(PageNode), TypeAdapter(Record)
        self._changed: set[str] = set()
        stored = state.records.scan(self._scope, "node:", "node;")
        nodes = (self._nodes.validate_python(value) for _, value in stored)
        self.tree = PageTree({node.id: node for node in nodes}, settings, state.forgotten())
        # Listed entries wait in a private temporary file: they may be too many for memory, and
        # until the listing ends nobody knows which are excluded and must stay out of the catalog.
        self._fresh = sqlite3.connect("")
        self._fresh.execute("CREATE TABLE entries (id TEXT PRIMARY KEY, entry BLOB)")

    def close(self) -> None:
        self._fresh.close()

    def clean(self, text: str) -> str:
        return str(self._state.masked(text))

    def put_fresh(self, entry: Entry) -> None:
        row = entry.id, pickle.dumps(entry)
        self._fresh.execute("INSERT OR REPLACE INTO entries VALUES (?, ?)", row)

    def fresh(self, node: PageNode) -> Entry | None:
        """The entry that this sync saw, if it differs from the record's."""
        if node.seen == node.kept:
            return None
        row = self._fresh.execute("SELECT entry FROM entries WHERE id = ?", (node.id,)).fetchone()
        return pickle.loads(row[0]) if row else None

    def record(self, node: PageNode) -> Record | None:
        value = self._state.records.get(self._scope, f"record:{node.id}")
        return self._records.validate_python(value) if value else None

    def touch(self, node: PageNode) -> None:
        """Have a changed node written with whatever is written next."""
        self._changed.add(node.id)

    def expire(self, node: PageNode) -> None:
        """Have a page and its files read again, by this sync or else by the next."""
        node.read_version = 0
        self.touch(node)

    def keep(self, node: PageNode, record: Record | None) -> None:
        """Write or delete a record, in one transaction with every changed node."""
        node.revision += 1
        if record:
            node.targets, node.users, node.synced = record.targets, record.users, (*record.synced,)
        else:
            node.targets = node.users = node.synced = ()
            node.kept = node.read_version = 0
        self.touch(node)
        value = record and self._records.dump_python(record, exclude_defaults=True)
        self._write({f"record:{node.id}": value})

    def forget(self, node: PageNode) -> None:
        self.touch(self.tree.nodes.pop(node.id))

    def flush(self) -> None:
        while len(self._changed) > _BATCH:
            self._write({}, _BATCH)
        self._write({})

    def _write(self, values: dict[str, object], most: int | None = None) -> None:
        for _ in range(most or len(self._changed)):
            id = self._changed.pop()
            node = self.tree.nodes.get(id)
            if node and self.tree.scope(node) == "excluded" and not self.tree.is_named(node):
                node = replace(node, title="")
            values[f"node:{id}"] = node and self._nodes.dump_python(node, exclude_defaults=True)
        if values:
            self._state.keep(self._scope, values)
