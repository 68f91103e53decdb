"""The reranker: a cross-encoder that reads the question together with each of the best chunks."""

from collections.abc import Sequence
from threading import Lock

from index.embedding.cross_encoder import CrossEncoder, OnnxCrossEncoder, open_cross_encoder
from index.search.candidates import Candidate
from index.search.focus import FocusFinder
from index.settings import DEFAULT_RERANKER
from index.text.markup import prose
from index.understand.query import ParsedQuery

# The fewest and the most hits that are read. Between them, a search reads as many as it returns.
MIN_READ, MAX_READ = 6, 10
# How much of a chunk and of its header is read, in bytes of UTF-8: about 150 and 25 tokens in
# either language. Reading twice as much costs twice the time, and ranks no better.
_TEXT_BYTES, _HEADER_BYTES = 700, 120
# The most of a question that is read, so that a long one leaves room for the chunk.
_QUESTION_CHARACTERS = 400


class Reranker:
    """Loads the configured cross-encoder at first use. Safe to share between threads."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = Lock()
        self._models: dict[str, CrossEncoder] = {}

    def read(
        self, question: ParsedQuery, focus: FocusFinder, candidates: Sequence[Candidate]
    ) -> list[float]:
        """Return the model's logit for the part of each chunk that matches the question best."""
        passages = [
            f"{prose(c.header).encode()[-_HEADER_BYTES:].decode(errors='ignore')}\n"
            + focus.window(prose(c.text), _TEXT_BYTES)
            for c in candidates
        ]
        return self._model(self._name).logits(question.text[:_QUESTION_CHARACTERS], passages)

    def courtesy_tagger(self) -> OnnxCrossEncoder | None:
        """Return the model that courtesies are told with: the default, whichever one reranks."""
        model = self._model(DEFAULT_RERANKER)
        return model if isinstance(model, OnnxCrossEncoder) else None

    def _model(self, name: str) -> CrossEncoder:
        with self._lock:
            if name not in self._models:
                self._models[name] = open_cross_encoder(name)
            return self._models[name]
