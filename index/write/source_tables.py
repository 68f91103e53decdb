"""The tables in which sources keep their own state between syncs: cursors and records."""

import json
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from index.store.catalog import Catalog
from index.store.sqlite_file import LAST_CHARACTER

# A scan reads few rows at first, since most callers want only one, and then more at a time.
_FIRST_PAGE, _LARGEST_PAGE = 16, 500

# Takes a record's scope, key and value, and the forgotten ids. Returns the value to store, without
# the text of any forgotten document.
Redact = Callable[[str, str, Any, Container[str]], Any]


class StoredRecord(NamedTuple):
    """A service's own data as JSON, from which a source derives documents."""

    scope: str
    key: str
    value: Any


class Cursors:
    """One source's cursors: JSON values by key, which say how far it has read."""

    def __init__(self, catalog: Catalog, source: str) -> None:
        self._catalog, self._source = catalog, source

    def get(self, key: str) -> Any:
        """Return a cursor's value, or None if it is not set."""
        sql = "SELECT value FROM cursors WHERE source = ? AND key = ?"
        row = self._catalog.one(sql, self._source, key)
        return json.loads(row[0]) if row else None

    def scan(self, prefix: str) -> Iterator[tuple[str, Any]]:
        """Yield the cursors whose keys start with `prefix`, in key order."""
        last = prefix + LAST_CHARACTER
        return _scan(self._catalog, "cursors", "source", self._source, prefix, last)

    def set(self, key: str, value: object) -> None:
        """Store a cursor. None deletes it."""
        with self._catalog.transaction() as db:
            if value is None:
                db.execute("DELETE FROM cursors WHERE source = ? AND key = ?", (self._source, key))
            else:
                sql = "INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)"
                db.execute(sql, (self._source, key, json.dumps(value)))


class Records:
    """JSON values by scope and key. Sources of the same service share them."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def get(self, scope: str, key: str) -> Any:
        """Return a record's value, or None if there is no such record."""
        row = self._catalog.one("SELECT value FROM records WHERE scope = ? AND key = ?", scope, key)
        return json.loads(row[0]) if row else None

    def scan(
        self, scope: str, first: str = "", last: str = LAST_CHARACTER, *, reverse: bool = False
    ) -> Iterator[tuple[str, Any]]:
        """Yield a scope's records from key `first` to key `last`, both included, in key order."""
        return _scan(self._catalog, "records", "scope", scope, first, last, reverse)

    def find(self, scope_prefix: str, keys: Sequence[str]) -> list[StoredRecord]:
        """Return the records with one of these keys, in every scope that has the prefix."""
        rows = self._catalog.all(
            "SELECT scope, key, value FROM records WHERE scope BETWEEN ? AND ? "
            "AND key IN (SELECT value FROM json_each(?))",
            *(scope_prefix, scope_prefix + LAST_CHARACTER, json.dumps(keys)),
        )
        return [StoredRecord(scope, key, json.loads(value)) for scope, key, value in rows]

    def find_range(self, scope_prefix: str, first: str, last: str) -> Iterator[StoredRecord]:
        """Yield the records from key `first` to key `last`, in every scope that has the prefix."""
        rows = self._catalog.each(
            "SELECT scope, key, value FROM records WHERE scope BETWEEN ? AND ? "
            "AND key BETWEEN ? AND ?",
            *(scope_prefix, scope_prefix + LAST_CHARACTER, first, last),
        )
        return (StoredRecord(scope, key, json.loads(value)) for scope, key, value in rows)

    def write(self, scope: str, source: str, records: Mapping[str, Any], redact: Redact) -> None:
        """Store values by key in one transaction. A value of None deletes its record.

        If any document has been forgotten, each value goes through `redact` first.
        """
        kept = {key: value for key, value in records.items() if value is not None}
        with self._catalog.transaction() as db:
            # Read inside the transaction, so that a `forget` during a sync is not undone.
            if forgotten := {id for (id,) in db.execute("SELECT id FROM forgotten")}:
                kept = {key: redact(scope, key, value, forgotten) for key, value in kept.items()}
            rows = [(scope, k, source, json.dumps(v, ensure_ascii=False)) for k, v in kept.items()]
            db.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)", rows)
            gone = [(scope, key) for key in records.keys() - kept.keys()]
            db.executemany("DELETE FROM records WHERE scope = ? AND key = ?", gone)

    def delete_scope(self, scope: str) -> None:
        with self._catalog.transaction() as db:
            db.execute("DELETE FROM records WHERE scope = ?", (scope,))


def _scan(
    catalog: Catalog,
    table: str,
    column: str,
    owner: str,
    first: str,
    last: str,
    reverse: bool = False,
) -> Iterator[tuple[str, Any]]:
    """Yield the keys and values from `first` to `last` of the rows whose `column` is `owner`."""
    # Read a page at a time, so that memory use is bounded and the caller may write meanwhile.
    above, below, order = ">=", "<=", "DESC" if reverse else "ASC"
    size = _FIRST_PAGE
    while rows := catalog.all(
        f"SELECT key, value FROM {table} WHERE {column} = ? AND key {above} ? "
        f"AND key {below} ? ORDER BY key {order} LIMIT {size}",
        *(owner, first, last),
    ):
        yield from ((key, json.loads(value)) for key, value in rows)
        if reverse:
            below, last = "<", rows[-1][0]
        else:
            above, first = ">", rows[-1][0]
        size = min(size * 4, _LARGEST_PAGE)
