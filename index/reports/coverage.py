"""What the index holds of each source, and what it had to leave out."""

from dataclasses import dataclass

from index.store.catalog import Catalog
from index.store.runs import last_success


@dataclass(frozen=True, slots=True)
class Coverage:
    """How much of one source is indexed, and how much was skipped or failed."""

    name: str
    kind: str
    documents: int
    chunks: int
    skipped: int
    failed: int
    # When a sync last read the source to its end, even if some items failed.
    last_success: str | None
    # Chunks that only keywords can find until the next sync has embedded them.
    unembedded: int

    @property
    def found(self) -> int:
        """How many items were seen, whether they were indexed, skipped or failed."""
        return self.documents + self.skipped + self.failed


def read_coverage(catalog: Catalog, name: str, kind: str) -> Coverage:
    """Return the coverage of the source `name`. `kind` is only copied into the result."""
    sql = "SELECT count(*), coalesce(sum(chunk_count), 0) FROM documents WHERE source = ?"
    documents, chunk_count = catalog.one(sql, name)
    problems = "SELECT coalesce(sum(count), 0) FROM problems WHERE source = ?1 AND outcome ="
    # A chunk stays in the outbox until it has a vector, so no other need be looked at.
    waiting = """SELECT count(DISTINCT chunk) FROM outbox CROSS JOIN chunks ON chunks.id = chunk
        CROSS JOIN documents ON documents.id = document
        WHERE source = ?1 AND NOT EXISTS (SELECT 1 FROM vectors WHERE hash = chunks.hash)"""
    skipped, failed, unembedded = catalog.one(
        f"SELECT ({problems} 'skipped'), ({problems} 'failed'), ({waiting})", name
    )
    succeeded = last_success(catalog, name)
    return Coverage(name, kind, documents, chunk_count, skipped, failed, succeeded, unembedded)
