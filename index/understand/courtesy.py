"""Leaving a question's greetings, apologies and polite phrases out of what is searched.

A courtesy is made of ordinary words, so only their context gives it away. The default reranker
reads the question, and a small network on its token states marks each word.
`python -m benchmarks.fit_courtesy` fits that network and writes courtesy.json.
"""

import json
import math
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from index.embedding.cross_encoder import OnnxCrossEncoder
from index.embedding.engines import Vectors

WEIGHTS_FILE = Path(__file__).with_name("courtesy.json")
# Words are dropped only if the odds that they are a courtesy are 20 to 1.
_CUT_COST = math.log(20)
# The log-odds of a word that must stay.
_CERTAIN = 1000.0
# A phrase in quotation marks counts as one word, and is always kept.
_WORD = re.compile(r'["“][^"“”]+["”]|\S+')


def word_states(model: OnnxCrossEncoder, text: str) -> tuple[list[str], Vectors]:
    """Return a text's words, and the mean state of each one's tokens, or zeros if it has none."""
    states, spans = model.token_states(text)
    starts, ends = np.array(spans).T
    words = list(_WORD.finditer(text))
    owns = np.array(
        [(ends > word.start()) & (ends <= word.end()) & (ends > starts) for word in words]
    )
    means = owns @ states / np.maximum(owns.sum(axis=1, keepdims=True), 1)
    return [word[0] for word in words], np.asarray(means, np.float32)


def without_courtesies(model: OnnxCrossEncoder, text: str, must_stay: Callable[[str], bool]) -> str:
    """Return the part of a question that asks something, or all of it if no part does."""
    if len(text.split()) < 2:
        return text
    words, states = word_states(model, text)
    # A word with no state is past the model's limit.
    stays = [
        must_stay(w) or w[0] in '"“' or not s.any() for w, s in zip(words, states, strict=True)
    ]
    start, end = asking_span(np.where(stays, -_CERTAIN, courtesy_odds(states)).tolist())
    kept = " ".join(words[start:end])
    return kept if (start or end < len(words)) and any(map(str.isalnum, kept)) else text


def asking_span(log_odds: list[float]) -> tuple[int, int]:
    """Return the start and end of the words to keep, given each one's odds of being a courtesy.

    Courtesies come before and after a question, so the words that are kept are one run.
    """
    if min(log_odds) >= 0:
        return 0, len(log_odds)
    sums = np.concatenate(([0], np.cumsum(log_odds)))
    # What is gained by dropping all the words before each place, and all those after it.
    before, after = sums - _CUT_COST, sums[-1] - sums - _CUT_COST
    before[0] = after[-1] = 0
    end = int(np.argmax(np.maximum.accumulate(before)[:-1] + after[1:])) + 1
    return int(np.argmax(before[:end])), end


def courtesy_odds(states: Vectors, layers: Sequence[Vectors] = ()) -> Vectors:
    """Return the log-odds that each word is a courtesy, by the fitted layers or the given ones."""
    hidden, hidden_bias, output, output_bias = layers or _read_layers()
    return (np.maximum(states @ hidden + hidden_bias, 0) @ output + output_bias)[:, 0]


@cache
def _read_layers() -> list[Vectors]:
    return [np.array(layer, np.float32) for layer in json.loads(WEIGHTS_FILE.read_text())]
