"""The agent's own SQLite file: traces, conversations, feedback and the day's tokens."""

import json
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

from agent.journal.record import QuestionRecord
from agent.journal.schema import MIGRATIONS
from agent.journal.thread_history import ThreadHistory
from agent.journal.traces import QuestionSummary, StoredTrace, read_recent, read_trace
from agent.llm.chat import ModelMessage
from index.document import timestamp
from index.errors import SunbaeError
from index.store.sqlite_file import SqliteFile
from index.viewer import Viewer

# Completes the error message that advises moving an unusable journal file away.
_LOSS_IF_MOVED = "the traces and conversations are then lost"


class Journal:
    """Stores past questions, conversations, votes and token spending.

    It is safe to share between threads and processes. The file is opened on first use.
    """

    def __init__(self, path: Path, keep_days: int = 90) -> None:
        self.path = path
        self._retention = timedelta(days=keep_days)
        self._claimed_in_memory: set[str] = set()

    @cached_property
    def store(self) -> SqliteFile:
        """The SQLite file, opened, migrated and pruned on first use."""
        store = SqliteFile(self.path, MIGRATIONS, _LOSS_IF_MOVED)
        # Pruning fails on a full disk, but the journal must stay readable.
        with suppress(SunbaeError):
            self._prune(store)
        return store

    def check_version(self) -> None:
        """Raise if the file exists and this release cannot use it. Nothing is migrated."""
        if self.path.exists():
            SqliteFile(self.path, MIGRATIONS, _LOSS_IF_MOVED, migrate=False).close()

    def thread_history(self, thread: str, viewer: Viewer) -> ThreadHistory:
        return ThreadHistory(self.store, thread, viewer)

    def record(self, record: QuestionRecord, is_erased: Callable[[], bool] = bool) -> None:
        """Store a finished question. If it got an answer or "not found", add both to its thread.

        Nothing is stored if `is_erased` says so. It is asked under the write lock, so that an
        erasure either is seen by it or comes later and finds the record.
        """
        viewer, when = record.viewer, timestamp(datetime.fromtimestamp(record.started, UTC))
        summary = (record.id, when, record.origin, viewer.user, viewer.channel, record.thread)
        texts = (json.dumps(v, ensure_ascii=False) for v in (record.answer, record.spans_json()))
        with self.store.transaction() as db:
            if is_erased():
                return
            db.execute(
                "INSERT INTO questions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*summary, record.question, record.status, *texts),
            )
            shown = [(record.id, *pair) for pair in record.shown.items()]
            db.executemany("INSERT INTO shown VALUES (?, ?, ?)", shown)
            for r in record.relied_on:
                sentences = json.dumps(r.sentences, ensure_ascii=False)
                row = (record.id, r.document, r.url, sentences, " ".join(sorted(r.digests)))
                db.execute("INSERT INTO reliances VALUES (?, ?, ?, ?, ?, NULL)", row)
            if record.thread is not None and record.status in ("answered", "not_found"):
                turns = (
                    ModelMessage("user", record.question),
                    ModelMessage("assistant", record.answer["answer"]),
                )
                self.thread_history(record.thread, viewer).write(db, turns, record.id)
        self._prune(self.store)

    def delivered(self, question: str, messages: Sequence[str]) -> None:
        """Record the messages that carried the answer to the question with this id."""
        with self.store.transaction() as db:
            sql = "INSERT OR REPLACE INTO deliveries SELECT ?, id FROM questions WHERE id = ?"
            db.executemany(sql, [(message, question) for message in messages])

    def withdraw(self, question: str) -> None:
        """Record that the answer to the question with this id was never sent."""
        with self.store.transaction() as db:
            sql = "UPDATE questions SET status = 'unsent' WHERE id = ? AND status = 'answered'"
            db.execute(sql, (question,))
            for table in ("turns", "reliances"):
                db.execute(f"DELETE FROM {table} WHERE question = ?", (question,))
            db.execute("UPDATE shown SET cited = 0 WHERE question = ?", (question,))

    def vote(self, question: str, user: str, good: bool, reason: str = "") -> None:
        """Record a user's vote on the question with this id, replacing their earlier vote."""
        with self.store.transaction() as db:
            sql = "INSERT OR REPLACE INTO feedback SELECT id, ?, ?, ? FROM questions WHERE id = ?"
            db.execute(sql, (user, good, reason, question))

    def claim(self, key: str) -> bool:
        """Claim a key, so that an event or an alert is handled once.

        Returns True only the first time, across processes and restarts.
        """
        if key in self._claimed_in_memory:
            return False
        try:
            with self.store.transaction() as db:
                row = (key, timestamp(datetime.now(UTC)))
                return db.execute("INSERT OR IGNORE INTO claims VALUES (?, ?)", row).rowcount > 0
        except SunbaeError:
            # Remember the claim in memory instead, so that an alert about a full disk is sent.
            self._claimed_in_memory.add(key)
            return True

    def count_claims(self, prefix: str, since: datetime) -> int:
        """Count the keys that start with `prefix` and were claimed since then."""
        sql = "SELECT count(*) FROM claims WHERE claimed_at >= ? AND instr(key, ?) = 1"
        return int(self.store.one(sql, timestamp(since), prefix)[0])

    def release(self, key: str) -> None:
        """Give up a claim, so that the key can be claimed again."""
        self._claimed_in_memory.discard(key)
        with suppress(SunbaeError), self.store.transaction() as db:
            db.execute("DELETE FROM claims WHERE key = ?", (key,))

    def shown_documents(self) -> list[str]:
        """Return the id of every document that any question was shown."""
        return [id for (id,) in self.store.all("SELECT DISTINCT document FROM shown")]

    def forget(self, documents: Collection[str]) -> None:
        """Delete every question that was shown one of these documents, or asked in one in Slack.

        The question's whole thread goes too, because later prompts repeat the earlier turns.
        """
        ids, listed = "SELECT value FROM json_each(?1)", (json.dumps(list(documents)),)
        saw = f"SELECT question FROM shown WHERE document IN ({ids})"
        threads = f"SELECT thread FROM questions WHERE id IN ({saw}) UNION {ids}"
        with self.store.transaction() as db:
            db.execute(f"DELETE FROM turns WHERE thread IN ({threads})", listed)
            db.execute(
                f"DELETE FROM questions WHERE id IN ({saw}) OR thread IN ({threads})", listed
            )
        self.store.compact()

    def recent(self, count: int) -> list[QuestionSummary]:
        """Return the latest questions, the newest first."""
        return read_recent(self.store, count)

    def trace(self, reference: str) -> StoredTrace | None:
        """Find a question by the start of its id, or by the link of its answer in Slack."""
        return read_trace(self.store, reference)

    def spend(self, tokens: int) -> None:
        """Add tokens to today's total. A failed write is ignored."""
        with suppress(SunbaeError), self.store.transaction() as db:
            db.execute(
                "INSERT INTO spending VALUES (?1, ?2) "
                "ON CONFLICT DO UPDATE SET tokens = tokens + ?2",
                (_today(), tokens),
            )

    def spent_today(self) -> int:
        """Return the tokens that all questions have used today, in this machine's time zone."""
        row = self.store.one("SELECT tokens FROM spending WHERE day = ?", _today())
        return int(row[0]) if row else 0

    def close(self) -> None:
        if "store" in self.__dict__:
            self.store.close()

    def _prune(self, store: SqliteFile) -> None:
        """Delete the questions, turns and claims that are older than `keep_days`."""
        oldest = (timestamp(datetime.now(UTC) - self._retention),)
        with store.transaction() as db:
            db.execute("DELETE FROM questions WHERE asked_at < ?", oldest)
            db.execute("DELETE FROM turns WHERE said_at < ?", oldest)
            db.execute("DELETE FROM claims WHERE claimed_at < ?", oldest)


def _today() -> str:
    return datetime.now(UTC).astimezone().date().isoformat()
