"""Journal queries for reports: missed questions, cited documents and votes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from agent.journal.journal import Journal

# Only this many of the latest missed questions are read.
_MAX_MISSES = 2000


@dataclass(frozen=True, slots=True)
class MissedQuestion:
    """A question that found nothing, or whose answer was voted down."""

    question: str
    asked_at: str
    voted_down: bool
    reasons: tuple[str, ...]


def misses(journal: Journal) -> list[MissedQuestion]:
    """Return the questions that found nothing or were voted down, the latest first."""
    rows = journal.store.all(
        "SELECT questions.question, asked_at, count(feedback.user), "
        "json_group_array(reason) FROM questions "
        "LEFT JOIN feedback ON feedback.question = id AND NOT good WHERE origin <> 'eval' "
        "GROUP BY id HAVING status = 'not_found' OR count(feedback.user) "
        "ORDER BY questions.rowid DESC LIMIT ?",
        _MAX_MISSES,
    )
    return [
        MissedQuestion(question, time, votes > 0, tuple(filter(None, json.loads(reasons))))
        for question, time, votes, reasons in rows
    ]


def citations(journal: Journal) -> dict[str, int]:
    """Return how many answers have cited each document, the most cited first."""
    return dict(
        journal.store.all(
            "SELECT document, count(*) FROM shown JOIN questions ON id = shown.question "
            "WHERE cited AND origin <> 'eval' GROUP BY document ORDER BY 2 DESC, document"
        )
    )


def feedback_cases(journal: Journal) -> Iterator[dict[str, Any]]:
    """Yield each question that was voted on, as a test case for `sunbae eval`."""
    for id, question, answer, good, reasons in journal.store.all(
        "SELECT id, questions.question, answer, min(good), group_concat(nullif(reason, ''), ' / ') "
        "FROM questions JOIN feedback ON feedback.question = id GROUP BY id "
        "ORDER BY questions.rowid"
    ):
        sources = [hit["id"] for hit in json.loads(answer)["sources"]]
        earlier = journal.store.all(
            "SELECT turns.role, turns.content FROM turns JOIN turns AS own USING (thread, place) "
            "WHERE own.question = ? AND own.role = 'user' AND turns.id < own.id ORDER BY turns.id",
            id,
        )
        history = [{"role": role, "content": content} for role, content in earlier]
        yield {
            "question": question,
            # After a down vote the right source is unknown, so a person must fill it in.
            "sources": sources if good else [],
            "words": [],
            "answerable": bool(sources) or not good,
            **({"history": history} if history else {}),
            "id": id,
            "note": f"Voted {'up' if good else 'down'}. {reasons or ''}".strip(),
        }
