"""Search in real code, the installed slack_sdk package: `python -m benchmarks.code`."""

import argparse
import ast
import os
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import slack_sdk

from agent.answering.agent import Agent, AskOptions
from agent.journal.journal import Journal
from agent.tools.code import CODE
from benchmarks import datasets
from benchmarks.harness import open_index, print_table, sync_once
from index.store.index import Index
from index.viewer import Viewer
from ingest.git.settings import GitSettings
from ingest.git.source import GitSource
from ingest.sync.kinds import open_source
from sunbae.reports.evaluation import read_cases, score
from tests.repositories import Repo
from tests.views import searcher_of, view

Row = tuple[str, str, float]
_DRAWN = 100
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Definition(NamedTuple):
    file: str
    name: str
    summary: str


def stripped_copy(folder: Path) -> list[Definition]:
    """Copies the package without its docstrings. Python's own parser says what it defines."""
    package, found = Path(slack_sdk.__file__).parent, []
    for file in sorted(package.rglob("*.py")):
        path, text = f"slack_sdk/{file.relative_to(package)}", file.read_text("utf-8")
        lines = text.split("\n")
        for node in ast.walk(ast.parse(text)):
            if not isinstance(node, (ast.Module, *_DEFINITIONS)):
                continue
            if docstring := ast.get_docstring(node):
                first, last = node.body[0].lineno - 1, node.body[0].end_lineno
                filler = " " * node.body[0].col_offset + "pass" if len(node.body) == 1 else None
                lines[first:last] = [filler, *[None] * (last - first - 1)]
            if not isinstance(node, ast.Module):
                found.append(Definition(path, node.name, (docstring or "").partition("\n")[0]))
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text("\n".join(line for line in lines if line is not None), "utf-8")
    return found


def found_within(index: Index, definitions: list[Definition], field: str, k: int) -> Iterator[Row]:
    """The package defines many things thrice, so any file with the same name or line is right."""
    files = defaultdict(set)
    for definition in definitions:
        files[getattr(definition, field)].add(definition.file)
    asked = [getattr(d, field) for d in definitions if getattr(d, field)]
    draws = {"any": asked, "in one file only": [text for text in asked if len(files[text]) == 1]}
    for label, texts in draws.items():
        hits = {
            (number, text): view(index, Viewer()).search(text, k=k, filters=CODE)
            for number, text in enumerate(random.Random(0).sample(texts, _DRAWN))
        }
        right = (
            any(hit.id.split(":", 2)[2] in files[text] for hit in some)
            for (_, text), some in hits.items()
        )
        yield f"By {field}, in the top {k}, %", label, 100 * fmean(right)


def sample_scores(index: Index, column: str) -> Iterator[Row]:
    agent = Agent(searcher_of(index), Journal(index.folder / "journal.sqlite"))
    cases = read_cases(datasets.SAMPLE / "questions.jsonl")
    cases = [case for case in cases if not any(id.startswith("file:") for id in case.sources)]
    scores = [
        score(case, agent.ask(case.question, AskOptions()), view(index, Viewer())) for case in cases
    ]
    for name in ("retrieved", "right_source", "right"):
        yield f"Of {len(cases)}, {name}", column, sum(bool(getattr(s, name)) for s in scores)


def measure(scratch: Path) -> None:
    repo = Repo(scratch / "repo")
    definitions = stripped_copy(repo.folder)
    repo.commit({})
    source = GitSource("sdk", GitSettings(path=repo.folder), os.environ)
    with closing(open_index(scratch / "index")) as index:
        for name, settings in datasets.SAMPLE_SOURCES.items():
            sync_once(index, name, open_source(name, settings, {}))
        before = list(sample_scores(index, "Without code"))
        first = sync_once(index, "sdk", source)
        print(f"{first.added} files, {first.embedded} chunks, {first.skipped} skipped")
        print_table([*before, *sample_scores(index, "With the package")], 0)
        by_name = found_within(index, definitions, "name", 1)
        print_table([*by_name, *found_within(index, definitions, "summary", 5)], 0)
        path = "slack_sdk/web/client.py"
        text = (repo.folder / path).read_text("utf-8")
        repo.commit({path: text.replace('"chat.delete"', '"chat.remove"')})
        print(f"A one-line commit embedded {sync_once(index, 'sdk', source).embedded} chunks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a new folder that keeps the index")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        measure(options.keep or Path(temporary))


if __name__ == "__main__":
    main()
