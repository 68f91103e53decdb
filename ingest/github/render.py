"""A repository's pull requests and issues as two databases, with a row for each."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import groupby

from index.document import Document, Person, Property, PropertyType, Section, timestamp
from index.links import github_id, github_list_id, number_aliases
from ingest.github.bodies import clean_body
from ingest.github.records import (
    Comment,
    Discussion,
    Item,
    Repository,
    User,
    Writing,
)

# Raise this when records give other documents than before. They are then rendered again.
RENDER_VERSION = 1

# How many changed files a pull request's text names. A query sees all of them.
_SHOWN_FILES = 20
_VERDICTS = {
    "APPROVED": "Approved.",
    "CHANGES_REQUESTED": "Requested changes.",
    "DISMISSED": "This review was dismissed.",
}
# GitHub's own name for a deleted account.
_GHOST = "ghost"


def _column(name: str, type: PropertyType, *options: str) -> Property:
    return Property(name, type, options or None)


# "Created by" only names an author, whereas "Opened by" is a role: whoever opens a pull request
# knows its subject, and whoever opens an issue need not.
_PULL_COLUMNS = (
    _column("State", "select", "open", "merged", "closed"),
    _column("Draft", "checkbox"),
    _column("Opened by", "people"),
    _column("Reviewers", "people"),
    _column("Approved by", "people"),
    _column("Assignees", "people"),
    _column("Labels", "multi_select"),
    _column("Created", "date"),
    _column("Merged", "date"),
    _column("Closed", "date"),
    _column("Files", "text"),
)
_ISSUE_COLUMNS = (
    _column("State", "select", "open", "closed"),
    _column("Reason", "select", "completed", "not planned", "duplicate"),
    _column("Created by", "people"),
    _column("Assignees", "people"),
    _column("Labels", "multi_select"),
    _column("Created", "date"),
    _column("Closed", "date"),
)


@dataclass(frozen=True, slots=True)
class Renderer:
    """Turns one repository's records into documents."""

    source: str
    repository: Repository
    # The part of the ids that names the repository. It stays as it was after a rename.
    container: str
    # Returns the person behind an account, or None for a bot.
    person: Callable[[User], Person | None]
    audience: str | None

    def database(self, is_pull: bool) -> Document:
        """Return the list of the pull requests or of the issues, which holds only its columns."""
        return Document(
            id=github_list_id(self.container, is_pull),
            source=self.source,
            kind="database",
            title=self._list_title(is_pull),
            url=f"{self.repository.html_url}/{'pulls' if is_pull else 'issues'}",
            last_edited_time=_time(self.repository.created_at),
            audience=self.audience,
            properties=_PULL_COLUMNS if is_pull else _ISSUE_COLUMNS,
        )

    def row(self, discussion: Discussion) -> Document:
        """Return a pull request or an issue, with a section for each thing that someone wrote."""
        item = discussion.item
        is_pull, url = item.pull_request is not None, self.url(item)
        comments = (*discussion.comments, *discussion.line_comments)
        times = (*(c.updated_at for c in comments), *(r.submitted_at for r in discussion.reviews))
        author = item.user and self.person(item.user)
        return Document(
            id=github_id(self.container, item.number),
            source=self.source,
            kind="row",
            title=f"{' '.join(item.title.split())} (#{item.number})",
            url=url,
            last_edited_time=_time(max((item.updated_at, *filter(None, times)))),
            sections=(
                *self._message(item, url, item.created_at),
                *_under("# Comments", self._conversation(discussion, url)),
                *self._review_threads(discussion.line_comments, url),
            ),
            path=(self._list_title(is_pull),),
            parent=github_list_id(self.container, is_pull),
            authors=(author,) if author else (),
            created_time=_time(item.created_at),
            audience=self.audience,
            properties=tuple(self._cells(discussion)),
            aliases=(
                *number_aliases(self.repository.full_name, item.number),
                *discussion.commit_ids,
            ),
        )

    def url(self, item: Item) -> str:
        return (
            f"{self.repository.html_url}/{'pull' if item.pull_request else 'issues'}/{item.number}"
        )

    def _list_title(self, is_pull: bool) -> str:
        return f"{self.repository.full_name} {'pull requests' if is_pull else 'issues'}"

    def _cells(self, discussion: Discussion) -> Iterator[Property]:
        """Yield the properties that have a value."""
        item, files = discussion.item, discussion.files
        merged = item.pull_request.merged_at if item.pull_request else None
        reviewing = (*discussion.reviews, *discussion.line_comments)
        dates = {"Created": item.created_at, "Merged": merged}
        dates |= {} if merged else {"Closed": item.closed_at}
        values = {
            "State": "merged" if merged else item.state,
            "Reason": item.state == "closed" and (item.state_reason or "").replace("_", " "),
            "Draft": item.draft,
            **dict.fromkeys(("Opened by", "Created by"), self._names([item.user])),
            "Reviewers": self._names(w.user for w in reviewing if w.user != item.user),
            "Approved by": self._names(r.user for r in discussion.reviews if r.state == "APPROVED"),
            "Assignees": self._names(item.assignees),
            "Labels": tuple(label.name for label in item.labels),
            **{name: timestamp(_time(seconds)) for name, seconds in dates.items() if seconds},
            "Files": files,
        }
        more = len(files) - _SHOWN_FILES
        shown = {"Files": f"{', '.join(files[:_SHOWN_FILES])} and {more} more"} if more > 0 else {}
        for column in _PULL_COLUMNS if item.pull_request else _ISSUE_COLUMNS:
            if value := values.get(column.name):
                yield Property(column.name, column.type, value, shown=shown.get(column.name))

    def _names(self, users: Iterable[User | None]) -> tuple[str, ...]:
        people = (self.person(user) for user in users if user)
        return tuple(dict.fromkeys(person.name for person in people if person))

    def _conversation(self, discussion: Discussion, url: str) -> list[Section]:
        """Return the comments and the reviews in the order in which they were written."""
        said = [(c.created_at, c.anchor, "", c) for c in discussion.comments] + [
            (r.submitted_at or 0, r.anchor, _VERDICTS.get(r.state, ""), r)
            for r in discussion.reviews
        ]
        return [
            section
            for seconds, anchor, verdict, writing in sorted(said, key=lambda entry: entry[0])
            for section in self._message(writing, url + anchor, seconds, verdict)
        ]

    def _review_threads(self, comments: tuple[Comment, ...], url: str) -> Iterator[Section]:
        """Yield each thread on a line of code, under a heading that names the place."""

        def thread_of(comment: Comment) -> int:
            return comment.in_reply_to_id or comment.id

        ordered = sorted(comments, key=lambda c: (thread_of(c), c.created_at, c.id))
        for thread in (list(group) for _, group in groupby(ordered, thread_of)):
            first = thread[0]
            place = " ".join((first.path or "").split())
            place += f", line {first.original_line}" if first.original_line else ""
            messages = [s for c in thread for s in self._message(c, url + c.anchor, c.created_at)]
            named = [replace(message, name=first.path or "") for message in messages]
            yield from _under(f"# Review of {place}{_quoted_hunk(first)}", named)

    def _message(self, writing: Writing, url: str, seconds: int, lead: str = "") -> list[Section]:
        """Return the section for a writing, or none if it says nothing or a bot wrote it."""
        author = self.person(writing.user) if writing.user else None
        if not (body := clean_body(writing.body)) or (writing.user and not author):
            return []
        text = f"{lead}\n\n{body}" if lead else body
        byline = f"**{author.name if author else _GHOST}** ({_time(seconds):%Y-%m-%d %H:%M} UTC):"
        # A list, a quotation or code must start a line of its own.
        gap = " " if text[0].isalpha() else "\n\n"
        return [Section(byline + gap + text, url, author, _time(seconds))]


def _under(heading: str, messages: list[Section]) -> list[Section]:
    return [Section(heading, messages[0].url), *messages] if messages else []


def _quoted_hunk(comment: Comment) -> str:
    """Return the code that a comment is about as a code block, or "" if there is none."""
    code = comment.diff_hunk.replace("```", "'''")
    return f"\n\n```diff\n{code}\n```" if code.strip() else ""


def _time(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
