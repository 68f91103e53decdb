"""Rendering a record as documents, and reporting what they leave out. Nothing here does I/O."""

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
from ingest.notion.render.markdown import prose, render_blocks
from ingest.source import Failed, Skipped, report_unread_parts

# The renderer's version. Increase it with any change to the output, so that the next sync renders
# every record again.
RENDERER_VERSION = 1
# The most characters of a block that are quoted to show what a comment is on.
_MAX_QUOTE_LENGTH = 80


@dataclass(frozen=True, slots=True)
class Context:
    """What rendering needs from outside the record: its place in the tree, and current names."""

    id: str
    kind: Kind
    title: str
    path: tuple[str, ...] = ()
    parent: str | None = None
    above: tuple[str, ...] = ()
    names: Names = field(default_factory=Names)
    # The result types of formulas and rollups, by column id. Notion gives them only in the rows.
    computed: Mapping[str, PropertyType] = field(default_factory=dict)


def render(record: Record, context: Context, source: str) -> Iterator[Document | Skipped | Failed]:
    """Yield the document of a page, row or data source, then its problems, then its files."""
    page = _render_document(record, context, source)
    yield page
    for gap in record.body.gaps:
        outcome = Failed if gap.failed else Skipped
        yield outcome(page.id, gap.reason, page.title, _anchor(page.url, gap.block))
    for reason, count in Counter(_omission_reasons(record, context.names)).items():
        yield Skipped(page.id, reason, page.title, page.url, count)
    for file in record.body.attachments:
        id, url = f"{notion_id(record.entry.id)}:{file.key}", _anchor(page.url, file.block)
        problem = Skipped(page.id, file.unreadable or file.left_out, file.name, url)
        yield from report_unread_parts(problem, id if file.waits and not file.unreadable else None)
        if file.unreadable or (file.waits and not file.markdown):
            continue
        yield Document(
            id=id,
            source=source,
            kind="file",
            title=file.name,
            url=url,
            last_edited_time=_to_datetime(file.edited),
            sections=(Section(file.markdown, url),),
            path=(*page.path, page.title),
            parent=page.id,
            above=page.above,
        )


def _render_document(record: Record, context: Context, source: str) -> Document:
    entry, names = record.entry, context.names
    sections = [Section(prose(entry.description, names), entry.url)] if entry.description else []
    comments: dict[str, list[Comment]] = defaultdict(list)
    for comment in record.body.comments:
        comments[comment.block].append(comment)
    for block, text in render_blocks(record.body.blocks, names):
        sections.append(Section(text, _anchor(entry.url, block.id)))
    if record.body.comments:
        # Give the comments a heading, or they would be indexed under the page's last heading.
        sections.append(Section("# Comments", entry.url))
        sections += _comment_sections(comments[""], None, entry.url, names)
        for block in walk(record.body.blocks):
            sections += _comment_sections(comments.pop(block.id, []), block, entry.url, names)
    cells = [cell for cell in record.cells if cell.origin != "title"]
    if context.kind == "database":
        properties = [_column_property(cell, context) for cell in cells]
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
        last_edited_time=_to_datetime(entry.edited),
        created_time=_to_datetime(entry.created) if entry.created else None,
        sections=tuple(sections),
        path=context.path,
        parent=context.parent,
        above=context.above,
        authors=tuple(dict.fromkeys(a for a in map(names.person, entry.authors) if a.name)),
        properties=tuple(properties),
    )


def _column_property(cell: Cell, context: Context) -> Property:
    """Return a database's column as a property whose value lists its options."""
    name = "Verification" if cell.origin == "verification" else cell.name
    options = tuple(option.text for option in cell.spans)
    return Property(name, context.computed.get(cell.id, cell.type), options or None)


def _comment_sections(
    comments: list[Comment], block: Block | None, url: str, names: Names
) -> Iterator[Section]:
    """Yield a section for each comment on a block or the page, grouped by thread."""
    threads: dict[str, list[Comment]] = defaultdict(list)
    for comment in comments:
        threads[comment.discussion].append(comment)
    quote = " ".join(plain(block.text).split())[:_MAX_QUOTE_LENGTH] if block else ""
    for discussion, thread in threads.items():
        link = _anchor(f"{url}{'&' if '?' in url else '?'}d={discussion}", thread[0].block)
        for comment in thread:
            author = names.person(comment.author)
            author = replace(author, name=author.name or "Someone")
            time = _to_datetime(comment.time) if comment.time else None
            verb = "commented" if comment is thread[0] else "replied"
            byline = f"{author.name} {verb}" + (f" on “{quote}”" if quote else "")
            byline += f" ({time:%Y-%m-%d})" if time else ""
            files = "".join(f"\nFile: {name}" for name in comment.files)
            yield Section(f"{byline}: {prose(comment.text, names)}{files}", link, author, time)


def _omission_reasons(record: Record, names: Names) -> Iterator[str]:
    """Yield a reason for each thing that a person sees on the page but the document lacks."""
    attached = {file.key for file in record.body.attachments}
    for cell in record.cells:
        if cell.origin not in TYPES:
            yield f"Sunbae does not know the property type {cell.origin}, so only its text is read."
    for block in walk(record.body.blocks):
        if block.type == "unsupported":
            yield f"Notion's API does not give the content of {block.detail or 'some'} blocks."
        elif block.type not in KNOWN:
            yield f"Sunbae does not know the block type {block.type}, so only its text is read."
        elif block.type in MEDIA and block.id not in attached:
            yield "Video, audio and linked images are indexed by name and caption only."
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


def _to_datetime(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
