"""Scores from 0 to 1, and the levels at which a hit counts as an answer.

A score estimates the chance that a hit answers its question.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from index.search.hit import Hit
from index.search.weights import exactness

# The score from which a hit is worth showing as an answer.
RELEVANT = 0.5
# And from which it is surely on the question's subject.
CLEARLY_RELEVANT = 0.65
# A hit from this score up is worth a look even when it is no answer.
NEAR = 0.3
# A hit whose strength is this far below the best one's is noise beside it.
FAR_BEHIND = 1.5


def score_of(log_odds: float) -> float:
    """Return the probability for some log-odds, to four places."""
    return round((1 + math.tanh(log_odds / 2)) / 2, 4)


def cap_code_scores(code: Sequence[Hit], best: Hit) -> list[Hit]:
    """Cap code hits at the score of `best`, the best prose hit, if that one is relevant.

    Code that the query quotes or names is not capped, so only such code can take first place.
    """

    def capped(hit: Hit) -> Hit:
        is_free = exactness(dict(hit.signals)) > 0 or hit.strength < best.strength
        return hit if is_free else replace(hit, score=best.score, strength=best.strength)

    return list(map(capped, code) if best.score >= RELEVANT else code)
