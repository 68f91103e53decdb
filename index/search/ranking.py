"""Ordering chunks by their signals. docs/search.md gives the reasons and the measurements."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

import numpy as np

from index.embedding.engines import Vectors
from index.search.candidates import Candidate, CandidateFinder, cosines
from index.search.keywords import KeywordScorer
from index.search.query import ParsedQuery
from index.text.language import Language, passage_language
from index.text.terms import plain_words

_KEYWORD_WEIGHT, _PAIR_SHARE = 0.042, 0.7
_LOOKUP_WEIGHT = 0.4
_PHRASE_WEIGHT = 1.0
# Some chunks are near every question, and a long document has many tries at being near one.
_BLANDNESS_WEIGHT, _LENGTH_WEIGHT = 0.4, 0.01
_CODE_PENALTY = 0.1
# How far a page that the best hit names by title is drawn towards that hit.
_NAMED_PULL = 0.3
# A chunk in the other language is granted the keywords of this many nearest chunks in the
# question's own, and a little more, as a model finds any text in the same language nearer.
_NATIVE_PEERS, _LANGUAGE_BIAS = 5, 0.06
# The least meaning granted to a chunk that is still waiting for its vector.
_UNEMBEDDED = 0.3


@dataclass(frozen=True, slots=True)
class Signals:
    """The measures by which one chunk is ranked for one query. `strength` combines them."""

    # The cosine, rescaled so that the model's level for unrelated texts is 0 and the most is 1.
    meaning: float
    # BM25 of the chunk, and of the chunk with its neighbours.
    keywords: float
    context: float
    # The weight of the word pairs that are adjacent both in the question and in the chunk.
    pairs: float
    # Up to 1 if the chunk contains the whole of a very short query.
    lookup: float
    # The share of the question's exact phrases that the chunk contains.
    phrases: float
    # Up to 1 if the chunk defines a name that is in the question.
    definition: float = 0.0
    # A penalty for code, so that it does not crowd out pages.
    code: float = 0.0
    # A bonus for being unlike the index's average chunk, or a penalty for being close to it.
    distinct: float = 0.0
    # A penalty that grows with the number of chunks in the document.
    length: float = 0.0
    # A bonus for being close to the conversation so far.
    conversation: float = 0.0
    # A bonus for being in another language than the question, where keywords cannot match.
    language: float = 0.0
    # A bonus if the best hit mentions this document's title.
    named: float = 0.0
    # The share of a Korean question's words that a Korean chunk lacks. It lowers the score, but
    # does not affect the order.
    unmatched: float = 0.0

    @property
    def words(self) -> float:
        """The part of `strength` that comes from keywords."""
        return _KEYWORD_WEIGHT * (self.keywords + self.context + _PAIR_SHARE * self.pairs)

    @property
    def strength(self) -> float:
        """The weighted sum by which chunks are ordered."""
        exact = _LOOKUP_WEIGHT * self.lookup + _PHRASE_WEIGHT * (self.phrases + self.definition)
        priors = self.distinct + self.length + self.conversation + self.language + self.named
        return self.meaning + self.words + exact + priors + self.code


@dataclass(frozen=True, slots=True)
class RankedChunk:
    candidate: Candidate
    signals: Signals


@dataclass(frozen=True, slots=True)
class Ranker:
    """Computes the signals of one query's candidates, and orders the candidates by them."""

    question: ParsedQuery
    vector: Vectors
    unrelated: float
    mean_vector: Vectors | None
    keywords: KeywordScorer
    # The conversation's vector, multiplied by its weight.
    topic: Vectors | None = None

    def rank(self, finder: CandidateFinder, chunks: Sequence[int]) -> list[RankedChunk]:
        """Return each document's best chunk, the strongest first and among equals the newest."""
        candidates = finder.load(chunks)
        near: dict[int, list[tuple[str, str]]] = {}
        for chunk, words, grams in finder.neighbours(candidates):
            near.setdefault(chunk, []).append((words, grams))
        weighed = [
            RankedChunk(candidate, self._signals(candidate, meaning, near.get(candidate.chunk, [])))
            for candidate, meaning in zip(candidates, self._meanings(candidates), strict=True)
        ]
        best: dict[str, RankedChunk] = {}
        for ranked in _sort_by_strength(self._compensate_other_language(weighed)):
            best.setdefault(ranked.candidate.document, ranked)
        return _sort_by_strength(self._boost_named_pages(list(best.values())))

    def _meanings(self, candidates: Sequence[Candidate]) -> list[float]:
        """Return each candidate's `meaning`. One with no vector yet gets at least the median."""
        known = cosines([c.vector for c in candidates if c.vector is not None], self.vector)
        scaled = [(cosine - self.unrelated) / (1 - self.unrelated) for cosine in known]
        middling, each = max(median(scaled or [0.0]), _UNEMBEDDED), iter(scaled)
        return [middling if c.vector is None else next(each) for c in candidates]

    def _signals(
        self, candidate: Candidate, meaning: float, near: list[tuple[str, str]]
    ) -> Signals:
        keywords = self.keywords
        words = keywords.words.count_terms(candidate.words)
        grams = keywords.grams.count_terms(candidate.grams)
        near_words = sum((keywords.words.count_terms(text) for text, _ in near), words)
        near_grams = sum((keywords.grams.count_terms(text) for _, text in near), grams)
        both_korean = self.question.language is Language.KOREAN is passage_language(candidate.text)
        return Signals(
            meaning=meaning,
            keywords=keywords.words.score(words) + keywords.grams.score(grams),
            context=keywords.words.score(near_words, keywords.window)
            + keywords.grams.score(near_grams, keywords.window),
            pairs=keywords.pair_score(candidate.words.split()),
            lookup=keywords.lookup_score(words, grams),
            phrases=self.question.phrase_score(f"{candidate.header} {candidate.text}"),
            definition=self.question.definition_score(
                candidate.words, f"{candidate.title} {candidate.text}"
            ),
            code=-_CODE_PENALTY if candidate.kind == "code" else 0.0,
            distinct=-_BLANDNESS_WEIGHT * self._similarity_above_mean(candidate, self.mean_vector),
            length=_LENGTH_WEIGHT * math.log(1 / candidate.siblings),
            conversation=self._similarity_above_mean(candidate, self.topic),
            unmatched=1 - keywords.words.matched_share(words) if both_korean else 0.0,
        )

    def _similarity_above_mean(self, candidate: Candidate, toward: Vectors | None) -> float:
        """Return how much closer a candidate is to `toward` than the index's average chunk is."""
        if candidate.vector is None or toward is None or self.mean_vector is None:
            return 0.0
        offset = np.frombuffer(candidate.vector, np.float32) - self.mean_vector
        return float(offset @ toward) / (1 - self.unrelated)

    def _compensate_other_language(self, ranked: list[RankedChunk]) -> list[RankedChunk]:
        """Give a bonus to chunks in the other language, which cannot match the query's words."""
        asked = self.question.language
        foreign = [passage_language(item.candidate.text) is not asked for item in ranked]
        native = [item.signals for item, other in zip(ranked, foreign, strict=True) if not other]
        nearest = sorted(native, key=lambda signals: -signals.meaning)[:_NATIVE_PEERS]
        if not nearest:
            return ranked
        usual = fmean(signals.words for signals in nearest)

        def granted(item: RankedChunk) -> RankedChunk:
            grant = _LANGUAGE_BIAS + max(usual - item.signals.words, 0)
            return replace(item, signals=replace(item.signals, language=grant))

        return [granted(r) if other else r for r, other in zip(ranked, foreign, strict=True)]

    def _boost_named_pages(self, ranked: list[RankedChunk]) -> list[RankedChunk]:
        """Give a bonus to the pages whose titles the best hit mentions.

        An answer often continues in such a page, as with "see Key holders".
        """
        if not ranked or ranked[0].candidate.kind == "code":
            return ranked
        top, *others = ranked
        text, title = f" {plain_words(top.candidate.text)} ", plain_words(top.candidate.title)

        def pulled(other: RankedChunk) -> RankedChunk:
            name = plain_words(other.candidate.title)
            # Only an ASCII title must end at a space, since in Korean a particle may follow it.
            if len(name) < 4 or name in title or f" {name}{' ' * name.isascii()}" not in text:
                return other
            gain = _NAMED_PULL * (top.signals.strength - other.signals.strength)
            return replace(other, signals=replace(other.signals, named=gain))

        return [top, *map(pulled, others)]


def _sort_by_strength(ranked: list[RankedChunk]) -> list[RankedChunk]:
    """Sort strongest first. Ties go to the newest, then by document id and position."""
    earliest_first = sorted(ranked, key=lambda r: (r.candidate.document, r.candidate.position))
    return sorted(
        earliest_first,
        key=lambda r: (r.signals.strength, r.candidate.last_edited_time),
        reverse=True,
    )
