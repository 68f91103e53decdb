"""From a record to its documents, and to the list of what they lack. Nothing here does I/O."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from index.document import Document, Kind, Property, PropertyType, Section
from index.links import notion_id
from ingest.notion.records.parse_pages import TYPES
from ingest.notion.records.types import (
    FILES,
    KNOWN,
    MEDIA,
    Block,
    Cell,
    Comment,
    Record,
    plain,
    walk,
)
from ingest.notion.render.inline import Names, row_property
from ingest.notion.render.markdown import prose, rendered
from ingest.source import Failed, Skipped

# Raise this with any change to the output: the next sync renders every record again.
RENDERER = 1


@dataclass(frozen=True, slots=True)
class Context:
    """All that a document takes from the rest of the workspace."""

    id: str
    kind: Kind
    title: str
    path: tuple[str, ...] = ()
    parent: str | None = None
    above: tuple[str, ...] = ()
    names: Names = field(default_factory=Names)
    # The types of formulas and rollups by column id, which only the rows reveal.
    computed: Mapping[str, PropertyType] = field(default_factory=dict)


def render(record: Record, context: Context, source: str) -> Iterator[Document | Skipped | Failed]:
    """The document of a page, row or data source, then its problems, then its files."""
    page = _document(record, context, source)
    yield page
    for gap in record.body.gaps:
        problem = Failed if gap.failed else Skipped
        yield problem(page.id, gap.reason, page.title, _anchor(page.url, gap.block))
    for reason, count in Counter(_omissions(record, context.names)).items():
        yield Skipped(page.id, reason, page.title, page.url, count)
    for file in record.body.attachments:
        id, url = f"{notion_id(record.entry.id)}:{file.key}", _anchor(page.url, file.block)
        if reason := file.unreadable or file.left_out:
            yield Skipped(page.id, reason, file.name, url)
        if file.unreadable:
            continue
        yield Document(
            id=id,
            source=source,
            kind="file",
            title=file.name,
            url=url,
            last_edited_time=_time(file.edited),
            sections=(Section(file.markdown, url),),
            path=(*page.path, page.title),
            parent=page.id,
            above=page.above,
        )


def _document(record: Record, context: Context, source: str) -> Document:
    entry, names = record.entry, context.names
    sections = [Section(prose(entry.description, names), entry.url)] if entry.description else []
    comments: dict[str, list[Comment]] = defaultdict(list)
    for comment in record.body.comments:
        comments[comment.block].append(comment)
    for block, text in rendered(record.body.blocks, names):
        sections.append(Section(text, _anchor(entry.url, block.id)))
    if record.body.comments:
        # A heading of their own, or they would be filed under the page's last one.
        sections.append(Section("# Comments", entry.url))
        sections += _comments(comments[""], None, entry.url, names)
        for block in walk(record.body.blocks):
            sections += _comments(comments.pop(block.id, []), block, entry.url, names)
    cells = [cell for cell in record.cells if cell.origin != "title"]
    if context.kind == "database":
        properties = [_column(cell, context) for cell in cells]
        sections += [Section(f"{c.name}: {c.value}", entry.url) for c in cells if c.value]
    else:
        properties = [found for cell in cells if (found := row_property(cell, names))]
    if entry.archived:
        properties.append(Property("Archived", "checkbox", True))
    titles = (plain(cell.spans).strip() for cell in record.cells if cell.origin == "title")
    return Document(
        id=context.id,
        source=source,
        kind=context.kind,
        title=next(titles, context.title) or "Untitled",
        url=entry.url,
        last_edited_time=_time(entry.edited),
        created_time=_time(entry.created) if entry.created else None,
        sections=tuple(sections),
        path=context.path,
        parent=context.parent,
        above=context.above,
        authors=tuple(dict.fromkeys(a for a in map(names.person, entry.authors) if a.name)),
        properties=tuple(properties),
    )


def _column(cell: Cell, context: Context) -> Property:
    name = "Verification" if cell.origin == "verification" else cell.name
    options = tuple(option.text for option in cell.spans)
    return Property(name, context.computed.get(cell.id, cell.type), options or None)


def _comments(
    comments: list[Comment], block: Block | None, url: str, names: Names
) -> Iterator[Section]:
    threads: dict[str, list[Comment]] = defaultdict(list)
    for comment in comments:
        threads[comment.discussion].append(comment)
    about = " ".join(plain(block.text).split())[:80] if block else ""
    for discussion, thread in threads.items():
        link = _anchor(f"{url}{'&' if '?' in url else '?'}d={discussion}", thread[0].block)
        for comment in thread:
            author = names.person(comment.author)
            author = replace(author, name=author.name or "Someone")
            time = _time(comment.time) if comment.time else None
            verb = "commented" if comment is thread[0] else "replied"
            said = f"{author.name} {verb}" + (f" on “{about}”" if about else "")
            said += f" ({time:%Y-%m-%d})" if time else ""
            files = "".join(f"\nFile: {name}" for name in comment.files)
            yield Section(f"{said}: {prose(comment.text, names)}{files}", link, author, time)


def _omissions(record: Record, names: Names) -> Iterator[str]:
    """A reason for each thing that a person sees on the page and the document lacks."""
    for cell in record.cells:
        if cell.origin not in TYPES:
            yield f"Sunbae does not know the property type {cell.origin}, so only its text is read."
    for block in walk(record.body.blocks):
        if block.type == "unsupported":
            yield f"Notion's API does not give the content of {block.detail or 'some'} blocks."
        elif block.type not in KNOWN:
            yield f"Sunbae does not know the block type {block.type}, so only its text is read."
        elif block.type in MEDIA:
            yield "Images, video and audio are indexed by name and caption only."
        elif block.type in FILES and block.url:
            yield "A file outside Notion is indexed as a link; upload it to have its text read."
        elif block.type == "child_database" and block.target in names.missing:
            yield (
                "A linked view or unshared database gives no rows; share the original database "
                "with the integration to have them indexed."
            )
        elif block.type == "child_page" and block.target in names.missing:
            yield "A subpage is not shared with the integration; add it under Connections."


def _anchor(url: str, block: str) -> str:
    return f"{url}#{block}" if block else url


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
