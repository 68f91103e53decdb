"""Optional reordering of the best hits by a cross-encoder."""

from dataclasses import replace
from threading import Lock
from typing import Any

from index.errors import SunbaeError
from index.search.hit import Hit
from index.text.markup import without_link_targets

# Each one costs a pass of the model.
RERANKED = 8
# Its logit is added to a hit's strength. Alone it ranks worse than the signals do.
_WEIGHT = 0.05


class Reranker:
    """Reorders hits with a cross-encoder, loaded at first use. Safe to share between threads."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = Lock()
        self._model: Any = None

    def reorder(self, query: str, hits: list[Hit]) -> list[Hit]:
        """Return the hits with the first `RERANKED` of them reordered.

        Each position keeps its score, so the scores still descend and keep their scale.
        """
        best, rest = hits[:RERANKED], hits[RERANKED:]
        if len(best) < 2:
            return hits
        pairs = [(query, without_link_targets(f"{hit.title}\n{hit.passage}")) for hit in best]
        with self._lock:
            self._model = self._model or self._load()
            logits = self._model.predict(pairs, batch_size=1, show_progress_bar=False).tolist()
        judged = zip(logits, best, strict=True)
        ordered = sorted(judged, key=lambda pair: -_WEIGHT * pair[0] - pair[1].strength)
        return [
            replace(hit, score=place.score, signals=(*hit.signals, ("reranker", round(logit, 4))))
            for place, (logit, hit) in zip(best, ordered, strict=True)
        ] + rest

    def _load(self) -> Any:
        from sentence_transformers import CrossEncoder
        from torch.nn import Identity

        try:
            return CrossEncoder(self._name, activation_fn=Identity()).float()
        except (OSError, ValueError) as error:
            raise SunbaeError(
                f"The reranker {self._name} cannot be loaded; check [search] reranker and the "
                "connection to huggingface.co."
            ) from error
