"""Scores from 0 to 1 that mean the same from one question to the next.

Keywords are good at ordering hits and bad at telling whether any is an answer: their weight grows
with the question's length and vanishes across languages. So the best hit is scored by meaning and
by exact matches, against what chance reaches in an index of this size, and the others by how far
they fall behind it.
"""

import math
from collections.abc import Sequence

from index.ranking import Signals

# The score from which a hit is worth showing as an answer.
RELEVANT = 0.5
# A hit from this score up is worth a look even when it is no answer.
NEAR = 0.3
# A hit with less than this share of the best one's strength is noise beside it.
SHARE_OF_BEST = 0.7

_JUDGES = 3
_SPREAD = 0.25
_EXACT_WEIGHT = 0.4
# The meaning that scores RELEVANT: at 100 chunks, its rise for each e-fold, and its bounds.
_BAR, _BAR_RISE, _BAR_BOUNDS = 0.295, 0.05, (0.28, 0.44)


def scores(ranked: Sequence[Signals], chunks: int, is_lookup: bool) -> list[float]:
    """`ranked` is the best first. `is_lookup` says that the query is a bare word or two."""
    if not ranked:
        return []
    lowest, highest = _BAR_BOUNDS
    bar = min(max(_BAR + _BAR_RISE * math.log(max(chunks, 1) / 100), lowest), highest)
    confidence = max(
        signals.meaning
        + signals.code
        + _EXACT_WEIGHT * (signals.phrases + signals.definition + signals.lookup * is_lookup)
        for signals in ranked[:_JUDGES]
    )
    best = ranked[0].strength
    excesses = ((confidence - bar - best + signals.strength) / _SPREAD for signals in ranked)
    return [round(0.5 + excess / (2 * math.hypot(1, excess)), 4) for excess in excesses]
