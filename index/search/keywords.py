"""Keywords: FTS5 queries that find candidates, and BM25 on one scale for every question."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from index.store.catalog import Catalog
from index.text.code_terms import CODE_MARK
from index.text.terms import Terms

_K1, _B = 1.2, 0.75
# FTS5's time grows with the rows that it ranks, so only the rarest terms choose candidates.
_MAX_POSTINGS = 10_000
_MAX_TERMS = 64


@dataclass(frozen=True, slots=True)
class TermCounts:
    """How often a question's terms stand in some text, and how many terms the text has."""

    counts: Counter[str]
    length: int

    def __add__(self, other: "TermCounts") -> "TermCounts":
        return TermCounts(self.counts + other.counts, self.length + other.length)


@dataclass(frozen=True, slots=True)
class KeywordColumn:
    """A question's terms in one column of the keyword index."""

    name: str
    # In how many chunks each term stands, if in any.
    frequencies: dict[str, int]
    weights: dict[str, float]
    mean_length: float

    def tally(self, stored: str) -> TermCounts:
        terms = stored.split() if self.frequencies else []
        return TermCounts(Counter(filter(self.weights.__contains__, terms)), len(terms))

    def share(self, tally: TermCounts) -> float:
        """How much of the question's weight is there."""
        whole = sum(self.weights.values())
        return sum(self.weights[term] for term in tally.counts) / whole if whole else 1.0

    def score(self, tally: TermCounts, chunks: float = 1) -> float:
        """BM25 for a text that is usually this many chunks long."""
        damping = _K1 * (1 - _B + _B * tally.length / (self.mean_length * chunks))
        counts = tally.counts.items()
        return self.scaled(sum(self.weights[t] * n * (_K1 + 1) / (n + damping) for t, n in counts))

    def scaled(self, score: float) -> float:
        # Between BM25 itself, which grows with a question's length, and its share of the
        # question, which forgets that more matched words are more evidence. Terms that no chunk
        # holds count against every match, so a question in another language goes by meaning.
        return score / math.sqrt(sum(self.weights.values())) if score else 0.0


class KeywordScorer:
    def __init__(self, catalog: Catalog, terms: Terms, code: bool = False) -> None:
        sql = "SELECT documents, chunks, words, grams FROM totals WHERE code = ?"
        documents, chunks, words, grams = catalog.one(sql, code)
        self.words = _field(catalog, "words", terms.words, chunks, words)
        self.grams = _field(catalog, "grams", terms.grams, chunks, grams)
        # How many chunks a chunk and its neighbours are, on average.
        self.window = 3 - 2 * documents / chunks if chunks else 1.0
        self.chunks = chunks
        self._pairs = set(pairwise(terms.words))

    def lookup(self, words: TermCounts, grams: TermCounts) -> float:
        """1 for a chunk that holds all of a one-word query, and soon less for anything else.

        Someone who types a name or a code wants it found, and to the model it means little.
        """
        fields = ((self.words, words), (self.grams, grams))
        found = sum(field.weights[term] for field, tally in fields for term in tally.counts)
        whole = sum(sum(field.weights.values()) for field, _ in fields)
        return float((found / whole) ** 6 / max(len(self.words.weights), 1)) if found else 0.0

    def pairs(self, words: Sequence[str]) -> float:
        """Weighs the question's words that stand next to each other here too."""
        weights = self.words.weights
        shared = self._pairs.intersection(pairwise(words))
        return self.words.scaled(sum(weights[a] + weights[b] for a, b in shared) / 2)

    def query(self) -> str:
        """An FTS5 query for any of the rarest terms, or nothing if no chunk has one."""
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
        return " OR ".join(chosen)


def phrase_query(terms: Terms) -> str:
    """An FTS5 query for the chunks that may hold a phrase."""
    if terms.grams:
        # Morphemes depend on what stands around them; bigrams do not.
        pairs = (gram for gram in terms.grams if len(gram.lstrip(CODE_MARK)) == 2)
        return " AND ".join(f'grams:"{gram}"' for gram in pairs)
    in_order = f'words:"{" ".join(terms.words)}"'
    # An identifier or a code adds terms that stand elsewhere than its parts.
    has_code = any(character.isdigit() or character == CODE_MARK for character in in_order)
    return " AND ".join(f'words:"{word}"' for word in terms.words) if has_code else in_order


def _field(
    catalog: Catalog, name: str, terms: Sequence[str], chunks: int, total: int
) -> KeywordColumn:
    unique = list(dict.fromkeys(terms))
    sql = "SELECT term, doc FROM json_each(?) CROSS JOIN vocabulary WHERE term = value AND col = ?"
    frequencies = dict(catalog.all(sql, json.dumps(unique), name))
    # The counts are read a moment apart, and a sync may have run between them.
    weights = {
        t: math.log((chunks + 1) / (min(frequencies.get(t, 0), chunks) + 0.5)) for t in unique
    }
    return KeywordColumn(name, frequencies, weights, max(total, 1) / max(chunks, 1))
