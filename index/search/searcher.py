"""Hybrid search: Chroma and FTS5 propose chunks, the catalog checks them, and signals rank them."""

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
from index.search.scoring import behind_prose, scores
from index.settings import SearchSettings
from index.store.index import Index
from index.text.code_terms import CODE_MARK, code_terms
from index.text.markup import without_link_targets
from index.viewer import Viewer

_CANDIDATES = 50
# The conversation's weight beside a question that leans on it, and one that stands alone.
_LEANING_CONTEXT, _STANDING_CONTEXT = 0.8, 0.3
_LONG_SENTENCE = 200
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
            if own := tuple(kind for kind in kinds if (kind == "code") == code):
                scope = SearchScope(*replace(filters, kinds=own).condition(viewer))
                found = self._for_current_model().search(query, scope, k, context, bool(code))
                hits += behind_prose(found, hits[0]) if hits else found
        return sorted(hits, key=lambda hit: -hit.score)[:k]

    def _for_current_model(self) -> "_ModelSearcher":
        # A sync in any process can switch the index to another embedding model.
        embedder = self.index.embedder
        if embedder.name not in self._by_model:
            self._by_model[embedder.name] = _ModelSearcher(self.index, embedder, self._settings)
        return self._by_model[embedder.name]


class _ModelSearcher:
    """Search with one embedding model's vectors."""

    def __init__(self, index: Index, embedder: Embedder, settings: SearchSettings) -> None:
        catalog, analyzer = index.catalog, index.analyzer
        self._catalog, self._chroma = catalog, index.chroma
        self._embedder, self._analyzer = embedder, analyzer
        self._mean_vectors = [MeanVector(catalog, embedder.name, code) for code in (False, True)]
        # One question is searched in documents, in Slack and in code.
        self._embed = lru_cache(16)(embedder.embed_query)
        self._glossary = settings.glossary
        self._reranker = Reranker(settings.reranker) if settings.reranker else None

    def search(self, query: str, scope: SearchScope, k: int, context: str, code: bool) -> list[Hit]:
        """The scope holds code alone, or no code."""
        question = ParsedQuery.of(query, self._glossary)
        question = question.for_code() if code else question
        terms = partial(code_terms, self._analyzer) if code else self._analyzer.terms
        vector, topic = self._vectors(question, context)
        toward = vector if topic is None else vector + topic
        keywords = KeywordScorer(self._catalog, terms(question.text), code)
        source = CandidateFinder(self._catalog, self._chroma, self._embedder.name, scope)
        unrelated, mean_vector = self._embedder.unrelated, self._mean_vectors[code].vector()
        ranker = Ranker(question, vector, unrelated, mean_vector, keywords, topic)
        wanted = max(k, RERANKED) if self._reranker else k
        count = max(_CANDIDATES, 3 * wanted)
        queries = [
            keywords.query(),
            *(phrase_query(terms(p)) for p in (*question.phrases, question.literal[:200]) if p),
            *(f'words:"{term}"' for term in question.names),
        ]
        # Once more, with many more, if copies have used up the candidates.
        for spread in (1, 10):
            chunks = source.by_meaning(toward, spread * count, spread * 2 * wanted)
            chunks += [c for match in queries for c in source.by_keywords(match, spread * count)]
            ranked = ranker.rank(source, chunks)
            best = without_duplicates(ranked, wanted)
            if len(best) in (wanted, len(ranked)):
                break
        scored = scores([item.signals for item in ranked], keywords.chunks, len(query.split()) <= 2)
        score_of = {item.signals: score for item, score in zip(ranked, scored, strict=True)}
        hits = [self._hit(item, score_of[item.signals], question, keywords) for item in best]
        return self._reranker.reorder(query, hits)[:k] if self._reranker else hits

    def _vectors(self, question: ParsedQuery, context: str) -> tuple[Vectors, Vectors | None]:
        """What the question means, and the conversation's pull if that is a signal apart."""
        vector = self._embed(question.text)
        if not context:
            return vector, None
        topic = self._embed(context)
        if not question.leans:
            # Kept out of the meaning, so that a new subject with no answer still scores low.
            return vector, topic * np.float32(_STANDING_CONTEXT)
        mixed = vector + topic * np.float32(_LEANING_CONTEXT)
        return mixed / np.linalg.norm(mixed), None

    def _hit(
        self, ranked: RankedChunk, score: float, question: ParsedQuery, keywords: KeywordScorer
    ) -> Hit:
        chunk = ranked.candidate
        details = self._catalog.one(
            "SELECT json_extract(json, '$.path', '$.edit_time_known') FROM contents "
            "WHERE document = ?",
            chunk.document,
        )
        path, edit_time_known = json.loads(details[0]) if details else (None, None)
        focus = self._focus(chunk.text, question, keywords)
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

    def _focus(self, text: str, question: ParsedQuery, keywords: KeywordScorer) -> int:
        """Where the sentence with the most of the question's words starts."""
        marked = keywords.grams.weights | keywords.words.weights
        weights = {term.lstrip(CODE_MARK): weight for term, weight in marked.items()}

        def weight(sentence: re.Match[str]) -> tuple[float, float]:
            terms = self._analyzer.quick_terms(without_link_targets(sentence[0]))
            return question.phrases_in(sentence[0]), sum(weights.get(term, 0) for term in terms)

        best = max(_SENTENCE.finditer(text), key=weight, default=None)
        if best is None:
            return 0
        # In a sentence longer than a preview, go on to its rarest matching word.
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
        return best.start() + next(w.start() for w in words if w.start() >= word.start() - 50)
