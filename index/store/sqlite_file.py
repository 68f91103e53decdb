"""A versioned SQLite file: its connections, transactions and migrations."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

from index.deadline import file_lock
from index.errors import SunbaeError

# Sorts after every other character, so `BETWEEN p AND p + LAST_CHARACTER` matches a prefix.
LAST_CHARACTER = "\U0010ffff"
# A chunk is a kilobyte or two, so SQLite's usual 4 KB pages would be left a quarter empty.
PAGE_BYTES = 16384
# How long to wait for another connection's lock before failing.
_BUSY_SECONDS = 120
# How long to wait for another process's migration.
_MIGRATION_SECONDS = 3600
_DISK_FULL_ERRORS = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "SQLITE_IOERR_SHMOPEN")


class SqliteFile:
    """A SQLite database that threads can share, and that several processes can open at once."""

    def __init__(
        self,
        path: Path,
        migrations: Sequence[str],
        if_moved: str,
        migrate: bool = True,
        functions: Sequence[Callable[[Any], Any]] = (),
    ) -> None:
        """Open the file and migrate it, or with `migrate=False` only check its version.

        `if_moved` is shown in the error for a damaged file. It tells the user what follows from
        moving the file away. SQL can call `functions` by their names.
        """
        self.path = path
        self._if_moved, self._functions = if_moved, functions
        self._idle: list[sqlite3.Connection] = []
        # SQLite makes a second writer poll; a lock lets this process's threads queue instead.
        self._write_lock = Lock()
        if migrate:
            self._migrate(migrations)
        else:
            self._checked_version(migrations)

    def one(self, sql: str, *parameters: object) -> Any:
        """Return a query's first row, or None if it has none."""
        with self._connection() as db:
            return db.execute(sql, parameters).fetchone()

    def all(self, sql: str, *parameters: object) -> list[Any]:
        """Return all of a query's rows."""
        with self._connection() as db:
            return db.execute(sql, parameters).fetchall()

    def each(self, sql: str, *parameters: object) -> Iterator[Any]:
        """Yield a query's rows from one consistent snapshot, without holding all in memory."""
        with self._connection() as db:
            cursor = db.execute(sql, parameters)
            try:
                yield from cursor
            finally:
                cursor.close()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection in a write transaction, which commits unless the block raises."""
        with self._write_lock, self._connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def passes_integrity_check(self) -> bool:
        """Whether the file passes SQLite's quick integrity check."""
        # Ignore "NULL value" findings: SQLite 3.40 reports false ones for WITHOUT ROWID tables.
        findings = self.all("PRAGMA quick_check(1000000000)")
        return all(text == "ok" or text.startswith("NULL value in") for (text,) in findings)

    def copy_to(self, file: Path) -> None:
        """Copy a consistent snapshot of the database to `file`, even while others write."""
        partial = file.with_name(f"{file.name}.partial")
        partial.unlink(missing_ok=True)
        with self._connection() as db, closing(sqlite3.connect(partial)) as copy:
            db.backup(copy)
        partial.replace(file)

    def compact(self) -> None:
        """Rewrite the file, so that no deleted text stays in free pages or the write-ahead log."""
        with self._write_lock, self._connection() as db:
            db.execute("VACUUM")
            is_busy, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_busy:
            raise SunbaeError(f"Another process is still reading {self.path}; let it finish.")

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        """Lend a connection from the pool, and turn storage errors into `SunbaeError`."""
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
            if cause in _DISK_FULL_ERRORS or (
                cause == "SQLITE_READONLY" and db and _is_read_only(db)
            ):
                raise SunbaeError(
                    f"There is no room to write {self.path}; free some space on its disk."
                ) from error
            raise SunbaeError(
                f"{self.path} cannot be used ({error}); check the disk's space and the file's "
                f"permissions, or move the file away ({self._if_moved})."
            ) from error
        finally:
            # A read-only connection holds an exclusive lock, so it must not stay in the pool.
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
            if error.sqlite_errorname not in _DISK_FULL_ERRORS:
                raise
            # The disk is full, and in WAL mode even reading needs a shared-memory file. Exclusive
            # mode needs none, so read in that mode. It works only if nobody else has the file open.
            db = sqlite3.connect(
                self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            db.execute("PRAGMA query_only = ON")
        for function in self._functions:
            db.create_function(function.__name__, 1, function, deterministic=True)
        return db

    def _checked_version(self, migrations: Sequence[str]) -> int:
        """Return the file's schema version. Raises if a newer release of Sunbae wrote it."""
        version = int(self.one("PRAGMA user_version")[0])
        if version > len(migrations):
            self.close()
            raise SunbaeError(
                f"{self.path} was written by a newer Sunbae (format {version}); upgrade Sunbae."
            )
        return version

    def _migrate(self, migrations: Sequence[str]) -> None:
        """Apply the migrations that the file lacks, after backing it up if it is not new."""
        if self._checked_version(migrations) == len(migrations):
            return
        with file_lock(f"{self.path}.lock", _MIGRATION_SECONDS), self._connection() as db:
            # This changes only a file that is still empty.
            db.execute(f"PRAGMA page_size = {PAGE_BYTES}")
            db.execute("PRAGMA journal_mode = WAL")
            # Another process may have migrated while this one waited for the lock.
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if 0 < version < len(migrations):
                self.copy_to(self.path.with_name(f"{self.path.name}.format-{version}.backup"))
            for number, script in enumerate(migrations[version:], start=version + 1):
                with db:
                    db.executescript(f"BEGIN; {script}; PRAGMA user_version = {number};")


def _is_read_only(db: sqlite3.Connection) -> bool:
    """Whether `_connect` opened this connection read-only because the disk is full."""
    return bool(db.execute("PRAGMA query_only").fetchone()[0])
