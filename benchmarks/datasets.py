"""The question sets that search is measured on, as folders of Markdown with their right answers."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ingest.notion.settings import NotionExportSettings
from ingest.slack.settings import SlackExportSettings

DATA = Path(__file__).parents[2] / "shared" / "data"
SAMPLE = Path(__file__).parents[1] / "data" / "sample"
SAMPLE_SOURCES = {
    "wiki": NotionExportSettings(path=SAMPLE / "notion"),
    "chat": SlackExportSettings(path=SAMPLE / "slack"),
}
QUESTIONS = Path(__file__).parent / "questions"


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    # The right files' names without their ending, each with its grade. Empty if there are none.
    relevant: dict[str, int]
    # The turns before it, the user's first and then by turns.
    history: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class QuestionSet:
    name: str
    folder: Path
    queries: list[Query]


def read_lines(file: Path) -> list[Any]:
    with file.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def beir(name: str, scratch: Path) -> QuestionSet:
    """A set in BEIR's layout, with one file for each passage."""
    source, folder = DATA / "retrieval" / name, scratch / name
    folder.mkdir(parents=True, exist_ok=True)
    files = {}
    for number, passage in enumerate(read_lines(source / "corpus.jsonl")):
        files[passage["_id"]] = f"p{number}"
        title = f"# {passage['title']}\n\n" if passage["title"] else ""
        file = folder / f"p{number}.md"
        if not file.exists():
            file.write_text(title + passage["text"], encoding="utf-8")
    grades: dict[str, dict[str, int]] = {}
    for line in next((source / "qrels").iterdir()).read_text("utf-8").splitlines()[1:]:
        query, passage, grade = line.split("\t")
        grades.setdefault(query, {})[files[passage]] = int(grade)
    queries = [Query(q["text"], grades[q["_id"]]) for q in read_lines(source / "queries.jsonl")]
    if (unanswerable := source / "unanswerable.jsonl").exists():
        queries += [Query(query["text"], {}) for query in read_lines(unanswerable)]
    return QuestionSet(name, folder, queries)


def follow_ups() -> list[Query]:
    """en-mtrag's later turns, as they were typed."""
    source = DATA / "retrieval" / "en-mtrag"
    files = {p["_id"]: f"p{n}" for n, p in enumerate(read_lines(source / "corpus.jsonl"))}
    return [
        Query(
            line["text"],
            {files[passage]: 1 for passage in line["relevant"]},
            tuple(turn["text"] for turn in line["history"]),
        )
        for line in read_lines(source / "followups.jsonl")
    ]


def labelled(name: str, language: str) -> list[Query]:
    """Our own model-labelled questions, each written in English and in Korean."""
    lines = read_lines(QUESTIONS / f"{name}.jsonl")
    return [Query(line[language], dict.fromkeys(line["pages"], 1)) for line in lines]


def handbook(name: str, language: str) -> QuestionSet:
    return QuestionSet(f"{name}-{language}", DATA / "handbooks" / name, labelled(name, language))
