"""Hybrid search: get candidates from Chroma and FTS5, filter them in the catalog, and rank them."""

import json
import re
from dataclasses import asdict, replace
from functools import lru_cache, partial

import numpy as np

from index.document import KINDS
from index.embedding.embedder import Embedder
from index.embedding.engines import Vectors
from index.filters import Filters
from index.search.candidates import CandidateFinder, SearchScope
from index.search.duplicates import without_duplicates
from index.search.hit import Hit
from index.search.keywords import KeywordScorer, phrase_query
from index.search.mean_vector import MeanVector
from index.search.query import ParsedQuery
from index.search.ranking import RankedChunk, Ranker
from index.search.reranking import RERANKED, Reranker
from index.search.scoring import cap_code_scores, scores
from index.settings import SearchSettings
from index.store.index import Index
from index.text.code_terms import CODE_PREFIX, code_terms
from index.text.markup import without_link_targets
from index.viewer import Viewer

# The fewest chunks to ask for in the vector search and in each keyword search.
_MIN_CANDIDATES = 50
# The weight of the conversation's vector for a follow-up question. The question's own is 1.
_FOLLOW_UP_CONTEXT = 0.8
# The weight of the conversation's vector for a question that makes sense alone.
_STANDALONE_CONTEXT = 0.3
# A sentence with more characters than this does not fit in a preview.
_LONG_SENTENCE = 200
# In such a sentence, the preview starts up to this many characters before the best word.
_LEAD_IN = 50
_SENTENCE = re.compile(r"\S.*?(?:[.!?。](?=\s)|$)", re.MULTILINE)


class Searcher:
    """Searches one index. Build it once: it caches query vectors and the reranker."""

    def __init__(self, index: Index, settings: SearchSettings | None = None) -> None:
        self.index = index
        self._settings = settings or SearchSettings()
        self._by_model: dict[str, _ModelSearcher] = {}

    def search(
        self, query: str, viewer: Viewer, k: int, filters: Filters, context: str
    ) -> list[Hit]:
        """Return the best `k` documents. `IndexView.search` checks the arguments first."""
        kinds = filters.kinds or tuple(kind for kind in KINDS if kind != "person")
        hits: list[Hit] = []
        # Code and prose are ranked separately, and then merged by score.
        for (code,) in self.index.catalog.all("SELECT code FROM totals WHERE chunks ORDER BY code"):
            if scope_kinds := tuple(kind for kind in kinds if (kind == "code") == code):
                scope = SearchScope(*replace(filters, kinds=scope_kinds).condition(viewer))
                found = self._for_current_model().search(query, scope, k, context, bool(code))
                hits += cap_code_scores(found, hits[0]) if hits else found
        return sorted(hits, key=lambda hit: -hit.score)[:k]

    def _for_current_model(self) -> "_ModelSearcher":
        # A sync in any process can switch the index to another embedding model.
        embedder = self.index.embedder
        if embedder.name not in self._by_model:
            self._by_model[embedder.name] = _ModelSearcher(self.index, embedder, self._settings)
        return self._by_model[embedder.name]


class _ModelSearcher:
    """Searches with one embedding model's vectors."""

    def __init__(self, index: Index, embedder: Embedder, settings: SearchSettings) -> None:
        catalog, analyzer = index.catalog, index.analyzer
        self._catalog, self._chroma = catalog, index.chroma
        self._embedder, self._analyzer = embedder, analyzer
        self._mean_vectors = [MeanVector(catalog, embedder.name, code) for code in (False, True)]
        # Cached, because one question is searched several times: in documents, Slack and code.
        self._embed = lru_cache(16)(embedder.embed_query)
        self._glossary = settings.glossary
        self._reranker = Reranker(settings.reranker) if settings.reranker else None

    def search(self, query: str, scope: SearchScope, k: int, context: str, code: bool) -> list[Hit]:
        """Return the best `k` hits. `scope` holds only code if `code` is set, else only prose."""
        question = ParsedQuery.of(query, self._glossary)
        question = question.for_code() if code else question
        terms = partial(code_terms, self._analyzer) if code else self._analyzer.terms
        vector, topic = self._query_vectors(question, context)
        search_vector = vector if topic is None else vector + topic
        keywords = KeywordScorer(self._catalog, terms(question.text), code)
        finder = CandidateFinder(self._catalog, self._chroma, self._embedder.name, scope)
        unrelated, mean_vector = self._embedder.unrelated, self._mean_vectors[code].vector()
        ranker = Ranker(question, vector, unrelated, mean_vector, keywords, topic)
        wanted = max(k, RERANKED) if self._reranker else k
        count = max(_MIN_CANDIDATES, 3 * wanted)
        queries = [
            keywords.query(),
            *(phrase_query(terms(p)) for p in (*question.phrases, question.literal[:200]) if p),
            *(f'words:"{term}"' for term in question.names),
        ]
        # If removing duplicates leaves too few hits, try again with ten times the candidates.
        for factor in (1, 10):
            chunks = finder.find_by_meaning(search_vector, factor * count, factor * 2 * wanted)
            chunks += [
                c for match in queries for c in finder.find_by_keywords(match, factor * count)
            ]
            ranked = ranker.rank(finder, chunks)
            best = without_duplicates(ranked, wanted)
            if len(best) in (wanted, len(ranked)):
                break
        scored = scores([item.signals for item in ranked], keywords.chunks, len(query.split()) <= 2)
        score_of = {item.signals: score for item, score in zip(ranked, scored, strict=True)}
        hits = [self._build_hit(item, score_of[item.signals], question, keywords) for item in best]
        return self._reranker.reorder(query, hits)[:k] if self._reranker else hits

    def _query_vectors(self, question: ParsedQuery, context: str) -> tuple[Vectors, Vectors | None]:
        """Return the query's vector and, as a separate signal, the conversation's weighted one.

        For a follow-up the conversation is mixed into the first vector, and the second is None. It
        is also None where there is no conversation.
        """
        vector = self._embed(question.text)
        if not context:
            return vector, None
        topic = self._embed(context)
        if not question.is_follow_up:
            # Do not mix them, so that a question on a new subject with no answer still scores low.
            return vector, topic * np.float32(_STANDALONE_CONTEXT)
        mixed = vector + topic * np.float32(_FOLLOW_UP_CONTEXT)
        return mixed / np.linalg.norm(mixed), None

    def _build_hit(
        self, ranked: RankedChunk, score: float, question: ParsedQuery, keywords: KeywordScorer
    ) -> Hit:
        """Return the hit for a ranked chunk, with the deep link of its best sentence."""
        chunk = ranked.candidate
        details = self._catalog.one(
            "SELECT json_extract(json, '$.path', '$.edit_time_known') FROM contents "
            "WHERE document = ?",
            chunk.document,
        )
        path, edit_time_known = json.loads(details[0]) if details else (None, None)
        focus = self._find_focus(chunk.text, question, keywords)
        links = [link for start, link in json.loads(chunk.anchors) if start <= focus]
        return Hit(
            id=chunk.document,
            source=chunk.source,
            kind=chunk.kind,
            title=chunk.title,
            url=(links and links[-1]) or chunk.url,
            score=score,
            last_edited_time=chunk.last_edited_time,
            edit_time_known=edit_time_known is not False,
            path=tuple(path or ()),
            passage=chunk.text,
            focus=focus,
            strength=ranked.signals.strength,
            signals=tuple((name, round(v, 4)) for name, v in asdict(ranked.signals).items()),
        )

    def _find_focus(self, text: str, question: ParsedQuery, keywords: KeywordScorer) -> int:
        """Return the offset in `text` of the sentence that best matches the query."""
        prefixed = keywords.grams.weights | keywords.words.weights
        weights = {term.lstrip(CODE_PREFIX): weight for term, weight in prefixed.items()}

        def weight(sentence: re.Match[str]) -> tuple[float, float]:
            terms = self._analyzer.stems_and_bigrams(without_link_targets(sentence[0]))
            return question.phrase_score(sentence[0]), sum(weights.get(term, 0) for term in terms)

        best = max(_SENTENCE.finditer(text), key=weight, default=None)
        if best is None:
            return 0
        # In a sentence longer than a preview, move on to just before its rarest matching word.
        words = list(re.finditer(r"\S+", best[0])) if len(best[0]) > _LONG_SENTENCE else []
        # Stemming each word is slow, and only one that begins like a term can match.
        starts = {term[:2] for term in weights}
        likely = [
            w
            for w in words
            if not w[0].isalpha() or not w[0].isascii() or w[0][:2].lower() in starts
        ]
        word = max([*words[:1], *likely], key=weight, default=None)
        if word is None or word.start() < _LONG_SENTENCE // 2:
            return best.start()
        return best.start() + next(w.start() for w in words if w.start() >= word.start() - _LEAD_IN)
