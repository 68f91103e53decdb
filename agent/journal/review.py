"""Journal queries for reports: missed questions, cited documents and votes."""

import json
from collections.abc import Collection, Iterator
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


@dataclass(frozen=True, slots=True)
class QuestionScope:
    """The past questions that someone may be shown."""

    # SQL about a row of `questions`.
    condition: str = "1"
    parameters: tuple[str, ...] = ()

    @classmethod
    def of_curator(cls, user: str | None, public_channels: Collection[str]) -> "QuestionScope":
        """Return the curator's own questions, the open ones, and those that their askers sent.

        A question is open if it was asked in a public channel, or on the page with no sign-in. An
        asker sends one by voting on its answer.
        """
        return cls(
            "(questions.user = ? OR questions.channel IN (SELECT value FROM json_each(?)) "
            "OR (questions.user IS NULL AND origin IN ('web', 'mcp')) "
            "OR EXISTS (SELECT 1 FROM feedback AS own "
            "WHERE own.question = questions.id AND own.user = questions.user))",
            (user or "", json.dumps(list(public_channels))),
        )


def misses(journal: Journal, scope: QuestionScope) -> list[MissedQuestion]:
    """Return the questions that found nothing or were voted down, the latest first.

    One outside the scope is given as its asker worded it for an expert, if it was handed off.
    """
    rows = journal.store.all(
        f"SELECT iif({scope.condition}, questions.question, "
        "(SELECT text FROM handoffs WHERE handoffs.question = questions.id)) AS shown_text, "
        "asked_at, count(feedback.user), "
        f"json_group_array(iif({scope.condition}, reason, '')) FROM questions "
        "LEFT JOIN feedback ON feedback.question = id AND NOT good WHERE origin <> 'eval' "
        "AND id NOT IN (SELECT question FROM handoffs WHERE state = 'verified') GROUP BY id "
        "HAVING (status = 'not_found' OR count(feedback.user)) AND shown_text IS NOT NULL "
        "ORDER BY questions.rowid DESC LIMIT ?",
        *(*scope.parameters, *scope.parameters, _MAX_MISSES),
    )
    return [
        MissedQuestion(question, time, votes > 0, tuple(filter(None, json.loads(reasons))))
        for question, time, votes, reasons in rows
    ]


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
