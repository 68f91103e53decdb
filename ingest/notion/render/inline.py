"""Rendering rich text as Markdown, and cells as properties."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from index.document import Person, Property
from index.links import notion_url
from ingest.notion.records.types import Cell, Span, Text

_EMPHASIS = {"bold": "**", "italic": "*"}


@dataclass(frozen=True, slots=True)
class Names:
    """The current titles and user names for the ids in one record."""

    titles: Mapping[str, str] = field(default_factory=dict)
    users: Mapping[str, str] = field(default_factory=dict)
    # Pages and databases that are excluded or in the trash, whose titles must not be shown.
    hidden: tuple[str, ...] = ()
    # Pages and databases that Notion does not show to the integration.
    missing: tuple[str, ...] = ()

    def person(self, person: Person) -> Person:
        """Return the person, with the name filled in if it was missing."""
        return Person(person.name or self.users.get(person.id, ""), person.id)

    def text(self, span: Span) -> str:
        """Return the text to show for a span, using the current name of its page or user."""
        if not span.user:
            return self.titles.get(span.target) or span.text
        name = self.users.get(span.user)
        if span.text:
            return f"@{name}" if name else span.text
        # The last digits of the id keep two unnamed people apart when rows are grouped.
        return name or f"Unnamed user {span.user[-4:]}"


def markdown(text: Text, names: Names) -> str:
    """Return rich text as inline Markdown."""
    words = [names.text(span) for span in text]
    pieces = []
    for i, span in enumerate(text):
        before = words[i - 1][-1:] if i else ""
        after = words[i + 1][:1] if i + 1 < len(words) else ""
        pieces.append(_style_span(span, words[i], before, after))
    return "".join(pieces)


def link(label: str, url: str) -> str:
    """Return a Markdown link. Without a label or a URL, or if they are equal, return plain text."""
    if not url or label == url:
        return label
    if label.count("[") != label.count("]"):
        label = re.sub(r"[\[\]]", r"\\\g<0>", label)
    address = url.replace(" ", "%20").replace("(", "%28").replace(")", "%29")
    return f"[{label}]({address})" if label else url


def code_fence(code: str, min_length: int) -> str:
    """Return a run of backticks longer than any in the code, so that the code cannot close it."""
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall("`+", code))])


def row_property(cell: Cell, names: Names) -> Property | None:
    """Return a row's cell as a typed property, or None if it is empty."""
    if cell.origin == "verification":
        return _verification_property(cell, names)
    if cell.value is not None and cell.value != "":
        found = Property(cell.name, cell.type, cell.value, cell.end)
        shown = f"{found.text} ({cell.zone})" if cell.zone else None
        return Property(cell.name, cell.type, cell.value, cell.end, shown)
    if cell.type == "text":
        separator = ", " if cell.origin == "files" else ""
        value = separator.join(map(names.text, cell.spans))
        linked = separator.join(link(names.text(span), span.href) for span in cell.spans)
        shown = linked if linked != value else None
        return Property(cell.name, "text", value, shown=shown) if value.strip() else None
    items = tuple(
        names.text(span) or "Unavailable page"
        for span in cell.spans
        if span.target not in names.hidden
    )
    return Property(cell.name, cell.type, items) if items else None


def _verification_property(cell: Cell, names: Names) -> Property | None:
    if not cell.value:
        return None
    details = [f"by {names.text(span)}" for span in cell.spans]
    details += [f"until {cell.end[:10]}"] if cell.end else []
    shown = f"{cell.value} ({' '.join(details)})" if details else None
    return Property("Verification", "select", cell.value, shown=shown)


def _style_span(span: Span, words: str, before: str, after: str) -> str:
    """Return a span's text with its styles and link as Markdown.

    `before` and `after` are the characters next to the span in the surrounding text.
    """
    core = words.strip()
    if not core:
        return words
    # Markdown's delimiters do not work next to a space, so the spaces stay outside them.
    left, _, right = words.partition(core)
    if "equation" in span.marks:
        core = f"${core}$"
    if "code" in span.marks:
        fence = code_fence(core, 1)
        core = f"{fence} {core} {fence}" if "`" in core else f"{fence}{core}{fence}"
    # Emphasis inside a word would split the word for search.
    if not (left or before).isalnum() and not (right or after).isalnum():
        for mark in filter(None, map(_EMPHASIS.get, span.marks)):
            core = f"{mark}{core}{mark}"
    if "strikethrough" in span.marks:
        core = f"~~{core}~~"
    return left + link(core, span.href or (span.target and notion_url(span.target))) + right
