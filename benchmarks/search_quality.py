"""How well search ranks, through the real path, beside simpler recipes."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean

import numpy as np

from agent.llm.chat import ModelMessage
from agent.llm.conversation import search_context
from benchmarks import datasets
from benchmarks.datasets import Query, QuestionSet
from benchmarks.harness import open_index, sync_once
from index.embedding.embedder import SentenceEmbedder
from index.embedding.engines import TorchEngine, Vectors
from index.embedding.prepared import load_prepared
from index.search.keywords import KeywordScorer
from index.search.scoring import RELEVANT
from index.settings import EmbeddingSettings, SearchSettings
from index.store.index import Index
from index.text.language import Language, passage_language
from index.viewer import Viewer
from ingest.folder.source import FolderSource
from ingest.sync.kinds import open_source
from tests.views import searcher_of, view

RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
Recipe = Callable[[str], list[str]]
Row = tuple[str, str, float]


class Float32(SentenceEmbedder):
    """The model as published, to show what quantising costs."""

    @cached_property
    def _torch(self) -> TorchEngine:
        return TorchEngine(load_prepared(self.name))

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return self._torch.embed(texts, "")

    def embed_query(self, text: str) -> Vectors:
        return self._torch.embed([text], "")[0]


def ndcg(found: list[str], relevant: dict[str, int]) -> float:
    def gain(grades: list[int]) -> float:
        return sum(grade / math.log2(rank + 2) for rank, grade in enumerate(grades[:10]))

    best = gain(sorted(relevant.values(), reverse=True))
    return gain([relevant.get(name, 0) for name in dict.fromkeys(found)]) / best


def name_of(id: str, title: str) -> str:
    return Path(id.split(":", 2)[2]).stem if id.startswith("file:") else title


def hybrid(index: Index, query: str, context: str = "") -> list[str]:
    hits = view(index, Viewer()).search(query, k=10, context=context)
    return [name_of(hit.id, hit.title) for hit in hits]


def model_alone(index: Index) -> Recipe:
    rows = index.catalog.all(
        "SELECT documents.id, title, vector FROM documents JOIN chunks ON document = documents.id "
        "JOIN vectors USING (hash) WHERE kind <> 'person'"
    )
    matrix = np.stack([np.frombuffer(row[2], np.float32) for row in rows])

    def search(query: str) -> list[str]:
        nearest = np.argsort(-(matrix @ index.embedder.embed_query(query)))[:100]
        return [name_of(*rows[number][:2]) for number in nearest]

    return search


def keywords_alone(index: Index, query: str) -> list[str]:
    match = KeywordScorer(index.catalog, index.analyzer.terms(query)).query()
    sql = (
        "SELECT documents.id, title FROM keywords JOIN chunks ON chunks.id = keywords.rowid JOIN "
        "documents ON documents.id = document WHERE keywords MATCH ? ORDER BY rank LIMIT 100"
    )
    return [name_of(*row) for row in index.catalog.all(sql, match)] if match else []


def filled(index: Index, questions: QuestionSet) -> Index:
    sync_once(index, "files", FolderSource("files", questions.folder))
    return index


def scored(column: str, queries: list[Query], recipes: dict[str, Recipe]) -> Iterator[Row]:
    answerable = [query for query in queries if query.relevant]
    for name, recipe in recipes.items():
        results = [(list(dict.fromkeys(recipe(q.text))), q.relevant) for q in answerable]
        yield name, column, fmean(ndcg(*result) for result in results)
        if column.startswith(("clef", "tts")):
            tops = (any(name in relevant for name in found[:5]) for found, relevant in results)
            yield name, f"{column} top 5", fmean(tops)


def declining(index: Index, questions: QuestionSet) -> Iterator[Row]:
    def answers(query: Query) -> bool:
        return view(index, Viewer()).search(query.text)[0].score >= RELEVANT

    if unanswerable := [query for query in questions.queries if not query.relevant]:
        answerable = [query for query in questions.queries if query.relevant]
        yield "Answerable, answered", questions.name, fmean(map(answers, answerable))
        yield "Unanswerable, declined", questions.name, 1 - fmean(map(answers, unanswerable))


def public_sets(scratch: Path, baselines: Sequence[str]) -> Iterator[Row]:
    names = ("ko-autorag", "en-mtrag", "en-hotpotqa")
    sets = [datasets.beir(name, scratch / "files") for name in names]
    sets += [datasets.handbook(name, lang) for name in ("clef", "tts") for lang in ("en", "ko")]
    for questions in sets:
        place = questions.folder.name
        index = filled(open_index(scratch / "index" / place), questions)
        recipes = {
            "Sunbae": partial(hybrid, index),
            "Model alone": model_alone(index),
            "Keywords alone": partial(keywords_alone, index),
        }
        if "stock" in baselines and place != "tts":
            from benchmarks.stock import Stock

            stock = Stock(scratch / "stock" / place)
            if not stock.collection.count():
                stock.sync(questions.folder)
            recipes["Stock recipe"] = stock.search
        if "float32" in baselines and place != "tts":
            (folder := scratch / "float32" / place).mkdir(parents=True, exist_ok=True)
            exact = filled(Index(folder, Float32(EmbeddingSettings().model)), questions)
            recipes["Sunbae, float32"] = partial(hybrid, exact)
        if "reranker" in baselines and place == "clef":
            reranked = Index(index.folder, index.embedder)
            searcher_of(reranked, SearchSettings(reranker=RERANKER))
            recipes["Sunbae, reranked"] = partial(hybrid, reranked)
        yield from scored(questions.name, questions.queries, recipes)
        yield from declining(index, questions)


def follow_ups(scratch: Path) -> Iterator[Row]:
    """en-mtrag's later turns, searched as typed and with their conversation."""
    questions = datasets.beir("en-mtrag", scratch / "files")
    with closing(filled(open_index(scratch / "index" / questions.name), questions)) as index:
        for name, remembers in (("The last turn alone", False), ("With its context", True)):
            gains = []
            for query in datasets.follow_ups():
                turns = [
                    ModelMessage("assistant" if number % 2 else "user", text)
                    for number, text in enumerate(query.history)
                ]
                found = hybrid(index, query.text, search_context(turns) if remembers else "")
                gains.append(ndcg(found, query.relevant))
            yield name, "en-mtrag's follow-ups", fmean(gains)


def mixed_languages(scratch: Path) -> Iterator[Row]:
    """The sample company, where pages in both languages compete for every question."""
    with closing(open_index(scratch / "index" / "sample")) as index:
        for name, settings in datasets.SAMPLE_SOURCES.items():
            sync_once(index, name, open_source(name, settings, {}))
        korean = {
            page.title: passage_language(page.body) is Language.KOREAN
            for page in view(index, Viewer()).documents()
        }
        columns: dict[str, list[Query]] = {}
        for language in ("en", "ko"):
            asked = datasets.labelled("sample", language)
            for query in (query for query in asked if query.relevant):
                written = "ko" if korean[next(iter(query.relevant))] else "en"
                columns.setdefault(f"{language} → {written}", []).append(query)
        recipes = {"Sunbae": partial(hybrid, index), "Model alone": model_alone(index)}
        for column, queries in sorted(columns.items()):
            yield from scored(column, queries, recipes)
        for language in ("en", "ko"):
            asked = datasets.labelled("sample", language)
            yield from declining(index, QuestionSet(f"sample-{language}", datasets.SAMPLE, asked))
