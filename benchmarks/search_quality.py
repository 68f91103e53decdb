"""How well search ranks and declines, through the real path, beside simpler recipes."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

from agent.answering.agent import Agent, AskOptions
from agent.journal.journal import Journal
from agent.llm.chat import ModelMessage
from agent.llm.conversation import search_context
from agent.settings import AgentSettings
from benchmarks import datasets
from benchmarks.datasets import Query, QuestionSet
from benchmarks.harness import filled_index
from index.search.scoring import RELEVANT
from index.store.index import Index
from index.store.vectors import unpack_vectors
from index.text.language import Language, passage_language
from index.viewer import Viewer
from sunbae.reports.evaluation import read_cases, score
from tests.views import searcher_of, view

Row = tuple[str, str, float]
# A question, the documents that were found for it, and the best one's score if it has one.
Result = tuple[Query, list[str], float | None]


_CHECKS = {
    "Top five": "retrieved",
    "Quotes a right page": "right_source",
    "Answered": "answered",
    "Declined": "declined",
}


def ndcg(found: list[str], relevant: dict[str, int]) -> float:
    def gain(grades: list[int]) -> float:
        return sum(grade / math.log2(rank + 2) for rank, grade in enumerate(grades[:10]))

    best = gain(sorted(relevant.values(), reverse=True))
    return gain([relevant.get(name, 0) for name in dict.fromkeys(found)]) / best


def quality_rows(name: str, results: Sequence[Result]) -> Iterator[Row]:
    """Yield how well a set was ranked and, if some questions have no answer, declined."""
    ranked = [(found, query.relevant) for query, found, _ in results if query.relevant]
    # NoMIRACL's labels do not say reliably which passage answers.
    if "nomiracl" not in name:
        yield name, "nDCG@10", fmean(ndcg(*pair) for pair in ranked)
        yield name, "Top five", fmean(bool(set(found[:5]) & set(right)) for found, right in ranked)
    scored = [(query, score >= RELEVANT) for query, _, score in results if score is not None]
    if declined := [not is_answered for query, is_answered in scored if not query.relevant]:
        answered = fmean(is_answered for query, is_answered in scored if query.relevant)
        yield name, "Answered", answered
        yield name, "Declined", fmean(declined)
        yield name, "Balanced accuracy", (answered + fmean(declined)) / 2


def searched(index: Index, questions: QuestionSet, query: Query, context: str = "") -> Result:
    hits = view(index, Viewer()).search(query.text, k=10, context=context)
    return query, [questions.key(hit.id, hit.title) for hit in hits], hits[0].score


def model_alone(index: Index, questions: QuestionSet) -> Callable[[Query], Result]:
    rows = index.catalog.all(
        "SELECT documents.id, title, vector FROM documents JOIN chunks ON document = documents.id "
        "JOIN vectors USING (hash) WHERE kind <> 'person'"
    )
    matrix = unpack_vectors([row[2] for row in rows])

    def search(query: Query) -> Result:
        nearest = np.argsort(-(matrix @ index.embedder.embed_query(query.text)))[:100]
        return query, list(dict.fromkeys(questions.key(*rows[n][:2]) for n in nearest)), None

    return search


def all_sets(scratch: Path, baselines: Sequence[str]) -> Iterator[Row]:
    """Every development set, with the released weights, which were fitted on them."""
    for questions in datasets.development_sets(scratch):
        with closing(filled_index(scratch, questions)) as index:
            recipes = {"": partial(searched, index, questions)}
            if "model" in baselines:
                recipes[", model alone"] = model_alone(index, questions)
            if "stock" in baselines and list(questions.sources) == ["files"]:
                recipes[", stock recipe"] = _stock(scratch, questions)
            for label, recipe in recipes.items():
                yield from quality_rows(
                    questions.name + label, list(map(recipe, questions.queries))
                )


def quoted_answers(scratch: Path) -> Iterator[Row]:
    """What `ask` gives Korean colleagues with no chat model. Nothing is fitted on the test file."""
    with closing(Journal(scratch / "journal.sqlite")) as journal:
        for questions in map(datasets.workplace, ("korean-workplace", "korean-workplace-test")):
            with closing(filled_index(scratch, questions)) as index:
                agent = Agent(searcher_of(index), journal, AgentSettings())
                cases = read_cases(datasets.DATA / "questions" / f"{questions.name}.jsonl")
                answers = [(case, agent.ask(case.question, AskOptions())) for case in cases]
                scores = [score(case, answer, view(index, Viewer())) for case, answer in answers]
            for label, check in _CHECKS.items():
                passed = [getattr(one, check) for one in scores]
                yield questions.name, label, fmean(one for one in passed if one is not None)
            best = [max((hit.score for hit in answer.sources), default=0) for _, answer in answers]
            surest = [
                bool(s.right_source) for s, own in zip(scores, best, strict=True) if own >= 0.9
            ]
            yield questions.name, "Right, of quotes that score 0.9", fmean(surest)


def follow_ups(scratch: Path) -> Iterator[Row]:
    """en-mtrag's later turns, searched as typed and with their conversation."""
    questions = datasets.beir("en-mtrag", scratch / "files")
    with closing(filled_index(scratch, questions)) as index:
        for name, remembers in (("The last turn alone", False), ("With its context", True)):
            results = []
            for query in datasets.follow_ups():
                turns = [
                    ModelMessage("assistant" if number % 2 else "user", text)
                    for number, text in enumerate(query.history)
                ]
                context = search_context(turns) if remembers else ""
                results.append(searched(index, questions, query, context))
            yield from quality_rows(name, results)


def mixed_languages(scratch: Path) -> Iterator[Row]:
    """The sample company, where pages in both languages compete for every question."""
    for asked in Language:
        questions = datasets.sample(asked)
        with closing(filled_index(scratch, questions)) as index:
            pages = view(index, Viewer()).documents()
            written = {page.title: passage_language(page.body) for page in pages}
            for language in Language:
                results = [
                    searched(index, questions, query)
                    for query in questions.queries
                    if query.relevant and written[next(iter(query.relevant))] is language
                ]
                yield from quality_rows(f"{asked} → {language}", results)


def _stock(scratch: Path, questions: QuestionSet) -> Callable[[Query], Result]:
    from benchmarks.stock import Stock

    stock = Stock(scratch / "stock" / questions.corpus)
    if not stock.collection.count():
        stock.sync(questions.folder)
    return lambda query: (query, stock.search(query.text), None)
