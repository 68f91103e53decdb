"""Embedded Chroma's SQLite file: making it half its usual size, and erasing deleted text from it.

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
# Chroma's log keeps each write, with its text, long after the record has been deleted. The
# deletions stay in the log, because the vector index may have yet to save them.
_DROP_LOGGED_TEXT = """
    DELETE FROM embeddings_queue
    WHERE vector IS NOT NULL AND id NOT IN (SELECT embedding_id FROM embeddings);
"""
_FILE = "chroma.sqlite3"


def create_compact(folder: Path, create_tables: Callable[[], None]) -> None:
    """Create Chroma's file in `folder`, unless it has one. `create_tables` opens and closes it."""
    file = folder / _FILE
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


def overwrite_deleted(folder: Path) -> None:
    """Rewrite Chroma's file without the text of deleted records. Chroma must be closed."""
    if not (folder / _FILE).exists():
        return
    with closing(sqlite3.connect(folder / _FILE)) as db:
        # A Chroma that catalog format 3 made still has the trigram index, with deleted words in it.
        sql = "SELECT 1 FROM sqlite_schema WHERE name = ? AND type = 'table'"
        if db.execute(sql, ("embedding_fulltext_search",)).fetchone():
            db.executescript(_WITHOUT_TRIGRAMS)
        db.executescript(f"{_DROP_LOGGED_TEXT} VACUUM;")
