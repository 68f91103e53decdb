"""The export's pages, databases, rows and attachments as documents."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from itertools import islice

from index.document import Document, Person, Property, Section
from index.errors import SunbaeError
from index.links import notion_id, notion_url
from ingest.archive import ArchiveEntry
from ingest.files import UnreadableFile, check_file, decode, read_file
from ingest.notion.export.columns import infer_column
from ingest.notion.export.databases import Database, Row
from ingest.notion.export.dates import instant, parse_dates
from ingest.notion.export.names import spelled_out
from ingest.notion.export.page import PropertyLines, read_fields, render_body, split_title
from ingest.notion.export.tree import ExportNode, ExportTree
from ingest.source import Failed, Skipped

_EDITED = re.compile(
    r"(?:last[ _]?)?(?:edited|updated|modified)(?:[ _]?(?:time|at|on|date))?"
    r"|(?:최종|마지막|최근)? ?(?:편집|수정|업데이트) ?(?:일시|일자?|시간|날짜)",
    re.IGNORECASE,
)
_CREATED = re.compile(
    r"(?:date )?created(?:[ _]?(?:time|at|on|date))?|(?:생성|작성) ?(?:일시|일자?|시간|날짜)",
    re.IGNORECASE,
)
_AUTHORS = re.compile(
    r"(?:created|last edited) by|authors?|생성자|작성자|최종 편집자", re.IGNORECASE
)

Result = Document | Skipped | Failed


class ExportRenderer:
    def __init__(self, source: str, tree: ExportTree, views: Mapping[str, ExportNode]) -> None:
        self._source, self._tree, self._views = source, tree, views

    def page(self, node: ExportNode) -> Document | Failed:
        """A page outside a database keeps any property lines in its body."""
        body = self._body(node)
        if isinstance(body, Failed):
            return body
        lines = read_fields(body, ()).values
        return _stamped(self._document(node, body), tuple(map(_guess, lines.items())))

    def database(self, database: Database) -> Iterator[Result]:
        """The database, then its rows."""
        node = database.node
        table = [self._cells(database, row) for row in database.rows]
        names = dict.fromkeys((*database.columns, *(name for cells in table for name in cells)))
        columns = [
            infer_column(name, [cells.get(name, "") for cells in table], self._title, self._url)
            for name in names
            if name != database.title_column
        ]
        body = self._body(node)
        if isinstance(body, Failed):
            yield body
            return
        headings = tuple(column.heading for column in columns)
        whole = replace(self._document(node, body), kind="database", properties=headings)
        yield whole
        for name in (column.heading.name for column in columns if column.ambiguous):
            reason = (
                f"The dates in {name} could be day-first or month-first, so they are indexed as "
                'text; set the column\'s format to "Full date" and export again.'
            )
            yield Skipped(whole.id, reason, whole.title, whole.url)
        if database.totals:
            reason = f'The CSV ends with a line "{database.totals}" that has no page, so is no row.'
            yield Skipped(whole.id, reason, whole.title, whole.url)
        namesakes: Counter[str] = Counter()
        for number, row in enumerate(database.rows):
            if row.page:
                document = self._row(database, row, row.page)
            else:
                title = " ".join(row.cells.get(database.title_column, "Untitled").split())
                namesakes[title] += 1
                document = replace(
                    whole,
                    id=f"{whole.id}:{_key(title, namesakes[title])}",
                    title=title,
                    sections=(),
                    path=(*whole.path, whole.title),
                    parent=whole.id,
                    above=whole.above,
                )
            if isinstance(document, Document):
                values = tuple(column.values[number] for column in columns)
                document = _stamped(replace(document, kind="row", properties=values), values)
            yield document

    def files(self, node: ExportNode) -> Iterator[tuple[str, str, ArchiveEntry | None]]:
        """The id and name of each attachment, with no entry where the export lacks it."""
        named = [(spelled_out(entry.path.name), entry) for entry in node.files]
        namesakes: Counter[str] = Counter()
        for name, entry in (*named, *((name, None) for name in dict.fromkeys(node.missing))):
            namesakes[name] += 1
            yield f"{notion_id(node.id)}:{_key(name, namesakes[name])}", name, entry

    def file(
        self, node: ExportNode, id: str, name: str, entry: ArchiveEntry | None
    ) -> Iterator[Result]:
        url = self._url(node.id)
        try:
            if entry is None:
                raise UnreadableFile('The export lacks this file; export again with "Everything".')
            check_file(name, entry.size)
            text = read_file(name, entry.read())
        except UnreadableFile as error:
            yield Skipped(id, str(error), name, url)
            return
        except SunbaeError as error:
            yield Failed(id, str(error), name, url)
            return
        heading = f"# {text.title}\n\n" if text.title and text.title not in text.markdown else ""
        yield replace(
            self._document(node, ""),
            id=id,
            kind="file",
            title=name,
            last_edited_time=entry.modified,
            sections=(Section(heading + text.markdown, url),),
            path=(*self._tree.path(node), node.title),
            parent=notion_id(node.id),
        )
        if text.left_out:
            yield Skipped(id, text.left_out, name, url)

    def _cells(self, database: Database, row: Row) -> dict[str, str]:
        # The page's values stand, since no spreadsheet has rounded or rewritten them.
        body = self._body(row.page) if row.page else ""
        fields = _fields(database, row, body if isinstance(body, str) else "")
        return {**row.cells, **fields.values}

    def _row(self, database: Database, row: Row, page: ExportNode) -> Document | Failed:
        body = self._body(page)
        if isinstance(body, Failed):
            return body
        return self._document(
            page, "\n".join(body.split("\n")[_fields(database, row, body).lines :])
        )

    def _body(self, node: ExportNode) -> str | Failed:
        try:
            if node.error:
                raise SunbaeError(node.error)
            return split_title(decode(node.page.read()))[1] if node.page else ""
        except SunbaeError as error:
            return Failed(notion_id(node.id), str(error), node.title, notion_url(node.id))

    def _document(self, node: ExportNode, body: str) -> Document:
        url, text = notion_url(node.id), render_body(body, self._url)
        return Document(
            id=notion_id(node.id),
            source=self._source,
            kind="page",
            title=node.title,
            url=url,
            last_edited_time=max(entry.modified for entry in (node.page, node.table) if entry),
            edit_time_known=False,
            sections=(Section(text, url),) if text else (),
            path=self._tree.path(node),
            parent=notion_id(node.parent.id) if node.parent else None,
            above=tuple(dict.fromkeys(islice(_above(node), len(self._tree.nodes)))),
        )

    def _title(self, id: str) -> str | None:
        return node.title if (node := self._tree.nodes.get(id)) else None

    def _url(self, id: str) -> str:
        return notion_url(self._views[id].id if id in self._views else id)


def _fields(database: Database, row: Row, body: str) -> PropertyLines:
    fields = read_fields(body, database.columns, row.cells)
    # The body of a row without values may itself open with "Note: …".
    known = not fields.values.keys().isdisjoint(row.cells)
    return fields if known and database.title_column not in fields.values else PropertyLines({}, 0)


def _guess(line: tuple[str, str]) -> Property:
    name, text = line
    dates = parse_dates(text)
    if dates and dates == (parse_dates(text, day_first=True) or dates):
        return Property(name, "date", dates.start)
    return Property(name, "text", text)


def _stamped(document: Document, properties: tuple[Property, ...]) -> Document:
    """With the times and authors that its properties give."""

    def moments(name: re.Pattern[str]) -> list[datetime]:
        dates = (p for p in properties if p.type == "date" and p.value and name.fullmatch(p.name))
        return [instant(str(p.value)) for p in dates]

    edited = moments(_EDITED)
    names = [n for p in properties if _AUTHORS.fullmatch(p.name) for n in p.text.split(", ") if n]
    return replace(
        document,
        last_edited_time=max(edited, default=document.last_edited_time),
        edit_time_known=bool(edited),
        created_time=min(moments(_CREATED), default=None),
        authors=tuple(map(Person, dict.fromkeys(names))),
    )


def _key(name: str, occurrence: int) -> str:
    return hashlib.sha256(f"{name}\0{occurrence}".encode()).hexdigest()[:12]


def _above(node: ExportNode) -> Iterator[str]:
    while node.parent:
        node = node.parent
        yield notion_id(node.id)
