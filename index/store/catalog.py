"""The catalog: the SQLite file that holds documents, chunks, vectors and each source's state."""

from pathlib import Path

from index.store.schema import MIGRATIONS
from index.store.sqlite_file import SqliteFile


class Catalog(SqliteFile):
    """The primary copy of the index. Chroma can be rebuilt from it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, MIGRATIONS, if_moved="then sync again")

    def meta(self, key: str) -> str | None:
        """Return a value of the `meta` table, such as the embedding model's name."""
        row = self.one("SELECT value FROM meta WHERE key = ?", key)
        return str(row[0]) if row else None
