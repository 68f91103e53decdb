"""Making Chroma follow the catalog: embed the queued chunks, and hand them over."""

import json
import logging
from collections import Counter
from collections.abc import Callable
from threading import Event
from typing import NamedTuple

import numpy as np
from filelock import FileLock

from index.chroma import ChromaError, Point
from index.chunking import Chunk
from index.reader import Index
from index.writer import Writer

_BATCH = 256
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


class _Queued(NamedTuple):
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

    def point(self, vector: bytes) -> Point:
        metadata = {
            "page_id": self.document.partition(":")[2],
            "document_id": self.document,
            "permalink": self.permalink,
            "last_edited_time": self.last_edited_time,
            "source": self.source,
            "kind": self.kind,
            "title": self.title[:500],
        }
        text = f"{self.header}\n{self.text}".strip()
        return Point(self.chunk, np.frombuffer(vector, np.float32), text, metadata)


class Outbox:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._catalog = index.catalog
        # One batch at a time across processes, so that no text is embedded twice.
        self._lock = FileLock(index.folder / "outbox.lock")
        # How many texts were embedded for each source.
        self.embedded: Counter[str] = Counter()

    def pending(self) -> int:
        sql = "SELECT (SELECT max(turn) FROM outbox) - (SELECT min(turn) FROM outbox) + 1"
        return int(self._catalog.one(sql)[0] or 0)

    def adopt_model(self) -> None:
        """Start over from the stored documents if the embedding model has changed."""
        name = self._index.embedder.name
        with self._lock:
            stored = self._catalog.meta("model")
            if stored == name:
                return
            if stored is not None:
                Writer(self._index).rechunk()
                self._index.chroma.clear()
            with self._catalog.transaction() as db:
                db.execute("INSERT OR REPLACE INTO meta VALUES ('model', ?)", (name,))

    def mend(self) -> None:
        """Queue everything again if Chroma is damaged, or does not hold what it was given."""
        with self._lock:
            expected, pending = self._catalog.one(
                "SELECT sum(chunks), (SELECT count(*) FROM outbox) FROM totals"
            )
            try:
                if abs(self._index.chroma.count() - expected) <= pending:
                    return
            except ChromaError:
                if not self._index.chroma.embedded:
                    raise
            log.warning("Chroma does not match the catalog; rebuilding it from the catalog.")
            with self._catalog.transaction() as db:
                db.execute("INSERT INTO outbox (chunk) SELECT id FROM chunks")
            self._index.chroma.clear()

    def deliver(self, stop: Event, advance: Callable[[int], None] = lambda _: None) -> bool:
        """Deliver one batch, calling `advance` with chunks done. False if there was none."""
        with self._lock:
            batch = self._catalog.all(
                "SELECT turn, chunk FROM outbox ORDER BY turn LIMIT ?", _BATCH
            )
            if not batch:
                return False
            ids = sorted({chunk for _, chunk in batch})
            found = self._catalog.all(_QUEUED, json.dumps(ids), self._index.embedder.name)
            rows = [_Queued(*row) for row in found]
            vectors = {row.hash: row.vector for row in rows if row.vector is not None}
            missing = list({row.hash: row for row in rows if row.vector is None}.values())
            for start in range(0, len(missing), _GROUP):
                if stop.is_set():
                    return False
                group = missing[start : start + _GROUP]
                vectors |= self._embed(group)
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
        with self._lock, self._catalog.transaction() as db:
            db.execute(
                "DELETE FROM vectors WHERE model <> ? "
                "OR NOT EXISTS (SELECT 1 FROM chunks WHERE chunks.hash = vectors.hash)",
                (self._index.embedder.name,),
            )

    def _embed(self, group: list[_Queued]) -> dict[str, bytes]:
        embedder = self._index.embedder
        made = embedder.embed_passages([Chunk(row.header, row.text).passage for row in group])
        vectors = {row.hash: vector.tobytes() for row, vector in zip(group, made, strict=True)}
        with self._catalog.transaction() as db:
            db.executemany(
                "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)",
                [(hash, embedder.name, vector) for hash, vector in vectors.items()],
            )
        self.embedded.update(row.source for row in group)
        return vectors
