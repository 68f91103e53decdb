"""The stored turns of one conversation thread."""

import re
import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from agent.llm.chat import ModelMessage
from agent.llm.conversation import MAX_TURNS
from index.document import timestamp
from index.search.view import IndexView
from index.store.sqlite_file import SqliteFile
from index.viewer import Viewer


@dataclass(frozen=True, slots=True)
class ThreadHistory:
    """Reads and writes the turns of one thread.

    A thread's name is scoped to its channel, or outside a channel to its user, so the same name
    elsewhere is a different thread.
    """

    store: SqliteFile
    thread: str
    viewer: Viewer

    def exists(self) -> bool:
        sql = "SELECT 1 FROM turns WHERE thread = ? AND place = ?"
        return bool(self.store.one(sql, self.thread, self._scope))

    def turns(self, view: IndexView) -> list[ModelMessage]:
        """Return the latest turns, omitting answers that cite a deleted or unreadable document."""
        rows = self.store.all(
            "SELECT role, content, question FROM turns WHERE thread = ? AND place = ? "
            "ORDER BY id DESC LIMIT ?",
            *(self.thread, self._scope, MAX_TURNS),
        )

        def sources_are_readable(question: str | None) -> bool:
            sql = "SELECT document FROM shown WHERE question = ? AND cited"
            return view.can_read([id for (id,) in self.store.all(sql, question)])

        return [
            ModelMessage(role, content)
            for role, content, question in reversed(rows)
            if role == "user" or sources_are_readable(question)
        ]

    def add(self, turns: Iterable[ModelMessage], is_erased: Callable[[], bool] = bool) -> None:
        """Store turns that a caller supplied. `is_erased` is as for `Journal.record`."""
        with self.store.transaction() as db:
            if not is_erased():
                self.write(db, turns, None)

    def write(
        self, db: sqlite3.Connection, turns: Iterable[ModelMessage], question: str | None
    ) -> None:
        """Insert turns within the caller's transaction. `question` is their question's id."""
        now = timestamp(datetime.now(UTC))
        db.executemany(
            "INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            [(self.thread, self._scope, now, t.role, _strip_citations(t), question) for t in turns],
        )

    @property
    def _scope(self) -> str:
        """The value of the `place` column: the channel or user that the thread belongs to."""
        viewer = self.viewer
        if viewer.channel:
            return f"channel {viewer.channel}"
        return f"user {viewer.user}" if viewer.user else "operator" if viewer.holds_files else "all"


def _strip_citations(turn: ModelMessage) -> str:
    """Return the turn's text, without citations such as [1] if it is an answer."""
    # The model could copy these numbers into a later answer, where they mean other sources. Only
    # numbers after a space are removed, so that code such as `items[0]` stays whole.
    return turn.content if turn.role == "user" else re.sub(r" (?:\[\d+\])+", "", turn.content)
