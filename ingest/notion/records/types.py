"""What is kept of Notion's answers: enough to render a page again, and never a signed URL.

Ids are 32 hexadecimal digits, without dashes.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Literal

from index.document import Person, PropertyType

Json = dict[str, Any]
EntryKind = Literal["page", "database", "data_source"]
# What an id stands for. Empty means not known yet, or for a parent the top of the workspace.
ObjectKind = Literal[EntryKind, "block", ""]

# The types of blocks.
HEADINGS = frozenset({"heading_1", "heading_2", "heading_3", "heading_4"})
LISTS = frozenset({"bulleted_list_item", "numbered_list_item", "to_do", "toggle"})
MEDIA = frozenset({"image", "video", "audio"})
FILES = frozenset({"file", "pdf"})
MEETINGS = frozenset({"meeting_notes", "transcription"})
PAGES = frozenset({"child_page", "child_database", "link_to_page"})
KNOWN = HEADINGS.union(
    *(LISTS, MEDIA, FILES, MEETINGS, PAGES),
    ("paragraph", "quote", "callout", "code", "template", "equation", "table", "table_row"),
    ("bookmark", "embed", "link_preview", "column_list", "column", "tab", "synced_block"),
    ("divider", "breadcrumb", "table_of_contents", "unsupported"),
)


@dataclass(frozen=True, slots=True)
class Span:
    """A run of rich text, or one item of a property that holds a list."""

    text: str = ""
    href: str = ""
    marks: tuple[str, ...] = ()
    # The page or database that it names.
    target: str = ""
    # The user that it names, where Notion left the name out.
    user: str = ""


Text = tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class Block:
    id: str
    type: str
    text: Text = ()
    caption: Text = ()
    cells: tuple[Text, ...] = ()
    children: tuple["Block", ...] = ()
    # A code block's language, a callout's emoji, a file's name, an unsupported block's real type.
    detail: str = ""
    checked: bool = False
    # An address outside Notion. A file that Notion hosts has none.
    url: str = ""
    # The page or database that it leads to, or the original of a synced block.
    target: str = ""


@dataclass(frozen=True, slots=True)
class Cell:
    """A row's property, or a data source's column with its description and options."""

    name: str
    type: PropertyType
    id: str = ""
    # Notion's own name for the type.
    origin: str = ""
    value: str | bool | int | float | None = None
    end: str | None = None
    zone: str | None = None
    spans: Text = ()
    # Whether Notion may have left references out, which the property's own endpoint has.
    cut: bool = False


@dataclass(frozen=True, slots=True)
class Entry:
    """A page, database or data source as a listing shows it: everything but a page's body."""

    id: str
    kind: EntryKind
    title: str
    url: str
    edited: float
    created: float | None = None
    parent: str = ""
    parent_kind: ObjectKind = ""
    # A row's database, or where a data source's database stands.
    grandparent: str = ""
    trashed: bool = False
    archived: bool = False
    authors: tuple[Person, ...] = ()
    cells: tuple[Cell, ...] = ()
    description: Text = ()
    data_sources: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Comment:
    id: str
    discussion: str
    author: Person
    text: Text
    time: float | None = None
    # The block that it is about, or empty for the page as a whole.
    block: str = ""
    files: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Attachment:
    """A file that Notion hosts, with its text or the reason why it has none."""

    key: str
    name: str
    edited: float
    block: str = ""
    markdown: str = ""
    unreadable: str = ""
    left_out: str = ""


@dataclass(frozen=True, slots=True)
class Gap:
    """A part of a page that was not read. A failed one is tried again by the next sync."""

    reason: str
    block: str = ""
    failed: bool = False


@dataclass(frozen=True, slots=True)
class Body:
    """All that reading a page adds to its entry."""

    blocks: tuple[Block, ...] = ()
    comments: tuple[Comment, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    # The whole values of the entry's cut cells.
    cells: tuple[Cell, ...] = ()
    gaps: tuple[Gap, ...] = ()


@dataclass(frozen=True, slots=True)
class Record:
    entry: Entry
    body: Body = Body()

    @property
    def cells(self) -> tuple[Cell, ...]:
        whole = {cell.id: cell for cell in self.body.cells}
        return tuple(whole.get(c.id, c) if c.cut else c for c in self.entry.cells)

    @property
    def targets(self) -> tuple[str, ...]:
        """The pages and databases that it holds, links to or mentions."""
        linked = [b.target for b in walk(self.body.blocks) if b.type != "synced_block"]
        return _distinct([*linked, *(span.target for span in self._spans())])

    @property
    def users(self) -> tuple[str, ...]:
        """The users whose names it lacks."""
        people = (*self.entry.authors, *(comment.author for comment in self.body.comments))
        unnamed = [person.id for person in people if not person.name]
        return _distinct([*unnamed, *(span.user for span in self._spans())])

    @property
    def synced(self) -> dict[str, tuple[Block, ...]]:
        """The content of its synced blocks, by the id of the original."""
        return {b.target: b.children for b in walk(self.body.blocks) if b.type == "synced_block"}

    def _spans(self) -> Iterator[Span]:
        yield from self.entry.description
        for cell in self.cells:
            yield from cell.spans
        for comment in self.body.comments:
            yield from comment.text
        for block in walk(self.body.blocks):
            for text in (block.text, block.caption, *block.cells):
                yield from text


def walk(blocks: Iterable[Block], *, copies: bool = True) -> Iterator[Block]:
    """Every block in reading order, with or without what synced copies show."""
    for block in blocks:
        yield block
        if copies or block.type != "synced_block" or block.target == block.id:
            yield from walk(block.children, copies=copies)


def plain(text: Text) -> str:
    return "".join(span.text for span in text)


def digest(*values: object) -> int:
    """A fingerprint of plain values that is the same in every process."""
    return int.from_bytes(blake2b(ascii(values).encode(), digest_size=7).digest())


def _distinct(ids: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, ids)))
