"""Which sources have ever given which documents and messages.

A source's `readers` go on covering what it gave after another source takes that over, and `forget`
and `remove` find here what has since been deleted.
"""

import json
import sqlite3
from collections.abc import Collection

from index.store.catalog import Catalog


def add_holdings(
    db: sqlite3.Connection, source: str, links: Collection[str], document: str
) -> None:
    """Record that a source gave these ids or links. `document` holds them, or is "" if unknown."""
    listed = json.dumps(list(links))
    others = db.execute(
        "SELECT DISTINCT source FROM holdings "
        "WHERE link IN (SELECT value FROM json_each(?)) AND source <> ?",
        (listed, source),
    )
    pairs = [pair for (other,) in others for pair in ((source, other), (other, source))]
    db.executemany("INSERT OR IGNORE INTO overlaps VALUES (?, ?)", pairs)
    db.execute(
        "INSERT INTO holdings SELECT value, ?2, ?3 FROM json_each(?1) WHERE true "
        "ON CONFLICT DO UPDATE SET document = ?3 WHERE ?3 NOT IN ('', document)",
        (listed, source, document),
    )


def set_exported_pages(catalog: Catalog, source: str, ids: Collection[str]) -> None:
    """Replace the list of the Notion pages that an export has or names."""
    with catalog.transaction() as db:
        db.execute("DELETE FROM exported_pages WHERE source = ?", (source,))
        db.executemany("INSERT INTO exported_pages VALUES (?, ?)", [(source, id) for id in ids])


def documents_ever_at(catalog: Catalog, link: str) -> list[str]:
    """Return the ids of the documents that hold or once held a link's target, in any source."""
    sql = "SELECT DISTINCT document FROM holdings WHERE link = ? AND document <> ''"
    return [id for (id,) in catalog.all(sql, link)]


def is_held(catalog: Catalog, id: str) -> bool:
    """Whether a document is indexed, or any source is known to have given it."""
    sql = "SELECT 1 FROM holdings WHERE link = ?1 UNION SELECT 1 FROM documents WHERE id = ?1"
    return bool(catalog.one(sql, id))
