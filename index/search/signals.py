"""Measuring a query's candidates. docs/search.md says what each signal is for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from index.embedding.engines import Vectors
from index.search.candidates import Candidate, CandidateFinder, cosines
from index.search.exact import ExactMatches
from index.search.keywords import KeywordScorer, TermCounts
from index.search.weights import Signals
from index.text.terms import fold, plain_words
from index.understand.query import ParsedQuery, contains_phrase

# A query of at most this many words is a look-up, which any chunk that holds them satisfies.
# Stop words and endings do not count, so "방음 부스가 있나요?" is one as much as "방음 부스" is.
_LOOKUP_WORDS = 2


@dataclass(frozen=True, slots=True)
class MeasuredChunk:
    """A candidate with its signals, as they were measured and before any weight."""

    candidate: Candidate
    signals: Signals


@dataclass(frozen=True, slots=True)
class QueryVectors:
    """The vectors that chunks are compared with."""

    query: Vectors
    # The mean of everyday questions in the query's language.
    generic: Vectors
    # The conversation so far, unless there is none or `query` includes it.
    conversation: Vectors | None
    # The model's cosine for unrelated texts.
    unrelated: float

    def signals(self, candidates: Sequence[Candidate]) -> dict[str, list[float]]:
        """Return each candidate's nearness to each of the vectors, by the signal's name."""
        named = {"meaning": self.query, "generic": self.generic, "conversation": self.conversation}
        return {name: self._nearness(candidates, v) for name, v in named.items() if v is not None}

    def _nearness(self, candidates: Sequence[Candidate], vector: Vectors) -> list[float]:
        """Return each candidate's cosine with a vector, from 0 for unrelated texts to 1.

        A candidate that is still waiting for its own vector gets the median.
        """
        known = cosines([c.vector for c in candidates if c.vector is not None], vector)
        scaled = [(cosine - self.unrelated) / (1 - self.unrelated) for cosine in known]
        middling, each = median(scaled or [0.0]), iter(scaled)
        return [middling if c.vector is None else next(each) for c in candidates]


@dataclass(frozen=True, slots=True)
class SignalMeter:
    """Computes the signals of one query's candidates."""

    question: ParsedQuery
    # None if the query could not be embedded.
    vectors: QueryVectors | None
    keywords: KeywordScorer
    exact: ExactMatches

    def measure(self, finder: CandidateFinder, chunks: Sequence[int]) -> list[MeasuredChunk]:
        """Load the chunks that are in scope, and return them with their signals."""
        candidates, vectors = finder.load(chunks), self.vectors
        neighbours = defaultdict(list)
        for chunk, words, grams in finder.neighbours(candidates):
            neighbours[chunk].append((words, grams))
        columns = vectors.signals(candidates) if vectors else {}
        return [
            MeasuredChunk(
                candidate,
                {name: column[place] for name, column in columns.items()}
                | self._word_signals(candidate, neighbours[candidate.chunk]),
            )
            for place, candidate in enumerate(candidates)
        ]

    def _word_signals(
        self, candidate: Candidate, neighbours: list[tuple[str, str]]
    ) -> dict[str, float]:
        question, keywords = self.question, self.keywords
        words = keywords.words.count_terms(candidate.words)
        grams = keywords.grams.count_terms(candidate.grams)
        near_words = sum((keywords.words.count_terms(text) for text, _ in neighbours), words)
        near_grams = sum((keywords.grams.count_terms(text) for _, text in neighbours), grams)
        text, ids = f"{candidate.header} {candidate.text}", self.exact.required_ids
        is_named = self.exact.names(candidate.document, candidate.chunk)
        has_id = not ids or is_named or any(contains_phrase(plain_words(text), id) for id in ids)
        return {
            "keywords": keywords.words.score(words) + keywords.grams.score(grams),
            "context": keywords.words.score(near_words, keywords.window)
            + keywords.grams.score(near_grams, keywords.window),
            "pairs": keywords.pair_score(candidate.words.split()),
            "lookup": float(self._is_looked_up(words, text)),
            "phrases": 1.0 if is_named else question.phrase_score(text),
            "definition": question.definition_score(
                candidate.words, f"{candidate.title} {candidate.text}"
            ),
            "identity": float(is_named),
            "lacks_id": float(not has_id),
        }

    def _is_looked_up(self, words: TermCounts, text: str) -> bool:
        """Whether the query is a word or two, and a chunk holds all of it."""
        asked, terms = plain_words(self.question.asked).split(), self.keywords.words.weights
        is_short = 0 < len(self.question.asked.split()) <= _LOOKUP_WORDS and bool(asked)
        if terms and len(words.counts) == len(terms):
            # A single syllable has too many meanings to stand for a sentence.
            return is_short or (len(terms) <= _LOOKUP_WORDS and min(map(len, terms)) > 1)
        # Kiwi cuts a word by what stands around it, so a chunk may hold it under other terms.
        return is_short and all(len(w) > 1 and not w.isascii() and w in fold(text) for w in asked)
