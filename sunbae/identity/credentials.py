"""`identity.sqlite`: the hashes of personal tokens and of the page's sessions.

The file is left out of backups, so that restoring one cannot bring back a revoked token.
"""

import hashlib
import hmac
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

from index.document import timestamp
from index.errors import SunbaeError, UsageError
from index.store.sqlite_file import SqliteFile
from sunbae.home import Home

# What every personal token starts with, so that it can be recognised and masked.
TOKEN_PREFIX = "sunbae_"
SESSION_LIFETIME = timedelta(days=14)

# A released migration never changes: append a new one.
MIGRATIONS = (
    """
    CREATE TABLE tokens (
        id TEXT PRIMARY KEY,
        hash TEXT NOT NULL UNIQUE,
        user TEXT NOT NULL,
        created_at TEXT NOT NULL,
        last_used_at TEXT
    );
    -- A session that a personal token opened ends with that token. One that the shared token opened
    -- has no user, and `shared` is that token's HMAC under the session's secret.
    CREATE TABLE sessions (
        hash TEXT PRIMARY KEY,
        user TEXT,
        token TEXT REFERENCES tokens ON DELETE CASCADE,
        shared TEXT,
        expires_at TEXT NOT NULL
    );
    CREATE INDEX sessions_by_token ON sessions (token);
    """,
)
# A token's last use is written at most this often, so that reading seldom needs a write.
_USE_PRECISION = timedelta(minutes=10)


@dataclass(frozen=True, slots=True)
class PersonalToken:
    """What is known of a token, which is never the token itself."""

    id: str
    user: str
    created_at: str
    last_used_at: str | None


@dataclass(frozen=True, slots=True)
class Session:
    """A browser's session. `user` is None if the shared token opened it."""

    user: str | None


class CredentialStore:
    """Issues, finds and ends tokens and sessions. The file is opened on first use."""

    def __init__(self, home: Home) -> None:
        self._path = home.folder / "identity.sqlite"

    @cached_property
    def store(self) -> SqliteFile:
        return SqliteFile(self._path, MIGRATIONS, "every personal token and session then ends")

    def create_token(self, user: str) -> tuple[str, str]:
        """Return the id and the text of a new token for a Slack user."""
        id, token = secrets.token_hex(4), TOKEN_PREFIX + secrets.token_hex(24)
        with self.store.transaction() as db:
            row = (id, _hash(token), user, timestamp(datetime.now(UTC)))
            db.execute("INSERT INTO tokens VALUES (?, ?, ?, ?, NULL)", row)
        return id, token

    def tokens(self) -> list[PersonalToken]:
        """Return every token that has not been revoked, the oldest first."""
        sql = "SELECT id, user, created_at, last_used_at FROM tokens ORDER BY rowid"
        return [PersonalToken(*row) for row in self.store.all(sql)]

    def revoke_token(self, id: str) -> None:
        """End a token and the sessions that it opened. Raises `UsageError` for an unknown id."""
        with self.store.transaction() as db:
            sql = "DELETE FROM tokens WHERE id = ?"
            if not (id.isascii() and db.execute(sql, (id,)).rowcount):
                # The argument is not repeated, since it may be a token given in place of its id.
                raise UsageError("No token has that id; `sunbae token list` shows the ids.")

    def use_token(self, token: str) -> PersonalToken | None:
        """Return the record of a valid token, and note that it has been used."""
        sql = "SELECT id, user, created_at, last_used_at FROM tokens WHERE hash = ?"
        if not (row := self.store.one(sql, _hash(token))):
            return None
        found, now = PersonalToken(*row), datetime.now(UTC)
        if (found.last_used_at or "") < timestamp(now - _USE_PRECISION):
            # A full disk must not lock anyone out.
            with suppress(SunbaeError), self.store.transaction() as db:
                sql = "UPDATE tokens SET last_used_at = ? WHERE id = ?"
                db.execute(sql, (timestamp(now), found.id))
        return found

    def open_session(
        self, user: str | None, *, token_id: str | None = None, shared_token: str | None = None
    ) -> str:
        """Return the secret of a new session, which ends with the token that opened it, if any."""
        secret, now = secrets.token_urlsafe(32), datetime.now(UTC)
        shared = shared_token and keyed_hash(secret, shared_token)
        with self.store.transaction() as db:
            db.execute("DELETE FROM sessions WHERE expires_at <= ?", (timestamp(now),))
            row = (_hash(secret), user, token_id, shared, timestamp(now + SESSION_LIFETIME))
            db.execute("INSERT INTO sessions VALUES (?, ?, ?, ?, ?)", row)
        return secret

    def find_session(self, secret: str, shared_token: str | None) -> Session | None:
        """Return a session that has not ended. `shared_token` is the one that is valid now."""
        row = self.store.one(
            "SELECT user FROM sessions WHERE hash = ? AND expires_at > ? "
            "AND (user IS NOT NULL OR shared = ?)",
            _hash(secret),
            timestamp(datetime.now(UTC)),
            shared_token and keyed_hash(secret, shared_token),
        )
        return Session(row[0]) if row else None

    def close_session(self, secret: str) -> None:
        with self.store.transaction() as db:
            db.execute("DELETE FROM sessions WHERE hash = ?", (_hash(secret),))

    def close(self) -> None:
        if "store" in self.__dict__:
            self.store.close()


def keyed_hash(key: str, text: str) -> str:
    """Return a hash of `text` that only someone who has `key` can compute or check."""
    return hmac.new(_encode(key), _encode(text), hashlib.sha256).hexdigest()


def _hash(secret: str) -> str:
    # The secrets are long and random, so a fast hash with no salt is enough.
    return hashlib.sha256(_encode(secret)).hexdigest()


def _encode(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
