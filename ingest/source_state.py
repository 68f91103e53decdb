"""What a source may look up, and the records that it keeps from one sync to the next."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from index.document import Document
from index.store.catalog import Catalog
from index.store.documents import read_document
from index.viewer import Viewer
from ingest.forgotten import blanked
from ingest.masking import SecretMasker

_PAGE = 500
# A company's own pattern, such as six digits, must not mask the ids that hold records together.
_ID_FIELDS = frozenset(
    """id parent grandparent block key discussion target targets data_sources synced documents
    user users user_id bot_id channel_id members team url permalink download""".split()
)
# A whole id, the id at the end of a Notion link, or the path of a Slack file up to its name.
_ID = re.compile(
    r"^(?:(?:notion:)?[0-9a-f]{32}(?:[:-][0-9a-f-]+)?|[0-9a-f]{1,14}|[A-Z][A-Z0-9]{1,14})$"
    r"|(?<=[/-])[0-9a-f]{32}$|^https?://[\w.:-]+/files[\w./-]*/"
)


@dataclass(frozen=True, slots=True)
class IndexedDocument:
    """A document in the catalog, and the source that holds it."""

    id: str
    source: str
    parent: str | None


class SourceState:
    """One source's view of the catalog. Any thread may use it.

    Cursors belong to the source and are written by `Checkpoint`. Records are the service's own
    data, from which documents are derived. They are shared by scope, so that an export and the
    live service can build on each other, and their text is cleaned like a document's.
    """

    def __init__(self, catalog: Catalog, source: str, clean: SecretMasker) -> None:
        self._catalog = catalog
        self._source = source
        self.home = catalog.path.parent
        self.clean = clean

    def cursor(self, key: str) -> Any:
        row = self._catalog.one(
            "SELECT value FROM cursors WHERE source = ? AND key = ?", self._source, key
        )
        return json.loads(row[0]) if row else None

    def cursors(self, prefix: str = "") -> Iterator[tuple[str, Any]]:
        """The cursors whose keys start with `prefix`, in key order."""
        return self._scan("cursors", "source", self._source, prefix, f"{prefix}\U0010ffff")

    def record(self, scope: str, key: str) -> Any:
        row = self._catalog.one("SELECT value FROM records WHERE scope = ? AND key = ?", scope, key)
        return json.loads(row[0]) if row else None

    def records(
        self, scope: str, first: str = "", last: str = "\U0010ffff", *, reverse: bool = False
    ) -> Iterator[tuple[str, Any]]:
        """A scope's records from key `first` to key `last`, both included, in key order."""
        return self._scan("records", "scope", scope, first, last, reverse)

    def cleaned(self, value: Any, field: str = "") -> Any:
        """A JSON value as `keep` would store it, for comparing with a record."""
        if isinstance(value, str):
            if field in _ID_FIELDS and (id := _ID.search(value)):
                return self.clean(value[: id.start()]) + id[0] + self.clean(value[id.end() :])
            return self.clean(value)
        if isinstance(value, Mapping):
            return {key: self.cleaned(item, key) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.cleaned(item, field) for item in value]
        return value

    def keep(self, scope: str, records: Mapping[str, Any]) -> None:
        """Store JSON values by key, all or none. A value of None deletes its record."""
        clean = {key: self.cleaned(value) for key, value in records.items() if value is not None}
        gone = [(scope, key) for key, value in records.items() if value is None]
        with self._catalog.transaction() as db:
            # Read here, so that what is forgotten during a sync stays so.
            if forgotten := {id for (id,) in db.execute("SELECT id FROM forgotten")}:
                clean = {key: blanked(scope, key, value, forgotten) for key, value in clean.items()}
            kept = [
                (scope, key, self._source, json.dumps(value, ensure_ascii=False))
                for key, value in clean.items()
            ]
            db.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)", kept)
            db.executemany("DELETE FROM records WHERE scope = ? AND key = ?", gone)

    def forget(self, scope: str) -> None:
        with self._catalog.transaction() as db:
            db.execute("DELETE FROM records WHERE scope = ?", (scope,))

    def forgotten(self) -> set[str]:
        return {id for (id,) in self._catalog.all("SELECT id FROM forgotten")}

    def reader_channels(self) -> list[str]:
        """The ids or names of the channels whose members some rule admits."""
        rows = self._catalog.all("SELECT DISTINCT coalesce(reader, name) FROM rules")
        return [
            n.removeprefix("slack:") for (n,) in rows if n.startswith(("slack:", "#", "C", "G"))
        ]

    def document(self, id: str) -> Document | None:
        """The indexed document with this id, whichever source holds it."""
        return read_document(self._catalog, id, Viewer.operator())

    def holder(self, id: str) -> str | None:
        """The name of the source that holds this document, if it is indexed."""
        return next((held.source for held in self._held("id = ?", id)), None)

    def held(self, prefix: str = "") -> list[IndexedDocument]:
        """The documents of every source whose ids start with `prefix`, in id order."""
        return self._held("id BETWEEN ? AND ?", prefix, f"{prefix}\U0010ffff")

    def children(self, parent: str) -> list[IndexedDocument]:
        return self._held("parent = ?", parent)

    def _held(self, condition: str, *parameters: str) -> list[IndexedDocument]:
        sql = f"SELECT id, source, parent FROM documents WHERE {condition} ORDER BY id"
        return [IndexedDocument(*row) for row in self._catalog.all(sql, *parameters)]

    def _scan(
        self, table: str, column: str, owner: str, first: str, last: str, reverse: bool = False
    ) -> Iterator[tuple[str, Any]]:
        # A page at a time, so that memory stays flat and the caller may write while it reads.
        above, below, order = ">=", "<=", "DESC" if reverse else "ASC"
        size = 16
        while rows := self._catalog.all(
            f"SELECT key, value FROM {table} WHERE {column} = ? AND key {above} ? "
            f"AND key {below} ? ORDER BY key {order} LIMIT {size}",
            *(owner, first, last),
        ):
            yield from ((key, json.loads(value)) for key, value in rows)
            if reverse:
                below, last = "<", rows[-1][0]
            else:
                above, first = ">", rows[-1][0]
            size = min(size * 4, _PAGE)
