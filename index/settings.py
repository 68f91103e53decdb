"""The index's settings, and the strictness that every package's settings share."""

from pydantic import BaseModel, ConfigDict


class Strict(BaseModel):
    """Settings that refuse unknown keys, so that a misspelling cannot pass silently."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class EmbeddingSettings(Strict):
    model: str = "ibm-granite/granite-embedding-107m-multilingual"


class ChromaSettings(Strict):
    url: str | None = None
    collection: str = "sunbae"
