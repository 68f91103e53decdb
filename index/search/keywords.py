"""Keyword search: FTS5 queries that find candidates, and BM25 scores comparable across queries."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from index.store.catalog import Catalog
from index.text.code_terms import CODE_PREFIX
from index.text.terms import Terms

# BM25's k1: how slowly the gain from repeating a term levels off.
_K1 = 1.2
# BM25's b: how strongly a long text is penalised.
_B = 0.75
# FTS5's time grows with the rows that it ranks, so only the rarest terms choose candidates. Terms
# are added until their chunk counts would sum to more than this.
_MAX_POSTINGS = 10_000
# The most terms in one FTS5 query.
_MAX_TERMS = 64


@dataclass(frozen=True, slots=True)
class TermCounts:
    """How often each of the query's terms occurs in a text, and the text's length in terms."""

    counts: Counter[str]
    length: int

    def __add__(self, other: "TermCounts") -> "TermCounts":
        return TermCounts(self.counts + other.counts, self.length + other.length)


@dataclass(frozen=True, slots=True)
class KeywordColumn:
    """The statistics of a query's terms in one column of the keyword index: words or grams."""

    name: str
    # How many chunks contain each term. Terms that none contains are absent.
    frequencies: dict[str, int]
    # The inverse document frequency of each of the query's terms.
    weights: dict[str, float]
    mean_length: float
    # Other spellings, each with the term of the query that it counts as.
    aliases: Mapping[str, str]

    def count_terms(self, stored: str) -> TermCounts:
        """Count the query's terms in a chunk's stored, space-separated terms."""
        terms = stored.split() if self.frequencies else []
        counts = Counter(filter(self.weights.__contains__, terms))
        counts.update(self.aliases[term] for term in filter(self.aliases.__contains__, terms))
        return TermCounts(counts, len(terms))

    def score(self, counted: TermCounts, chunks: float = 1) -> float:
        """Return the scaled BM25 score of a text whose expected length is `chunks` chunks."""
        damping = _K1 * (1 - _B + _B * counted.length / (self.mean_length * chunks))
        occurrences = counted.counts.items()
        return self.scale_score(
            sum(self.weights[t] * n * (_K1 + 1) / (n + damping) for t, n in occurrences)
        )

    def scale_score(self, score: float) -> float:
        """Divide a BM25 score by the square root of the query's total weight."""
        # This is a compromise. Raw BM25 grows with the query's length, and dividing by the whole
        # weight would ignore that more matched words are more evidence. Terms that no chunk
        # contains still add to the divisor, so a query in another language is ranked by meaning.
        return score / math.sqrt(sum(self.weights.values())) if score else 0.0


class KeywordScorer:
    """Scores chunks by one query's keywords, with the statistics of either code or prose."""

    def __init__(
        self,
        catalog: Catalog,
        terms: Terms,
        code: bool = False,
        aliases: Mapping[str, str] | None = None,
    ) -> None:
        """`aliases` maps other spellings to the words of `terms` that they count as."""
        sql = "SELECT documents, chunks, words, grams FROM totals WHERE code = ?"
        documents, chunks, words, grams = catalog.one(sql, code)
        self.words = _read_column(catalog, "words", terms.words, chunks, words, aliases or {})
        self.grams = _read_column(catalog, "grams", terms.grams, chunks, grams, {})
        # The average size, in chunks, of a chunk together with its neighbours in the document.
        self.window = 3 - 2 * documents / chunks if chunks else 1.0
        self._pairs = set(pairwise(terms.words))

    def pair_score(self, words: Sequence[str]) -> float:
        """Score the pairs of words that are adjacent both in the query and in `words`."""
        weights = self.words.weights
        shared = self._pairs.intersection(pairwise(words))
        return self.words.scale_score(sum(weights[a] + weights[b] for a, b in shared) / 2)

    def query(self) -> str:
        """Return an FTS5 query for any of the rarest terms, or "" if no chunk has any term."""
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
    """Return an FTS5 query for the chunks that may contain a phrase."""
    if terms.grams:
        # Match by bigrams, because the split into morphemes changes with the surrounding text.
        pairs = (gram for gram in terms.grams if len(gram.lstrip(CODE_PREFIX)) == 2)
        return " AND ".join(f'grams:"{gram}"' for gram in pairs)
    in_order = f'words:"{" ".join(terms.words)}"'
    # An identifier or an id such as PAY-1042 adds terms that are not stored next to its parts. A
    # phrase match would then fail, so require all the terms in any order.
    has_code = any(character.isdigit() or character == CODE_PREFIX for character in in_order)
    return " AND ".join(f'words:"{word}"' for word in terms.words) if has_code else in_order


def _read_column(
    catalog: Catalog,
    name: str,
    terms: Sequence[str],
    chunks: int,
    total: int,
    aliases: Mapping[str, str],
) -> KeywordColumn:
    """Read the terms' frequencies in one column, which holds `total` terms in `chunks` chunks."""
    unique = list(dict.fromkeys(terms))
    sql = "SELECT term, doc FROM json_each(?) CROSS JOIN vocabulary WHERE term = value AND col = ?"
    aliases = {
        other: term for other, term in aliases.items() if term in unique and other not in unique
    }
    frequencies = dict(catalog.all(sql, json.dumps([*unique, *aliases]), name))
    holding = Counter({term: frequencies.get(term, 0) for term in unique})
    for other, term in aliases.items():
        holding[term] += frequencies.get(other, 0)
    # Cap each count at `chunks`: a sync may have run since the totals were read.
    weights = {t: math.log((chunks + 1) / (min(holding[t], chunks) + 0.5)) for t in unique}
    return KeywordColumn(name, frequencies, weights, max(total, 1) / max(chunks, 1), aliases)
