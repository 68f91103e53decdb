"""The source that reads the pull requests and issues of the listed repositories."""

import logging
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import closing

from index.errors import SunbaeError, UsageError
from index.links import parse_id
from ingest.github.accounts import Accounts
from ingest.github.client import GitHubApi, GitHubRequestError
from ingest.github.crawl import RepositoryCrawl
from ingest.github.publisher import Publisher
from ingest.github.records import Repository, parse
from ingest.github.settings import GitHubSettings
from ingest.github.store import KnownRepository, known_repositories
from ingest.source import Checkpoint, Event, Failed, ProblemsCleared, Progress, SyncContext

# The cursor that holds the names which the settings listed at the last sync.
_LISTED = "listed"

log = logging.getLogger(__name__)


class GitHubSource:
    """Reads the repositories side by side, so that each one's latest items arrive first."""

    live = True

    def __init__(self, name: str, settings: GitHubSettings, environ: Mapping[str, str]) -> None:
        self._name, self._settings = name, settings
        self._token = read_token(settings, environ)
        self._api: GitHubApi | None = None

    @property
    def requests(self) -> int:
        return self._api.requests if self._api else 0

    def read(self, sync: SyncContext) -> Iterator[Event]:
        self._api = GitHubApi(self._settings, self._token, sync.stop, sync.share)
        with closing(self._api):
            listed = _ListedRepositories(self._name, self._settings, sync, self._api)
            yield from listed.read()


def read_token(settings: GitHubSettings, environ: Mapping[str, str]) -> str:
    """Return the source's token. Raises `UsageError` if it is missing or cannot be one."""
    token = environ.get(settings.token_env, "").strip()
    if not (token.isascii() and token.isprintable() and token):
        raise UsageError(
            f"{settings.token_env} is not set to a token; put one that can read Issues and Pull "
            "requests in the environment or in the home's .env."
        )
    return token


def find_repository(api: GitHubApi, name: str) -> Repository:
    """Look a repository up. Raises `GitHubRequestError` with the remedy if it cannot be seen."""
    try:
        return parse(Repository, api.get_repository(name))
    except GitHubRequestError as error:
        if error.status != 404:
            raise
        raise GitHubRequestError(
            404, "GitHub does not show it to this token; check its name, the token and `base_url`."
        ) from None


def unchosen_readers(names: list[str]) -> str:
    """Return the error for private repositories for which no readers have been chosen."""
    return (
        f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} private, so choose who may read "
        'it: set `readers = ["#channel"]` on the source, or `everyone = true`.'
    )


class _ListedRepositories:
    """One sync's pass over the repositories that the settings list."""

    def __init__(
        self, name: str, settings: GitHubSettings, sync: SyncContext, api: GitHubApi
    ) -> None:
        self._name, self._settings, self._sync, self._api = name, settings, sync, api
        self._accounts = Accounts(name, settings, sync, api)
        self._known = {known.repository.id: known for known in known_repositories(sync.state)}

    def read(self) -> Iterator[Event]:
        found: dict[int, tuple[str, Repository]] = {}
        failures: dict[str, GitHubRequestError] = {}
        for name in self._settings.repositories:
            try:
                repository = find_repository(self._api, name)
                found.setdefault(repository.id, (name, repository))
            except GitHubRequestError as error:
                failures[name] = error
        yield from self._report_lookups(failures)
        for id in self._known.keys() - found.keys():
            yield from self._put_aside(self._known[id], failures)
        readable, refused = [], []
        for name, repository in found.values():
            is_closed = repository.private and not self._settings.has_chosen_readers
            publisher = self._publisher(self._update_known(name, repository), is_closed)
            yield from publisher.catch_up()
            refused += [name] if is_closed else []
            readable += [] if is_closed else [publisher]
        yield from _side_by_side([self._crawl(publisher) for publisher in readable])
        if refused:
            raise UsageError(unchosen_readers(refused))
        if not found:
            name, first = next(iter(failures.items()))
            raise (UsageError if first.status in (403, 404) else SunbaeError)(f"{name}: {first}")
        if self._sync.only and not any(map(self._holds_wanted_item, readable)):
            log.warning("%s does not have that link's repository in `repositories`.", self._name)

    def _report_lookups(self, failures: Mapping[str, GitHubRequestError]) -> Iterator[Event]:
        """Report the repositories that could not be seen, and clear what was reported before."""
        names = self._settings.repositories
        for name in dict.fromkeys((*names, *(self._sync.state.cursor(_LISTED) or ()))):
            yield ProblemsCleared(_subject(name))
        yield Checkpoint(_LISTED, names)
        # The failure of the only repository is the whole source's error.
        if len(names) > 1:
            yield from (Failed(_subject(n), str(error), n) for n, error in failures.items())

    def _put_aside(
        self, known: KnownRepository, failures: Mapping[str, GitHubRequestError]
    ) -> Iterator[Event]:
        """Deal with a repository that was read before, and that no listed name led to now."""
        names = {known.listed_as, known.repository.full_name.lower()} & failures.keys()
        if not names:
            yield from self._publisher(known).remove_all()
            del self._known[known.repository.id]
        elif not self._settings.has_chosen_readers and any(failures[n].status for n in names):
            # It may have become private.
            yield from self._publisher(known, is_closed=True).catch_up()

    def _update_known(self, name: str, repository: Repository) -> KnownRepository:
        """Return what is known of a repository, with what GitHub has just said of it."""
        if earlier := self._known.get(repository.id):
            return earlier.model_copy(update={"repository": repository, "listed_as": name})
        # A renamed repository keeps its old name in its ids, and a new one may take that name.
        is_taken = any(known.container == repository.container for known in self._known.values())
        container = repository.container + (f"~{repository.id}" if is_taken else "")
        return KnownRepository(repository=repository, listed_as=name, container=container)

    def _publisher(self, known: KnownRepository, is_closed: bool = False) -> Publisher:
        state = self._sync.state
        return Publisher(self._name, self._settings, state, self._accounts, known, is_closed)

    def _holds_wanted_item(self, publisher: Publisher) -> bool:
        known, wanted = publisher.known, parse_id(self._sync.only or "")
        return wanted.container in (known.container, known.repository.container)

    def _crawl(self, publisher: Publisher) -> Iterator[Event]:
        crawl = RepositoryCrawl(self._api, self._sync, self._accounts, publisher)
        known, number = publisher.known, parse_id(self._sync.only or "").item
        try:
            if not self._sync.only:
                yield from crawl.read_all(self._settings.reread)
            elif self._holds_wanted_item(publisher) and number.isdecimal():
                yield from crawl.read_item(int(number))
        except GitHubRequestError as error:
            repository = known.repository
            yield Failed(
                _subject(known.listed_as), str(error), repository.full_name, repository.html_url
            )


def _subject(name: str) -> str:
    return f"repository:{name}"


def _side_by_side(crawls: list[Iterator[Event]]) -> Iterator[Event]:
    """Yield the crawls' events, going on to the next crawl after each item."""
    waiting, done = deque(crawls), 0
    while waiting:
        crawl = waiting.popleft()
        for event in crawl:
            if isinstance(event, Progress):
                done += 1
                yield Progress(done, None, "pull requests and issues")
                waiting.append(crawl)
                break
            yield event
