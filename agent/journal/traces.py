"""Reading past questions back from the journal."""

import json
from dataclasses import asdict, dataclass, fields
from typing import Any

from agent.answer import Mode, Usage
from agent.journal.record import Origin, RecordStatus
from agent.trace import Span
from index.links import link_ids
from index.store.sqlite_file import SqliteFile


@dataclass(frozen=True, slots=True)
class QuestionSummary:
    """One line of `trace --list`. The fields are columns of the `questions` table."""

    id: str
    asked_at: str
    origin: Origin
    user: str | None
    channel: str | None
    thread: str | None
    question: str
    status: RecordStatus


@dataclass(frozen=True, slots=True)
class Vote:
    user: str
    good: bool
    reason: str


@dataclass(frozen=True, slots=True)
class StoredTrace:
    """How one past question was answered."""

    summary: QuestionSummary
    text: str
    mode: Mode
    notice: str | None
    usage: Usage
    # Each source's title and link.
    sources: tuple[tuple[str, str], ...]
    spans: tuple[Span, ...]
    feedback: tuple[Vote, ...]
    # The whole answer as `ask --json` gave it, with whatever fields it had at that release.
    answer_json: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        return {
            **self.answer_json,
            **asdict(self.summary),
            "spans": list(map(asdict, self.spans)),
            "feedback": list(map(asdict, self.feedback)),
        }


_SUMMARY_COLUMNS = ", ".join(field.name for field in fields(QuestionSummary))


def read_recent(store: SqliteFile, count: int) -> list[QuestionSummary]:
    """Return the latest questions, the newest first."""
    sql = f"SELECT {_SUMMARY_COLUMNS} FROM questions ORDER BY rowid DESC LIMIT ?"
    return [QuestionSummary(*row) for row in store.all(sql, count)]


def read_trace(store: SqliteFile, reference: str) -> StoredTrace | None:
    """Find a question by the start of its id, or by the link of the message that answered it."""
    # Ids are hexadecimal, so "g" sorts after every continuation of the given start.
    row = store.one(
        f"SELECT {_SUMMARY_COLUMNS}, answer, spans FROM questions "
        "WHERE id BETWEEN ?1 AND ?1 || 'g' OR id = (SELECT question FROM deliveries "
        "WHERE message = ?2) ORDER BY rowid DESC",
        *(reference, link_ids(reference)[0]),
    )
    if row is None:
        return None
    summary, answer = QuestionSummary(*row[:-2]), json.loads(row[-2])
    votes = store.all("SELECT user, good, reason FROM feedback WHERE question = ?", summary.id)
    return StoredTrace(
        summary=summary,
        text=answer["answer"],
        mode=answer["mode"],
        notice=answer["notice"],
        usage=Usage(**answer["usage"]),
        sources=tuple((hit["title"], hit["url"]) for hit in answer["sources"]),
        spans=tuple(Span(**span) for span in json.loads(row[-1])),
        feedback=tuple(Vote(user, bool(good), reason) for user, good, reason in votes),
        answer_json=answer,
    )
