"""Counts of the journal's questions, votes, tokens and citations."""

from dataclasses import dataclass
from datetime import datetime

from index.document import timestamp
from index.store.sqlite_file import SqliteFile

_COUNTED = "asked_at >= ? AND origin <> 'eval'"


@dataclass(frozen=True, slots=True)
class CountedQuestion:
    """What a usage report needs of one question, which is none of its text."""

    asked_at: str
    origin: str
    user: str | None
    status: str
    mode: str
    tokens: int
    votes_up: int
    votes_down: int
    handoffs: int


def counted_questions(store: SqliteFile, since: datetime) -> list[CountedQuestion]:
    """Return the questions asked since then, in order."""
    rows = store.all(
        "SELECT asked_at, origin, user, status, json_extract(answer, '$.mode'), "
        "json_extract(answer, '$.usage.prompt_tokens') "
        "+ json_extract(answer, '$.usage.completion_tokens'), "
        "(SELECT count(*) FROM feedback WHERE feedback.question = id AND good), "
        "(SELECT count(*) FROM feedback WHERE feedback.question = id AND NOT good), "
        "(SELECT count(*) FROM handoffs WHERE handoffs.question = questions.id) "
        f"FROM questions WHERE {_COUNTED} ORDER BY asked_at",
        timestamp(since),
    )
    return [CountedQuestion(*row) for row in rows]


def citations(store: SqliteFile, since: datetime) -> dict[str, int]:
    """Return how many answers have cited each document since then, the most cited first."""
    return dict(
        store.all(
            "SELECT document, count(*) FROM shown JOIN questions ON id = shown.question "
            f"WHERE cited AND {_COUNTED} GROUP BY document ORDER BY 2 DESC, document",
            timestamp(since),
        )
    )
