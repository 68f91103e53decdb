"""Ordering measured chunks by the odds that they answer, with the best few read by the reranker."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from index.search.candidates import Candidate
from index.search.signals import MeasuredChunk
from index.search.weights import RankingWeights, Signals

# The weight of nearness to the conversation, beside 1 for nearness to the question. It is not
# fitted, since it only breaks near ties, and it changes no score.
_CONVERSATION_WEIGHT = 0.3


@dataclass(frozen=True, slots=True)
class RankedChunk:
    """A candidate with its signals, and the log-odds that it answers the question."""

    candidate: Candidate
    signals: Signals
    log_odds: float
    # What chunks are ordered by: the log-odds, plus a bonus for nearness to the conversation.
    strength: float


def rank(measured: Iterable[MeasuredChunk], weights: RankingWeights) -> list[RankedChunk]:
    """Return each document's best chunk, the strongest first."""
    slope = weights.answer_unread["order"] * weights.order.get("meaning", 0) * _CONVERSATION_WEIGHT

    def ranked(chunk: MeasuredChunk) -> RankedChunk:
        odds = weights.log_odds(chunk.signals)
        bonus = slope * chunk.signals.get("conversation", 0)
        return RankedChunk(chunk.candidate, chunk.signals, odds, odds + bonus)

    def strength_alone(chunk: MeasuredChunk) -> tuple[float, int]:
        # Its neighbours' words count for a document, but must not decide which chunk is shown.
        alone = {**chunk.signals, "context": chunk.signals["keywords"]}
        return ranked(MeasuredChunk(chunk.candidate, alone)).strength, -chunk.candidate.position

    by_document = defaultdict(list)
    for chunk in measured:
        by_document[chunk.candidate.document].append(chunk)
    return _sort_by_strength([ranked(max(own, key=strength_alone)) for own in by_document.values()])


def rerank(
    ranked: Sequence[RankedChunk],
    count: int,
    read: Callable[[Sequence[Candidate]], list[float]],
    weights: RankingWeights,
) -> list[RankedChunk]:
    """Have the reranker `read` the first `count` chunks, and return all in their new order.

    The unread ones stay behind, so their odds are capped at the worst of those that were read.
    """

    def with_odds(item: RankedChunk, signals: Signals, odds: float) -> RankedChunk:
        return RankedChunk(item.candidate, signals, odds, odds + item.strength - item.log_odds)

    first = []
    for item, logit in zip(ranked, read([r.candidate for r in ranked[:count]]), strict=False):
        signals = {**item.signals, "reranker": logit}
        first.append(with_odds(item, signals, weights.log_odds(signals)))
    worst = min((item.log_odds for item in first), default=0.0)
    rest = [with_odds(item, item.signals, min(item.log_odds, worst)) for item in ranked[count:]]
    return _sort_by_strength(first) + rest


def _sort_by_strength(ranked: list[RankedChunk]) -> list[RankedChunk]:
    """Sort strongest first. Ties go to the newest, and then by document id."""
    by_id = sorted(ranked, key=lambda r: r.candidate.document)
    return sorted(by_id, key=lambda r: (r.strength, r.candidate.last_edited_time), reverse=True)
