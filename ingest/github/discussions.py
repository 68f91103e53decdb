"""Fetching one pull request or issue whole, and the names of those who wrote in it."""

from collections.abc import Iterator
from urllib.parse import quote

from index.links import commit_id, rebased_commit_id
from ingest.github.client import GitHubApi, GitHubRequestError
from ingest.github.records import (
    ChangedFile,
    Comment,
    Discussion,
    Item,
    Pull,
    PullCommit,
    R,
    Repository,
    Review,
    parse,
)

# What GitHub answers for an item that was transferred, moved out of sight, or deleted.
_GONE = (301, 404, 410)


class DiscussionFetcher:
    """Makes the requests for the items of one repository."""

    def __init__(self, api: GitHubApi, repository: Repository) -> None:
        self._api = api
        self._path = f"/repos/{repository.full_name}"

    def item(self, number: int) -> Item | None:
        """Return an item, or None if it is proven to be gone from this repository."""
        try:
            return parse(Item, self._api.get(f"{self._path}/issues/{number}"))
        except GitHubRequestError as error:
            # A repository that was renamed or closed to the token answers so for every item.
            if error.status in _GONE and parse(Repository, self._api.get(self._path)):
                return None
            raise

    def discussion(self, item: Item) -> Discussion:
        """Return all that belongs to an item."""
        comments = self._list(Comment, f"issues/{item.number}/comments") if item.comments else ()
        if item.pull_request is None:
            return Discussion(item=item, comments=comments)
        own = f"pulls/{item.number}"
        pull = parse(Pull, self._api.get(f"{self._path}/{own}"))
        on_lines = self._list(Comment, f"{own}/comments") if pull.review_comments != 0 else ()
        reviews = self._list(Review, f"{own}/reviews")
        # The token's owner is shown their own drafts.
        pending = {review.id for review in reviews if not review.submitted_at}
        return Discussion(
            item=item,
            comments=comments,
            line_comments=tuple(c for c in on_lines if c.pull_request_review_id not in pending),
            reviews=tuple(review for review in reviews if review.id not in pending),
            files=tuple(file.filename for file in self._diff_list(ChangedFile, f"{own}/files")),
            # Before the merge, `merge_commit_sha` is that of a trial merge.
            commit_ids=tuple(self._commit_ids(own, pull)) if item.pull_request.merged_at else (),
        )

    def reviews(self, number: int) -> tuple[Review, ...]:
        """Return a pull request's reviews, without the pending ones."""
        return tuple(r for r in self._list(Review, f"pulls/{number}/reviews") if r.submitted_at)

    def _commit_ids(self, own: str, pull: Pull) -> Iterator[str]:
        if pull.merge_commit_sha:
            yield commit_id(pull.merge_commit_sha)
        for commit in self._diff_list(PullCommit, f"{own}/commits"):
            yield commit_id(commit.sha)
            if commit.authored_at:
                yield rebased_commit_id(commit.authored_at, commit.message)

    def _list(self, model: type[R], path: str) -> tuple[R, ...]:
        return tuple(parse(model, entry) for entry in self._api.entries(f"{self._path}/{path}"))

    def _diff_list(self, model: type[R], path: str) -> tuple[R, ...]:
        """Return a list that comes from git, or nothing if GitHub says that it cannot make it."""
        try:
            return self._list(model, path)
        except GitHubRequestError as error:
            if error.status == 422:
                return ()
            raise


def fetch_name(api: GitHubApi, login: str) -> str:
    """Return the name on an account's profile, or "" if it has none or may not be seen."""
    try:
        profile = api.get(f"/users/{quote(login, safe='')}")
    except GitHubRequestError as error:
        if error.status in (403, *_GONE):
            return ""
        raise
    return " ".join(str(profile.get("name") or "").split()) if isinstance(profile, dict) else ""
