"""One score from 0 to 1 out of a chunk's signals."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Signals:
    # Cosine between the question's vector and the chunk's.
    meaning: float
    # The shares of the question's words, and of its character bigrams, that the chunk holds.
    words: float
    grams: float

    @property
    def score(self) -> float:
        return 1 / (1 + math.exp(-(10 * (self.meaning - 0.72) + 2 * self.words + 2 * self.grams)))


RELEVANT = 0.5
