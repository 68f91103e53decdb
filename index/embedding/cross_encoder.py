"""Running a cross-encoder: a model that reads a question and a passage together."""

from collections.abc import Sequence
from threading import Lock
from typing import Protocol

import numpy as np

from index.embedding.engines import Vectors, map_on_cores, open_session
from index.embedding.prepared import PreparedModel, load_prepared

# The most tokens of a passage that are read. The reranker's passages have about this many in prose,
# but twice as many in ids, tables and logs, which would then take over twice the time.
_PASSAGE_TOKENS = 175


class CrossEncoder(Protocol):
    """Judges passages against a question. Safe to share between threads."""

    def logits(self, question: str, passages: Sequence[str]) -> list[float]:
        """Return, for each passage, the log-odds that it answers the question."""


def open_cross_encoder(name: str) -> CrossEncoder:
    """Load a cross-encoder in ONNX Runtime, or in PyTorch if it could not be exported."""
    prepared = load_prepared(name, "reranker")
    return OnnxCrossEncoder(prepared) if prepared.graph.exists() else TorchCrossEncoder(prepared)


def open_entailment(name: str) -> CrossEncoder:
    """Load a model whose logits say whether each "passage" follows from the "question"."""
    return OnnxCrossEncoder(load_prepared(name, "entailment model"))


class OnnxCrossEncoder:
    """Runs the exported model on the CPU, one unpadded pair on each core."""

    def __init__(self, prepared: PreparedModel) -> None:
        self._prepared = prepared
        self._session = open_session(prepared)
        self._inputs = [given.name for given in self._session.get_inputs()]

    def logits(self, question: str, passages: Sequence[str]) -> list[float]:
        limit = len(self._prepared.encode(question).ids) + _PASSAGE_TOKENS

        def judge(passage: str) -> float:
            pair = self._prepared.encode(question, passage)
            return float(self._run("logit", pair.ids, pair.type_ids, limit)[0])

        return map_on_cores(judge, passages)

    def token_states(self, text: str) -> tuple[Vectors, list[tuple[int, int]]]:
        """Return the state of each of a text's tokens in the middle layer, and the token's span."""
        tokens = self._prepared.encode(text)
        states = self._run("states", tokens.ids, tokens.type_ids)
        return states, tokens.offsets[: len(states)]

    def _run(
        self, output: str, ids: list[int], types: list[int], limit: int | None = None
    ) -> Vectors:
        given = {"ids": self._prepared.clip(ids, limit), "types": self._prepared.clip(types, limit)}
        feed = {name: np.array([given[name]], np.int64) for name in self._inputs}
        return np.asarray(self._session.run([output], feed)[0][0], np.float32)


class TorchCrossEncoder:
    """Runs the model with PyTorch."""

    def __init__(self, prepared: PreparedModel) -> None:
        import sentence_transformers
        from torch.nn import Identity

        model = sentence_transformers.CrossEncoder(prepared.name, activation_fn=Identity())
        self._model, self._lock = model.float(), Lock()

    def logits(self, question: str, passages: Sequence[str]) -> list[float]:
        pairs = [(question, passage) for passage in passages]
        with self._lock:
            return list(self._model.predict(pairs, batch_size=1, show_progress_bar=False).tolist())
