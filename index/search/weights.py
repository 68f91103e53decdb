"""The weights of the signals, which `python -m benchmarks.fit_ranking` fits and writes."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
# For a search whose query could not be embedded.
KEYWORD_WEIGHTS_FILE = Path(__file__).with_name("keyword_weights.json")
# Numbers by the name of their signal: a chunk's measures, or the weights for those.
Signals = Mapping[str, float]
# Exact matches follow a rule and are not fitted: each makes an answer 150 times as likely.
_EXACT = 5.0
# The most log-odds for a chunk that lacks an id of the question's. It is a score of 0.12.
_WITHOUT_THE_ID = -2.0


@dataclass(frozen=True, slots=True)
class RankingWeights:
    """The linear models that turn a chunk's signals into the odds that it answers."""

    # Gives the `order` of each candidate, and so chooses the few that the reranker reads.
    order: Signals
    # Gives the `reorder` of those few, from their `order` and the reranker's logit.
    reorder: Signals
    # Give the log-odds that a chunk answers, from its `reorder`, or its `order` if it is unread.
    answer: Signals
    answer_unread: Signals

    def log_odds(self, signals: Signals) -> float:
        """Return the log-odds that a chunk with these signals answers its question."""
        known = {**signals, "order": weigh(self.order, signals)}
        if "reranker" in signals:
            odds = weigh(self.answer, known | {"reorder": weigh(self.reorder, known)})
        else:
            odds = weigh(self.answer_unread, known)
        odds += _EXACT * exactness(signals)
        return min(odds, _WITHOUT_THE_ID) if signals["lacks_id"] else odds

    @classmethod
    def read(cls, file: Path = WEIGHTS_FILE) -> "RankingWeights":
        return cls(**json.loads(file.read_text()))

    def write(self, file: Path) -> None:
        file.write_text(json.dumps(asdict(self), indent=2) + "\n")


def exactness(signals: Signals) -> float:
    """Return how many exact matches a chunk has. Holding a query's one word counts as half."""
    return signals["phrases"] + signals["definition"] + signals["identity"] + signals["lookup"] / 2


def weigh(weights: Signals, signals: Signals) -> float:
    """Return the weighted sum of some signals. The weight named "bias" is added as it is."""
    return sum(
        weight * (1 if name == "bias" else signals[name]) for name, weight in weights.items()
    )
