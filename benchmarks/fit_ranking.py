"""Fits the ranking's weights and writes them: `python -m benchmarks.fit_ranking`.

It first leaves each corpus out in turn, fits on the others, and prints the left-out figures. With
`--ablate` it does the same without each signal. `--keywords` fits the weights for a search that has
no vectors.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from benchmarks import datasets
from benchmarks.datasets import Query, QuestionSet
from benchmarks.harness import filled_index, print_table
from benchmarks.search_quality import Row, quality_rows
from index.document import KINDS
from index.filters import Filters
from index.search.candidates import Candidate
from index.search.duplicates import without_duplicates
from index.search.ranking import RankedChunk, rank, rerank
from index.search.reranking import MIN_READ
from index.search.scoring import score_of
from index.search.searcher import Retrieval, Searcher
from index.search.signals import MeasuredChunk
from index.search.weights import (
    KEYWORD_WEIGHTS_FILE,
    WEIGHTS_FILE,
    RankingWeights,
    Signals,
    exactness,
    weigh,
)
from index.viewer import Viewer

_PROSE = Filters(kinds=tuple(kind for kind in KINDS if kind not in ("code", "person")))
# Its labels say which questions have an answer, but not reliably which passage holds it.
_UNRANKED = "ko-nomiracl"
# The penalty on the squares of the standardised weights.
_L2 = 1e-4
# The signals that order the candidates.
SIGNALS = ("meaning", "generic", "context", "pairs")
KEYWORD_SIGNALS = ("context", "pairs")
# How much worse it is to decline a question with an answer than to answer one without. A reader
# can see that a quote is beside the point, but cannot see a page that was withheld.
_DECLINING_COST = 1.5
# Smooths the count of right decisions, so that no single question sets the line.
_SHARPNESS = 4


@dataclass
class Example:
    """A question with its measured candidates. The reranker reads each of them at most once."""

    questions: QuestionSet
    query: Query
    searcher: Searcher
    retrieval: Retrieval
    measured: list[MeasuredChunk]
    logits: dict[int, float] = field(default_factory=dict)

    def key(self, candidate: Candidate) -> str:
        return self.questions.key(candidate.document, candidate.title)

    def read(self, candidates: Sequence[Candidate]) -> list[float]:
        assert self.searcher.reranker
        new = [candidate for candidate in candidates if candidate.chunk not in self.logits]
        logits = self.searcher.reranker.read(
            self.retrieval.meter.question, self.retrieval.focus, new
        )
        self.logits.update(zip((candidate.chunk for candidate in new), logits, strict=True))
        return [self.logits[candidate.chunk] for candidate in candidates]

    def ranked(self, weights: RankingWeights, reads: int) -> list[RankedChunk]:
        """Return the first ten hits, of which the reranker has read `reads`."""
        best = without_duplicates(rank(self.measured, weights), 10)
        return rerank(best, reads, self.read, weights) if reads else best


def measure(scratch: Path, keywords_alone: bool) -> list[Example]:
    examples = []
    for questions in datasets.development_sets(scratch):
        searcher = Searcher(filled_index(scratch, questions))
        for query in questions.queries:
            question = searcher.understander.parse(query.text, Viewer())
            retrieval = searcher.retrieval(question, Viewer(), _PROSE)
            if keywords_alone:
                retrieval = replace(retrieval, meter=replace(retrieval.meter, vectors=None))
            examples.append(Example(questions, query, searcher, retrieval, retrieval.measure(10)))
    return examples


def fit_order(
    names: Sequence[str], lists: Sequence[tuple[Example, Sequence[Candidate], list[Signals]]]
) -> dict[str, float]:
    """Fit weights that put each right document above the wrong ones, by a softmax over its list.

    Every corpus weighs the same. Chunks with exact matches follow a rule, and are left out.
    """
    groups = []
    for example, candidates, signals in lists:
        kept = [n for n, own in enumerate(signals) if not exactness(own)]
        rows = np.array([[signals[n][name] for name in names] for n in kept])
        keys = np.array([example.key(candidates[n]) for n in kept])
        right = np.isin(keys, list(example.query.relevant))
        for key in sorted(set(keys[right])) if example.questions.corpus != _UNRANKED else ():
            among = ~right | (keys == key)
            groups.append((example.questions.corpus, rows[among], right[among]))
    sizes = Counter(corpus for corpus, _, _ in groups)
    shares = np.array([1 / sizes[corpus] / len(sizes) for corpus, _, _ in groups])
    x, y = (np.concatenate([group[part] for group in groups]) for part in (1, 2))
    lengths = [len(right) for _, _, right in groups]
    starts, owner = np.cumsum([0, *lengths[:-1]]), np.repeat(np.arange(len(groups)), lengths)
    scale = x.std(axis=0) + 1e-9
    x = x / scale

    def loss(weights: Any) -> tuple[float, Any]:
        sums = x @ weights
        odds = np.exp(sums - np.maximum.reduceat(sums, starts)[owner])
        whole, wanted = np.add.reduceat(odds, starts), np.add.reduceat(odds * y, starts) + 1e-300
        slope = (shares[owner] * (odds / whole[owner] - odds * y / wanted[owner])) @ x
        return shares @ np.log(whole / wanted) + _L2 * weights @ weights, slope + 2 * _L2 * weights

    fitted = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x / scale
    return dict(zip(names, fitted.round(4).tolist(), strict=True))


def fit_answer(name: str, best: Sequence[tuple[Example, Signals]]) -> dict[str, float]:
    """Fit whether a question has an answer, from one signal of its best hit.

    Sets differ in how near their unanswerable questions come. So the slope is fitted with a bias
    for each set, and the one bias that is kept makes the fewest wrong decisions over all of them.
    """
    with_both = {example.questions.name for example, _ in best if not example.query.relevant}
    best = [(e, own) for e, own in best if e.questions.name in with_both and not exactness(own)]
    classes = [(example.questions.name, bool(example.query.relevant)) for example, _ in best]
    sizes = Counter(classes)
    shares = np.array([len(best) / len(sizes) / sizes[own] for own in classes])
    x, y = np.array([own[name] for _, own in best]), np.array([has for _, has in classes])
    # Scaled up, so that the regression's penalty leaves the biases free.
    sets = 10 * np.array([[own == other for other in sorted(with_both)] for own, _ in classes])
    slope = LogisticRegression(max_iter=1000).fit(np.c_[x, sets], y, shares).coef_[0][0]
    biases = -slope * np.linspace(x.min(), x.max(), 1000)
    margins = (slope * x + biases[:, None]) * np.where(y, 1, -1)
    gains = expit(_SHARPNESS * margins) @ (shares * np.where(y, _DECLINING_COST, 1))
    return {name: round(float(slope), 4), "bias": round(float(biases[gains.argmax()]), 4)}


def fit(examples: Sequence[Example], names: Sequence[str] = SIGNALS) -> RankingWeights:
    """Fit the four models, each on what the ones before it choose."""
    examples = [example for example in examples if example.measured]
    order = fit_order(
        names,
        [(e, [m.candidate for m in e.measured], [m.signals for m in e.measured]) for e in examples],
    )

    def with_order(chunk: RankedChunk) -> Signals:
        return {**chunk.signals, "order": weigh(order, chunk.signals)}

    weights = replace(RankingWeights.read(), order=order)
    firsts = [(e, with_order(e.ranked(weights, 0)[0])) for e in examples]
    weights = replace(weights, answer_unread=fit_answer("order", firsts))
    read = [(e, e.ranked(weights, MIN_READ)[:MIN_READ]) for e in examples]
    lists = [(e, [hit.candidate for hit in hits], list(map(with_order, hits))) for e, hits in read]
    reorder = fit_order(("order", "reranker"), lists)
    firsts = []
    for example, _, signals in lists:
        best = max(signals, key=lambda own: (exactness(own), weigh(reorder, own)))
        firsts.append((example, {**best, "reorder": weigh(reorder, best)}))
    return replace(weights, reorder=reorder, answer=fit_answer("reorder", firsts))


def left_out(
    examples: Sequence[Example], names: Sequence[str], reads: int = MIN_READ
) -> Iterator[Row]:
    """Yield each set's figures, with weights that were fitted on the other corpora."""
    for corpus in dict.fromkeys(example.questions.corpus for example in examples):
        weights = fit([e for e in examples if e.questions.corpus != corpus], names)
        own = [example for example in examples if example.questions.corpus == corpus]
        for name in dict.fromkeys(example.questions.name for example in own):
            results = []
            for example in (e for e in own if e.questions.name == name):
                hits = example.ranked(weights, reads)
                keys = [example.key(hit.candidate) for hit in hits]
                results.append((example.query, keys, score_of(hits[0].log_odds) if hits else 0.0))
            yield from quality_rows(name, results)


def ablations(examples: Sequence[Example]) -> Iterator[Row]:
    """Yield the means over the left-out sets, with all the signals and without each."""
    trials = [("As released", SIGNALS, MIN_READ), ("Without the reranker", SIGNALS, 0)]
    trials += [
        (f"Without {name}", tuple(other for other in SIGNALS if other != name), MIN_READ)
        for name in SIGNALS[1:]
    ]
    for label, names, reads in trials:
        rows = list(left_out(examples, names, reads))
        for figure in ("nDCG@10", "Balanced accuracy"):
            yield label, figure, fmean(value for _, column, value in rows if column == figure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--keep", type=Path, help="a folder that keeps the indexes for another run")
    parser.add_argument("--ablate", action="store_true", help="also leave out each signal")
    parser.add_argument("--keywords", action="store_true", help="fit a search with no vectors")
    options = parser.parse_args()
    names = KEYWORD_SIGNALS if options.keywords else SIGNALS
    with tempfile.TemporaryDirectory() as temporary:
        examples = measure(options.keep or Path(temporary), options.keywords)
        print_table(left_out(examples, names), 3)
        fit(examples, names).write(KEYWORD_WEIGHTS_FILE if options.keywords else WEIGHTS_FILE)
        if options.ablate and not options.keywords:
            print_table(ablations(examples), 4)


if __name__ == "__main__":
    main()
