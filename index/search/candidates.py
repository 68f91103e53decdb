"""Finding the chunks worth ranking. The catalog has the last word on each of them."""

import heapq
import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from index.document import Kind
from index.embedding.engines import Vectors
from index.store.catalog import Catalog
from index.store.chroma import Chroma, ChromaError

_CHUNKS = """json_each(?) AS wanted CROSS JOIN chunks ON chunks.id = wanted.value
    CROSS JOIN documents ON documents.id = chunks.document"""
_VECTORS = "vectors ON vectors.hash = chunks.hash AND model = ?"
# How many more chunks to ask Chroma for, each time that the scope leaves too few.
_WIDENINGS = (2, 20)
_KEYWORD_WIDENING = 4
_REBUILDING = """SELECT 1 FROM meta WHERE key = 'rechunk'
    OR (key = 'rebuilding' AND (SELECT min(turn) FROM outbox) <= CAST(value AS INTEGER))"""

log = logging.getLogger(__name__)


class SearchScope(NamedTuple):
    """SQL over `documents` for what a search may return."""

    condition: str
    parameters: Sequence[str]


class Candidate(NamedTuple):
    chunk: int
    document: str
    position: int
    source: str
    kind: Kind
    title: str
    url: str
    last_edited_time: str
    header: str
    text: str
    anchors: str
    words: str
    grams: str
    # None until the chunk is embedded.
    vector: bytes | None
    # How many chunks its document has.
    siblings: int


@dataclass(frozen=True, slots=True)
class CandidateFinder:
    catalog: Catalog
    chroma: Chroma
    model: str
    scope: SearchScope

    def by_meaning(self, vector: Vectors, count: int, documents: int) -> list[int]:
        """About `count` near chunks, from at least this many documents if there are so many."""
        # Chroma's own filters are slow when broad, so ask for more and filter in the catalog.
        for widening in () if self.catalog.one(_REBUILDING) else _WIDENINGS:
            try:
                nearest = self.chroma.nearest(vector, widening * count)
            except (ChromaError, OSError) as error:
                log.warning("%s Searching the catalog's own vectors, which is slower.", error)
                break
            allowed = self._allowed(nearest)
            firsts: dict[str, int] = {}
            for chunk, document in allowed:
                firsts.setdefault(document, chunk)
            if len(firsts) >= documents:
                return [*(row[0] for row in allowed[:count]), *islice(firsts.values(), documents)]
            if len(nearest) < widening * count:
                break
        return self._by_exact_meaning(vector, count)

    def by_keywords(self, query: str, count: int) -> list[int]:
        condition, parameters = self.scope
        if not query:
            return []
        # Most scopes are broad, and checking every match against one costs more than ranking.
        sql = "SELECT rowid FROM keywords WHERE keywords MATCH ? ORDER BY bm25(keywords) LIMIT ?"
        best = [chunk for (chunk,) in self.catalog.all(sql, query, _KEYWORD_WIDENING * count)]
        allowed = self._allowed(best)
        if len(allowed) >= count or len(best) < _KEYWORD_WIDENING * count:
            return [chunk for chunk, _ in allowed[:count]]
        rows = self.catalog.all(
            "SELECT chunks.id FROM keywords CROSS JOIN chunks ON chunks.id = keywords.rowid "
            "CROSS JOIN documents ON documents.id = chunks.document "
            f"WHERE keywords MATCH ? AND {condition} ORDER BY bm25(keywords) LIMIT ?",
            *(query, *parameters, count),
        )
        return [chunk for (chunk,) in rows]

    def load(self, chunks: Iterable[int]) -> list[Candidate]:
        condition, parameters = self.scope
        rows = self.catalog.all(
            "SELECT chunks.id, documents.id, position, source, kind, title, url, last_edited_time, "
            "header, text, anchors, keywords.words, keywords.grams, vector, "
            "(SELECT max(position) + 1 FROM chunks AS own WHERE own.document = documents.id) "
            f"FROM {_CHUNKS} "
            f"CROSS JOIN keywords ON keywords.rowid = chunks.id LEFT JOIN {_VECTORS} "
            f"WHERE {condition}",
            *(json.dumps(sorted(set(chunks))), self.model, *parameters),
        )
        return [Candidate(*row) for row in rows]

    def neighbours(self, candidates: Sequence[Candidate]) -> list[tuple[int, str, str]]:
        """For each chunk just before or after a candidate: the candidate, its words and grams."""
        return self.catalog.all(
            "SELECT own.id, keywords.words, keywords.grams FROM json_each(?) AS wanted "
            "CROSS JOIN chunks AS own ON own.id = wanted.value "
            "CROSS JOIN chunks AS near ON near.document = own.document "
            "AND near.position IN (own.position - 1, own.position + 1) "
            "CROSS JOIN keywords ON keywords.rowid = near.id",
            json.dumps([candidate.chunk for candidate in candidates]),
        )

    def _allowed(self, chunks: Sequence[int]) -> list[tuple[int, str]]:
        """Those that are in the scope, in their order, each with its document."""
        condition, parameters = self.scope
        sql = f"SELECT chunks.id, documents.id FROM {_CHUNKS} WHERE {condition} ORDER BY wanted.key"
        return self.catalog.all(sql, json.dumps(chunks), *parameters)

    def _by_exact_meaning(self, vector: Vectors, count: int) -> list[int]:
        """Each document's nearest chunk, from the catalog: quick when the scope is narrow."""
        condition, parameters = self.scope
        rows = self.catalog.each(
            "SELECT documents.id, chunks.id, vector FROM documents "
            f"CROSS JOIN chunks ON chunks.document = documents.id CROSS JOIN {_VECTORS} "
            f"WHERE {condition}",
            *(self.model, *parameters),
        )
        best: dict[str, tuple[float, int]] = {}
        while page := list(islice(rows, 4096)):
            nearness = cosines([row[2] for row in page], vector)
            for (document, chunk, _), cosine in zip(page, nearness, strict=True):
                best[document] = max(best.get(document, (-1.0, chunk)), (cosine, chunk))
        return [chunk for _, chunk in heapq.nlargest(count, best.values())]


def cosines(stored: Sequence[bytes], vector: Vectors) -> list[float]:
    matrix = np.frombuffer(b"".join(stored), np.float32).reshape(-1, len(vector))
    # Not a matrix product, whose rounding depends on a row's place: equal chunks must tie.
    return list((matrix * vector).sum(axis=1).tolist())
