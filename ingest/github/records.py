"""What is kept of GitHub's replies. The fields are stored as JSON, so their names must stay.

A discussion is a pull request or an issue with all that was written on it. Its record has its
document's id as the key, in a scope of its source and repository.
"""

import hashlib
from datetime import datetime
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    AliasChoices,
    AliasPath,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
)

from index.links import github_container
from ingest.github.client import GitHubRequestError


def _seconds(value: Any) -> Any:
    return int(datetime.fromisoformat(value).timestamp()) if isinstance(value, str) else value


def _last_number(value: Any) -> Any:
    return value.rpartition("/")[2] if isinstance(value, str) else value


def _field(*names: str | AliasPath, **options: Any) -> Any:
    """Declare a field that is read from the first of these names that a record or reply has."""
    return Field(validation_alias=AliasChoices(*names), **options)


# Seconds since 1970. Unlike a date in text, a number is safe from masking patterns.
Seconds = Annotated[int, BeforeValidator(_seconds)]
Text = Annotated[str, BeforeValidator(lambda value: value or "")]
# The end of a comment's link, such as "#issuecomment-7". The rest changes with a rename.
Anchor = Annotated[str, AfterValidator(lambda url: "".join(url.partition("#")[1:]))]


class Record(BaseModel):
    """A part of a reply. It is read in the same way from GitHub's JSON and from its own."""

    model_config = ConfigDict(frozen=True)


class Repository(Record):
    id: int
    full_name: str
    html_url: str = Field(pattern=r"^https?://[^/\s]+/")
    # True for an internal repository too.
    private: bool
    created_at: Seconds = 0

    @property
    def container(self) -> str:
        """What the ids that its links stand for have in common: "host/owner/name"."""
        return github_container(self.html_url)


class User(Record):
    login: str
    type: str = "User"


class Label(Record):
    name: str


class Writing(Record):
    """Something that one account wrote."""

    # None for an account that has been deleted.
    user: User | None = None
    body: Text = ""


class PullSummary(Record):
    merged_at: Seconds | None = None


class Item(Writing):
    """A pull request or an issue as the list of issues gives it."""

    number: int
    title: str
    state: str
    state_reason: str | None = None
    draft: bool | None = None
    labels: tuple[Label, ...] = ()
    assignees: Annotated[tuple[User, ...], BeforeValidator(lambda value: value or ())] = ()
    # How many conversation comments it has.
    comments: int
    created_at: Seconds
    updated_at: Seconds
    closed_at: Seconds | None = None
    # None for an issue.
    pull_request: PullSummary | None = None


class Comment(Writing):
    """A comment in the conversation, or with a `path` on a line of code."""

    id: int
    # The number of its pull request or issue.
    number: Annotated[int, BeforeValidator(_last_number)] = _field(
        "number", "issue_url", "pull_request_url"
    )
    anchor: Anchor = _field("anchor", "html_url")
    created_at: Seconds
    updated_at: Seconds
    path: str | None = None
    original_line: int | None = None
    diff_hunk: Text = ""
    in_reply_to_id: int | None = None
    pull_request_review_id: int | None = None


class Review(Writing):
    id: int
    anchor: Anchor = _field("anchor", "html_url")
    state: str
    # None while it is pending.
    submitted_at: Seconds | None = None


class Pull(Record):
    """What only a pull request's own reply tells."""

    merge_commit_sha: str | None = None
    # How many comments on lines it has.
    review_comments: int | None = None


class ChangedFile(Record):
    filename: str


class PullCommit(Record):
    sha: str
    message: str = _field(AliasPath("commit", "message"), default="")
    authored_at: Seconds | None = _field(AliasPath("commit", "author", "date"), default=None)


class Discussion(Record):
    item: Item
    comments: tuple[Comment, ...] = ()
    line_comments: tuple[Comment, ...] = ()
    reviews: tuple[Review, ...] = ()
    files: tuple[str, ...] = ()
    # The `commit_id` of each commit that it merged, under each name that the commit may have.
    commit_ids: tuple[str, ...] = ()

    @property
    def users(self) -> list[User]:
        """Every account that wrote in it or is assigned to it."""
        writings = (self.item, *self.comments, *self.line_comments, *self.reviews)
        return [*(w.user for w in writings if w.user), *self.item.assignees]


R = TypeVar("R", bound=Record)


def parse(model: type[R], reply: Any) -> R:
    """Return a reply as a record. Raises `GitHubRequestError` if it has another shape."""
    try:
        return model.model_validate(reply)
    except ValidationError:
        raise GitHubRequestError(
            0, "GitHub's reply has an unknown shape; report what `sunbae doctor --live` prints."
        ) from None


def digest(*records: Record) -> str:
    """Return a short hash that changes when one of the records does."""
    return hashlib.sha256(ascii([r.model_dump() for r in records]).encode()).hexdigest()[:12]
