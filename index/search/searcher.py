"""Search: understand the query, find candidates in Chroma and FTS5, rank them, and score them."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial

import numpy as np

from index.curation.marks import SearchMarks, read_search_marks
from index.curation.matching import MeaningMatcher
from index.document import KINDS, Kind
from index.embedding.embedder import Embedder
from index.errors import SunbaeError
from index.filters import Filters
from index.search.candidates import CandidateFinder, SearchScope
from index.search.duplicates import without_duplicates
from index.search.exact import find_exact, id_query
from index.search.focus import FocusFinder
from index.search.hit import Hit, Hits
from index.search.keywords import KeywordScorer, phrase_query
from index.search.marked import MarkApplier, check_answers
from index.search.ranking import RankedChunk, rank, rerank
from index.search.reranking import MAX_READ, MIN_READ, Reranker
from index.search.scoring import cap_code_scores, score_of
from index.search.signals import MeasuredChunk, QueryVectors, SignalMeter
from index.search.weights import KEYWORD_WEIGHTS_FILE, RankingWeights
from index.settings import SearchSettings
from index.store.index import Index
from index.text.code_terms import code_terms
from index.understand.query import ParsedQuery
from index.understand.understanding import QueryUnderstander
from index.viewer import Viewer

# The fewest chunks to ask for in the vector search and in each keyword search.
_MIN_CANDIDATES = 50
# The weight of the conversation's vector in a follow-up question's. The question's own is 1.
_FOLLOW_UP_CONTEXT = 0.8

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Retrieval:
    """One query's search of either code or prose, ready to fetch and measure its candidates."""

    meter: SignalMeter
    finder: CandidateFinder
    focus: FocusFinder
    # The FTS5 queries that propose candidates.
    matches: list[str]

    def measure(self, hits: int, factor: int = 1) -> list[MeasuredChunk]:
        """Return `factor` times the candidates that are usually enough for this many hits."""
        count, vectors = factor * max(_MIN_CANDIDATES, 3 * hits), self.meter.vectors
        documents = factor * 2 * hits
        chunks = self.finder.find_by_meaning(vectors.query, count, documents) if vectors else []
        chunks += [c for match in self.matches for c in self.finder.find_by_keywords(match, count)]
        return self.meter.measure(self.finder, [*chunks, *self.meter.exact.named.values()])


class Searcher:
    """Searches one index. Build it once: it caches models, vocabulary and query vectors."""

    def __init__(
        self,
        index: Index,
        settings: SearchSettings | None = None,
        weights: RankingWeights | None = None,
    ) -> None:
        settings = settings or SearchSettings()
        self.index = index
        self.weights = weights or RankingWeights.read()
        self._keyword_weights = RankingWeights.read(KEYWORD_WEIGHTS_FILE)
        self.reranker = Reranker(settings.reranker) if settings.has_reranker else None
        tagger = self.reranker.courtesy_tagger if self.reranker else lambda: None
        self.understander = QueryUnderstander(index, settings, tagger)
        self.matcher = MeaningMatcher(index, settings, tagger)
        self._by_model: dict[str, _QueryEmbedder] = {}

    def search(self, query: str, viewer: Viewer, k: int, filters: Filters, context: str) -> Hits:
        """Return the best `k` documents. `IndexView.search` checks the arguments first."""
        question = self.understander.parse(query, viewer)
        kinds = filters.kinds or tuple(kind for kind in KINDS if kind != "person")
        hits: list[Hit] = []
        notices: list[str] = []
        marks = read_search_marks(self.index.catalog)
        # Code and prose are ranked separately, and then merged.
        for (code,) in self.index.catalog.all("SELECT code FROM totals WHERE chunks ORDER BY code"):
            if own_kinds := tuple(kind for kind in kinds if (kind == "code") == code):
                own = replace(filters, kinds=own_kinds)
                # The reranker was not trained on code, and cannot see what a follow-up refers to.
                is_read = not code and not (context and question.is_follow_up)
                retrieval = self.retrieval(question, viewer, own, context, notices.append)
                found = self._best(retrieval, k, is_read, marks)
                hits += cap_code_scores(found, hits[0]) if hits else found
        hits = list(check_answers(hits, question.asked, self.index.catalog, self.matcher))
        if marks:
            look_up = partial(self._hit_in, question, viewer, notices.append)
            applier = MarkApplier(self.index.catalog, marks, viewer, filters, look_up)
            hits = applier.apply(hits, marks.pinned_for(question.asked, self.matcher))
        best = Hits(sorted(hits, key=lambda hit: hit.order)[:k])
        if notices:
            best.notice = notices[0]
            log.warning("%s", best.notice)
        return best

    def warm_up(self) -> None:
        """Load the search's models and Chroma now, so that the first search need not wait."""
        self.search("안녕하세요 hello", Viewer(), 1, Filters(), "")
        self.index.chroma.count()

    def retrieval(
        self,
        question: ParsedQuery,
        viewer: Viewer,
        filters: Filters,
        context: str = "",
        on_notice: Callable[[str], None] = log.warning,
    ) -> Retrieval:
        """Prepare a search. `filters.kinds` must be only code, or else hold no code.

        `on_notice` is told if the search has to do without Chroma or the embedding model.
        """
        catalog, analyzer, embedder = self.index.catalog, self.index.analyzer, self._embedder()
        code = "code" in filters.kinds
        question = question.for_code() if code else question
        terms = partial(code_terms, analyzer) if code else analyzer.terms
        aliases = {
            other: term
            for typed, indexed in question.aliases
            for term in terms(typed).words[-1:]
            for other in terms(indexed).words
        }
        keywords = KeywordScorer(catalog, terms(question.text), code, aliases)
        matches = [
            keywords.query(),
            *(phrase_query(terms(p)) for p in (*question.phrases, question.literal[:200]) if p),
            *(f'words:"{term}"' for term in question.names),
            *map(id_query, () if code else question.ids),
        ]
        if question.typed != question.asked:
            matches.append(KeywordScorer(catalog, terms(question.typed), code).query())
        scope = SearchScope(*filters.condition(viewer))
        exact = find_exact(catalog, question, scope, viewer, analyzer)
        try:
            vectors = embedder.vectors(question, context)
        except SunbaeError as error:
            vectors = None
            on_notice(f"{error} Searching by keywords alone, which may miss things.")
        return Retrieval(
            SignalMeter(question, vectors, keywords, exact),
            CandidateFinder(catalog, self.index.chroma, embedder.name, scope, on_notice),
            FocusFinder(question, keywords, analyzer),
            matches,
        )

    def _best(self, retrieval: Retrieval, k: int, is_read: bool, marks: SearchMarks) -> list[Hit]:
        """Return the best `k` hits, and any among them that a mark will lower.

        `is_read` lets the reranker read the first of them.
        """
        wanted = max(k, MIN_READ)
        weights = self._weights_for(retrieval)
        # If removing duplicates leaves too few hits, try again with ten times the candidates.
        for factor in (1, 10):
            ranked = rank(retrieval.measure(wanted, factor), weights)
            # A lowered document must not take a place, or hide its rival as a duplicate.
            rivals = [item for item in ranked if not marks.lowers(item.candidate.document)]
            best = without_duplicates(rivals, wanted)
            if len(best) in (wanted, len(rivals)):
                break
        if lowered := [item for item in ranked[:wanted] if marks.lowers(item.candidate.document)]:
            best = sorted([*best, *lowered], key=lambda item: -item.strength)
        if self.reranker and is_read:
            read = partial(self.reranker.read, retrieval.meter.question, retrieval.focus)
            best = rerank(best, MAX_READ, read, weights)
        return [self._build_hit(item, retrieval) for item in best[: k + len(lowered)]]

    def _hit_in(
        self,
        question: ParsedQuery,
        viewer: Viewer,
        on_notice: Callable[[str], None],
        document: str,
        kind: Kind,
    ) -> Hit | None:
        """Return the hit for the chunk of one document that fits the question best."""
        retrieval = self.retrieval(question, viewer, Filters(kinds=(kind,)), "", on_notice)
        rows = self.index.catalog.all("SELECT id FROM chunks WHERE document = ?", document)
        measured = retrieval.meter.measure(retrieval.finder, [id for (id,) in rows])
        weights = self._weights_for(retrieval)
        return next((self._build_hit(item, retrieval) for item in rank(measured, weights)), None)

    def _weights_for(self, retrieval: Retrieval) -> RankingWeights:
        return self.weights if retrieval.meter.vectors else self._keyword_weights

    def _embedder(self) -> "_QueryEmbedder":
        # A sync in any process can switch the index to another embedding model.
        embedder = self.index.embedder
        if embedder.name not in self._by_model:
            self._by_model[embedder.name] = _QueryEmbedder(embedder)
        return self._by_model[embedder.name]

    def _build_hit(self, ranked: RankedChunk, retrieval: Retrieval) -> Hit:
        """Return the hit for a ranked chunk, with the deep link of its best sentence."""
        chunk = ranked.candidate
        details = self.index.catalog.one(
            "SELECT json_extract(json, '$.path', '$.edit_time_known') FROM contents "
            "WHERE document = ?",
            chunk.document,
        )
        path, edit_time_known = json.loads(details[0]) if details else (None, None)
        focus = retrieval.focus.offset(chunk.text, chunk.title)
        links = [link for start, link in json.loads(chunk.anchors) if start <= focus]
        return Hit(
            id=chunk.document,
            source=chunk.source,
            kind=chunk.kind,
            title=chunk.title,
            url=(links and links[-1]) or chunk.url,
            score=score_of(ranked.log_odds),
            last_edited_time=chunk.last_edited_time,
            edit_time_known=edit_time_known is not False,
            path=tuple(path or ()),
            passage=chunk.text,
            focus=focus,
            strength=ranked.strength,
            signals=tuple((name, round(value, 4)) for name, value in ranked.signals.items()),
            corrections=retrieval.meter.question.corrections,
        )


class _QueryEmbedder:
    """Makes a query's vectors with one embedding model."""

    def __init__(self, embedder: Embedder) -> None:
        self.name, self._embedder = embedder.name, embedder
        # Cached, because one question is searched several times: in documents, Slack and code.
        self._embed = lru_cache(16)(embedder.embed_query)
        self._mean_question = cache(embedder.mean_question)

    def vectors(self, question: ParsedQuery, context: str) -> QueryVectors:
        query, conversation = self._embed(question.text), self._embed(context) if context else None
        # Mix only for a follow-up, so that a question on a new subject with no answer scores low.
        if conversation is not None and question.is_follow_up:
            mixed = query + conversation * np.float32(_FOLLOW_UP_CONTEXT)
            query, conversation = mixed / np.linalg.norm(mixed), None
        generic = self._mean_question(question.language)
        return QueryVectors(query, generic, conversation, self._embedder.unrelated)
