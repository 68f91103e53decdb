"""From a chunk's signals to one score. docs/search.md gives the reasons and the measurements."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from index.analysis import plain_words
from index.candidates import Candidate, Candidates, cosines
from index.embedding import Vectors
from index.keywords import Keywords
from index.question import Question

# The score from which a hit is worth showing as an answer.
RELEVANT = 0.5

_KEYWORD_WEIGHT = 0.042
_PHRASE_WEIGHT = 1.0
# How far a page that the best hit names by title is drawn towards that hit.
_NAMED_PULL = 0.3
# The strength that scores RELEVANT, and how quickly the score rises around it.
_MIDPOINT, _SPREAD = 0.33, 0.2


@dataclass(frozen=True, slots=True)
class Signals:
    # The cosine, from 0 for the model's unrelated texts to 1.
    meaning: float
    # BM25 of the chunk, and of the chunk with its neighbours.
    keywords: float
    context: float
    # The question's words side by side.
    pairs: float
    # The share of the quoted phrases.
    phrases: float = 0.0
    # What it gains from being named by the best hit.
    named: float = 0.0

    @property
    def strength(self) -> float:
        words = _KEYWORD_WEIGHT * (self.keywords + self.context + self.pairs)
        return self.meaning + words + _PHRASE_WEIGHT * self.phrases + self.named

    @property
    def score(self) -> float:
        """Squeezed gently into 0 to 1, so that strong hits stay apart after rounding."""
        excess = (self.strength - _MIDPOINT) / _SPREAD
        return 0.5 + excess / (2 * math.hypot(1, excess))


@dataclass(frozen=True, slots=True)
class Ranked:
    candidate: Candidate
    signals: Signals


@dataclass(frozen=True, slots=True)
class Ranker:
    question: Question
    vector: Vectors
    unrelated: float
    keywords: Keywords

    def rank(self, source: Candidates, chunks: Sequence[int]) -> list[Ranked]:
        """Each document's best chunk, the best first and among equals the newest."""
        candidates = source.load(chunks)
        near: dict[int, list[tuple[str, str]]] = {}
        for chunk, words, grams in source.neighbours(candidates):
            near.setdefault(chunk, []).append((words, grams))
        weighed = [
            Ranked(candidate, self._signals(candidate, meaning, near.get(candidate.chunk, [])))
            for candidate, meaning in zip(candidates, self._meanings(candidates), strict=True)
        ]
        best: dict[str, Ranked] = {}
        for ranked in _in_order(weighed):
            best.setdefault(ranked.candidate.document, ranked)
        return _in_order(self._pull_named(list(best.values())))

    def _meanings(self, candidates: Sequence[Candidate]) -> list[float]:
        known = cosines([c.vector for c in candidates if c.vector is not None], self.vector)
        scaled = [(cosine - self.unrelated) / (1 - self.unrelated) for cosine in known]
        # A chunk that is still waiting for its vector competes as a middling one.
        middling, each = max(median(scaled or [0.0]), _MIDPOINT * 0.75), iter(scaled)
        return [middling if c.vector is None else next(each) for c in candidates]

    def _signals(
        self, candidate: Candidate, meaning: float, near: list[tuple[str, str]]
    ) -> Signals:
        own = context = 0.0
        texts = [(candidate.words, candidate.grams), *near]
        for column, field in enumerate((self.keywords.words, self.keywords.grams)):
            if field.frequencies:
                first, *others = (field.tally(text[column].split()) for text in texts)
                own += field.score(first)
                context += field.score(sum(others, first), self.keywords.window)
        pairs = self.keywords.pairs(candidate.words.split())
        phrases = self.question.phrases_in(f"{candidate.header} {candidate.text}")
        return Signals(meaning, own, context, pairs, phrases)

    def _pull_named(self, ranked: list[Ranked]) -> list[Ranked]:
        """An answer often goes on in a page that the best hit points to: "see Key holders"."""
        if not ranked:
            return ranked
        top, *others = ranked
        text, title = f" {plain_words(top.candidate.text)} ", plain_words(top.candidate.title)

        def pulled(other: Ranked) -> Ranked:
            name = plain_words(other.candidate.title)
            # Not the end of a word in Korean, where a particle follows the name.
            if len(name) < 4 or name in title or f" {name}{' ' * name.isascii()}" not in text:
                return other
            gain = _NAMED_PULL * (top.signals.strength - other.signals.strength)
            return replace(other, signals=replace(other.signals, named=gain))

        return [top, *map(pulled, others)]


def _in_order(ranked: list[Ranked]) -> list[Ranked]:
    earliest_first = sorted(ranked, key=lambda r: (r.candidate.document, r.candidate.position))
    return sorted(
        earliest_first,
        key=lambda r: (round(r.signals.strength, 4), r.candidate.last_edited_time),
        reverse=True,
    )
