"""Deleting documents or a whole source, and overwriting what deletion leaves on the disk.

The transaction that deletes also records an erasure, which stays open until every copy is gone.
"""

import json
import sqlite3
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from index.links import id_prefix
from index.store.catalog import Catalog
from index.store.chroma import ChromaError, ChromaUnreachable
from index.store.index import Index
from index.write.curation import answers_resting_on, forget_curation
from index.write.outbox import Outbox
from index.write.source_tables import StoredRecord

_IN_LIST = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True, slots=True)
class Erasure:
    """A `forget` or `remove` whose text may still be in the journal, Chroma or unused pages."""

    id: int
    # The source that is being removed, or None for `forget`.
    source: str | None
    # Every id under which the journal may know the text. None once only overwriting is left.
    ids: list[str] | None
    # How many documents were deleted.
    count: int


def forget_ids(
    catalog: Catalog,
    ids: Collection[str],
    redacted: Iterable[StoredRecord],
    subtrees: Collection[str] = (),
    containers: Collection[str] = (),
) -> None:
    """Delete documents and bar them from being indexed again.

    `redacted` holds the records that contained their text, with that text removed. All that is
    later put below one of `subtrees` is barred too. `containers` stay, but showed the text.
    """
    with catalog.transaction() as db:
        answers = answers_resting_on(db, ids)
        count = bar_ids(db, ids)
        db.executemany("UPDATE forgotten SET subpages = 1 WHERE id = ?", [(i,) for i in subtrees])
        db.executemany(
            "UPDATE records SET value = ? WHERE scope = ? AND key = ?",
            [(json.dumps(r.value, ensure_ascii=False), r.scope, r.key) for r in redacted],
        )
        _record_erasure(db, None, {*ids, *containers, *answers}, count)


def bar_ids(db: sqlite3.Connection, ids: Collection[str]) -> int:
    """Mark ids as forgotten and delete their documents. Return how many were indexed."""
    listed = json.dumps(sorted(ids))
    forget_curation(db, ids)
    db.execute("INSERT OR IGNORE INTO forgotten SELECT value, 0 FROM json_each(?)", (listed,))
    db.execute(f"DELETE FROM problems WHERE subject {_IN_LIST}", (listed,))
    return db.execute(f"DELETE FROM documents WHERE id {_IN_LIST}", (listed,)).rowcount


def delete_source(
    catalog: Catalog, source: str, kept_scopes: Collection[str], reset_cursors: Collection[str]
) -> int:
    """Delete all that a source stored but its records in `kept_scopes`; return its document count.

    The cursors named in `reset_cursors` are deleted for every other source too. Its limits stay
    if they may cover what another source holds.
    """
    with catalog.transaction() as db:
        rows = db.execute(
            "SELECT link FROM holdings WHERE source = ?1 "
            "UNION SELECT id FROM documents WHERE source = ?1",
            (source,),
        )
        held = [id for (id,) in rows]
        count = db.execute("DELETE FROM documents WHERE source = ?", (source,)).rowcount
        # Its verified answers are kept for the day that it is added again, but not served.
        answers = answers_resting_on(db, held)
        db.execute(f"DELETE FROM documents WHERE id {_IN_LIST}", (json.dumps(answers),))
        db.execute("DELETE FROM sentence_vectors")
        for table in ("tombstones", "cursors", "runs", "problems", "exported_pages"):
            db.execute(f"DELETE FROM {table} WHERE source = ?", (source,))
        sql = f"DELETE FROM records WHERE source = ? AND scope NOT {_IN_LIST}"
        db.execute(sql, (source, json.dumps(list(kept_scopes))))
        db.execute(f"DELETE FROM cursors WHERE key {_IN_LIST}", (json.dumps(list(reset_cursors)),))
        _drop_unneeded_limits(db, source)
        _record_erasure(db, source, [*held, *answers], count)
    return count


def open_erasures(catalog: Catalog) -> list[Erasure]:
    """Return the erasures that have not been finished, the oldest first."""
    rows = catalog.all("SELECT id, source, ids, count FROM erasures ORDER BY id")
    return [Erasure(id, source, ids and json.loads(ids), count) for id, source, ids, count in rows]


def drop_erased_ids(catalog: Catalog, last: int) -> None:
    """Record that the erasures up to this id are done with the settings and the journal."""
    with catalog.transaction() as db:
        db.execute("UPDATE erasures SET ids = NULL WHERE id <= ?", (last,))


def close_erasures(catalog: Catalog, last: int) -> None:
    """Record that the erasures up to this id are finished."""
    with catalog.transaction() as db:
        db.execute("DELETE FROM erasures WHERE id <= ?", (last,))


def overwrite_deleted(index: Index) -> None:
    """Overwrite what deleting leaves behind: old keyword segments, free pages and Chroma's log."""
    outbox = Outbox(index)
    outbox.prune()
    with index.catalog.transaction() as db:
        for table in ("keywords", "latin_words"):
            db.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
    index.catalog.compact()
    with outbox.lock:
        try:
            outbox.deliver_deletions()
            index.chroma.overwrite_deleted()
        except ChromaUnreachable:
            raise
        except ChromaError:
            # It is damaged, so empty it. The next sync fills it again.
            outbox.rebuild()


def _record_erasure(
    db: sqlite3.Connection, source: str | None, ids: Collection[str], count: int
) -> None:
    sql = "INSERT INTO erasures (source, ids, count) VALUES (?, ?, ?)"
    db.execute(sql, (source, json.dumps(sorted(set(ids))), count))


def _drop_unneeded_limits(db: sqlite3.Connection, source: str) -> None:
    """Delete a removed source's rules and holdings, except those that other sources still need."""
    db.execute(
        "DELETE FROM rules WHERE source = ?1 "
        "AND NOT EXISTS (SELECT 1 FROM overlaps WHERE source = ?1) "
        "AND NOT EXISTS (SELECT 1 FROM ancestors WHERE ancestor = rules.root)",
        (source,),
    )
    if db.execute("UPDATE rules SET listed = 0 WHERE source = ?", (source,)).rowcount:
        # A file's id or link holds its name, so it stays only if another source has it too.
        db.execute(
            "DELETE FROM holdings WHERE source = ?1 AND document LIKE ?2 || '%' AND NOT EXISTS "
            "(SELECT 1 FROM holdings AS other WHERE link = holdings.link AND source <> ?1)",
            (source, id_prefix("file")),
        )
    else:
        db.execute("DELETE FROM holdings WHERE source = ?", (source,))
        db.execute("DELETE FROM overlaps WHERE ? IN (source, other)", (source,))
