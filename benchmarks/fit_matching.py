"""Fits index/curation/matching.json, and reports its rates on questions left out of the fit.

python -m benchmarks.fit_matching
"""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.harness import open_index, print_table
from index.curation.matching import WEIGHTS_FILE, MatchWeights, word_piece_states
from index.search.searcher import Searcher
from index.viewer import Viewer

_FILE = Path(__file__).with_name("questions") / "same_questions.txt"
_FOLDS = 5
# The share of the merely similar questions that may pass each bar. A wrong pin costs a place in a
# list, and a wrong verified answer is a wrong answer.
_SAME_MISFIRES, _SIMILAR_MISFIRES = 0.02, 0.1


class Pair(NamedTuple):
    block: int
    verified: str
    asked: str
    is_same: bool


def read_pairs() -> list[Pair]:
    pairs = []
    for number, block in enumerate(_FILE.read_text().strip().split("\n\n")[1:]):
        lines = {line[0]: line[2:] for line in block.split("\n")}
        for mark in "=!":
            pairs += [Pair(number, lines["Q"], q, mark == "=") for q in lines[mark].split(" | ")]
    return pairs


def fit(x: Any, y: Any) -> tuple[Any, float, float]:
    """Return the weights with the bias last, and the two bars."""
    model = LogisticRegression(C=100, max_iter=10_000).fit(x, y)
    wrong = model.decision_function(x[~y])
    same, similar = (np.quantile(wrong, 1 - s) for s in (_SAME_MISFIRES, _SIMILAR_MISFIRES))
    return np.append(model.coef_[0], model.intercept_), float(same), float(similar)


def main() -> None:
    pairs = read_pairs()
    with tempfile.TemporaryDirectory() as scratch:
        searcher = Searcher(open_index(Path(scratch)))
        tagger = searcher.reranker and searcher.reranker.courtesy_tagger()
        assert tagger
        states = [word_piece_states(tagger, text) for text in sorted({p.verified for p in pairs})]
        mean = np.concatenate(states).mean(axis=0).astype(float).round(3)
        asked = [searcher.understander.parse(pair.asked, Viewer()).asked for pair in pairs]
        signals = []
        for question, pair in zip(asked, pairs, strict=True):
            similarity = float(searcher.matcher.similarities(question, [pair.verified])[0])
            signals.append(
                searcher.matcher.signals(question, pair.verified, similarity, mean) or {}
            )
    names = list(signals[0])
    x, y = np.array([list(s.values()) for s in signals]), np.array([p.is_same for p in pairs])
    folds, passes = np.array([pair.block % _FOLDS for pair in pairs]), np.zeros((len(y), 2), bool)
    for fold in range(_FOLDS):
        weights, *bars = fit(x[folds != fold], y[folds != fold])
        odds = x[folds == fold] @ weights[:-1] + weights[-1]
        passes[folds == fold] = odds[:, None] >= np.array(bars)
    translated = x[:, names.index("is_translated")] > 0
    print_table(
        (
            (f"{kind}, {language} ({(own & rows).sum()})", bar, 100 * passes[own & rows, n].mean())
            for kind, rows in (("same", y), ("merely similar", ~y))
            for language, own in (("same language", ~translated), ("other language", translated))
            for n, bar in enumerate(("% given the verified answer", "% given the pin"))
        ),
        digits=1,
    )
    weights, same_from, similar_from = fit(x, y)
    fitted = MatchWeights(
        dict(zip((*names, "bias"), weights.round(3).tolist(), strict=True)),
        round(same_from, 2),
        round(similar_from, 2),
        round(float(np.quantile(x[y, names.index("similarity")], 0.01)), 2),
        mean.tolist(),
    )
    WEIGHTS_FILE.write_text(json.dumps(asdict(fitted)) + "\n")


if __name__ == "__main__":
    main()
