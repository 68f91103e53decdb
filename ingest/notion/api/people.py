"""Fetching the names of users, whom pages mostly give only by id."""

from collections.abc import Iterable, Iterator

from ingest.notion.api.client import NotionApi, NotionApiError, NotionRequestError
from ingest.parallel import run_parallel
from ingest.source import Checkpoint, Event, Failed, ProblemsCleared, Skipped, SyncContext

# The subject under which problems with user names are reported.
_SUBJECT = "notion-users"
# How long a stored name is used before it is fetched again.
_NAME_CACHE_SECONDS = 7 * 24 * 3600


class UserNames:
    """User names by id, cached in the source's cursors.

    Users are fetched one by one, because Notion's list of all users omits guests and rejects
    personal tokens.
    """

    def __init__(self, api: NotionApi, sync: SyncContext) -> None:
        self._api, self._sync = api, sync
        stored = {key.removeprefix("user:"): value for key, value in sync.state.cursors("user:")}
        self.names: dict[str, str] = {id: value["name"] for id, value in stored.items()}
        self._asked_at: dict[str, float] = {id: value["asked"] for id, value in stored.items()}
        self._asked: set[str] = set()
        self._forbidden = False

    def fetch_names(self, ids: Iterable[str]) -> Iterator[Event]:
        """Fetch the names that are unknown or expired, and yield checkpoints and problems."""
        oldest = self._api.began - _NAME_CACHE_SECONDS
        new = {id for id in ids if self._sync.full or self._asked_at.get(id, 0) < oldest}
        new -= self._asked
        if not new or self._forbidden:
            return
        self._asked |= new
        for id, result in run_parallel(map(self._fetch_name, new), self._sync.stop):
            if isinstance(result, NotionRequestError) and result.status == 403:
                if not self._forbidden:
                    yield Skipped(
                        _SUBJECT,
                        "The integration may not read users, so some people have no name; turn on "
                        "“Read user information” in its capabilities.",
                    )
                self._forbidden = True
            elif isinstance(result, str | NotionRequestError):
                # If Notion rejects the id, as for someone who has left, keep the stored name.
                name = result if isinstance(result, str) else self.names.get(id, "")
                self.names[id] = self._sync.state.masked(name)
                yield Checkpoint(f"user:{id}", {"name": self.names[id], "asked": self._api.began})
                yield ProblemsCleared(_SUBJECT)
            else:
                reason = f"A user's name could not be read ({result}); the next sync asks again."
                yield Failed(_SUBJECT, reason)

    def _fetch_name(self, id: str) -> Iterator[tuple[str, str | NotionApiError]]:
        try:
            yield id, self._api.get(f"users/{id}").get("name") or ""
        except NotionApiError as error:
            yield id, error
