"""Deleting documents or a whole source, and overwriting what deletion leaves on the disk."""

import json
from collections.abc import Collection, Iterable
from threading import Event

from index.store.catalog import Catalog
from index.store.index import Index
from index.write.outbox import Outbox
from index.write.source_tables import StoredRecord

_IN_LIST = "IN (SELECT value FROM json_each(?))"


def forget_ids(catalog: Catalog, ids: Collection[str], redacted: Iterable[StoredRecord]) -> None:
    """Delete documents and bar them from being indexed again.

    `redacted` holds the records that contained their text, with that text removed. These replace
    the stored ones in the same transaction.
    """
    listed = json.dumps(sorted(ids))
    with catalog.transaction() as db:
        db.execute("INSERT OR IGNORE INTO forgotten SELECT value FROM json_each(?)", (listed,))
        db.execute(f"DELETE FROM documents WHERE id {_IN_LIST}", (listed,))
        db.execute(f"DELETE FROM problems WHERE subject {_IN_LIST}", (listed,))
        db.executemany(
            "UPDATE records SET value = ? WHERE scope = ? AND key = ?",
            [(json.dumps(r.value, ensure_ascii=False), r.scope, r.key) for r in redacted],
        )


def delete_source(
    catalog: Catalog, source: str, kept_scopes: Collection[str], reset_cursors: Collection[str]
) -> None:
    """Delete all that a source stored, except its records in `kept_scopes`.

    The cursors named in `reset_cursors` are deleted for every other source too.
    """
    with catalog.transaction() as db:
        for table in ("documents", "tombstones", "cursors", "runs", "problems", "rules"):
            db.execute(f"DELETE FROM {table} WHERE source = ?", (source,))
        sql = f"DELETE FROM records WHERE source = ? AND scope NOT {_IN_LIST}"
        db.execute(sql, (source, json.dumps(list(kept_scopes))))
        db.execute(f"DELETE FROM cursors WHERE key {_IN_LIST}", (json.dumps(list(reset_cursors)),))


def overwrite_deleted(index: Index) -> None:
    """Overwrite what deleting leaves behind: old keyword segments, free pages and Chroma's log."""
    outbox = Outbox(index)
    outbox.prune()
    with index.catalog.transaction() as db:
        for table in ("keywords", "latin_words"):
            db.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
    index.catalog.compact()
    outbox.refill(Event())
