"""Keyword search: FTS5 finds candidates, and BM25 says how much of a question each one covers."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from index.analysis import Terms
from index.catalog import Catalog

_K1, _B = 1.2, 0.75
# FTS5's time grows with the rows that it ranks, so only the rarest terms choose candidates.
_MAX_POSTINGS = 20_000
_MAX_TERMS = 64


@dataclass(frozen=True, slots=True)
class Field:
    """A question's terms in one column of the keyword index."""

    name: str
    # In how many chunks each term stands.
    frequencies: dict[str, int]
    weights: dict[str, float]
    mean_length: float

    def coverage(self, stored: str) -> float:
        """BM25, as a share of what a chunk with every term once would get."""
        if not self.weights:
            return 0.0
        terms = stored.split()
        counts = Counter(term for term in terms if term in self.weights)
        damping = _K1 * (1 - _B + _B * len(terms) / self.mean_length)
        score = sum(self.weights[t] * n * (_K1 + 1) / (n + damping) for t, n in counts.items())
        return score / sum(self.weights.values())


class KeywordQuery:
    def __init__(self, catalog: Catalog, terms: Terms) -> None:
        self._catalog = catalog
        chunks, words, grams = catalog.one("SELECT chunks, words, grams FROM totals")
        self.words = self._field("words", terms.words, chunks, words)
        self.grams = self._field("grams", terms.grams, chunks, grams)

    def candidates(self, condition: str, parameters: Sequence[str], count: int) -> list[int]:
        known = sorted(
            (frequency, f'{field.name}:"{term}"')
            for field in (self.words, self.grams)
            for term, frequency in field.frequencies.items()
        )
        chosen: list[str] = []
        postings = 0
        for frequency, term in known[:_MAX_TERMS]:
            postings += frequency
            if chosen and postings > _MAX_POSTINGS:
                break
            chosen.append(term)
        if not chosen:
            return []
        rows = self._catalog.all(
            "SELECT chunks.id FROM keywords CROSS JOIN chunks ON chunks.id = keywords.rowid "
            "CROSS JOIN documents ON documents.id = chunks.document "
            f"WHERE keywords MATCH ? AND {condition} ORDER BY bm25(keywords) LIMIT ?",
            *(" OR ".join(chosen), *parameters, count),
        )
        return [row[0] for row in rows]

    def _field(self, name: str, terms: Sequence[str], chunks: int, total: int) -> Field:
        unique = list(dict.fromkeys(terms))
        frequencies = dict(
            self._catalog.all(
                "SELECT term, doc FROM json_each(?) CROSS JOIN vocabulary "
                "WHERE term = value AND col = ?",
                *(json.dumps(unique), name),
            )
        )
        weights = {
            term: math.log((chunks + 1) / (frequencies.get(term, 0) + 0.5)) for term in unique
        }
        return Field(name, frequencies, weights, max(total, 1) / max(chunks, 1))
