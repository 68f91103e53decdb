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
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean, median
from typing import Any

from agent.answer import Answer
from agent.answering.agent import Agent, AskOptions
from agent.journal.journal import Journal
from agent.llm.parser import declines
from agent.llm.providers import choose_models
from agent.settings import AgentSettings, LlmSettings
from agent.trace import Span
from benchmarks import datasets
from benchmarks.harness import filled_index, print_table
from benchmarks.stock_agent import ask_stock
from index.store.index import Index
from index.viewer import Viewer
from sunbae.reports.evaluation import EvalCase, contains_words, read_cases, score
from tests.views import searcher_of, view

RUNS = ("korean", "clef", "clef-unseen", "clef-stock", "hotpotqa", "hotpotqa-plan")
# A small model can ramble for many minutes.
_BUDGET = AgentSettings(max_seconds=300)


def hotpot_cases() -> list[EvalCase]:
    lines = datasets.read_lines(datasets.DATA / "retrieval" / "en-hotpotqa" / "queries.jsonl")
    return [EvalCase(question=line["text"], words=[line["metadata"]["answer"]]) for line in lines]


def korean_cases() -> list[EvalCase]:
    """Twenty answerable questions, spread over the file's kinds, and ten unanswerable ones."""
    cases = read_cases(datasets.DATA / "questions" / "korean-workplace-test.jsonl")
    answerable = [case for case in cases if case.has_answer]
    chosen = [answerable[n * len(answerable) // 20] for n in range(20)]
    unanswerable = [case for case in cases if not case.has_answer][:10]
    # Mixed, so that the first few are a fair sample.
    trios = zip(chosen[:10], chosen[10:], unanswerable, strict=True)
    return [case for trio in trios for case in trio]


def judged(case: EvalCase, answer: Answer, index: Index) -> dict[str, Any]:
    links = re.findall(r"\w+://[^\s)\]`>]*[^\s)\]`>.,]", answer.answer)
    documents = [view(index, Viewer()).document(hit.id) for hit in answer.sources]
    shown = " ".join(f"{document.url} {document.body}" for document in documents if document)
    invented = [link for link in links if link not in shown]
    invented += [hit.url for hit in answer.sources if not view(index, Viewer()).document(hit.url)]
    return asdict(score(case, answer, view(index, Viewer()))) | {"invented": len(invented)}


def unchecked(case: EvalCase, answer: Answer, agent: Agent, options: AskOptions) -> dict[str, Any]:
    """Score the first draft, which is what the model says from the same passages with no check."""

    def spans_of(answer: Answer, kind: str) -> list[Span]:
        trace = agent.journal.trace(answer.id)
        return [span for span in (trace.spans if trace else ()) if span.kind == kind]

    cached = sum(span.details.get("cached_tokens", 0) for span in spans_of(answer, "model"))
    drafts = [span.input for span in spans_of(answer, "check")]
    if not drafts and options.models and options.models.answer.is_small:
        # It was not asked for an answer. With one request to spend, it is asked for nothing else.
        direct = replace(agent, settings=AgentSettings(max_requests=1)).ask(case.question, options)
        drafts = [span.output for span in spans_of(direct, "model")]
    draft = drafts[0] if drafts else "NOT FOUND"
    is_right = not declines(draft) and all(contains_words(draft, words) for words in case.words)
    return {
        "draft": draft,
        "draft_right": is_right if case.has_answer else declines(draft),
        "prompt_tokens": answer.usage.prompt_tokens,
        "cached_tokens": cached,
    }


def results(
    file: Path, cases: list[EvalCase], line_for: Callable[[EvalCase], dict[str, Any]]
) -> list[dict[str, Any]]:
    file.touch()
    for case in cases[len(datasets.read_lines(file)) :]:
        line = line_for(case)
        print(file.stem, line["right"], case.question, file=sys.stderr, flush=True)
        with file.open("a", encoding="utf-8") as lines:
            print(json.dumps(line), file=lines)
    return datasets.read_lines(file)[: len(cases)]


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
    if not run.endswith("stock"):
        unanswerable = [line for line in lines if line["declined"] is not None]
        cached, sent = (sum(line[f"{n}_tokens"] for line in lines) for n in ("cached", "prompt"))
        # A draft cites nothing, so the two are compared only where the text alone decides.
        by_text = [*unanswerable, *(line for line in lines if line["has_words"] is not None)]
        yield "Questions that the text decides", run, len(by_text)
        yield "Of those, right", run, sum(bool(x["declined"] or x["has_words"]) for x in by_text)
        yield "Of those, right with no check", run, sum(line["draft_right"] for line in by_text)
        yield "Declined with no check", run, sum(line["draft_right"] for line in unanswerable)
        yield "Prompt tokens reused, %", run, 100 * cached / max(sent, 1)


def prepare(run: str, scratch: Path) -> tuple[list[EvalCase], Index]:
    if run == "korean":
        return korean_cases(), filled_index(scratch, datasets.workplace())
    if run.startswith("clef"):
        questions = datasets.handbook("clef", "en")
        name = "clef-answers-unseen" if run == "clef-unseen" else "clef-answers"
        cases = read_cases(datasets.QUESTIONS / f"{name}.jsonl")
    else:
        questions, cases = datasets.beir("en-hotpotqa", scratch / "files"), hotpot_cases()
    return cases, filled_index(scratch, questions)


def measure(run: str, scratch: Path, llm: LlmSettings, count: int | None) -> list[dict[str, Any]]:
    cases, index = prepare(run, scratch)
    cases = cases[: count or (30 if run == "korean" else 20)]
    with closing(index), closing(Journal(scratch / "journal.sqlite")) as journal:
        options = AskOptions(models=choose_models(llm, {}), plan=run.endswith("plan"))
        agent = Agent(searcher_of(index), journal, _BUDGET)

        def line_for(case: EvalCase) -> dict[str, Any]:
            if run.endswith("stock"):
                return judged(case, ask_stock(case.question, index, llm.base_url, llm.model), index)
            answer = agent.ask(case.question, options)
            return judged(case, answer, index) | unchecked(case, answer, agent, options)

        return results(scratch / f"{run}.jsonl", cases, line_for)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--base-url", help="not needed for --model local")
    parser.add_argument("--model", required=True)
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=RUNS)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the indexes and the results")
    parser.add_argument("--questions", type=int, help="only the first so many")
    options = parser.parse_args()
    llm = LlmSettings(base_url=options.base_url, model=options.model)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = options.keep or Path(temporary)
        lines = {run: measure(run, scratch, llm, options.questions) for run in options.runs}
    print_table([cell for run in lines for cell in cells(run, lines[run])], 1)


if __name__ == "__main__":
    main()
