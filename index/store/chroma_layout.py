"""Creating embedded Chroma's SQLite file so that it takes under half of its usual room.

Chroma keeps each chunk's text three times, and a trigram index of it that is larger than all
three. docs/benchmarks.md has the figures. This relies on the tables of Chroma 1.5.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from index.store.sqlite_file import PAGE_BYTES

# A view takes the place of the trigram index and its copy of the text. Sunbae has its own keyword
# index, and a plain client's `where_document` still works, by reading every text.
_WITHOUT_TRIGRAMS = """
    BEGIN;
    DROP TABLE embedding_fulltext_search;
    CREATE VIEW embedding_fulltext_search AS
        SELECT id AS rowid, string_value FROM embedding_metadata WHERE key = 'chroma:document';
    CREATE TRIGGER fulltext_insert INSTEAD OF INSERT ON embedding_fulltext_search
        BEGIN SELECT 1; END;
    CREATE TRIGGER fulltext_delete INSTEAD OF DELETE ON embedding_fulltext_search
        BEGIN SELECT 1; END;
    COMMIT;
"""


def create_compact(folder: Path, create_tables: Callable[[], None]) -> None:
    """Create Chroma's file in `folder`, unless it has one. `create_tables` opens and closes it."""
    file = folder / "chroma.sqlite3"
    if file.exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file)) as db:
        # Chroma's index on metadata holds whole texts. With 4 KB pages, each text over a kilobyte
        # would take an overflow page to itself.
        db.executescript(f"PRAGMA page_size = {PAGE_BYTES}; VACUUM;")
    create_tables()
    with closing(sqlite3.connect(file)) as db:
        db.executescript(_WITHOUT_TRIGRAMS)
