"""The index's settings, and the strict base class for every package's settings."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from index.errors import UsageError

HTTP_URL = r"^https?://[^/\s]"
DEFAULT_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
DEFAULT_ENTAILMENT = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"


class StrictSettings(BaseModel):
    """Settings that refuse unknown keys, so that a misspelling cannot pass silently."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class EmbeddingSettings(StrictSettings):
    """The `[embedding]` table: which model makes the vectors, and where it runs."""

    model: str = "ibm-granite/granite-embedding-311m-multilingual-r2"
    # How many of a vector's first numbers are kept, for a model that is trained for that.
    dimensions: int | None = Field(default=None, ge=16)
    # An OpenAI-compatible endpoint that serves the model. The fields below apply only with one.
    base_url: str | None = Field(default=None, pattern=HTTP_URL)
    api_key_env: str | None = None
    max_tokens: int = Field(default=512, ge=64)
    query_prompt: str = ""
    passage_prompt: str = ""

    @model_validator(mode="before")
    @classmethod
    def _shorten_the_default(cls, given: Any) -> Any:
        """Keep half of the default model's 768 numbers, which ranks as well in half the room."""
        is_default = isinstance(given, dict) and not given.keys() & {"model", "base_url"}
        return {"dimensions": 384} | given if is_default else given

    @property
    def identity(self) -> str:
        """A model name that is equal for any settings that give the same passage vectors."""
        served = f" (served, {self.max_tokens}, {self.passage_prompt!r})" if self.base_url else ""
        return self.model + served + (f" ({self.dimensions} dimensions)" if self.dimensions else "")


class ChromaSettings(StrictSettings):
    """The `[chroma]` table. With no `url`, Chroma runs embedded in this process."""

    url: str | None = Field(default=None, pattern=HTTP_URL)
    collection: str = "sunbae"
    tenant: str = "default_tenant"
    database: str = "default_database"
    # The environment variable that holds the server's API key.
    api_key_env: str | None = None


class SearchSettings(StrictSettings):
    """The `[search]` table."""

    # The company's own terms, each with its synonyms.
    glossary: dict[str, str | tuple[str, ...]] = Field(default={})
    # A sentence-transformers cross-encoder that reads the best hits, or "none".
    reranker: str = DEFAULT_RERANKER
    # A model that tells whether one sentence follows from another, or "none".
    entailment: str = DEFAULT_ENTAILMENT

    @property
    def has_reranker(self) -> bool:
        return self.reranker not in ("", "none")


def read_api_key(variable: str | None, environ: Mapping[str, str]) -> str | None:
    """Return the key in an environment variable, or None if no variable is named.

    Raises `UsageError` if the variable is named but unset or empty.
    """
    key = environ.get(variable, "").strip() if variable else None
    if key == "":
        raise UsageError(f"{variable} is not set; put the key there, or in the home's .env.")
    return key
