"""Fits the network that marks a question's courtesies: `python -m benchmarks.fit_courtesy`.

It wraps real questions in the phrases of questions/courtesies.toml, so each word's label is known.
It reports on questions and phrases that a first fit did not see, and then fits on all of them.
"""

import json
import random
import re
import tomllib
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier

from benchmarks import datasets
from benchmarks.harness import print_table
from index.embedding.cross_encoder import OnnxCrossEncoder
from index.embedding.prepared import load_prepared
from index.settings import DEFAULT_RERANKER
from index.text.language import question_language
from index.text.terms import Analyzer
from index.understand.courtesy import WEIGHTS_FILE, asking_span, courtesy_odds, word_states

_EXAMPLES = 4000
# One in this many questions and phrases is held out.
_HELD_OUT = 4
# Dropping a word that asks does more harm than keeping a polite one, so it weighs this much more.
_ASKING_WEIGHT = 3
# Korean question endings, each with the ending of its indirect form.
_INDIRECT = {"나요?": "는지", "인가요?": "인지", "인가?": "인지", "예요?": "인지", "는가?": "는지"}


def real_questions() -> dict[str, list[str]]:
    """Questions with no courtesy, by language. The workplace test file is not among them."""
    texts = [
        query.text
        for name in ("clef", "tts", "sample")
        for language in ("en", "ko")
        for query in datasets.labelled(name, language)
    ]
    for name in ("ko-nomiracl", "ko-autorag", "en-mtrag", "en-hotpotqa"):
        lines = datasets.read_lines(datasets.DATA / "retrieval" / name / "queries.jsonl")
        texts += [line["text"] for line in lines[:100]]
    lines = datasets.read_lines(datasets.DATA / "questions" / "korean-workplace.jsonl")
    texts += [
        line.get("meant", line["question"])
        for line in lines
        if line["kind"] != "polite" and not line["question"].startswith("안녕")
    ]
    by_language: dict[str, list[str]] = {}
    for text in (text for text in texts if '"' not in text and "“" not in text):
        by_language.setdefault(question_language(text).value, []).append(" ".join(text.split()))
    return by_language


def examples(
    questions: list[str], phrases: dict[str, list[str]], count: int, analyzer: Analyzer
) -> Iterator[list[tuple[str, bool]]]:
    """Yield questions as words, each with whether it is a courtesy."""
    rng = random.Random(0)
    for _ in range(count):
        question, frame, draw = rng.choice(questions), "{}", rng.random()
        nouns = [
            t.form for t in analyzer.tokens(question) if t.tag in ("NNG", "NNP", "SL") and t.len > 1
        ]
        ending = next(filter(question.endswith, _INDIRECT), None)
        if draw < 0.3 and nouns:
            longest = sorted(nouns, key=len)[-4:] if question.isascii() else nouns
            start = rng.randrange(len(longest))
            question = " ".join(longest[start : start + rng.randint(1, 3)])
            frame = rng.choice(phrases["topic"]) if draw < 0.2 else frame
        elif draw < 0.7 and ending:
            question = question.removesuffix(ending) + _INDIRECT[ending]
            frame = rng.choice(phrases["indirect"])
        elif draw < 0.45 and question.isascii():
            question, frame = question[0].lower() + question[1:], rng.choice(phrases["indirect"])
        if frame == "{}" and draw > 0.8:
            question = f"{rng.choice(phrases['situation'])} {question}"
        before = rng.sample(phrases["before"], rng.choice((0, 0, 1, 1, 2)))
        after = rng.sample(phrases["after"], rng.choice((0, 0, 1)))
        # What is joined to the question's last word, such as a particle, counts as part of it.
        start, joined, end = re.split(r"\{\}(\S*)", " ".join((*before, frame, *after)))
        parts = ((start, True), (question + joined, False), (end, True))
        yield [(word, label) for part, label in parts for word in part.split()]


def labelled_states(model: OnnxCrossEncoder, held_out: bool) -> tuple[list[Any], list[bool]]:
    """Return each example's word states, and all the words' labels, held out or not."""

    def part(items: list[str]) -> list[str]:
        return [item for n, item in enumerate(items) if (n % _HELD_OUT == 0) == held_out]

    phrases = tomllib.loads((datasets.QUESTIONS / "courtesies.toml").read_text("utf-8"))
    analyzer, states, labels = Analyzer(), [], []
    for language, questions in real_questions().items():
        own = {name: part(items) for name, items in phrases[language].items()}
        count = _EXAMPLES // (_HELD_OUT if held_out else 1) // (1 if language == "ko" else 3)
        for example in examples(part(questions), own, count, analyzer):
            states.append(word_states(model, " ".join(word for word, _ in example))[1])
            labels += [label for _, label in example]
    return states, labels


def fit(states: list[Any], labels: list[bool]) -> list[Any]:
    """Return the weights and the bias of the hidden layer, and then those of the output.

    A linear model drops more of the words that ask, and leaves others so near the line that a
    CPU's rounding decides them.
    """
    network = MLPClassifier((64,), alpha=0.3, random_state=0, max_iter=30)
    network.fit(np.concatenate(states), labels, sample_weight=np.where(labels, 1, _ASKING_WEIGHT))
    return [part for pair in zip(network.coefs_, network.intercepts_, strict=True) for part in pair]


def main() -> None:
    model = OnnxCrossEncoder(load_prepared(DEFAULT_RERANKER, "reranker"))
    seen, (states, labels) = labelled_states(model, False), labelled_states(model, True)
    first, marked = fit(*seen), []
    for example in states:
        start, end = asking_span(courtesy_odds(example, first).tolist())
        marked += [not start <= place < end for place in range(len(example))]
    dropped, is_courtesy = np.array(marked), np.array(labels)
    shares = {
        "Courtesies dropped": dropped[is_courtesy],
        "Other words kept": ~dropped[~is_courtesy],
    }
    print_table(((row, "Held out", share.mean()) for row, share in shares.items()), 3)
    final = fit(seen[0] + states, seen[1] + labels)
    rounded = [layer.astype(float).round(3).tolist() for layer in final]
    WEIGHTS_FILE.write_text(json.dumps(rounded, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
