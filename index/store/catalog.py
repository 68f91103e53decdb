"""The catalog: the SQLite file that holds documents, chunks, vectors and each source's state."""

import re
from pathlib import Path

from index.store.schema import MIGRATIONS
from index.store.sqlite_file import SqliteFile
from index.store.vectors import halve_floats


def only_latin(text: str) -> str:
    """Return a text's Latin words. FTS5 itself would keep a particle on one, as in Docker를.

    A chunk is removed from `latin_words` by this same result, so a change needs a migration.
    """
    return " ".join(re.findall("[A-Za-z]+", text))


class Catalog(SqliteFile):
    """The primary copy of the index. Chroma can be rebuilt from it."""

    def __init__(self, path: Path) -> None:
        functions = (halve_floats, only_latin)
        super().__init__(path, MIGRATIONS, if_moved="then sync again", functions=functions)

    def meta(self, key: str) -> str | None:
        """Return a value of the `meta` table, such as the embedding model's name."""
        row = self.one("SELECT value FROM meta WHERE key = ?", key)
        return str(row[0]) if row else None

    def set_meta(self, key: str, value: str) -> None:
        with self.transaction() as db:
            db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))
