"""Who is behind an account: a bot, or a person with a name that other sources may know too."""

from collections.abc import Iterable

from index.document import Person
from index.links import id_prefix
from ingest.github.client import GitHubApi
from ingest.github.discussions import fetch_name
from ingest.github.records import User
from ingest.github.settings import GitHubSettings
from ingest.source import SyncContext


class Accounts:
    """One source's accounts. A profile is fetched once, and again by a full sync."""

    def __init__(
        self, source: str, settings: GitHubSettings, sync: SyncContext, api: GitHubApi
    ) -> None:
        self._state, self._api = sync.state, api
        self._scope = f"{id_prefix('github')}{source}:accounts"
        self._bots = {login.lower() for login in settings.bots}
        self._given = {login.lower(): name for login, name in settings.names.items()}
        self._names: dict[str, str] = {
            login: record["name"] for login, record in sync.state.records.scan(self._scope)
        }
        self._fetched = set() if sync.full else set(self._names)

    def is_bot(self, user: User) -> bool:
        return (
            user.type == "Bot" or user.login.endswith("[bot]") or user.login.lower() in self._bots
        )

    def fetch(self, users: Iterable[User]) -> None:
        """Learn the names of those of these people who are not known yet."""
        for user in users:
            login = user.login.lower()
            if not (self.is_bot(user) or login in self._fetched or login in self._given):
                self._names[login] = self._state.masked(fetch_name(self._api, user.login))
                self._state.keep(self._scope, {login: {"name": self._names[login]}})
                self._fetched.add(login)

    def person(self, user: User) -> Person | None:
        """Return the person with this account, or None for a bot."""
        login = user.login.lower()
        name = self._given.get(login) or self._names.get(login) or user.login
        return None if self.is_bot(user) else Person(name, user.login)
