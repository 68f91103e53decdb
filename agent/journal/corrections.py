"""What past answers relied on, and the corrections that later changes have called for."""

import json
from dataclasses import dataclass
from datetime import datetime

from agent.journal.record import Reliance
from agent.journal.review import QuestionScope
from index.document import timestamp
from index.store.sqlite_file import SqliteFile


@dataclass(frozen=True, slots=True)
class SourceChange:
    """What a source said when it was cited, and what it says now, or "" if it says nothing."""

    url: str
    was: str
    now: str


@dataclass(frozen=True, slots=True)
class Correction:
    """A past answer that a change in one of its sources has outdated."""

    id: str
    question: str
    asked_at: str
    user: str | None
    channel: str | None
    # The thread's id, if the answer was posted in Slack.
    slack_thread: str | None
    document: str
    url: str
    was: str
    now: str

    def to_json(self) -> dict[str, str]:
        fields = ("id", "question", "url", "was", "now", "asked_at")
        return {name: getattr(self, name) for name in fields}


@dataclass(frozen=True, slots=True)
class CorrectionLog:
    """Reads and writes the journal's reliances and corrections."""

    store: SqliteFile

    def reviews(self, since: datetime) -> list[tuple[str, str, str | None]]:
        """Return the question, the document and its reviewed version for each recent reliance."""
        return self.store.all(
            "SELECT id, document, reviewed FROM questions "
            "JOIN reliances ON reliances.question = id "
            "WHERE asked_at >= ? AND origin <> 'eval' ORDER BY document",
            timestamp(since),
        )

    def reliance(self, question: str, document: str) -> Reliance | None:
        sql = "SELECT url, sentences, digests FROM reliances WHERE question = ? AND document = ?"
        if not (row := self.store.one(sql, question, document)):
            return None
        return Reliance(document, row[0], tuple(json.loads(row[1])), frozenset(row[2].split()))

    def record(
        self, question: str, document: str, reviewed: str | None, change: SourceChange | None
    ) -> None:
        """Store a review's result in place of the last. With no `reviewed` it is done again."""
        key, where = (question, document), "WHERE question = ? AND document = ?"
        with self.store.transaction() as db:
            exists = db.execute(f"UPDATE reliances SET reviewed = ? {where}", (reviewed, *key))
            db.execute(f"DELETE FROM corrections {where}", key)
            if change and exists.rowcount:
                row = (*key, change.url, change.was, change.now)
                db.execute("INSERT INTO corrections VALUES (?, ?, ?, ?, ?)", row)

    def corrections(self, since: datetime, scope: QuestionScope) -> list[Correction]:
        """Return the corrections of the answers given since then, the latest answer first."""
        rows = self.store.all(
            "SELECT id, questions.question, asked_at, user, channel, iif(origin = 'slack' AND "
            "id IN (SELECT question FROM deliveries), thread, NULL), document, url, was, now "
            "FROM questions JOIN corrections ON corrections.question = id "
            f"WHERE asked_at >= ? AND {scope.condition} ORDER BY questions.rowid DESC, document",
            *(timestamp(since), *scope.parameters),
        )
        return [Correction(*row) for row in rows]
