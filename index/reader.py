"""The index as its readers see it."""

import json
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from index.access import Viewer
from index.analysis import Analyzer
from index.candidates import Scope
from index.catalog import Catalog
from index.chroma import Chroma
from index.coverage import Coverage, Problem, Story, read_coverage, read_problems, read_story
from index.document import KINDS, Document
from index.documents import find_document, newest_documents, read_documents
from index.embedding import Embedder
from index.errors import SunbaeError, UsageError
from index.filters import Filters
from index.hit import Hit
from index.search import Searcher
from index.settings import ChromaSettings, SearchSettings

MAX_QUERY_CHARACTERS = 10_000
MAX_HITS = 1000


class Index:
    """The catalog and Chroma in one folder. Opening it loads no model and no Chroma client."""

    def __init__(
        self,
        folder: Path,
        embedder: Embedder,
        chroma: ChromaSettings | None = None,
        search: SearchSettings | None = None,
        analyzer: Analyzer | None = None,
    ) -> None:
        self.folder = folder
        self.embedder = embedder
        self.analyzer = analyzer or Analyzer()
        self.catalog = Catalog(folder / "catalog.sqlite")
        self.chroma = Chroma(folder / "chroma", chroma or ChromaSettings())
        self._searcher = Searcher(
            self.catalog, self.chroma, embedder, self.analyzer, search or SearchSettings()
        )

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
                scope = Scope(*replace(filters, kinds=own).condition(viewer))
                hits += self._searcher.search(query, scope, k, context, bool(code))
        return sorted(hits, key=lambda hit: -hit.score)[:k]

    def checked_query(self, query: str) -> str:
        """The query in the index's Unicode form. Raises if it, or the index, cannot be searched."""
        if len(query) > MAX_QUERY_CHARACTERS:
            raise UsageError(f"The query is over {MAX_QUERY_CHARACTERS:,} characters; shorten it.")
        if not self.catalog.one("SELECT 1 FROM documents"):
            raise SunbaeError("The index is empty; run `sunbae add PATH` or `sunbae sync` first.")
        model = self.catalog.meta("model")
        if model not in (None, self.embedder.name):
            raise SunbaeError(
                f"The index was embedded with {model}, not {self.embedder.name}; "
                "run `sunbae sync` to embed it again."
            )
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

    def sources(self) -> list[str]:
        return [name for (name,) in self.catalog.all("SELECT DISTINCT source FROM documents")]

    def story(self, link: str) -> Story:
        return read_story(self.catalog, link)

    def coverage(self, name: str, kind: str) -> Coverage:
        return read_coverage(self.catalog, name, kind)

    def problems(self, source: str) -> list[Problem]:
        return read_problems(self.catalog, source)

    def close(self) -> None:
        self.chroma.close()
        self.catalog.close()
