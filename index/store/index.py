"""The index as its readers see it."""

import json
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from index.document import KINDS, Document
from index.embedding.embedder import Embedder, open_embedder
from index.errors import SunbaeError, UsageError
from index.filters import Filters
from index.reports.coverage import (
    LAST_SUCCESS,
    Coverage,
    DocumentStatus,
    Problem,
    read_coverage,
    read_document_status,
    read_problems,
)
from index.search.candidates import SearchScope
from index.search.hit import Hit
from index.search.scoring import behind_prose
from index.search.searcher import Searcher
from index.settings import ChromaSettings, EmbeddingSettings, SearchSettings, read_api_key
from index.store.catalog import Catalog
from index.store.chroma import Chroma
from index.store.documents import find_document, newest_documents, read_documents
from index.text.terms import Analyzer
from index.viewer import Viewer

MAX_QUERY_CHARACTERS = 10_000
MAX_HITS = 1000


class Index:
    """The catalog and Chroma in one folder. Opening it loads no model and no Chroma client."""

    def __init__(
        self,
        folder: Path,
        embedder: Embedder | EmbeddingSettings,
        chroma: ChromaSettings | None = None,
        search: SearchSettings | None = None,
        analyzer: Analyzer | None = None,
        environ: Mapping[str, str] | None = None,
    ) -> None:
        self.folder = folder
        self.analyzer = analyzer or Analyzer()
        self._search, self._environ = search or SearchSettings(), environ or {}
        chroma = chroma or ChromaSettings()
        self.chroma = Chroma(
            folder / "chroma", chroma, read_api_key(chroma.api_key_env, self._environ)
        )
        self._embedders: dict[str, Embedder] = {}
        self._searchers: dict[str, Searcher] = {}
        self.set_target_embedder(embedder)
        self.catalog = Catalog(folder / "catalog.sqlite")

    def set_target_embedder(self, embedder: Embedder | EmbeddingSettings) -> None:
        """Name the model that the next sync is to make the index's own."""
        if isinstance(embedder, EmbeddingSettings):
            settings, embedder = embedder, open_embedder(embedder, self._environ)
        else:
            settings = EmbeddingSettings(model=embedder.name)
        self.target_embedder = self._embedders.setdefault(embedder.name, embedder)
        self.target_settings = settings.model_dump_json()

    @property
    def embedder(self) -> Embedder:
        """The model that made the index's vectors."""
        name = self.catalog.meta("model") or self.target_embedder.name
        if name not in self._embedders:
            stored = json.loads(self.catalog.meta("embedding") or "{}")
            settings = EmbeddingSettings(**{"model": name} | stored)
            self._embedders[name] = open_embedder(settings, self._environ)
        return self._embedders[name]

    def search(
        self,
        query: str,
        *,
        viewer: Viewer,
        k: int = 5,
        filters: Filters | None = None,
        context: str = "",
    ) -> list[Hit]:
        """The best `k` documents, one hit each. People are found only when asked for by kind.

        `context` is the conversation that the query goes on from.
        """
        if not 1 <= k <= MAX_HITS:
            raise UsageError(f"k is {k}; ask for 1 to {MAX_HITS:,} hits.")
        query = self.checked_query(query)
        if not query:
            return []
        filters = filters or Filters()
        kinds = filters.kinds or tuple(kind for kind in KINDS if kind != "person")
        hits: list[Hit] = []
        # Code and prose are ranked apart, and meet by their scores.
        for (code,) in self.catalog.all("SELECT code FROM totals WHERE chunks ORDER BY code"):
            if own := tuple(kind for kind in kinds if (kind == "code") == code):
                scope = SearchScope(*replace(filters, kinds=own).condition(viewer))
                found = self._searcher().search(query, scope, k, context, bool(code))
                hits += behind_prose(found, hits[0]) if hits else found
        return sorted(hits, key=lambda hit: -hit.score)[:k]

    def checked_query(self, query: str) -> str:
        """The query in the index's Unicode form. Raises if it, or the index, cannot be searched."""
        if len(query) > MAX_QUERY_CHARACTERS:
            raise UsageError(f"The query is over {MAX_QUERY_CHARACTERS:,} characters; shorten it.")
        if not self.catalog.one("SELECT 1 FROM documents"):
            raise SunbaeError("The index is empty; run `sunbae add PATH` or `sunbae sync` first.")
        return unicodedata.normalize("NFC", query.encode(errors="replace").decode()).strip()

    def document(self, link: str, viewer: Viewer) -> Document | None:
        """A document by its id, or by a link to it or to any part of it."""
        return find_document(self.catalog, link, viewer)

    def documents(self, viewer: Viewer, filters: Filters | None = None) -> Iterator[Document]:
        return read_documents(self.catalog, viewer, filters or Filters())

    def newest(self, viewer: Viewer, filters: Filters, count: int) -> list[Document]:
        return newest_documents(self.catalog, viewer, filters, count)

    def ids(self, viewer: Viewer, prefix: str) -> list[str]:
        visible, parameters = viewer.condition()
        sql = f"SELECT id FROM documents WHERE id BETWEEN ? AND ? AND {visible} ORDER BY id"
        return [id for (id,) in self.catalog.all(sql, prefix, f"{prefix}\U0010ffff", *parameters)]

    def has(self, viewer: Viewer, filters: Filters) -> bool:
        condition, parameters = filters.condition(viewer)
        return bool(self.catalog.one(f"SELECT 1 FROM documents WHERE {condition}", *parameters))

    def can_read(self, viewer: Viewer, ids: Collection[str]) -> bool:
        """Whether all of these documents are still there, and open to the viewer."""
        visible, parameters = viewer.condition()
        sql = (
            "SELECT count(*) FROM documents "
            f"WHERE id IN (SELECT value FROM json_each(?)) AND {visible}"
        )
        return bool(self.catalog.one(sql, json.dumps(list(ids)), *parameters)[0] == len(set(ids)))

    def has_language(self, viewer: Viewer, korean: bool) -> bool:
        """Whether some of the text is in Korean, or else whether some is not."""
        if korean and not self.catalog.one("SELECT grams FROM totals WHERE NOT code")[0]:
            return False
        visible, parameters = viewer.condition()
        sql = (
            "SELECT 1 FROM chunks JOIN documents ON documents.id = document "
            f"WHERE (2 * grams > words) = ? AND NOT code AND kind <> 'person' AND {visible}"
        )
        return bool(self.catalog.one(sql, korean, *parameters))

    def count(self, viewer: Viewer, filters: Filters) -> int:
        condition, parameters = filters.condition(viewer)
        sql = f"SELECT count(*) FROM documents WHERE {condition}"
        return int(self.catalog.one(sql, *parameters)[0])

    def channels(self, viewer: Viewer, filters: Filters) -> list[str]:
        """The names of the channels that hold matching documents, the fullest first."""
        condition, parameters = filters.condition(viewer)
        rows = self.catalog.all(
            f"SELECT channel FROM documents WHERE channel IS NOT NULL AND {condition} "
            "GROUP BY channel ORDER BY count(*) DESC, channel",
            *parameters,
        )
        return [name for (name,) in rows]

    def channel_ids(self, viewer: Viewer) -> list[tuple[str, str]]:
        """Each readable channel's name and id."""
        visible, parameters = viewer.condition()
        sql = "SELECT DISTINCT channel, substr(parent, 7) FROM documents WHERE channel <> ''"
        return self.catalog.all(f"{sql} AND {visible}", *parameters)

    def is_limited(self, source: str) -> bool:
        return bool(self.catalog.one("SELECT 1 FROM rules WHERE source = ? AND root = ''", source))

    def last_success(self, source: str) -> str | None:
        time: str | None = self.catalog.one(LAST_SUCCESS, source)[0]
        return time

    def sources(self) -> list[str]:
        return [name for (name,) in self.catalog.all("SELECT DISTINCT source FROM documents")]

    def story(self, link: str) -> DocumentStatus:
        return read_document_status(self.catalog, link)

    def coverage(self, name: str, kind: str) -> Coverage:
        return read_coverage(self.catalog, name, kind)

    def problems(self, source: str) -> list[Problem]:
        return read_problems(self.catalog, source)

    def _searcher(self) -> Searcher:
        embedder = self.embedder
        if embedder.name not in self._searchers:
            parts = (self.catalog, self.chroma, embedder, self.analyzer, self._search)
            self._searchers[embedder.name] = Searcher(*parts)
        return self._searchers[embedder.name]

    def close(self) -> None:
        self.chroma.close()
        self.catalog.close()
