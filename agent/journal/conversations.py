"""Listing, reading and deleting the conversations that were held on the web page."""

from dataclasses import dataclass

from agent.journal.journal import Journal
from agent.journal.traces import StoredTrace

# `user` is None for those who were not signed in.
_OF_USER = "origin = 'web' AND user IS ?"


@dataclass(frozen=True, slots=True)
class Conversation:
    thread: str
    # The start of its first question.
    title: str
    last_asked: str


def list_conversations(journal: Journal, user: str | None, prefix: str) -> list[Conversation]:
    """Return a user's conversations whose threads' names start with `prefix`, the latest first."""
    rows = journal.store.all(
        "SELECT own.thread, substr(question, 1, 200), last_asked FROM questions JOIN ("
        "  SELECT thread, min(rowid) AS first, max(rowid) AS last, max(asked_at) AS last_asked"
        f" FROM questions WHERE {_OF_USER} AND instr(thread, ?) = 1 GROUP BY thread"
        ") AS own ON questions.rowid = first ORDER BY last DESC",
        *(user, prefix),
    )
    return [Conversation(*row) for row in rows]


def read_conversation(journal: Journal, user: str | None, thread: str) -> list[StoredTrace]:
    """Return the questions that a user asked in a thread, in order."""
    sql = f"SELECT id FROM questions WHERE {_OF_USER} AND thread = ? ORDER BY rowid"
    traces = (journal.trace(id) for (id,) in journal.store.all(sql, user, thread))
    return [trace for trace in traces if trace]


def delete_conversation(journal: Journal, user: str | None, thread: str) -> bool:
    """Delete a user's questions in a thread, with their turns and votes. False if it has none."""
    with journal.store.transaction() as db:
        sql = f"DELETE FROM questions WHERE {_OF_USER} AND thread = ?"
        return db.execute(sql, (user, thread)).rowcount > 0
