"""Turning text into vectors with a sentence-transformers model."""

from collections.abc import Sequence
from threading import Lock
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from index.errors import SunbaeError

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    """Gives unit vectors. Safe to share between threads, and cheap until it is first used."""

    @property
    def name(self) -> str: ...

    @property
    def max_tokens(self) -> int: ...

    def count_tokens(self, text: str) -> int: ...

    def embed_passages(self, texts: Sequence[str]) -> Vectors: ...

    def embed_query(self, text: str) -> Vectors: ...


class SentenceEmbedder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._lock = Lock()
        self._loaded: Any = None
        self._counter: Any = None

    @property
    def _model(self) -> Any:
        with self._lock:
            if self._loaded is None:
                from sentence_transformers import SentenceTransformer
                from tokenizers import Tokenizer

                try:
                    model = SentenceTransformer(self.name, model_kwargs={"dtype": "float32"})
                except OSError as error:
                    raise SunbaeError(
                        f"The embedding model {self.name} cannot be loaded."
                    ) from error
                self._counter = Tokenizer.from_str(model.tokenizer.backend_tokenizer.to_str())
                self._counter.no_truncation()
                self._counter.no_padding()
                self._loaded = model
            return self._loaded

    @property
    def max_tokens(self) -> int:
        return int(self._model.max_seq_length)

    def count_tokens(self, text: str) -> int:
        return len(self._model and self._counter.encode(text))

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        vectors = self._model.encode_document(list(texts), batch_size=1, normalize_embeddings=True)
        return np.asarray(vectors, dtype=np.float32)

    def embed_query(self, text: str) -> Vectors:
        return np.asarray(self._model.encode_query(text, normalize_embeddings=True), np.float32)
