"""Hybrid search: Chroma and FTS5 propose chunks, the catalog checks them, and signals rank them."""

import heapq
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import islice

import numpy as np

from index.access import Viewer
from index.analysis import Analyzer
from index.catalog import Catalog
from index.chroma import Chroma
from index.embedding import Embedder, Vectors
from index.filters import Filters
from index.hit import Hit
from index.keywords import KeywordQuery
from index.ranking import Signals

_CANDIDATES = 60
_SENTENCE = re.compile(r"\S.*?(?:[.!?。](?=\s)|$)", re.MULTILINE)
_CHUNKS = """json_each(?) AS wanted CROSS JOIN chunks ON chunks.id = wanted.value
    CROSS JOIN documents ON documents.id = chunks.document"""


@dataclass(frozen=True, slots=True)
class _Candidate:
    chunk: int
    document: str
    edited: str
    signals: Signals


class Search:
    """One question, asked by one viewer."""

    def __init__(
        self,
        catalog: Catalog,
        chroma: Chroma,
        embedder: Embedder,
        analyzer: Analyzer,
        query: str,
        viewer: Viewer,
        filters: Filters,
    ) -> None:
        self._catalog, self._chroma, self._analyzer = catalog, chroma, analyzer
        self._model = embedder.name
        self._condition, self._parameters = filters.condition(viewer)
        self._vector = embedder.embed_query(query)
        self._keywords = KeywordQuery(catalog, analyzer.terms(query))

    def hits(self, k: int) -> list[Hit]:
        count = max(_CANDIDATES, 4 * k)
        chunks = {
            *self._by_meaning(count, k),
            *self._keywords.candidates(self._condition, self._parameters, count),
        }
        best: dict[str, _Candidate] = {}
        ranked = sorted(self._weigh(chunks), key=lambda c: (c.signals.score, c.edited, -c.chunk))
        for candidate in reversed(ranked):
            best.setdefault(candidate.document, candidate)
        return list(islice(filter(None, map(self._hit, best.values())), k))

    def _by_meaning(self, count: int, k: int) -> list[int]:
        # Chroma's own filters are slow when broad, so ask for more and filter in the catalog.
        nearest = self._chroma.nearest(self._vector, 2 * count)
        allowed = self._catalog.all(
            f"SELECT chunks.id, documents.id FROM {_CHUNKS} WHERE {self._condition} "
            "ORDER BY wanted.key",
            *(json.dumps(nearest), *self._parameters),
        )
        if len({document for _, document in allowed}) >= 2 * k:
            return [chunk for chunk, _ in allowed[:count]]
        return self._by_exact_meaning(count)

    def _by_exact_meaning(self, count: int) -> list[int]:
        """Each document's nearest chunk, from the catalog: quick when the filter is narrow."""
        rows = self._catalog.each(
            "SELECT documents.id, chunks.id, vector FROM documents "
            "CROSS JOIN chunks ON chunks.document = documents.id "
            "CROSS JOIN vectors ON vectors.hash = chunks.hash AND model = ? "
            f"WHERE {self._condition}",
            *(self._model, *self._parameters),
        )
        best: dict[str, tuple[float, int]] = {}
        while page := list(islice(rows, 4096)):
            cosines = self._cosines([row[2] for row in page]).tolist()
            for (document, chunk, _), cosine in zip(page, cosines, strict=True):
                best[document] = max(best.get(document, (-1.0, chunk)), (cosine, chunk))
        return [chunk for _, chunk in heapq.nlargest(count, best.values())]

    def _cosines(self, vectors: Sequence[bytes]) -> Vectors:
        matrix = np.frombuffer(b"".join(vectors), np.float32).reshape(-1, len(self._vector))
        return matrix @ self._vector

    def _weigh(self, chunks: set[int]) -> list[_Candidate]:
        rows = self._catalog.all(
            "SELECT chunks.id, documents.id, last_edited_time, vector, keywords.words, "
            f"keywords.grams FROM {_CHUNKS} CROSS JOIN keywords ON keywords.rowid = chunks.id "
            "LEFT JOIN vectors ON vectors.hash = chunks.hash AND model = ?",
            *(json.dumps(sorted(chunks)), self._model),
        )
        known = [row for row in rows if row[3] is not None]
        cosines = self._cosines([row[3] for row in known]).tolist()
        meaning = dict(zip((row[0] for row in known), cosines, strict=True))
        # A chunk that is still waiting for its vector competes as a middling one.
        middling = float(np.median(cosines)) if cosines else 0.7
        words, grams = self._keywords.words, self._keywords.grams
        return [
            _Candidate(
                chunk,
                document,
                edited,
                Signals(meaning.get(chunk, middling), words.coverage(w), grams.coverage(g)),
            )
            for chunk, document, edited, _, w, g in rows
        ]

    def _hit(self, candidate: _Candidate) -> Hit | None:
        # Checked once more, as a sync may have removed or restricted it a moment ago.
        row = self._catalog.one(
            "SELECT source, kind, title, url, last_edited_time, text, anchors, "
            f"json_extract(contents.json, '$.path', '$.edit_time_known') FROM {_CHUNKS} "
            f"CROSS JOIN contents ON contents.document = documents.id WHERE {self._condition}",
            *(json.dumps([candidate.chunk]), *self._parameters),
        )
        if row is None:
            return None
        source, kind, title, url, edited, text, anchors, details = row
        path, edit_time_known = json.loads(details)
        focus = self._focus(text)
        links = [link for start, link in json.loads(anchors) if start <= focus]
        return Hit(
            id=candidate.document,
            source=source,
            kind=kind,
            title=title,
            url=(links and links[-1]) or url,
            score=round(candidate.signals.score, 4),
            last_edited_time=edited,
            edit_time_known=edit_time_known is not False,
            path=tuple(path or ()),
            passage=text,
            focus=focus,
            signals=tuple((n, round(v, 4)) for n, v in asdict(candidate.signals).items()),
        )

    def _focus(self, text: str) -> int:
        """Where the sentence with the most of the question's words starts."""
        weights = self._keywords.grams.weights | self._keywords.words.weights

        def weight(sentence: re.Match[str]) -> float:
            return sum(weights.get(term, 0) for term in self._analyzer.quick_terms(sentence[0]))

        best = max(_SENTENCE.finditer(text), key=weight, default=None)
        return best.start() if best else 0
