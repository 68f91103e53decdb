"""Telling whether two questions ask the same thing, with no chat model.

Vectors cannot: "sick leave" is nearer to "annual leave" than its Korean translation is. So the
nearest few are read by an entailment model, in both directions. `python -m benchmarks.fit_matching`
fits the weights and the bars, and writes matching.json.
"""

import json
import logging
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock

import numpy as np

from index.curation.sentences import letters_of
from index.curation.vectors import sentence_vectors, similarities
from index.embedding.cross_encoder import CrossEncoder, OnnxCrossEncoder, open_entailment
from index.embedding.engines import Vectors
from index.errors import SunbaeError
from index.settings import SearchSettings
from index.store.catalog import Catalog
from index.store.index import Index
from index.text.language import question_language

WEIGHTS_FILE = Path(__file__).with_name("matching.json")
# How many of the nearest questions the entailment model reads.
_MAX_READ = 3
# A longer text is more than a rewording of a stored question, and slow to read.
_MAX_CHARACTERS = 1000
# After the model has failed to load, questions do not wait for another try for this long.
_RETRY_SECONDS = 600
# Questions wait this long for another thread's loading: enough to read the model from disk, but
# not to download it.
_WAIT_SECONDS = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class MatchWeights:
    """The linear model of the log-odds that two questions are the same, and its bars."""

    weights: dict[str, float]
    # The log-odds from which a verified answer is given, and from which a pin applies.
    same_from: float
    similar_from: float
    # A pair that is less similar than this is not read.
    min_similarity: float
    # The mean of the reranker's token states, which all tokens share and so says nothing.
    mean_state: list[float]


@cache
def match_weights() -> MatchWeights:
    return MatchWeights(**json.loads(WEIGHTS_FILE.read_text()))


def has_questions(catalog: Catalog) -> bool:
    """Whether there is any verified answer or pin."""
    sql = "SELECT 1 FROM verified_answers UNION ALL SELECT 1 FROM marks WHERE mark = 'pin'"
    return bool(catalog.one(sql))


class MeaningMatcher:
    """Compares questions, and sentences. Its model is loaded at first use. Thread-safe."""

    def __init__(
        self, index: Index, settings: SearchSettings, tagger: Callable[[], OnnxCrossEncoder | None]
    ) -> None:
        """`tagger` loads the model whose token states are compared, or returns None."""
        self._index, self._name, self._tagger = index, settings.entailment, tagger
        self._lock = Lock()
        self._model: CrossEncoder | None = None
        self._retry_at = self._wait_until = 0.0
        # Cached, because a question is searched several times, and conflicts are listed again.
        self._entailments = lru_cache(16_384)(self._compute_entailments)

    def load(self, always_wait: bool = True) -> CrossEncoder | None:
        """Return the entailment model, or None if it is turned off or cannot be loaded.

        Without `always_wait`, also return None while another thread takes long to load it.
        """
        seconds = -1 if always_wait else max(self._wait_until - time.monotonic(), 0)
        if self._model is None and self._lock.acquire(timeout=seconds):
            try:
                is_due = self._name not in ("", "none") and time.monotonic() >= self._retry_at
                if self._model is None and is_due:
                    self._wait_until = time.monotonic() + _WAIT_SECONDS
                    self._model = open_entailment(self._name)
            except SunbaeError as error:
                self._retry_at = time.monotonic() + _RETRY_SECONDS
                log.warning("%s Verified answers and pins need the very same words.", error)
            finally:
                self._lock.release()
        return self._model

    def load_if_needed(self) -> bool:
        """Load the model if there is any verified answer or pin, and return whether that worked."""
        return has_questions(self._index.catalog) and self.load() is not None

    def same_questions(self, wordings: Sequence[str], stored: Sequence[str]) -> list[str]:
        """Return the stored questions that ask just what this one does, the surest first.

        `wordings` are the question as typed, and last as it is searched.
        """
        return self._matches(wordings, stored, match_weights().same_from)

    def similar_questions(self, question: str, stored: Sequence[str]) -> list[str]:
        """Like `same_questions`, with a lower bar."""
        return self._matches([question], stored, match_weights().similar_from)

    def entailments(self, one: str, other: str) -> tuple[float, float]:
        """Return the log-odds that each sentence follows from the other, or raise if unknown."""
        if not self.load():
            raise SunbaeError("Comparing sentences needs a model; check [search] entailment.")
        return self._entailments(one, other)

    def similarities(self, question: str, others: Sequence[str]) -> Vectors:
        """Return how near each of the others is to a question, by their vectors."""
        vectors = sentence_vectors(self._index, [question, *others])
        return similarities(self._index, vectors[1:], vectors[0])

    def signals(
        self, one: str, other: str, similarity: float, mean_state: Vectors
    ) -> dict[str, float] | None:
        """Return what the weights are applied to, or None without the models."""
        if not (self.load(always_wait=False) and (tagger := self._tagger())):
            return None
        entailments = self._entailments(one, other)
        first, second = (_unit(word_piece_states(tagger, t) - mean_state) for t in (one, other))
        cosines = first @ second.T
        return {
            "stronger_entailment": max(entailments),
            "weaker_entailment": min(entailments),
            "similarity": similarity,
            # High for the same words with one swapped, which vectors take for the same question.
            "shared_tokens": float(cosines.max(axis=0).mean() + cosines.max(axis=1).mean()) / 2,
            "is_translated": float(question_language(one) is not question_language(other)),
        }

    def _matches(self, wordings: Sequence[str], stored: Sequence[str], bar: float) -> list[str]:
        question, typed = wordings[-1], set(map(letters_of, wordings))
        if exact := [text for text in stored if letters_of(text) in typed]:
            return exact
        # Questions about 2026 and 2027, or PAY-12 and PAY-13, differ whatever a model says.
        others = [text for text in dict.fromkeys(stored) if _have_same_numbers(question, text)]
        if not others or len(question) > _MAX_CHARACTERS:
            return []
        try:
            nearness = self.similarities(question, others)
            nearest = np.argsort(-nearness)[:_MAX_READ]
            read = [n for n in nearest if nearness[n] >= match_weights().min_similarity]
            odds = {
                others[n]: self._log_odds(question, others[n], float(nearness[n])) for n in read
            }
        except SunbaeError as error:
            # The search that follows reports a failing model to the asker.
            log.debug("%s", error)
            return []
        return sorted((text for text in odds if odds[text] >= bar), key=lambda t: -odds[t])

    def _compute_entailments(self, one: str, other: str) -> tuple[float, float]:
        assert self._model is not None
        return self._model.logits(one, [other])[0], self._model.logits(other, [one])[0]

    def _log_odds(self, one: str, other: str, similarity: float) -> float:
        fitted = match_weights()
        signals = self.signals(one, other, similarity, np.array(fitted.mean_state))
        if signals is None:
            return -np.inf
        return sum(weight * signals.get(name, 1) for name, weight in fitted.weights.items())


def word_piece_states(tagger: OnnxCrossEncoder, text: str) -> Vectors:
    """Return the states of a text's tokens, without those of punctuation if it has any others."""
    states, spans = tagger.token_states(text)
    words = [n for n, (start, end) in enumerate(spans) if any(map(str.isalnum, text[start:end]))]
    return states[words] if words else states


def _unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)


def _have_same_numbers(one: str, other: str) -> bool:
    first, second = (set(re.findall(r"\d+", letters_of(text))) for text in (one, other))
    # A 1 on one side alone is often a word on the other: "1년에" is "a year".
    return first ^ second <= {"1"}
