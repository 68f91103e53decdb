"""Making Chroma follow the catalog: embed the queued chunks, and hand them over."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from threading import Event
from typing import NamedTuple

import numpy as np

from index.embedding.embedder import Embedder
from index.store.chroma import ChromaError, ChromaPoint, ChromaUnreachable
from index.store.index import Index
from index.store.locks import FairLock
from index.text.chunking import Chunk

# Distributed Chroma takes 300 records a write, 16 KiB a text and 4 KiB a value.
_BATCH, _MAX_BYTES = 256, 16_000
# Vectors are saved this often, which bounds what a crash loses and how long a stop takes.
_GROUP = 32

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
        return ChromaPoint(self.chunk, np.frombuffer(vector, np.float32), text, metadata)


class Outbox:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._catalog = index.catalog
        # One batch at a time across processes, so that no text is embedded twice.
        self.lock = FairLock(index.folder / "outbox.lock")
        # How many texts were embedded for each source.
        self.embedded: Counter[str] = Counter()

    def pending(self) -> int:
        sql = "SELECT (SELECT max(turn) FROM outbox) - (SELECT min(turn) FROM outbox) + 1"
        return int(self._catalog.one(sql)[0] or 0)

    def last_turn(self) -> int:
        row = self._catalog.one("SELECT seq FROM sqlite_sequence WHERE name = 'outbox'")
        return int(row[0]) if row else 0

    def is_in_step(self) -> bool:
        """Whether Chroma is whole and holds what it was given. Raises if a server is down."""
        with self.lock:
            expected, pending = self._catalog.one(
                "SELECT sum(chunks), (SELECT count(*) FROM outbox) FROM totals"
            )
            try:
                return abs(self._index.chroma.count() - expected) <= pending and self._answers()
            except ChromaUnreachable:
                raise
            except ChromaError:
                return False

    def rebuild_if_needed(self) -> None:
        with self.lock:
            if not self.is_in_step():
                log.warning("Chroma does not match the catalog; rebuilding it from the catalog.")
                self.rebuild()

    def rebuild(self) -> None:
        """Empty Chroma and queue everything. Until that is delivered, search does without it."""
        with self.lock:
            with self._catalog.transaction() as db:
                db.execute("DELETE FROM outbox")
                db.execute("INSERT INTO outbox (chunk) SELECT id FROM chunks")
                db.execute(
                    "INSERT OR REPLACE INTO meta SELECT 'rebuilding', coalesce(max(turn), 0) "
                    "FROM outbox"
                )
                # If this is killed before Chroma is empty, the next delivery empties it.
                db.execute("INSERT OR REPLACE INTO meta VALUES ('clear', '1')")
            self._clear_if_due()

    def refill(self, stop: Event) -> None:
        """`rebuild`, and deliver it all."""
        self.rebuild()
        self.drain(stop)

    def drain(self, stop: Event, advance: Callable[[int], None] = lambda _: None) -> None:
        while self.deliver(stop, advance):
            pass

    def rows(self, ids: Sequence[int]) -> list[QueuedChunk]:
        found = self._catalog.all(_QUEUED, json.dumps(ids), self._index.embedder.name)
        return [QueuedChunk(*row) for row in found]

    def deliver(self, stop: Event, advance: Callable[[int], None] = lambda _: None) -> bool:
        """Deliver one batch, calling `advance` with chunks done. False if it did not."""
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
            for start in range(0, len(missing), _GROUP):
                if stop.is_set():
                    return False
                group = missing[start : start + _GROUP]
                texts = {r.hash: (r.source, Chunk(r.header, r.text).passage) for r in group}
                vectors |= self.embed(self._index.embedder, texts)
                advance(len(group))
            points = [row.point(vectors[row.hash]) for row in rows]
            self._index.chroma.write(points, sorted(set(ids) - {row.chunk for row in rows}))
            # A chunk that changed meanwhile was queued again, with a later turn.
            with self._catalog.transaction() as db:
                db.execute("DELETE FROM outbox WHERE turn <= ?", (batch[-1][0],))
            advance(len(batch) - len(missing))
            return True

    def prune(self) -> None:
        """Drop the vectors of text that no document holds any more."""
        model = self._index.embedder.name
        with self.lock, self._catalog.transaction() as db:
            # Those of a model that is yet to take over are for chunks that are not stored yet.
            db.execute(
                "DELETE FROM vectors WHERE model NOT IN (?1, ?2) OR (model = ?1 "
                "AND NOT EXISTS (SELECT 1 FROM chunks WHERE chunks.hash = vectors.hash))",
                (model, self._index.target_embedder.name),
            )

    def embed(self, embedder: Embedder, texts: Mapping[str, tuple[str, str]]) -> dict[str, bytes]:
        """Make and keep vectors. `texts` gives each hash's source and passage."""
        made = embedder.embed_passages([passage for _, passage in texts.values()])
        vectors = {hash: vector.tobytes() for hash, vector in zip(texts, made, strict=True)}
        with self._catalog.transaction() as db:
            db.executemany(
                "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)",
                [(hash, embedder.name, vector) for hash, vector in vectors.items()],
            )
        self.embedded.update(source for source, _ in texts.values())
        return vectors

    def _clear_if_due(self) -> None:
        if self._catalog.meta("clear"):
            self._index.chroma.clear()
            with self._catalog.transaction() as db:
                db.execute("DELETE FROM meta WHERE key = 'clear'")

    def _answers(self) -> bool:
        """Whether Chroma finds a vector that it was given. Its count can outlive its vectors."""
        sql = "SELECT max(id) FROM chunks WHERE id NOT IN (SELECT chunk FROM outbox)"
        for row in self.rows([self._catalog.one(sql)[0] or 0]):
            if row.vector:
                return bool(self._index.chroma.nearest(np.frombuffer(row.vector, np.float32), 1))
        return True
