"""From a query as it was typed to the query that is searched."""

from collections.abc import Callable
from dataclasses import replace

from index.embedding.cross_encoder import OnnxCrossEncoder
from index.settings import SearchSettings
from index.store.index import Index
from index.understand.courtesy import without_courtesies
from index.understand.query import ParsedQuery, is_exact
from index.understand.spelling import Speller
from index.understand.vocabulary import Vocabulary
from index.viewer import Viewer


class QueryUnderstander:
    """Parses the queries of one index. Build it once: it caches the index's vocabulary."""

    def __init__(
        self, index: Index, settings: SearchSettings, tagger: Callable[[], OnnxCrossEncoder | None]
    ) -> None:
        """`tagger` loads the model that tells courtesies, or returns None to keep them."""
        self._index, self._glossary, self._tagger = index, settings.glossary, tagger
        self._vocabulary = Vocabulary(index.catalog, index.analyzer)

    def parse(self, query: str, viewer: Viewer) -> ParsedQuery:
        """Return a query without its courtesies, spelt as the viewer's documents spell it."""
        self._vocabulary.refresh()
        speller = Speller(self._vocabulary, self._index.analyzer, viewer)
        readable = speller.undo_layout(query)
        tagger = self._tagger()
        asked = without_courtesies(tagger, readable.text, is_exact) if tagger else readable.text
        spelled = speller.correct(asked)
        corrections = (*readable.corrections, *spelled.corrections)
        return ParsedQuery.of(query, self._glossary, replace(spelled, corrections=corrections))
