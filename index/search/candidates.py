"""Finding the chunks worth ranking. Each is checked in the catalog against the search's scope."""

import heapq
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from index.document import Kind
from index.embedding.engines import Vectors
from index.store.catalog import Catalog
from index.store.chroma import Chroma, ChromaError
from index.store.vectors import unpack_vectors

_CHUNKS = """json_each(?) AS wanted CROSS JOIN chunks ON chunks.id = wanted.value
    CROSS JOIN documents ON documents.id = chunks.document"""
_VECTORS = "vectors ON vectors.hash = chunks.hash AND model = ?"
# Multiples of the wanted count to ask Chroma for. The next is tried if too few are in scope.
_VECTOR_OVERFETCH = (2, 20)
# The multiple of the wanted count to ask FTS5 for, before filtering by scope.
_KEYWORD_OVERFETCH = 4
# How many vectors are held in memory at once when the catalog's own are scanned.
_SCAN_BATCH = 4096
# Scanning this many vectors takes less time than importing Chroma's package does.
_QUICKER_THAN_OPENING = 20_000
# Returns a row while Chroma is incomplete: during a change of model, or until a rebuild is done.
_IS_REBUILDING = """SELECT 1 FROM meta WHERE key = 'rechunk'
    OR (key = 'rebuilding' AND (SELECT min(turn) FROM outbox) <= CAST(value AS INTEGER))"""


class SearchScope(NamedTuple):
    """An SQL condition on `documents`, with its parameters, for what a search may return."""

    condition: str
    parameters: Sequence[str]


class Candidate(NamedTuple):
    """A chunk with all that ranking needs: its text, terms, vector and document's metadata."""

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


@dataclass(frozen=True, slots=True)
class CandidateFinder:
    """Finds and loads the candidate chunks within one scope."""

    catalog: Catalog
    chroma: Chroma
    model: str
    scope: SearchScope
    # Is told, in a sentence or two, when Chroma cannot be used.
    on_notice: Callable[[str], None]

    def find_by_meaning(self, vector: Vectors, count: int, documents: int) -> list[int]:
        """Return the ids of about `count` chunks near a vector, some of which may repeat.

        They come from at least `documents` documents, if the scope has that many. The catalog's
        vectors are scanned instead if Chroma fails, is being rebuilt or finds too few in scope.
        """
        # Chroma's own filters are slow when broad, so ask for more and filter in the catalog.
        for factor in _VECTOR_OVERFETCH if self._is_chroma_worth_asking() else ():
            try:
                nearest = self.chroma.nearest(vector, factor * count)
            except ChromaError as error:
                self.on_notice(f"{error} Searching the catalog's own vectors, which is slower.")
                break
            allowed = self._in_scope(nearest)
            best_by_document: dict[str, int] = {}
            for chunk, document in allowed:
                best_by_document.setdefault(document, chunk)
            if len(best_by_document) >= documents:
                return [
                    *(row[0] for row in allowed[:count]),
                    *islice(best_by_document.values(), documents),
                ]
            if len(nearest) < factor * count:
                break
        return self._scan_vectors(vector, count)

    def find_by_keywords(self, query: str, count: int) -> list[int]:
        """Return the ids of the best `count` chunks in scope that match an FTS5 query."""
        condition, parameters = self.scope
        if not query:
            return []
        # Rank first and filter afterwards: most scopes are broad, and checking every match against
        # the scope costs more than ranking. Filter first only if that leaves too few.
        sql = "SELECT rowid FROM keywords WHERE keywords MATCH ? ORDER BY bm25(keywords) LIMIT ?"
        best = [chunk for (chunk,) in self.catalog.all(sql, query, _KEYWORD_OVERFETCH * count)]
        allowed = self._in_scope(best)
        if len(allowed) >= count or len(best) < _KEYWORD_OVERFETCH * count:
            return [chunk for chunk, _ in allowed[:count]]
        rows = self.catalog.all(
            "SELECT chunks.id FROM keywords CROSS JOIN chunks ON chunks.id = keywords.rowid "
            "CROSS JOIN documents ON documents.id = chunks.document "
            f"WHERE keywords MATCH ? AND {condition} ORDER BY bm25(keywords) LIMIT ?",
            *(query, *parameters, count),
        )
        return [chunk for (chunk,) in rows]

    def load(self, chunks: Iterable[int]) -> list[Candidate]:
        """Read chunks by id, leaving out any that no longer exist or are out of scope."""
        condition, parameters = self.scope
        rows = self.catalog.all(
            "SELECT chunks.id, documents.id, position, source, kind, title, url, last_edited_time, "
            "header, text, anchors, keywords.words, keywords.grams, vector "
            f"FROM {_CHUNKS} "
            f"CROSS JOIN keywords ON keywords.rowid = chunks.id LEFT JOIN {_VECTORS} "
            f"WHERE {condition}",
            *(json.dumps(sorted(set(chunks))), self.model, *parameters),
        )
        return [Candidate(*row) for row in rows]

    def neighbours(self, candidates: Sequence[Candidate]) -> list[tuple[int, str, str]]:
        """Return (candidate's chunk id, words, grams) for each chunk adjacent to a candidate."""
        return self.catalog.all(
            "SELECT own.id, keywords.words, keywords.grams FROM json_each(?) AS wanted "
            "CROSS JOIN chunks AS own ON own.id = wanted.value "
            "CROSS JOIN chunks AS near ON near.document = own.document "
            "AND near.position IN (own.position - 1, own.position + 1) "
            "CROSS JOIN keywords ON keywords.rowid = near.id",
            json.dumps([candidate.chunk for candidate in candidates]),
        )

    def _is_chroma_worth_asking(self) -> bool:
        (chunks,) = self.catalog.one("SELECT sum(chunks) FROM totals")
        is_slower = self.chroma.is_slow_to_open and chunks <= _QUICKER_THAN_OPENING
        return not (is_slower or self.catalog.one(_IS_REBUILDING))

    def _in_scope(self, chunks: Sequence[int]) -> list[tuple[int, str]]:
        """Return (chunk id, document id) for the chunks that are in scope, in the same order."""
        condition, parameters = self.scope
        sql = f"SELECT chunks.id, documents.id FROM {_CHUNKS} WHERE {condition} ORDER BY wanted.key"
        return self.catalog.all(sql, json.dumps(chunks), *parameters)

    def _scan_vectors(self, vector: Vectors, count: int) -> list[int]:
        """Return the nearest chunk of each of the `count` nearest documents, without Chroma.

        This reads every vector in scope from the catalog, which is quick if the scope is narrow.
        """
        condition, parameters = self.scope
        rows = self.catalog.each(
            "SELECT documents.id, chunks.id, vector FROM documents "
            f"CROSS JOIN chunks ON chunks.document = documents.id CROSS JOIN {_VECTORS} "
            f"WHERE {condition}",
            *(self.model, *parameters),
        )
        best: dict[str, tuple[float, int]] = {}
        while page := list(islice(rows, _SCAN_BATCH)):
            nearness = cosines([row[2] for row in page], vector)
            for (document, chunk, _), cosine in zip(page, nearness, strict=True):
                best[document] = max(best.get(document, (-1.0, chunk)), (cosine, chunk))
        return [chunk for _, chunk in heapq.nlargest(count, best.values())]


def cosines(stored: Sequence[bytes], vector: Vectors) -> list[float]:
    """Return the cosine between `vector` and each stored vector. All must be of unit length."""
    # Avoid a matrix product: its rounding depends on a row's position, and equal chunks must tie.
    return list((unpack_vectors(stored) * vector).sum(axis=1).tolist()) if stored else []
