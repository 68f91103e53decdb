"""The question sets that search is measured on, as folders of Markdown with their right answers."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ingest.folder.kind import FolderSettings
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
    # The name of its documents' index. Sets that ask about the same documents share it.
    corpus: str
    sources: Mapping[str, Any]
    queries: list[Query]

    @property
    def folder(self) -> Path:
        """The folder of a set that has only one."""
        return Path(self.sources["files"].path)

    def key(self, id: str, title: str) -> str:
        """Return the name by which the queries know a document."""
        if self.corpus == "workplace":
            return id
        return Path(id.split(":", 2)[2]).stem if id.startswith("file:") else title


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
    return QuestionSet(name, name, {"files": FolderSettings(path=folder)}, queries)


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
    sources = {"files": FolderSettings(path=DATA / "handbooks" / name)}
    return QuestionSet(f"{name}-{language}", name, sources, labelled(name, language))


def sample(language: str) -> QuestionSet:
    return QuestionSet(f"sample-{language}", "sample", SAMPLE_SOURCES, labelled("sample", language))


def workplace(name: str = "korean-workplace") -> QuestionSet:
    """Questions as Korean colleagues type them, on four handbooks and a Slack export."""
    sources: dict[str, Any] = {
        handbook: FolderSettings(path=DATA / "handbooks" / handbook)
        for handbook in ("ko-skt", "ko-mesh", "ko-parti", "clef")
    }
    sources["slack"] = SlackExportSettings(
        path=DATA / "slack" / "houston-datavis", workspace_url="https://houstondatavis.slack.com"
    )
    lines = read_lines(DATA / "questions" / f"{name}.jsonl")
    queries = [Query(line["question"], dict.fromkeys(line["sources"], 1)) for line in lines]
    return QuestionSet(name, "workplace", sources, queries)


def development_sets(scratch: Path) -> list[QuestionSet]:
    """Every set that the weights may be fitted on. The workplace test file is not among them."""
    public = ("ko-autorag", "en-mtrag", "en-hotpotqa", "ko-nomiracl")
    return [
        workplace(),
        *(sample(language) for language in ("en", "ko")),
        *(handbook(name, language) for name in ("clef", "tts") for language in ("en", "ko")),
        *(beir(name, scratch / "files") for name in public),
    ]
