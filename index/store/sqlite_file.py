"""A versioned SQLite file: its connections, transactions and migrations."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

from filelock import FileLock

from index.errors import SunbaeError

# Sorts after every other character, so `BETWEEN p AND p + LAST_CHARACTER` matches a prefix.
LAST_CHARACTER = "\U0010ffff"
_BUSY_SECONDS = 120
_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "SQLITE_IOERR_SHMOPEN")


class SqliteFile:
    """Safe to share between threads, and to open from several processes."""

    def __init__(
        self, path: Path, migrations: Sequence[str], if_moved: str, migrate: bool = True
    ) -> None:
        """`if_moved` tells the user what follows from moving a damaged file away."""
        self.path = path
        self._if_moved = if_moved
        self._idle: list[sqlite3.Connection] = []
        # SQLite makes a second writer poll; a lock lets this process's threads queue instead.
        self._writing = Lock()
        if migrate:
            self._migrate(migrations)
        else:
            self._version(migrations)

    def one(self, sql: str, *parameters: object) -> Any:
        with self._connection() as db:
            return db.execute(sql, parameters).fetchone()

    def all(self, sql: str, *parameters: object) -> list[Any]:
        with self._connection() as db:
            return db.execute(sql, parameters).fetchall()

    def each(self, sql: str, *parameters: object) -> Iterator[Any]:
        """The rows of one consistent snapshot, without holding them all in memory."""
        with self._connection() as db:
            cursor = db.execute(sql, parameters)
            try:
                yield from cursor
            finally:
                cursor.close()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._writing, self._connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def is_sound(self) -> bool:
        # SQLite 3.40 finds nulls that are not there, in tables without rowids.
        findings = self.all("PRAGMA quick_check(1000000000)")
        return all(text == "ok" or text.startswith("NULL value in") for (text,) in findings)

    def copy_to(self, file: Path) -> None:
        """One consistent state, even while others write."""
        partial = file.with_name(f"{file.name}.partial")
        partial.unlink(missing_ok=True)
        with self._connection() as db, closing(sqlite3.connect(partial)) as copy:
            db.backup(copy)
        partial.replace(file)

    def compact(self) -> None:
        """Write the file anew, which leaves no deleted text in its free pages or its log."""
        with self._writing, self._connection() as db:
            db.execute("VACUUM")
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        db = None
        try:
            try:
                db = self._idle.pop()
            except IndexError:
                db = self._connect()
            yield db
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            cause = getattr(error, "sqlite_errorname", "")
            if cause in _NO_ROOM or (cause == "SQLITE_READONLY" and db and _is_read_only(db)):
                raise SunbaeError(
                    f"There is no room to write {self.path}; free some space on its disk."
                ) from error
            raise SunbaeError(
                f"{self.path} cannot be used ({error}); check the disk's space and the file's "
                f"permissions, or move the file away ({self._if_moved})."
            ) from error
        finally:
            if db is not None and _is_read_only(db):
                db.close()
            elif db is not None:
                self._idle.append(db)

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(
            self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        db.execute("PRAGMA foreign_keys = ON")
        try:
            db.execute("PRAGMA synchronous = NORMAL")
        except sqlite3.OperationalError as error:
            db.close()
            if error.sqlite_errorname not in _NO_ROOM:
                raise
            # Even reading needs a file of shared memory, unless nobody else has the file open.
            db = sqlite3.connect(
                self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            db.execute("PRAGMA query_only = ON")
        return db

    def _version(self, migrations: Sequence[str]) -> int:
        """Raises for a file that a later release has written."""
        version = int(self.one("PRAGMA user_version")[0])
        if version > len(migrations):
            self.close()
            raise SunbaeError(
                f"{self.path} was written by a newer Sunbae (format {version}); upgrade Sunbae."
            )
        return version

    def _migrate(self, migrations: Sequence[str]) -> None:
        if self._version(migrations) == len(migrations):
            return
        with FileLock(f"{self.path}.lock"), self._connection() as db:
            db.execute("PRAGMA journal_mode = WAL")
            # Another process may have migrated while this one waited for the lock.
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if 0 < version < len(migrations):
                self.copy_to(self.path.with_name(f"{self.path.name}.format-{version}.backup"))
            for number, script in enumerate(migrations[version:], start=version + 1):
                with db:
                    db.executescript(f"BEGIN; {script}; PRAGMA user_version = {number};")


def _is_read_only(db: sqlite3.Connection) -> bool:
    """Whether it was opened for reading alone, for want of room."""
    return bool(db.execute("PRAGMA query_only").fetchone()[0])
