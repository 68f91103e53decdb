"""The index's settings, and the strictness that every package's settings share."""

from collections.abc import Mapping

from pydantic import BaseModel, ConfigDict, Field

from index.errors import UsageError

HTTP_URL = r"^https?://[^/\s]"


class StrictSettings(BaseModel):
    """Settings that refuse unknown keys, so that a misspelling cannot pass silently."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class EmbeddingSettings(StrictSettings):
    model: str = "ibm-granite/granite-embedding-107m-multilingual"
    # An OpenAI-compatible endpoint that serves the model. The keys below are for that alone.
    base_url: str | None = Field(default=None, pattern=HTTP_URL)
    api_key_env: str | None = None
    max_tokens: int = Field(default=512, ge=64)
    query_prompt: str = ""
    passage_prompt: str = ""

    @property
    def identity(self) -> str:
        """The same for settings that give the same vectors."""
        served = f" (served, {self.max_tokens}, {self.passage_prompt!r})" if self.base_url else ""
        return self.model + served


class ChromaSettings(StrictSettings):
    url: str | None = Field(default=None, pattern=HTTP_URL)
    collection: str = "sunbae"
    tenant: str = "default_tenant"
    database: str = "default_database"
    # The variable that holds a server's key.
    api_key_env: str | None = None


class SearchSettings(StrictSettings):
    # The company's own terms, each with the other names that it goes by.
    glossary: dict[str, str | tuple[str, ...]] = Field(default={})
    # A sentence-transformers cross-encoder that reorders the best hits.
    reranker: str | None = None


def read_api_key(variable: str | None, environ: Mapping[str, str]) -> str | None:
    """The key that an `api_key_env` names, if it names one."""
    key = environ.get(variable, "").strip() if variable else None
    if key == "":
        raise UsageError(f"{variable} is not set; put the key there, or in the home's .env.")
    return key
