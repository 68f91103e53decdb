"""The index's settings, and the strictness that every package's settings share."""

from pydantic import BaseModel, ConfigDict, Field

HTTP_URL = r"^https?://[^/\s]"


class Strict(BaseModel):
    """Settings that refuse unknown keys, so that a misspelling cannot pass silently."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class EmbeddingSettings(Strict):
    model: str = "ibm-granite/granite-embedding-107m-multilingual"


class ChromaSettings(Strict):
    url: str | None = Field(default=None, pattern=HTTP_URL)
    collection: str = "sunbae"


class SearchSettings(Strict):
    # The company's own terms, each with the other names that it goes by.
    glossary: dict[str, str | tuple[str, ...]] = Field(default={})
    # A sentence-transformers cross-encoder that reorders the best hits.
    reranker: str | None = None
