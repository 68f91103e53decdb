"""The records kept from Notion's responses: enough to render a page again, never a signed URL.

Ids are 32 hexadecimal digits, without dashes.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Literal

from index.document import Person, PropertyType

Json = dict[str, Any]
EntryKind = Literal["page", "database", "data_source"]
# The kind of object that an id refers to. Empty means not known yet or, for a parent, the top of
# the workspace.
ObjectKind = Literal[EntryKind, "block", ""]

# Block types, grouped by how they are handled. `KNOWN` has every type that Sunbae recognises.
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
    # The id of the page or database that the span mentions or relates to.
    target: str = ""
    # The id of the user that the span refers to, set only if Notion left the name out.
    user: str = ""


Text = tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class Block:
    """One block of a page's content, with its children."""

    id: str
    type: str
    text: Text = ()
    caption: Text = ()
    cells: tuple[Text, ...] = ()
    children: tuple["Block", ...] = ()
    # A code block's language, a callout's emoji, a file's name, an unsupported block's real type.
    detail: str = ""
    checked: bool = False
    # An external URL. Empty for a file that Notion hosts.
    url: str = ""
    # The id of the page or database that the block links to, or of a synced block's original.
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
    # The end of a date range, or the time when a verification expires.
    end: str | None = None
    zone: str | None = None
    spans: Text = ()
    # Whether Notion may have truncated the references. The property's own endpoint has them all.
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
    # For a row, its database. For a data source, the parent of its database.
    grandparent: str = ""
    trashed: bool = False
    archived: bool = False
    authors: tuple[Person, ...] = ()
    cells: tuple[Cell, ...] = ()
    description: Text = ()
    data_sources: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Comment:
    """A comment on a page or block. The comments of one thread share `discussion`."""

    id: str
    discussion: str
    author: Person
    text: Text
    time: float | None = None
    # The id of the block that the comment is on, or empty for the page as a whole.
    block: str = ""
    files: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Attachment:
    """A file that Notion hosts, with its text or the reason why it has none."""

    # Identifies the file within its page, and ends the id of its document.
    key: str
    name: str
    edited: float
    block: str = ""
    markdown: str = ""
    # Why the file has no text, if it has none.
    unreadable: str = ""
    # What was left out of the text, if only part of the file was read.
    left_out: str = ""
    # Whether it has pictures that wait for OCR.
    waits: bool = False
    # The `READER_VERSION` that read it.
    reader: int = 0


@dataclass(frozen=True, slots=True)
class Gap:
    """A part of a page that was not read. If `failed` is set, the next sync tries it again."""

    reason: str
    block: str = ""
    failed: bool = False


@dataclass(frozen=True, slots=True)
class Body:
    """The content that fetching a page adds to its `Entry`."""

    blocks: tuple[Block, ...] = ()
    comments: tuple[Comment, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    # The full values of the entry's truncated cells.
    cells: tuple[Cell, ...] = ()
    gaps: tuple[Gap, ...] = ()


@dataclass(frozen=True, slots=True)
class Record:
    """Everything that is stored for one page, database or data source."""

    entry: Entry
    body: Body = Body()

    @property
    def cells(self) -> tuple[Cell, ...]:
        """The entry's cells, with each truncated one replaced by its full value if fetched."""
        whole = {cell.id: cell for cell in self.body.cells}
        return tuple(whole.get(c.id, c) if c.cut else c for c in self.entry.cells)

    @property
    def targets(self) -> tuple[str, ...]:
        """The ids of the pages and databases that the record contains, links to or mentions."""
        linked = [b.target for b in walk(self.body.blocks) if b.type != "synced_block"]
        return _distinct([*linked, *(span.target for span in self._spans())])

    @property
    def users(self) -> tuple[str, ...]:
        """The ids of the users that the record refers to without a name."""
        people = (*self.entry.authors, *(comment.author for comment in self.body.comments))
        unnamed = [person.id for person in people if not person.name]
        return _distinct([*unnamed, *(span.user for span in self._spans())])

    @property
    def synced(self) -> dict[str, tuple[Block, ...]]:
        """The content of each synced block, keyed by the id of its original."""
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
    """Yield every block at any depth, in reading order.

    With `copies=False`, skip the children of synced blocks that are copies of an original.
    """
    for block in blocks:
        yield block
        if copies or block.type != "synced_block" or block.target == block.id:
            yield from walk(block.children, copies=copies)


def plain(text: Text) -> str:
    """Return rich text as a string, without styles or links."""
    return "".join(span.text for span in text)


def digest(*values: object) -> int:
    """Return a hash of plain values that is the same in every process.

    It hashes their `repr`, and digests are stored, so renaming a hashed class or field makes
    unchanged pages look changed.
    """
    return int.from_bytes(blake2b(ascii(values).encode(), digest_size=7).digest())


def _distinct(ids: Iterable[str]) -> tuple[str, ...]:
    """Return the non-empty ids in order, without repeats."""
    return tuple(dict.fromkeys(filter(None, ids)))
