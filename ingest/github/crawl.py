"""Finding what has changed in one repository, and reading it.

GitHub lists a repository's items, its conversation comments and its comments on lines. Each list
is read from its newest entry back to where the last sync began, and so always to the end of its
first page. All that those pages cover is compared with what is stored, which also shows deletions.
Once a week the lists are read whole. Reviews have no such list, so a few are read again in turn.
"""

import heapq
import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TypeVar

from index.links import github_id, github_list_id
from ingest.github.accounts import Accounts
from ingest.github.client import GitHubApi, GitHubRequestError
from ingest.github.discussions import DiscussionFetcher
from ingest.github.publisher import Publisher
from ingest.github.records import Comment, Item, Writing, digest, parse
from ingest.github.store import ItemState, ListState
from ingest.source import FORGOTTEN, Event, Failed, Progress, Skipped, SyncContext

Entry = TypeVar("Entry", Item, Comment)
CommentField = Literal["comments", "line_comments"]

_COMMENT_LISTS: dict[CommentField, str] = {
    "comments": "issues/comments",
    "line_comments": "pulls/comments",
}
_DAY = 86400
# How often the lists are read whole. An hour short of a week, so that it keeps to one weekday.
_WHOLE_LIST_SECONDS = 7 * _DAY - 3600
# A list is read this far back past its cursor, since an entry can appear later than its stamp.
_OVERLAP_SECONDS = 60


class RepositoryCrawl:
    """One sync's pass over a repository. It yields a `Progress` after each item that it reads."""

    def __init__(
        self, api: GitHubApi, sync: SyncContext, accounts: Accounts, publisher: Publisher
    ) -> None:
        self._api, self._full, self._accounts, self._publisher = api, sync.full, accounts, publisher
        self._store, self._repository = publisher.store, publisher.known.repository
        self._fetcher = DiscussionFetcher(api, self._repository)
        self._forgotten = sync.state.forgotten()
        self._started = time.time()
        # The numbers of the items that this sync has read, or has failed to read.
        self._tried: set[int] = set()

    def read_all(self, reread: int) -> Iterator[Event]:
        """Yield what has changed. Raises `GitHubRequestError` if a list cannot be read."""
        if self._full:
            yield from map(self._store.mark_due, list(self._store.items))
        # Comments come first, so that their cursors are older than any item that is then read.
        for field in _COMMENT_LISTS:
            yield from self._compare_comments(field)
        yield from self._read_items()
        yield from self._compare_reviews(reread)
        due = [n for n, state in self._store.items.items() if not state.digest]
        for number in sorted(set(due) - self._tried, reverse=True):
            yield from self.read_item(number)

    def read_item(self, number: int, item: Item | None = None) -> Iterator[Event]:
        """Read an item whole, or remove it if it is gone. `item` is its entry, if it was listed."""
        container = self._publisher.known.container
        id = github_id(container, number)
        self._tried.add(number)
        try:
            if not (item := item or self._fetcher.item(number)):
                yield from self._publisher.remove(number)
            elif {id, github_list_id(container, bool(item.pull_request))} & self._forgotten.keys():
                yield Skipped(id, FORGOTTEN)
                yield self._store.set_item(number, _state_of(item))
            else:
                yield from self._read_discussion(item)
        except GitHubRequestError as error:
            url = f"{self._repository.html_url}/issues/{number}"
            yield Failed(id, str(error), f"{self._repository.full_name}#{number}", url)
            yield self._store.mark_due(number)
        yield Progress(len(self._tried))

    def _read_discussion(self, item: Item) -> Iterator[Event]:
        discussion = self._fetcher.discussion(item)
        self._accounts.fetch(discussion.users)
        # Until its document is stored it counts as due, so that no record is without a cursor.
        yield self._store.mark_due(item.number)
        yield from self._publisher.publish(self._store.keep(discussion))
        read = {
            "comments": _versions(discussion.comments),
            "line_comments": _versions(discussion.line_comments),
            "reviews": digest(*discussion.reviews),
            "read_at": time.time(),
        }
        yield self._store.set_item(item.number, _state_of(item).model_copy(update=read))

    def _read_items(self) -> Iterator[Event]:
        """Read each listed item that differs from what is stored, the latest changed first."""

        def on_entry(item: Item) -> Iterator[Event]:
            stored = self._store.items.get(item.number)
            if not stored or stored.digest != digest(item):
                yield from self.read_item(item.number, item)

        def stored() -> Iterator[tuple[int, int, int]]:
            return ((n, n, state.updated_at) for n, state in self._store.items.items())

        return self._compare_list("issues", Item, on_entry, stored)

    def _compare_comments(self, field: CommentField) -> Iterator[Event]:
        """Mark the items as due that have a new, an edited or a deleted comment."""
        items = self._store.items

        def on_entry(comment: Comment) -> Iterator[Event]:
            state = items.get(comment.number)
            # An item that is new or due will be read anyway, and a forgotten one is never read.
            if not (state and state.digest and state.read_at):
                return
            is_known = getattr(state, field).get(str(comment.id)) == _version(comment)
            if not (is_known or (comment.user and self._accounts.is_bot(comment.user))):
                yield self._store.mark_due(comment.number)

        def stored() -> Iterator[tuple[int, int, int]]:
            for number, state in items.items():
                yield from ((int(id), number, at) for id, (at, _) in getattr(state, field).items())

        return self._compare_list(_COMMENT_LISTS[field], Comment, on_entry, stored)

    def _compare_list(
        self,
        name: str,
        model: type[Entry],
        on_entry: Callable[[Entry], Iterator[Event]],
        stored: Callable[[], Iterable[tuple[int, int, int]]],
    ) -> Iterator[Event]:
        """Pass on the entries of a list's new pages, and mark what those pages lack as due.

        `stored` returns each known entry's id, the number of its item, and its `updated_at`.
        """
        before, now = self._store.list_state(name), int(self._started)
        is_whole = not before or self._full or now - before.read_whole_at > _WHOLE_LIST_SECONDS
        # While every item is yet to be read, with its comments, their lists need only a cursor.
        has_nothing_read = not any(state.digest for state in self._store.items.values())
        needed = before.newest - _OVERLAP_SECONDS if before else -math.inf
        if model is Comment and has_nothing_read:
            needed = wanted = math.inf
        else:
            wanted = -math.inf if is_whole else needed
        parameters = {"sort": "updated", "direction": "desc"}
        parameters |= {"state": "all"} if model is Item else {}
        etag = before.etag if before and not is_whole else ""
        pages = self._api.pages(f"/repos/{self._repository.full_name}/{name}", etag, **parameters)
        # The list is known to be complete from `reached` on.
        seen, reached, after = set[int](), math.inf, None
        try:
            for page in pages:
                entries = [parse(model, entry) for entry in page.entries]
                stamps = [entry.updated_at for entry in entries]
                after = after or ListState(
                    newest=max(stamps, default=0),
                    etag=page.etag,
                    read_whole_at=before.read_whole_at if before and not is_whole else now,
                )
                for entry in entries:
                    seen.add(entry.id if isinstance(entry, Comment) else entry.number)
                    yield from on_entry(entry)
                reached = -math.inf if page.is_last else min(stamps, default=reached)
                if reached < wanted:
                    break
        except GitHubRequestError as error:
            # GitHub refuses to page very deep into some lists, where nothing new can be.
            if error.status != 422 or reached >= needed:
                raise
        # Absence proves nothing, since entries move while a list is read. The look-up decides.
        missing = {number for id, number, at in stored() if at > reached and id not in seen}
        yield from map(self._store.mark_due, sorted(missing))
        if after:
            yield self._store.set_list(name, after)

    def _compare_reviews(self, count: int) -> Iterator[Event]:
        """Read some pull requests' reviews again, and mark those as due in which one has changed.

        Those read longest ago come first, weighted towards those with recent activity.
        """

        def urgency(number: int) -> float:
            state = self._store.items[number]
            quiet = max(self._started - state.updated_at, 0)
            return (self._started - state.read_at) / math.sqrt(quiet + _DAY)

        items = self._store.items.items()
        candidates = [
            n for n, s in items if s.is_pull and s.digest and 0 < s.read_at < self._started
        ]
        for number in heapq.nlargest(count, candidates, key=urgency):
            state = self._store.items[number]
            try:
                is_same = digest(*self._fetcher.reviews(number)) == state.reviews
            except GitHubRequestError:
                # Reading it whole will find it gone, or report the failure.
                is_same = False
            checked = state.model_copy(update={"read_at": time.time()})
            yield self._store.set_item(number, checked) if is_same else self._store.mark_due(number)


def _state_of(item: Item) -> ItemState:
    is_pull = item.pull_request is not None
    return ItemState(digest=digest(item), updated_at=item.updated_at, is_pull=is_pull)


def _version(comment: Comment) -> tuple[int, str]:
    # GitHub's lists need not agree on the other fields of a comment.
    return comment.updated_at, digest(Writing(body=comment.body))


def _versions(comments: Iterable[Comment]) -> dict[str, tuple[int, str]]:
    return {str(comment.id): _version(comment) for comment in comments}
