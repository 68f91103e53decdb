"""Vectors from an OpenAI-compatible endpoint."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from index.deadline import CircuitBreaker, DeadlineExceeded, call_within
from index.embedding.engines import Vectors, shorten
from index.embedding.probes import EVERYDAY_QUESTIONS, PROBES, UNRELATED_QUESTIONS
from index.errors import SunbaeError
from index.settings import EmbeddingSettings
from index.text.language import Language

# The deadline and the retries of a request that a search waits for, and of one for a sync.
_SEARCH_SECONDS, _SEARCH_RETRIES = 8, 1
_SYNC_SECONDS, _SYNC_RETRIES = 120, 4


class RemoteEmbedder:
    """An `Embedder` that sends its texts to an OpenAI-compatible endpoint."""

    def __init__(self, settings: EmbeddingSettings, key: str | None) -> None:
        self.name, self.max_tokens = settings.identity, settings.max_tokens
        self._settings, self._key = settings, key
        self._searches = CircuitBreaker(DeadlineExceeded)

    @cached_property
    def unrelated(self) -> float:
        """The cosine for unrelated texts, measured by embedding the probes at first use."""
        questions = self._embed(UNRELATED_QUESTIONS, self._settings.query_prompt)
        passages = self._embed(PROBES, self._settings.passage_prompt)
        return round(float(np.median(questions @ passages.T)), 2)

    def count_tokens(self, text: str) -> int:
        """Estimate high, at 2.5 bytes a token, since the endpoint's tokenizer is unknown."""
        return len((self._settings.passage_prompt + text).encode()) * 2 // 5 + 2

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return self._embed(texts, self._settings.passage_prompt, for_search=False)

    def embed_query(self, text: str) -> Vectors:
        truncated = text.encode()[: 2 * self.max_tokens].decode(errors="ignore")
        vector: Vectors = self._embed([truncated], self._settings.query_prompt)[0]
        return vector

    def mean_question(self, language: Language) -> Vectors:
        vectors = self._embed(EVERYDAY_QUESTIONS[language], self._settings.query_prompt)
        mean: Vectors = vectors.mean(axis=0)
        return mean

    @cached_property
    def _client(self) -> Any:
        import openai

        # Always pass a key, or the client would send OPENAI_API_KEY to this endpoint.
        return openai.OpenAI(base_url=self._settings.base_url, api_key=self._key or "none")

    def _request(self, texts: list[str], seconds: float, retries: int) -> Any:
        # The client's own timeout is the later one, and only ends a request that was abandoned.
        client = self._client.with_options(timeout=seconds + 1, max_retries=retries)
        create = partial(client.embeddings.create, model=self._settings.model, input=texts)
        return call_within(seconds, partial(create, encoding_format="float"))

    def _embed(self, texts: Sequence[str], prompt: str, for_search: bool = True) -> Vectors:
        request = partial(self._request, [prompt + text or "." for text in texts])
        try:
            if for_search:
                reply = self._searches.call(partial(request, _SEARCH_SECONDS, _SEARCH_RETRIES))
            else:
                reply = request(_SYNC_SECONDS, _SYNC_RETRIES)
            # Gemini leaves `index` out where it is 0, and some servers leave it out everywhere.
            has_indexes = any(item.index for item in reply.data)
            by_index = {
                (item.index or 0) if has_indexes else position: item.embedding
                for position, item in enumerate(reply.data)
            }
            vectors = np.array([by_index[position] for position in range(len(texts))], np.float32)
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
            if len(reply.data) != len(texts) or not np.all(np.isfinite(lengths) & (lengths > 0)):
                raise ValueError
        except Exception as error:  # A malformed reply can raise almost any type of error.
            host = urlsplit(self._settings.base_url or "").netloc.rpartition("@")[2]
            is_late = isinstance(error, DeadlineExceeded)
            cause = error if is_late else getattr(error, "status_code", type(error).__name__)
            raise SunbaeError(
                f"The embedding endpoint at {host} gave no vectors ({cause}); check that it is "
                "running, and [embedding]'s base_url, model and key."
            ) from None
        return shorten(vectors, self._settings.dimensions)
