"""Keeping Chroma up to date with the catalog, by embedding queued chunks and writing them to it."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from threading import Event
from typing import NamedTuple

from index.embedding.embedder import Embedder
from index.store.chroma import ChromaError, ChromaPoint, ChromaUnreachable
from index.store.index import Index
from index.store.locks import FairLock
from index.store.vectors import pack_vector, unpack_vectors
from index.text.chunking import Chunk

# Queue entries per write. Distributed Chroma accepts at most 300 records in one.
_BATCH = 256
# The most text stored with a vector. Distributed Chroma accepts at most 16 KiB.
_MAX_BYTES = 16_000
# Chunks embedded and saved at a time. This bounds what a crash loses and how long a stop takes.
_EMBED_BATCH = 32

_QUEUED = """
    SELECT chunks.id, chunks.hash, header, text, vector, documents.id, source, kind, title,
           last_edited_time, coalesce(nullif(json_extract(anchors, '$[0][1]'), ''), url)
    FROM json_each(?) AS wanted
    CROSS JOIN chunks ON chunks.id = wanted.value
    CROSS JOIN documents ON documents.id = chunks.document
    LEFT JOIN vectors ON vectors.hash = chunks.hash AND model = ?
"""

log = logging.getLogger(__name__)


class QueuedChunk(NamedTuple):
    """A chunk with its vector, if it has one yet, and the metadata that Chroma stores."""

    chunk: int
    hash: str
    header: str
    text: str
    vector: bytes | None
    document: str
    source: str
    kind: str
    title: str
    last_edited_time: str
    permalink: str

    def point(self, vector: bytes) -> ChromaPoint:
        """Return the Chroma record for this chunk, cut to distributed Chroma's size limits."""
        # Distributed Chroma accepts at most 4 KiB in a metadata value.
        metadata = {
            "page_id": self.document.partition(":")[2],
            "document_id": self.document,
            "permalink": self.permalink[:4000],
            "last_edited_time": self.last_edited_time,
            "source": self.source,
            "kind": self.kind,
            "title": self.title[:500],
        }
        text = f"{self.header}\n{self.text}".strip().encode()[:_MAX_BYTES].decode(errors="ignore")
        return ChromaPoint(self.chunk, unpack_vectors([vector])[0], text, metadata)


class Outbox:
    """The queue of chunks that Chroma has yet to add, update or delete.

    It is the catalog's `outbox` table, where each entry has an increasing number, its `turn`.
    """

    def __init__(self, index: Index) -> None:
        self._index = index
        self._catalog = index.catalog
        # Only one batch runs at a time, across processes, so that no text is embedded twice.
        self.lock = FairLock(index.folder / "outbox.lock")
        # How many texts were embedded for each source.
        self.embedded: Counter[str] = Counter()

    def pending(self) -> int:
        """Return how many entries are queued."""
        sql = "SELECT (SELECT max(turn) FROM outbox) - (SELECT min(turn) FROM outbox) + 1"
        return int(self._catalog.one(sql)[0] or 0)

    def last_sequence_number(self) -> int:
        """Return the number of the last entry ever queued, or 0 if there has been none."""
        row = self._catalog.one("SELECT seq FROM sqlite_sequence WHERE name = 'outbox'")
        return int(row[0]) if row else 0

    def matches_catalog(self) -> bool:
        """Whether Chroma works and holds as many chunks as the catalog, allowing for the queue.

        Raises `ChromaUnreachable` if a Chroma server fails.
        """
        with self.lock:
            expected, pending = self._catalog.one(
                "SELECT sum(chunks), (SELECT count(*) FROM outbox) FROM totals"
            )
            try:
                return (
                    abs(self._index.chroma.count() - expected) <= pending and self._finds_a_vector()
                )
            except ChromaUnreachable:
                raise
            except ChromaError:
                return False

    def rebuild_if_needed(self) -> None:
        """Start a rebuild if Chroma does not match the catalog."""
        with self.lock:
            if not self.matches_catalog():
                log.warning("Chroma does not match the catalog; rebuilding it from the catalog.")
                self.rebuild()

    def rebuild(self) -> None:
        """Empty Chroma and queue every chunk. Search bypasses Chroma until all are delivered."""
        with self.lock:
            with self._catalog.transaction() as db:
                db.execute("DELETE FROM outbox")
                db.execute("INSERT INTO outbox (chunk) SELECT id FROM chunks")
                db.execute(
                    "INSERT OR REPLACE INTO meta SELECT 'rebuilding', coalesce(max(turn), 0) "
                    "FROM outbox"
                )
                # If the process dies before Chroma is empty, the next delivery empties it.
                db.execute("INSERT OR REPLACE INTO meta VALUES ('clear', '1')")
            self._clear_if_due()

    def refill(self, stop: Event) -> None:
        """Empty Chroma, and fill it again from the catalog."""
        self.rebuild()
        self.drain(stop)

    def drain(self, stop: Event, advance: Callable[[int], None] = lambda _: None) -> None:
        """Deliver batches until the queue is empty or `stop` is set."""
        while self.deliver(stop, advance):
            pass

    def rows(self, ids: Sequence[int]) -> list[QueuedChunk]:
        """Read chunks by id, leaving out those that have been deleted."""
        found = self._catalog.all(_QUEUED, json.dumps(ids), self._index.embedder.name)
        return [QueuedChunk(*row) for row in found]

    def deliver(self, stop: Event, advance: Callable[[int], None] = lambda _: None) -> bool:
        """Embed one batch and write it to Chroma. Return False if none is queued, or on `stop`.

        `advance` is called along the way with the number of entries just done.
        """
        with self.lock:
            self._clear_if_due()
            batch = self._catalog.all(
                "SELECT turn, chunk FROM outbox ORDER BY turn LIMIT ?", _BATCH
            )
            if not batch or stop.is_set():
                return False
            ids = sorted({chunk for _, chunk in batch})
            rows = self.rows(ids)
            vectors = {row.hash: row.vector for row in rows if row.vector is not None}
            missing = list({row.hash: row for row in rows if row.vector is None}.values())
            for start in range(0, len(missing), _EMBED_BATCH):
                if stop.is_set():
                    return False
                group = missing[start : start + _EMBED_BATCH]
                vectors |= self.embed_missing(group)
                advance(len(group))
            points = [row.point(vectors[row.hash]) for row in rows]
            self._index.chroma.write(points, sorted(set(ids) - {row.chunk for row in rows}))
            # A chunk that changed meanwhile was queued again, with a later turn.
            with self._catalog.transaction() as db:
                db.execute("DELETE FROM outbox WHERE turn <= ?", (batch[-1][0],))
            advance(len(batch) - len(missing))
            return True

    def deliver_deletions(self) -> None:
        """Delete from Chroma the queued chunks that no longer exist. Nothing is embedded."""
        with self.lock:
            self._clear_if_due()
            sql = "SELECT DISTINCT chunk FROM outbox WHERE chunk NOT IN (SELECT id FROM chunks)"
            gone = [id for (id,) in self._catalog.all(sql)]
            self._index.chroma.write([], gone)
            with self._catalog.transaction() as db:
                sql = "DELETE FROM outbox WHERE chunk IN (SELECT value FROM json_each(?))"
                db.execute(sql, (json.dumps(gone),))

    def prune(self) -> None:
        """Delete the vectors of text that no document holds any more, and those of old models."""
        model = self._index.embedder.name
        with self.lock, self._catalog.transaction() as db:
            # Keep all vectors of a model being switched to: its chunks are not stored yet.
            db.execute(
                "DELETE FROM vectors WHERE model NOT IN (?1, ?2) OR (model = ?1 "
                "AND NOT EXISTS (SELECT 1 FROM chunks WHERE chunks.hash = vectors.hash))",
                (model, self._index.target_embedder.name),
            )

    def embed_missing(self, rows: Sequence[QueuedChunk]) -> dict[str, bytes]:
        """Embed those of these chunks that have no vector, and return the new vectors by hash."""
        texts = {r.hash: (r.source, Chunk(r.header, r.text).passage) for r in rows if not r.vector}
        return self.embed(self._index.embedder, texts) if texts else {}

    def embed(self, embedder: Embedder, texts: Mapping[str, tuple[str, str]]) -> dict[str, bytes]:
        """Embed passages, store their vectors in the catalog, and return them by hash.

        `texts` maps each chunk's hash to its source and passage.
        """
        made = embedder.embed_passages([passage for _, passage in texts.values()])
        vectors = {hash: pack_vector(vector) for hash, vector in zip(texts, made, strict=True)}
        with self._catalog.transaction() as db:
            db.executemany(
                "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)",
                [(hash, embedder.name, vector) for hash, vector in vectors.items()],
            )
        self.embedded.update(source for source, _ in texts.values())
        return vectors

    def _clear_if_due(self) -> None:
        """Empty Chroma if a rebuild has asked for that and it has not been done yet."""
        if self._catalog.meta("clear"):
            self._index.chroma.clear()
            with self._catalog.transaction() as db:
                db.execute("DELETE FROM meta WHERE key = 'clear'")

    def _finds_a_vector(self) -> bool:
        """Whether a query for a delivered chunk's vector finds anything.

        A damaged Chroma can still report the right count after losing its vectors.
        """
        sql = "SELECT max(id) FROM chunks WHERE id NOT IN (SELECT chunk FROM outbox)"
        for row in self.rows([self._catalog.one(sql)[0] or 0]):
            if row.vector:
                return bool(self._index.chroma.nearest(unpack_vectors([row.vector])[0], 1))
        return True
