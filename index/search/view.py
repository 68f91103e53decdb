"""`IndexView`: the index as one viewer may see it."""

import json
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import tzinfo

from index.curation.marks import read_search_marks
from index.curation.verified import VerifiedAnswer, read_answers, why_stale
from index.document import Document
from index.errors import SunbaeError, UsageError
from index.filters import Filters
from index.links import parse_id
from index.people.name_index import NameIndex
from index.people.view import PeopleView
from index.search.hit import Hits
from index.search.searcher import Searcher
from index.store.documents import (
    document_ids,
    find_document,
    find_documents,
    newest_documents,
    read_documents,
    source_names,
)
from index.text.language import Language, passage_language
from index.viewer import Viewer

MAX_QUERY_CHARACTERS = 10_000
MAX_HITS = 1000


class IndexView:
    """Searches and look-ups that return only what the viewer may read. It is cheap to build.

    The agent's tools get this and never the `Index`, so they cannot read as someone else.
    """

    def __init__(
        self,
        searcher: Searcher,
        viewer: Viewer,
        timezone: tzinfo | None = None,
        names: NameIndex | None = None,
    ) -> None:
        """`timezone` is that of the dates which people give or read. None is this machine's.

        Pass the same `names` to every view of an index, so that its people are read only once.
        """
        self.viewer, self.timezone = viewer, timezone
        # The latest notice of any search through this view.
        self.notice: str | None = None
        self.analyzer = searcher.index.analyzer
        self._searcher, self._catalog = searcher, searcher.index.catalog
        self._names = names or NameIndex(self._catalog)

    def search(
        self, query: str, *, k: int = 5, filters: Filters | None = None, context: str = ""
    ) -> Hits:
        """Return the best `k` documents, one hit each.

        People are found only if the filters ask for the kind `person`. `context` is the
        conversation that the query continues.
        """
        if not 1 <= k <= MAX_HITS:
            raise UsageError(f"k is {k}; ask for 1 to {MAX_HITS:,} hits.")
        if not (query := self.check_query(query)):
            return Hits()
        hits = self._searcher.search(query, self.viewer, k, filters or Filters(), context)
        hits[:] = (hit.in_timezone(self.timezone) for hit in hits)
        self.notice = hits.notice or self.notice
        return hits

    def check_query(self, query: str) -> str:
        """Return the query normalised to NFC. Raises if it is too long or the index is empty."""
        if len(query) > MAX_QUERY_CHARACTERS:
            raise UsageError(f"The query is over {MAX_QUERY_CHARACTERS:,} characters; shorten it.")
        if not self._catalog.one("SELECT 1 FROM documents"):
            raise SunbaeError("The index is empty; run `sunbae add PATH` or `sunbae sync` first.")
        return unicodedata.normalize("NFC", query.encode(errors="replace").decode()).strip()

    def document(self, link: str) -> Document | None:
        """Return a document by its id, or by a link to it or to any part of it."""
        return find_document(self._catalog, link, self.viewer)

    def current_version(self, document: Document) -> Document:
        """Return the document that has superseded this one, or else the document itself."""
        successors = read_search_marks(self._catalog).successors_of(document.id)
        return next(filter(None, map(self.document, successors)), document)

    def verified_answer(self, question: str, is_continued: bool = False) -> VerifiedAnswer | None:
        """Return the current verified answer to this very question, however it is worded.

        In a conversation that `is_continued`, a question that refers back matches none.
        """
        answers = read_answers(self._catalog, self.viewer, only_served=True)
        if not answers:
            return None
        parsed = self._searcher.understander.parse(question, self.viewer)
        if is_continued and parsed.is_follow_up:
            return None
        stored = [text for answer in answers for text in answer.wordings]
        matches = self._searcher.matcher.same_questions((question, parsed.asked), stored)
        found = (a for match in matches for a in answers if match in a.wordings)
        return next((a for a in found if why_stale(self._catalog, a) is None), None)

    def documents_at(self, alias: str) -> list[Document]:
        """Return all the documents that share an alias, such as "#123" or a commit's id."""
        return list(find_documents(self._catalog, alias, self.viewer))

    def documents(self, filters: Filters | None = None) -> Iterator[Document]:
        """Yield the matching documents in the order of their ids."""
        return read_documents(self._catalog, self.viewer, filters or Filters())

    def newest(self, filters: Filters, count: int) -> list[Document]:
        """Return the matching documents that were edited last, the newest first."""
        return newest_documents(self._catalog, self.viewer, filters, count)

    def ids(self, prefix: str) -> list[str]:
        """Return the document ids that start with `prefix`, in order."""
        return document_ids(self._catalog, self.viewer, prefix)

    def has(self, filters: Filters) -> bool:
        """Whether any document matches."""
        condition, parameters = filters.condition(self.viewer)
        return bool(self._catalog.one(f"SELECT 1 FROM documents WHERE {condition}", *parameters))

    def count(self, filters: Filters) -> int:
        """Count the matching documents."""
        condition, parameters = filters.condition(self.viewer)
        sql = f"SELECT count(*) FROM documents WHERE {condition}"
        return int(self._catalog.one(sql, *parameters)[0])

    def can_read(self, ids: Collection[str]) -> bool:
        """Whether all of these documents still exist and are open to the viewer."""
        visible, parameters = self.viewer.condition()
        sql = (
            "SELECT count(*) FROM documents "
            f"WHERE id IN (SELECT value FROM json_each(?)) AND {visible}"
        )
        return bool(self._catalog.one(sql, json.dumps(list(ids)), *parameters)[0] == len(set(ids)))

    def has_language(self, language: Language) -> bool:
        """Whether any prose that the viewer may read is written in a language."""
        # Only Korean, Japanese and Chinese are indexed as bigrams. The term counts therefore rule
        # out most chunks without their text being read.
        if language is Language.KOREAN:
            if not self._catalog.one("SELECT grams FROM totals WHERE NOT code")[0]:
                return False
            possible = "2 * grams > words AND text GLOB '*[가-힣]*'"
        else:
            possible = "2 * grams <= words"
        visible, parameters = self.viewer.condition()
        rows = self._catalog.each(
            "SELECT text FROM chunks JOIN documents ON documents.id = document "
            f"WHERE {possible} AND NOT code AND kind <> 'person' AND {visible}",
            *parameters,
        )
        return any(passage_language(text) is language for (text,) in rows)

    def sources(self, filters: Filters) -> list[str]:
        """Return the names of the sources that hold matching documents, in order."""
        names = sorted(source_names(self._catalog))
        return [name for name in names if self.has(replace(filters, sources=(name,)))]

    def channels(self, filters: Filters) -> list[str]:
        """Return the names of the channels with matching documents, those with the most first."""
        condition, parameters = filters.condition(self.viewer)
        rows = self._catalog.all(
            f"SELECT channel FROM documents WHERE channel IS NOT NULL AND {condition} "
            "GROUP BY channel ORDER BY count(*) DESC, channel",
            *parameters,
        )
        return [name for (name,) in rows]

    def people(self) -> PeopleView:
        """Return the people in the documents that the viewer may read now."""
        return PeopleView(self._names, self.viewer, self.analyzer)

    def channel_ids(self) -> list[tuple[str, str]]:
        """Return each readable channel's name, with Slack's own id for it."""
        visible, parameters = self.viewer.condition()
        sql = f"SELECT DISTINCT channel, parent FROM documents WHERE channel <> '' AND {visible}"
        rows = self._catalog.all(sql, *parameters)
        return [(name, parse_id(parent or "").container) for name, parent in rows]
