"""`Index`: the catalog, Chroma and the models that fill them, opened together."""

import json
from collections.abc import Mapping
from pathlib import Path

from index.embedding.embedder import Embedder, SentenceEmbedder, open_embedder
from index.settings import ChromaSettings, EmbeddingSettings, read_api_key
from index.store.catalog import Catalog
from index.store.chroma import Chroma
from index.text.terms import Analyzer


class Index:
    """The catalog and Chroma in one folder. Opening it loads no model and no Chroma client."""

    def __init__(
        self,
        folder: Path,
        embedder: Embedder | EmbeddingSettings,
        chroma: ChromaSettings | None = None,
        analyzer: Analyzer | None = None,
        environ: Mapping[str, str] | None = None,
    ) -> None:
        self.folder = folder
        self.analyzer = analyzer or Analyzer()
        self._environ = environ or {}
        chroma = chroma or ChromaSettings()
        self.chroma = Chroma(
            folder / "chroma", chroma, read_api_key(chroma.api_key_env, self._environ)
        )
        self._embedders: dict[str, Embedder] = {}
        self.set_target_embedder(embedder)
        self.catalog = Catalog(folder / "catalog.sqlite")

    def set_target_embedder(self, embedder: Embedder | EmbeddingSettings) -> None:
        """Set the model that the next sync will switch the index to, if it is not in use yet."""
        if isinstance(embedder, EmbeddingSettings):
            settings, embedder = embedder, open_embedder(embedder, self._environ)
        elif isinstance(embedder, SentenceEmbedder):
            settings = embedder.settings
        else:
            settings = EmbeddingSettings(model=embedder.name)
        self.target_embedder = self._embedders.setdefault(embedder.name, embedder)
        self.target_settings = settings.model_dump_json()

    @property
    def embedder(self) -> Embedder:
        """The model that made the index's vectors. Until a sync, it may differ from the target."""
        name = self.catalog.meta("model") or self.target_embedder.name
        if name not in self._embedders:
            stored = json.loads(self.catalog.meta("embedding") or "{}")
            settings = EmbeddingSettings(**{"model": name} | stored)
            self._embedders[name] = open_embedder(settings, self._environ)
        return self._embedders[name]

    def close(self) -> None:
        self.chroma.close()
        self.catalog.close()
