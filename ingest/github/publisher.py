"""Handing one repository's documents to the engine, and taking them back."""

import hashlib
from collections.abc import Iterator

from index.links import github_id, github_list_id
from ingest.github.accounts import Accounts
from ingest.github.records import Discussion
from ingest.github.render import RENDER_VERSION, Renderer
from ingest.github.settings import GitHubSettings
from ingest.github.store import KnownRepository, RepositoryStore
from ingest.source import Event, Removed
from ingest.source_state import SourceState

# An audience with no members, so that only the operator can read its documents.
_NOBODY = "github:closed"


class Publisher:
    """Publishes a repository's records. With `is_closed`, nobody who asks may read them."""

    def __init__(
        self,
        source: str,
        settings: GitHubSettings,
        state: SourceState,
        accounts: Accounts,
        known: KnownRepository,
        is_closed: bool = False,
    ) -> None:
        self._state, self._source, self.known = state, source, known
        self.store = RepositoryStore(state, source, known)
        audience = _NOBODY if is_closed else None
        repository = known.repository
        self.renderer = Renderer(source, repository, known.container, accounts.person, audience)
        inputs = (RENDER_VERSION, repository.html_url, audience, settings.bots, settings.names)
        self._rendering = hashlib.sha256(ascii(inputs).encode()).hexdigest()[:12]
        self._listed: set[bool] = set()

    def catch_up(self) -> Iterator[Event]:
        """Render the records again if the settings, the repository or the renderer have changed.

        Otherwise publish only those whose documents are missing, as after the removal of another
        source that held them.
        """
        known, is_current = self.known, self.known.rendering == self._rendering
        indexed = {d.id for d in self._state.documents(github_id(known.container, ""))}
        indexed.update(self._state.forgotten())
        ids = (github_id(known.container, n) for n, s in self.store.items.items() if s.digest)
        if not (is_current and indexed.issuperset(ids)):
            # If this is cut short, the next sync does it again whatever the settings then are.
            yield self.store.set_repository(known.model_copy(update={"rendering": ""}))
            for discussion in self.store.discussions():
                if not is_current or self._id(discussion.item.number) not in indexed:
                    yield from self.publish(discussion)
        yield self.store.set_repository(known.model_copy(update={"rendering": self._rendering}))

    def publish(self, discussion: Discussion) -> Iterator[Event]:
        """Yield a discussion's document, and its database once in each sync."""
        is_pull = discussion.item.pull_request is not None
        if is_pull not in self._listed:
            self._listed.add(is_pull)
            yield self.renderer.database(is_pull)
        yield self.renderer.row(discussion)

    def remove(self, number: int) -> Iterator[Event]:
        yield Removed(self._id(number))
        self.store.delete_record(number)
        yield self.store.set_item(number, None)

    def remove_all(self) -> Iterator[Event]:
        """Remove all that was read of a repository that the settings no longer list."""
        container = self.known.container
        ids = (
            *map(self._id, self.store.items),
            github_list_id(container, True),
            github_list_id(container, False),
        )
        yield from map(Removed, ids)
        yield from self.store.delete_all()

    def _id(self, number: int) -> str:
        return github_id(self.known.container, number)
