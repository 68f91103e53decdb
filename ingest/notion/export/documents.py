"""The export's pages, databases, rows and attachments as documents."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime

from index.document import Document, Person, Property, Section
from index.errors import SunbaeError
from index.links import notion_id
from index.people.labels import AUTHOR_LABEL
from ingest.archive import ArchiveEntry
from ingest.files import UnreadableFile, check_file, decode
from ingest.files.reader import FileReader
from ingest.notion.export.columns import infer_column
from ingest.notion.export.databases import Database, Row
from ingest.notion.export.dates import parse_dates, to_datetime
from ingest.notion.export.names import decode_path
from ingest.notion.export.page import PropertyLines, read_fields, render_body, split_title
from ingest.notion.export.tree import ExportNode, ExportTree
from ingest.source import Failed, Skipped, report_unread_parts

# The names, in English and Korean, of properties that give a page's edit time and creation time.
_EDITED = re.compile(
    r"(?:last[ _]?)?(?:edited|updated|modified)(?:[ _]?(?:time|at|on|date))?"
    r"|(?:최종|마지막|최근)? ?(?:편집|수정|업데이트) ?(?:일시|일자?|시간|날짜)",
    re.IGNORECASE,
)
_CREATED = re.compile(
    r"(?:date )?created(?:[ _]?(?:time|at|on|date))?|(?:생성|작성) ?(?:일시|일자?|시간|날짜)",
    re.IGNORECASE,
)

Result = Document | Skipped | Failed


class ExportRenderer:
    """Builds documents from an export's tree. `views` maps a linked view's id to its database."""

    def __init__(self, source: str, tree: ExportTree, views: Mapping[str, ExportNode]) -> None:
        self._source, self._tree, self._views = source, tree, views

    def page(self, node: ExportNode) -> Document | Failed:
        """Return the document of a page outside a database. Any property lines stay in its body."""
        body = self._read_body(node)
        if isinstance(body, Failed):
            return body
        lines = read_fields(body, ()).values
        return _with_times_and_authors(
            self._document(node, body), tuple(map(_guess_property, lines.items()))
        )

    def database(self, database: Database) -> Iterator[Result]:
        """Yield a database's document, then its problems, then its rows."""
        node = database.node
        table = [self._row_values(database, row) for row in database.rows]
        names = dict.fromkeys((*database.columns, *(name for cells in table for name in cells)))
        columns = [
            infer_column(name, [cells.get(name, "") for cells in table], self._title, self._url)
            for name in names
            if name != database.title_column
        ]
        body = self._read_body(node)
        if isinstance(body, Failed):
            yield body
            return
        headings = tuple(column.heading for column in columns)
        database_doc = replace(self._document(node, body), kind="database", properties=headings)
        yield database_doc
        for name in (column.heading.name for column in columns if column.ambiguous):
            reason = (
                f"The dates in {name} could be day-first or month-first, so they are indexed as "
                'text; set the column\'s format to "Full date" and export again.'
            )
            yield Skipped(database_doc.id, reason, database_doc.title, database_doc.url)
        if database.totals:
            reason = f'The CSV ends with a line "{database.totals}" that has no page, so is no row.'
            yield Skipped(database_doc.id, reason, database_doc.title, database_doc.url)
        occurrences: Counter[str] = Counter()
        for number, row in enumerate(database.rows):
            if row.page:
                document = self._row_document(database, row, row.page)
            else:
                title = " ".join(row.cells.get(database.title_column, "Untitled").split())
                occurrences[title] += 1
                document = replace(
                    database_doc,
                    id=f"{database_doc.id}:{_derived_key(title, occurrences[title])}",
                    title=title,
                    sections=(),
                    path=(*database_doc.path, database_doc.title),
                    parent=database_doc.id,
                    above=database_doc.above,
                )
            if isinstance(document, Document):
                values = tuple(column.values[number] for column in columns)
                document = _with_times_and_authors(
                    replace(document, kind="row", properties=values), values
                )
            yield document

    def files(self, node: ExportNode) -> Iterator[tuple[str, str, ArchiveEntry | None]]:
        """Yield each attachment's id, name and entry. The entry is None if the export lacks it."""
        named = [(decode_path(entry.path.name), entry) for entry in node.files]
        occurrences: Counter[str] = Counter()
        for name, entry in (*named, *((name, None) for name in dict.fromkeys(node.missing))):
            occurrences[name] += 1
            yield f"{notion_id(node.id)}:{_derived_key(name, occurrences[name])}", name, entry

    def file(
        self, node: ExportNode, id: str, name: str, entry: ArchiveEntry | None, reader: FileReader
    ) -> Iterator[Result]:
        """Yield an attachment's document, and a problem if all or part of it cannot be read."""
        url = self._url(node.id)
        try:
            if entry is None:
                raise UnreadableFile('The export lacks this file; export again with "Everything".')
            check_file(name, entry.size)
            text = reader.read(id, name, entry.read())
        except UnreadableFile as error:
            yield Skipped(id, str(error), name, url)
            return
        except SunbaeError as error:
            yield Failed(id, str(error), name, url)
            return
        heading = f"# {text.title}\n\n" if text.title and text.title not in text.markdown else ""
        if text.markdown or not text.waits:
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
        problem = Skipped(id, text.left_out, name, url)
        yield from report_unread_parts(problem, id if text.waits else None)

    def _row_values(self, database: Database, row: Row) -> dict[str, str]:
        """Return a row's values by column, from its CSV line and its page's property lines."""
        # The page's values win, since a spreadsheet may have rounded or rewritten the CSV's.
        body = self._read_body(row.page) if row.page else ""
        fields = _row_property_lines(database, row, body if isinstance(body, str) else "")
        return {**row.cells, **fields.values}

    def _row_document(self, database: Database, row: Row, page: ExportNode) -> Document | Failed:
        """Return the document of a row's page, with the property lines taken out of its body."""
        body = self._read_body(page)
        if isinstance(body, Failed):
            return body
        return self._document(
            page, "\n".join(body.split("\n")[_row_property_lines(database, row, body).lines :])
        )

    def _read_body(self, node: ExportNode) -> str | Failed:
        try:
            if node.error:
                raise SunbaeError(node.error)
            return split_title(decode(node.page.read()))[1] if node.page else ""
        except SunbaeError as error:
            return Failed(notion_id(node.id), str(error), node.title, self._url(node.id))

    def _document(self, node: ExportNode, body: str) -> Document:
        url, text = self._tree.link(node.id), render_body(body, self._url)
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
            above=self._tree.ancestor_ids(node),
        )

    def _title(self, id: str) -> str | None:
        return node.title if (node := self._tree.nodes.get(id)) else None

    def _url(self, id: str) -> str:
        """Return the Notion URL for an id. A linked view gets the URL of its database."""
        return self._tree.link(self._views[id].id if id in self._views else id)


def _row_property_lines(database: Database, row: Row, body: str) -> PropertyLines:
    """Return the property lines of a row's page, or none if its opening lines are ordinary text."""
    fields = read_fields(body, database.columns, row.cells)
    # The body of a row without values may itself start with "Note: …", so at least one name must be
    # among the row's cells.
    known = not fields.values.keys().isdisjoint(row.cells)
    return fields if known and database.title_column not in fields.values else PropertyLines({}, 0)


def _guess_property(line: tuple[str, str]) -> Property:
    """Return a property line as a date if it is an unambiguous one, and otherwise as text."""
    name, text = line
    dates = parse_dates(text)
    if dates and dates == (parse_dates(text, day_first=True) or dates):
        return Property(name, "date", dates.start)
    return Property(name, "text", text)


def _with_times_and_authors(document: Document, properties: tuple[Property, ...]) -> Document:
    """Return the document with the times and authors that the properties give."""

    def times_named(name: re.Pattern[str]) -> list[datetime]:
        dates = (p for p in properties if p.type == "date" and p.value and name.fullmatch(p.name))
        return [to_datetime(str(p.value)) for p in dates]

    edited = times_named(_EDITED)
    names = [
        n for p in properties if AUTHOR_LABEL.fullmatch(p.name) for n in p.text.split(", ") if n
    ]
    return replace(
        document,
        last_edited_time=max(edited, default=document.last_edited_time),
        edit_time_known=bool(edited),
        created_time=min(times_named(_CREATED), default=None),
        authors=tuple(map(Person, dict.fromkeys(names))),
    )


def _derived_key(name: str, occurrence: int) -> str:
    """Return a stable id suffix for a file or row, from its name and which of that name it is."""
    return hashlib.sha256(f"{name}\0{occurrence}".encode()).hexdigest()[:12]
