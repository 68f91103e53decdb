"""Scores from 0 to 1 that are comparable from one question to the next.

Keywords are good at ordering hits but bad at telling whether any is an answer: their weight grows
with the question's length and vanishes across languages. So the best hit is scored by meaning and
by exact matches, compared with what a chance match reaches in an index of this size. The other hits
are scored by how far they fall behind it.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from index.search.hit import Hit
from index.search.ranking import Signals

# The score from which a hit is worth showing as an answer.
RELEVANT = 0.5
# And from which it is surely on the question's subject.
CLEARLY_RELEVANT = 0.65
# A hit from this score up is worth a look even when it is no answer.
NEAR = 0.3
# A hit with less than this share of the best one's strength is noise beside it.
SHARE_OF_BEST = 0.7

_JUDGES = 3
_SPREAD = 0.25
_EXACT_WEIGHT = 0.4
# The `lookup` of a three-word query that is all there.
_EXACT = 0.3
_DISTINCT_WEIGHT = 1.5
# The model finds any two Korean texts alike, so there the words must bear it out.
_UNMATCHED_WEIGHT, _FAIRLY_UNMATCHED = 0.3, 0.6
# The similarity needed for a score of 0.5 is `_BAR + _BAR_RISE * ln(chunks / 100)`, kept within
# `_BAR_BOUNDS`. It rises because a larger index has closer chance matches.
_BAR, _BAR_RISE, _BAR_BOUNDS = 0.31, 0.04, (0.28, 0.425)


def scores(ranked: Sequence[Signals], chunks: int, is_lookup: bool) -> list[float]:
    """Return a score for each of `ranked`, which must be ordered best first.

    `chunks` is the size of the index. `is_lookup` says that the query is only a word or two.
    """
    if not ranked:
        return []
    lowest, highest = _BAR_BOUNDS
    bar = min(max(_BAR + _BAR_RISE * math.log(max(chunks, 1) / 100), lowest), highest)
    confidence = max(_confidence(signals, is_lookup) for signals in ranked[:_JUDGES])
    best = ranked[0].strength
    excesses = ((confidence - bar - best + signals.strength) / _SPREAD for signals in ranked)
    return [round(0.5 + excess / (2 * math.hypot(1, excess)), 4) for excess in excesses]


def _confidence(signals: Signals, is_lookup: bool) -> float:
    """Return the evidence that a chunk answers the query, leaving out its BM25 scores."""
    exact = _EXACT_WEIGHT * (signals.phrases + signals.definition + signals.lookup * is_lookup)
    doubt = _UNMATCHED_WEIGHT * max(signals.unmatched - _FAIRLY_UNMATCHED, 0)
    return signals.meaning + _DISTINCT_WEIGHT * signals.distinct + signals.code + exact - doubt


def cap_code_scores(code: Sequence[Hit], best: Hit) -> list[Hit]:
    """Cap code hits at the score of `best`, the best prose hit, if that one is relevant.

    Code that the query quotes or names is not capped, so only such code can take first place.
    """

    def capped(hit: Hit) -> Hit:
        signals = dict(hit.signals)
        is_exact = max(signals["definition"], signals["phrases"], signals["lookup"]) >= _EXACT
        return hit if is_exact else replace(hit, score=min(hit.score, best.score))

    return list(map(capped, code) if best.score >= RELEVANT else code)
