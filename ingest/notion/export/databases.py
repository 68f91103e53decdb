"""Joining CSV rows, which have no ids, to their pages, and telling views from databases."""

import operator
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from index.errors import SunbaeError
from ingest.notion.export.page import read_fields
from ingest.notion.export.sheet import Sheet, match_key, read_sheet
from ingest.notion.export.tree import ExportNode, ExportTree, ancestors

_TITLE_NAMES = ("name", "title", "이름", "제목")
_TOTALS = ("total", "totals", "grandtotal", "sum", "합계", "총계", "총합계")
# Namesakes are compared pair by pair up to this many, and beyond it joined in order.
_MAX_COMPARED = 50

Cells = dict[str, str]


@dataclass(slots=True)
class Row:
    cells: Cells
    page: ExportNode | None = None


@dataclass(slots=True)
class Database:
    node: ExportNode
    columns: list[str]
    title_column: str
    rows: list[Row] = field(default_factory=list)
    # Pages in its folder that no row has claimed: templates, or rows that a view leaves out.
    spare: list[ExportNode] = field(default_factory=list)
    # The label of a last line of sums, which someone added in a spreadsheet.
    totals: str | None = None


class DatabaseMatcher:
    """The export's databases. `views` leads from a linked view's id to its database."""

    def __init__(self, tree: ExportTree) -> None:
        self.found: dict[str, Database] = {}
        self.views: dict[str, ExportNode] = {}
        self._children: defaultdict[ExportNode | None, list[ExportNode]] = defaultdict(list)
        self._loose: defaultdict[str, list[ExportNode]] = defaultdict(list)
        self._by_title: defaultdict[str, dict[str, Database]] = defaultdict(dict)
        sheets: dict[ExportNode, Sheet] = {}
        for node in tree.nodes.values():
            if node.table:
                try:
                    sheets[node] = read_sheet(node.table.read())
                except SunbaeError as error:
                    node.error = str(error)
            elif node.loose:
                self._loose[match_key(node.title)].append(node)
            else:
                self._children[node.parent].append(node)

        def rank(node: ExportNode) -> tuple[int, ...]:
            sheet, depth = sheets[node], sum(1 for _ in ancestors(node))
            named = bool(match_key(node.title))
            own = bool(self._children[node])
            return own, node.whole, named, len(sheet.rows), len(sheet.columns), -depth

        for node in sorted(sheets, key=rank, reverse=True):
            if self._children[node] or not self._absorb(node, sheets[node]):
                self._add(node, sheets[node])

    def _add(self, node: ExportNode, sheet: Sheet) -> None:
        pages = self._children[node] or self._loose_pages(node, sheet)
        title = _title_column(sheet, pages, node.whole)
        database = self.found[node.id] = Database(node, list(sheet.columns), title)
        rows, spare = _join(sheet.rows, pages, sheet.columns, title)
        database.rows = [row for row in rows if row.cells or row.page]
        if any(row.page for row in rows) and not (last := database.rows[-1]).page:
            label = last.cells.get(title, "")
            if match_key(label) in _TOTALS:
                database.totals, database.rows = label, database.rows[:-1]
        database.spare = [page for page in spare if page.parent is node]
        for row in database.rows:
            if row.page:
                row.page.parent, row.page.loose = node, False
        titles = [row.cells.get(title, "") for row in database.rows]
        for text in (*titles, *(page.title for page in database.spare)):
            self._by_title[match_key(text)][node.id] = database

    def _loose_pages(self, node: ExportNode, sheet: Sheet) -> list[ExportNode]:
        """In a flat export, or a folder that namesakes share, only property lines tell a row."""
        above, pages = {node, *ancestors(node)}, {}
        for key in dict.fromkeys(
            match_key(cell) for row in sheet.rows for cell in ("", *row.values())
        ):
            for page in self._loose.get(key, ()):
                shares = page.parent and page.parent.title == node.title
                near = page.folder == node.folder or (shares and page.folder.parent == node.folder)
                if page.loose and near and page not in above:
                    pages[page] = read_fields(page.head, sheet.columns).values.keys()
        # Without property lines it can only be a row that has nothing but a title.
        bare = {match_key(cell) for row in sheet.rows if len(row) == 1 for cell in row.values()}
        return [
            page
            for page, names in pages.items()
            if not names.isdisjoint(sheet.columns) or match_key(page.title) in bare
        ]

    def _absorb(self, node: ExportNode, sheet: Sheet) -> bool:
        """Whether a CSV without pages is a view of a database, which then gains its extra rows."""
        rows = [row for row in sheet.rows if row]
        votes = Counter(
            id
            for row in rows[:_MAX_COMPARED]
            for key in map(match_key, row.values())
            for id in self._by_title.get(key, ())
        )
        likely = [self.found[id] for id, _ in votes.most_common(_MAX_COMPARED)]
        for database in likely if rows else () if node.whole else self.found.values():
            if self._is_view(database, sheet.columns, rows):
                self.views[node.id] = database.node
                return True
        return False

    def _is_view(self, database: Database, columns: tuple[str, ...], rows: list[Cells]) -> bool:
        title, whole = database.title_column, database.node.whole
        shared = [column for column in columns if column in database.columns]
        if title not in shared or ((whole or not rows) and len(shared) < len(columns)):
            return False
        held: defaultdict[tuple[str, ...], deque[Row]] = defaultdict(deque)
        for row in database.rows:
            held[_signature(row.cells, shared)].append(row)
            if row.page:  # The database's CSV may have been through a spreadsheet.
                held[_signature(_cells(row.page, columns, title), shared)].append(row)
        # An `_all.csv` has every row, so a page beyond it is a template.
        for page in () if whole else database.spare:
            held[_signature(_cells(page, columns, title), shared)].append(Row({}, page))
        matches = [held.get(_signature(cells, shared)) for cells in rows]
        matched = sum(map(bool, matches))
        if matched < len(rows) and (whole or matched * 2 <= len(rows)):
            return False
        for cells, same in zip(rows, matches, strict=True):
            row = same[0] if same else Row({})
            if same:
                same.rotate(-1)
            if not row.cells:
                database.rows.append(row)
            row.cells = cells | row.cells
        joined = {row.page for row in database.rows}
        database.spare = [page for page in database.spare if page not in joined]
        database.columns += [column for column in columns if column not in shared]
        return True


def _title_column(sheet: Sheet, pages: list[ExportNode], whole: bool) -> str:
    """The column that holds the pages' titles, and is never one of their property lines."""
    titles = {match_key(page.title) for page in pages}
    lines = Counter(name for page in pages for name in read_fields(page.head, sheet.columns).values)

    def likeness(column: str) -> tuple[int, bool, bool]:
        same = len(titles & {match_key(row[column]) for row in sheet.rows if column in row})
        named = not whole and column.casefold().endswith(_TITLE_NAMES)
        return same - lines[column], not lines[column], named

    return max(sheet.columns, key=likeness)


def _join(
    table: Iterable[Cells], pages: list[ExportNode], columns: tuple[str, ...], title: str
) -> tuple[list[Row], list[ExportNode]]:
    """The rows with their pages, and the pages that are left."""
    rows = [Row(cells) for cells in table]
    signatures = {page: _signature(_cells(page, columns, title), columns) for page in pages}
    same: defaultdict[tuple[str, ...], deque[ExportNode]] = defaultdict(deque)
    for page, signature in signatures.items():
        same[signature].append(page)
    for row in rows:
        if twins := same.get(_signature(row.cells, columns)):
            # "C++" and "C#" have the same gist.
            near = (twins[i] for i in range(min(len(twins), _MAX_COMPARED)))
            row.page = next((p for p in near if p.title == row.cells.get(title)), twins[0])
            twins.remove(row.page)
    namesakes: defaultdict[str, list[ExportNode]] = defaultdict(list)
    for page in (page for twins in same.values() for page in twins):
        namesakes[match_key(page.title)].append(page)
    for row in rows:
        if row.cells and not row.page and (left := namesakes[match_key(row.cells.get(title, ""))]):
            own = _signature(row.cells, columns)
            scores = [sum(map(operator.eq, own, signatures[p])) for p in left[:_MAX_COMPARED]]
            # A page that could not be read is a likelier row than one that disagrees.
            best = max(range(len(scores)), key=lambda i: (bool(left[i].error), scores[i]))
            row.page = left.pop(best)
    spare = [page for left in namesakes.values() for page in left]
    return rows, _join_renamed(rows, spare, signatures, columns, title)


def _join_renamed(
    rows: list[Row],
    spare: list[ExportNode],
    signatures: Mapping[ExportNode, tuple[str, ...]],
    columns: tuple[str, ...],
    title: str,
) -> list[ExportNode]:
    """Joins by the other cells the rows whose titles a spreadsheet made dates, errors or "?"."""
    if not spare:
        return spare
    at = columns.index(title)
    others: defaultdict[tuple[str, ...], list[ExportNode]] = defaultdict(list)
    for page in spare:
        others[signatures[page][:at] + signatures[page][at + 1 :]].append(page)
    for row in rows:
        text = row.cells.get(title, "")
        if not row.page and (text[:1].isdigit() or text[:1] == "#" or "?" in text or "\n" in text):
            left = others[_signature(row.cells, columns[:at] + columns[at + 1 :])]
            row.page = left.pop(0) if left else None
    return [page for left in others.values() for page in left]


def _cells(page: ExportNode, columns: tuple[str, ...], title: str) -> Cells:
    return {**read_fields(page.head, columns).values, title: page.title}


def _signature(cells: Cells, columns: Iterable[str]) -> tuple[str, ...]:
    # Only a value's first line, since a page's head may end within a longer one.
    return tuple(match_key(cells.get(column, "").partition("\n")[0].strip()) for column in columns)
