"""What was said in one thread."""

import re
import sqlite3
from collections.abc import Iterable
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
    """The same name is another thread in another channel, or outside channels for another user."""

    store: SqliteFile
    thread: str
    viewer: Viewer

    def exists(self) -> bool:
        sql = "SELECT 1 FROM turns WHERE thread = ? AND place = ?"
        return bool(self.store.one(sql, self.thread, self._place))

    def turns(self, view: IndexView) -> list[ModelMessage]:
        """The latest turns, less the answers whose sources are gone or closed to the viewer."""
        rows = self.store.all(
            "SELECT role, content, question FROM turns WHERE thread = ? AND place = ? "
            "ORDER BY id DESC LIMIT ?",
            *(self.thread, self._place, MAX_TURNS),
        )

        def stands(question: str | None) -> bool:
            sql = "SELECT document FROM shown WHERE question = ? AND cited"
            return view.can_read([id for (id,) in self.store.all(sql, question)])

        return [
            ModelMessage(role, content)
            for role, content, question in reversed(rows)
            if role == "user" or stands(question)
        ]

    def add(self, turns: Iterable[ModelMessage]) -> None:
        with self.store.transaction() as db:
            self.write(db, turns, None)

    def write(
        self, db: sqlite3.Connection, turns: Iterable[ModelMessage], question: str | None
    ) -> None:
        now = timestamp(datetime.now(UTC))
        db.executemany(
            "INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            [(self.thread, self._place, now, t.role, _unnumbered(t), question) for t in turns],
        )

    @property
    def _place(self) -> str:
        viewer = self.viewer
        if viewer.channel:
            return f"channel {viewer.channel}"
        return f"user {viewer.user}" if viewer.user else "operator" if viewer.holds_files else "all"


def _unnumbered(turn: ModelMessage) -> str:
    # A later answer that copied these numbers would cite its own, other sources by them.
    # Only those after a space go: the model reads this, and `items[0]` must stay whole.
    return turn.content if turn.role == "user" else re.sub(r" (?:\[\d+\])+", "", turn.content)
