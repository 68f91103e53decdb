"""The `Embedder` interface, and its implementation for a local sentence-transformers model."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from threading import RLock
from typing import Protocol

import numpy as np

from index.embedding.engines import (
    EmbeddingEngine,
    OnnxEngine,
    TorchEngine,
    Vectors,
    has_gpu,
    shorten,
)
from index.embedding.model_cache import reading_model
from index.embedding.prepared import PreparedModel, load_prepared
from index.embedding.remote import RemoteEmbedder
from index.settings import EmbeddingSettings, read_api_key
from index.text.language import Language


class Embedder(Protocol):
    """Turns text into unit vectors. Safe to share between threads, and cheap until first used."""

    @property
    def name(self) -> str:
        """The name under which this model's vectors are stored."""

    @property
    def max_tokens(self) -> int:
        """The most tokens that one passage may have."""

    @property
    def unrelated(self) -> float:
        """The cosine that this model gives to texts with nothing in common."""

    def count_tokens(self, text: str) -> int:
        """Count a passage's tokens, including the model's prompt and special tokens."""

    def embed_passages(self, texts: Sequence[str]) -> Vectors: ...

    def embed_query(self, text: str) -> Vectors: ...

    def mean_question(self, language: Language) -> Vectors:
        """Return the mean vector of everyday questions that have nothing to do with a company."""


def open_embedder(settings: EmbeddingSettings, environ: Mapping[str, str]) -> Embedder:
    """Return a remote embedder if the settings have a `base_url`, else a local one."""
    if settings.base_url is None:
        return SentenceEmbedder(settings.model, settings.dimensions)
    return RemoteEmbedder(settings, read_api_key(settings.api_key_env, environ))


class SentenceEmbedder:
    """An `Embedder` that runs a sentence-transformers model locally, loaded at first use."""

    def __init__(self, model: str, dimensions: int | None = None) -> None:
        self.settings = EmbeddingSettings(model=model, dimensions=dimensions)
        self.name = self.settings.identity
        self._load_lock = RLock()

    @property
    def max_tokens(self) -> int:
        return self._model().card.max_tokens

    @property
    def unrelated(self) -> float:
        return self._model().card.unrelated

    def count_tokens(self, text: str) -> int:
        model = self._model()
        return model.count_tokens(model.card.passage_prompt + text)

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        with self._load_lock:
            engine = self._bulk_engine
        return shorten(
            engine.embed(texts, self._model().card.passage_prompt), self.settings.dimensions
        )

    def embed_query(self, text: str) -> Vectors:
        with self._load_lock:
            engine = self._engine
        vectors = engine.embed([text], self._model().card.query_prompt)
        vector: Vectors = shorten(vectors, self.settings.dimensions)[0]
        return vector

    def mean_question(self, language: Language) -> Vectors:
        model = self._model()
        with reading_model(model.folder):
            vectors = np.load(model.everyday_file(language))
        mean: Vectors = shorten(vectors, self.settings.dimensions).mean(axis=0)
        return mean

    def _model(self) -> PreparedModel:
        with self._load_lock:
            return self._prepared

    @cached_property
    def _prepared(self) -> PreparedModel:
        return load_prepared(self.settings.model)

    @cached_property
    def _engine(self) -> EmbeddingEngine:
        """The engine for queries: ONNX Runtime, or PyTorch if the model could not be exported."""
        model = self._prepared
        return OnnxEngine(model) if model.graph.exists() else TorchEngine(model)

    @cached_property
    def _bulk_engine(self) -> EmbeddingEngine:
        """The engine for passages: PyTorch if there is a GPU, else the same as for queries."""
        exported = self._prepared.graph.exists()
        return TorchEngine(self._prepared) if exported and has_gpu() else self._engine
