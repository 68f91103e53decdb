"""The `Document` that sources yield and the index stores: one thing a person would link to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from typing import Literal, get_args

from index.links import parse_id

Kind = Literal[
    "page", "row", "database", "file", "code", "thread", "conversation", "person", "answer"
]
KINDS: tuple[Kind, ...] = get_args(Kind)
PropertyType = Literal[
    "text", "number", "checkbox", "date", "select", "multi_select", "people", "relation"
]
PropertyValue = str | bool | int | float | tuple[str, ...] | None


@dataclass(frozen=True, slots=True)
class Person:
    """An author. `id` is the service's own user id, or empty where only a name is known."""

    name: str
    id: str = ""


@dataclass(frozen=True, slots=True)
class Property:
    """A typed value of a database row, or a column of a database with its options in `value`.

    Dates are ISO 8601 text, with `end` for a range. `multi_select`, `people` and `relation` hold a
    tuple of names, and so may `text`. `shown` is the value as the source wrote it, where that
    differs.
    """

    name: str
    type: PropertyType
    value: PropertyValue
    end: str | None = None
    shown: str | None = None

    @property
    def options(self) -> tuple[str, ...]:
        """The names in a multi-valued property, or an empty tuple for any other."""
        return self.value if isinstance(self.value, tuple) else ()

    @property
    def text(self) -> str:
        """The value as display text."""
        if self.shown is not None:
            return self.shown
        match self.value:
            case None:
                return ""
            case bool():
                return "Yes" if self.value else "No"
            case tuple():
                return ", ".join(self.value)
            case float() if self.value.is_integer():
                return str(int(self.value))
        return f"{self.value} → {self.end}" if self.end else str(self.value)


@dataclass(frozen=True, slots=True)
class Section:
    """Markdown with a deep link of its own: a Notion block, a Slack message, a whole file.

    Only `text` is searched and shown, so a message's `text` must include its author's name.
    """

    text: str
    url: str = ""
    author: Person | None = None
    time: datetime | None = None
    # For source code only: the section's first line number, the name of the enclosing definition,
    # and the names that the section defines. A review's comment has its file's path as `name`.
    line: int = 0
    name: str = ""
    defines: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Change:
    """A commit in the history of a source file."""

    commit: str
    # When its author wrote it.
    time: datetime
    author: str
    message: str
    url: str
    # Its `rebased_commit_id`.
    rebased_id: str
    # The first and last of each run of lines that it shaped, as they are numbered today. A deletion
    # after line n is (n + 1, n).
    lines: tuple[tuple[int, int], ...] = ()
    # The file's path at that time, if it has been renamed since.
    path: str = ""

    def shaped(self, first: int, last: int) -> bool:
        """Whether it changed any of these lines, or deleted something between them."""
        return any(start <= last and end >= first for start, end in self.lines)


@dataclass(frozen=True, slots=True)
class Revision:
    """A source file's size in bytes, the last commit that changed it, and its history."""

    size: int
    commit: str = ""
    # The newest first.
    history: tuple[Change, ...] = ()
    is_history_cut: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Document:
    """A page, row, database, file, thread, conversation or person, with its text and metadata."""

    id: str
    source: str
    kind: Kind
    title: str
    url: str
    last_edited_time: datetime
    sections: tuple[Section, ...] = ()
    # The breadcrumb above the document, or its channel as ("#name",).
    path: tuple[str, ...] = ()
    # The id of its container: a row's database, a page's parent, a thread's channel.
    parent: str | None = None
    # The ids of all the Notion pages above it, indexed or not, with `unknown_parent` for a gap.
    above: tuple[str, ...] = ()
    authors: tuple[Person, ...] = ()
    created_time: datetime | None = None
    # False where `last_edited_time` is only an upper bound, such as the time of an export.
    edit_time_known: bool = True
    # The key of the group that may read it, such as a private channel's id. None means everyone.
    audience: str | None = None
    properties: tuple[Property, ...] = ()
    revision: Revision | None = None
    # Other names by which it is found, and which documents may share: "#123", a commit's id.
    aliases: tuple[str, ...] = ()

    @property
    def part(self) -> str:
        """What coverage counts it under: its database, channel, top-level page or folder."""
        if self.kind == "person":
            return "(people)"
        if parse_id(self.id).service == "file":
            return f"{self.path[0]}/" if self.path else "./"
        if self.kind == "database" or not self.path:
            return self.title
        return self.path[-1 if self.kind == "row" else 0]

    @property
    def is_discussion(self) -> bool:
        """Whether it is a thread, a run of messages, a pull request or an issue."""
        is_github_item = self.kind == "row" and parse_id(self.id).service == "github"
        return is_github_item or self.kind in ("thread", "conversation")

    @property
    def content(self) -> tuple[Section, ...]:
        """The sections, preceded by one that lists the properties.

        Properties with no value are left out, except on a database, where they are its columns.
        """
        lines = [
            f"{p.name}: {p.text}" if p.text else p.name
            for p in self.properties
            if p.text or self.kind == "database"
        ]
        return (Section("\n".join(lines)), *self.sections) if lines else self.sections

    @property
    def body(self) -> str:
        """The text of `content`, joined by blank lines."""
        return "\n\n".join(section.text for section in self.content if section.text.strip())

    @property
    def text(self) -> str:
        """All the searchable text: the breadcrumb, the title and the body."""
        return f"{' > '.join((*self.path, self.title))}\n\n{self.body}".rstrip()

    def map_text(self, change: Callable[[str], str]) -> "Document":
        """Return a copy with `change` applied to all text that people wrote, names included."""

        def value(old: PropertyValue) -> PropertyValue:
            if isinstance(old, tuple):
                return tuple(map(change, old))
            return change(old) if isinstance(old, str) else old

        def person(old: Person) -> Person:
            return replace(old, name=change(old.name))

        def revision(old: Revision) -> Revision:
            history = (
                replace(c, author=change(c.author), message=change(c.message)) for c in old.history
            )
            return replace(old, history=tuple(history))

        return replace(
            self,
            revision=self.revision and revision(self.revision),
            title=change(self.title),
            path=tuple(map(change, self.path)),
            authors=tuple(map(person, self.authors)),
            sections=tuple(
                replace(s, text=change(s.text), author=s.author and person(s.author))
                for s in self.sections
            ),
            properties=tuple(
                replace(
                    p, name=change(p.name), value=value(p.value), shown=p.shown and change(p.shown)
                )
                for p in self.properties
            ),
        )


def timestamp(moment: datetime, timezone: tzinfo | None = UTC) -> str:
    """Format a time for the catalog, Chroma and JSON: UTC, to the second, sortable as text.

    For people to read, pass the company's `timezone`, or None for this machine's.
    """
    return moment.astimezone(timezone).isoformat(timespec="seconds").replace("+00:00", "Z")
