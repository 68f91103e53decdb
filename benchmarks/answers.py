"""How well a real chat model answers: `python -m benchmarks.answers --base-url URL --model NAME`.

With a small model on two cores it takes hours. With `--keep` it goes on where it was stopped.
"""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

from agent.answer import Answer
from agent.answering.agent import Agent, AskOptions
from agent.journal.journal import Journal
from agent.llm.providers import choose_models
from agent.settings import AgentSettings, LlmSettings
from benchmarks import datasets
from benchmarks.harness import open_index, print_table
from benchmarks.search_quality import filled
from benchmarks.stock_agent import ask_stock
from index.store.index import Index
from index.viewer import Viewer
from sunbae.reports.evaluation import EvalCase, read_cases, score
from tests.views import searcher_of, view

RUNS = ("clef", "clef-unseen", "clef-stock", "hotpotqa", "hotpotqa-plan")
# A small model can ramble for many minutes.
_BUDGET = AgentSettings(max_seconds=200)


def hotpot_cases() -> list[EvalCase]:
    lines = datasets.read_lines(datasets.DATA / "retrieval" / "en-hotpotqa" / "queries.jsonl")
    return [EvalCase(question=line["text"], words=[line["metadata"]["answer"]]) for line in lines]


def judged(case: EvalCase, answer: Answer, index: Index) -> dict[str, Any]:
    links = re.findall(r"\w+://[^\s)\]`>]*[^\s)\]`>.,]", answer.answer)
    shown = " ".join(f"{hit.url} {hit.passage}" for hit in answer.sources)
    invented = [link for link in links if link not in shown]
    invented += [hit.url for hit in answer.sources if not view(index, Viewer()).document(hit.url)]
    return asdict(score(case, answer, view(index, Viewer()))) | {"invented": len(invented)}


def results(
    file: Path, cases: list[EvalCase], ask: Callable[[str], Answer], index: Index
) -> list[dict[str, Any]]:
    file.touch()
    for case in cases[len(datasets.read_lines(file)) :]:
        line = judged(case, ask(case.question), index)
        print(file.stem, line["right"], case.question, file=sys.stderr, flush=True)
        with file.open("a", encoding="utf-8") as lines:
            print(json.dumps(line), file=lines)
    return datasets.read_lines(file)


def cells(run: str, lines: list[dict[str, Any]]) -> Iterator[tuple[str, str, float]]:
    quoted = [line for line in lines if line["mode"] == "quotes" and line["answered"]]
    yield "Questions", run, len(lines)
    yield "Right", run, sum(line["right"] for line in lines)
    yield "Right only in quotes", run, sum(line["right"] for line in quoted)
    yield "Unanswerable, declined", run, sum(bool(line["declined"]) for line in lines)
    yield "Invented links", run, sum(line["invented"] for line in lines)
    yield "Calls a question", run, fmean(line["calls"] for line in lines)
    yield "Tokens a question", run, fmean(line["tokens"] for line in lines)
    yield "Seconds a question, median", run, median(line["seconds"] for line in lines)


def measure(run: str, scratch: Path, llm: LlmSettings, count: int) -> list[dict[str, Any]]:
    if run.startswith("clef"):
        questions = datasets.handbook("clef", "en")
        name = "clef-answers-unseen" if run == "clef-unseen" else "clef-answers"
        cases = read_cases(datasets.QUESTIONS / f"{name}.jsonl")
    else:
        questions, cases = datasets.beir("en-hotpotqa", scratch / "files"), hotpot_cases()
    with closing(filled(open_index(scratch / "index" / questions.folder.name), questions)) as index:
        options = AskOptions(models=choose_models(llm, {}), plan=run.endswith("plan"))
        ask = partial(
            Agent(searcher_of(index), Journal(scratch / "journal.sqlite"), _BUDGET).ask,
            options=options,
        )
        if run.endswith("stock"):
            ask = partial(ask_stock, index=index, base_url=llm.base_url, model=llm.model)
        return results(scratch / f"{run}.jsonl", cases[:count], ask, index)[:count]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=RUNS)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the indexes and the results")
    parser.add_argument("--questions", type=int, default=20, help="only the first so many")
    options = parser.parse_args()
    llm = LlmSettings(base_url=options.base_url, model=options.model)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = options.keep or Path(temporary)
        lines = {run: measure(run, scratch, llm, options.questions) for run in options.runs}
    print_table([cell for run in lines for cell in cells(run, lines[run])], 1)


if __name__ == "__main__":
    main()
