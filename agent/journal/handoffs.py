"""The questions that askers have handed to an expert."""

import secrets
from dataclasses import astuple, dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from index.curation.verified import Conversation
from index.document import timestamp
from index.store.sqlite_file import SqliteFile

# "offered" is a reply that its expert has allowed to become a verified answer.
HandoffState = Literal["sent", "declined", "answered", "offered", "verified"]
Refusal = Literal["repeated", "busy"]


@dataclass(frozen=True, slots=True)
class Handoff:
    """One request to one expert. The fields are the columns of `handoffs`, in order."""

    id: str
    # The id of the question's trace.
    question: str
    asker: str
    expert: str
    # All that the expert is shown.
    text: str
    sent_at: str
    conversation: str | None
    is_private: bool
    state: HandoffState = "sent"
    reply: str = ""
    message: str | None = None

    @property
    def audience(self) -> Conversation:
        """Who may get a verified answer that is made of it."""
        return Conversation(self.conversation, bool(self.is_private))

    def to_json(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in _JSON_FIELDS} | {"question": self.text}


_JSON_FIELDS = ("id", "asker", "expert", "sent_at", "state", "reply")


@dataclass(frozen=True, slots=True)
class HandoffLog:
    """Reads and writes the journal's hand-offs. Each goes when its question's trace does."""

    store: SqliteFile

    def add(
        self, question: str, asker: str, expert: str, text: str, where: Conversation, per_day: int
    ) -> Handoff | Refusal:
        """Store a request, unless the expert has had this one, or `per_day` in 24 hours."""
        now = datetime.now(UTC)
        handoff = Handoff(
            secrets.token_hex(4), question, asker, expert, text, timestamp(now), *astuple(where)
        )
        prefix = _claim_prefix(expert)
        with self.store.transaction() as db:
            repeated, count = db.execute(
                "SELECT (SELECT count(*) FROM handoffs WHERE question = ? AND expert = ?), "
                "(SELECT count(*) FROM claims WHERE claimed_at > ? AND instr(key, ?) = 1)",
                (question, expert, timestamp(now - timedelta(days=1)), prefix),
            ).fetchone()
            if repeated or count >= per_day:
                return "repeated" if repeated else "busy"
            db.execute(f"INSERT INTO handoffs VALUES ({', '.join('?' * 11)})", astuple(handoff))
            db.execute("INSERT INTO claims VALUES (?, ?)", (prefix + handoff.id, handoff.sent_at))
        return handoff

    def all(self) -> list[Handoff]:
        """Return every hand-off, the latest first."""
        return [
            Handoff(*row) for row in self.store.all("SELECT * FROM handoffs ORDER BY rowid DESC")
        ]

    def find(self, reference: str) -> Handoff | None:
        """Return the hand-off with this id, or the one that this message carried."""
        row = self.store.one("SELECT * FROM handoffs WHERE id = ?1 OR message = ?1", reference)
        return Handoff(*row) if row else None

    def delivered(self, id: str, message: str) -> None:
        with self.store.transaction() as db:
            db.execute("UPDATE handoffs SET message = ? WHERE id = ?", (message, id))

    def delete(self, handoff: Handoff) -> None:
        """Take back a request that was never sent, so that it does not count towards the cap."""
        with self.store.transaction() as db:
            key = _claim_prefix(handoff.expert) + handoff.id
            db.execute("DELETE FROM claims WHERE key = ?", (key,))
            db.execute("DELETE FROM handoffs WHERE id = ?", (handoff.id,))

    def advance(self, id: str, old: HandoffState, new: HandoffState, reply: str) -> bool:
        """Change the state and the reply. Return False if the state was not `old`."""
        with self.store.transaction() as db:
            sql = "UPDATE handoffs SET state = ?, reply = ? WHERE id = ? AND state = ?"
            return db.execute(sql, (new, reply, id, old)).rowcount > 0


def _claim_prefix(expert: str) -> str:
    """Return how the claims of an expert's requests start.

    The daily cap counts claims, since an asker can delete a hand-off along with its conversation.
    """
    return f"handoff {expert} "
