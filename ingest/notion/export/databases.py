"""Joining CSV rows, which have no ids, to their pages, and telling views from databases."""

import operator
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from index.errors import SunbaeError
from ingest.notion.export.page import read_fields
from ingest.notion.export.sheet import Sheet, match_key, read_sheet
from ingest.notion.export.tree import ExportNode, ExportTree, ancestors

# The usual endings of a title column's name, in English and Korean.
_TITLE_NAMES = ("name", "title", "이름", "제목")
# The usual labels of a line of totals, in the form that `match_key` gives.
_TOTALS = ("total", "totals", "grandtotal", "sum", "합계", "총계", "총합계")
# Limits the work of matching. A row is compared with at most this many pages of the same title, and
# beyond that they are joined in order. It also limits the rows sampled and the databases tried in
# finding a view's database.
_MAX_COMPARED = 50

Cells = dict[str, str]


@dataclass(slots=True)
class Row:
    """A database's row: its values from the CSV, and its page if one matches."""

    cells: Cells
    page: ExportNode | None = None


@dataclass(slots=True)
class Database:
    """A database, with the columns and rows of its own CSV and of its views."""

    node: ExportNode
    columns: list[str]
    title_column: str
    rows: list[Row] = field(default_factory=list)
    # Pages in its folder that no row has claimed: templates, or rows that a view leaves out.
    spare: list[ExportNode] = field(default_factory=list)
    # The label of a last line of sums, which someone added in a spreadsheet.
    totals: str | None = None


class DatabaseMatcher:
    """Finds an export's databases, and joins their rows to their pages.

    `found` has the databases by id. `views` maps a linked view's id to its database's node.
    """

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
            has_pages = bool(self._children[node])
            return has_pages, node.whole, named, len(sheet.rows), len(sheet.columns), -depth

        # Take the CSVs most likely to be databases first, so that views can be matched to them.
        for node in sorted(sheets, key=rank, reverse=True):
            if self._children[node] or not self._merge_as_view(node, sheets[node]):
                self._add_database(node, sheets[node])

    def _add_database(self, node: ExportNode, sheet: Sheet) -> None:
        """Add a CSV as a database, and make it the parent of its rows' pages."""
        pages = self._children[node] or self._find_loose_rows(node, sheet)
        title = _find_title_column(sheet, pages, node.whole)
        database = self.found[node.id] = Database(node, list(sheet.columns), title)
        rows, spare = _join_rows(sheet.rows, pages, sheet.columns, title)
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

    def _find_loose_rows(self, node: ExportNode, sheet: Sheet) -> list[ExportNode]:
        """Return the pages of uncertain parent that look like rows of this CSV.

        In a flat export, or a folder that databases of the same title share, only a page's title
        and property lines show which database it belongs to.
        """
        above, pages = {node, *ancestors(node)}, {}
        for key in dict.fromkeys(
            match_key(cell) for row in sheet.rows for cell in ("", *row.values())
        ):
            for page in self._loose.get(key, ()):
                shares = page.parent and page.parent.title == node.title
                near = page.folder == node.folder or (shares and page.folder.parent == node.folder)
                if page.loose and near and page not in above:
                    pages[page] = read_fields(page.head, sheet.columns).values.keys()
        # A page without property lines can only match a row that has nothing but a title.
        title_only = {
            match_key(cell) for row in sheet.rows if len(row) == 1 for cell in row.values()
        }
        return [
            page
            for page, names in pages.items()
            if not names.isdisjoint(sheet.columns) or match_key(page.title) in title_only
        ]

    def _merge_as_view(self, node: ExportNode, sheet: Sheet) -> bool:
        """Merge a CSV without pages into the database it is a view of. False if there is none."""
        rows = [row for row in sheet.rows if row]
        votes = Counter(
            id
            for row in rows[:_MAX_COMPARED]
            for key in map(match_key, row.values())
            for id in self._by_title.get(key, ())
        )
        likely = [self.found[id] for id, _ in votes.most_common(_MAX_COMPARED)]
        for database in likely if rows else () if node.whole else self.found.values():
            if self._merge_if_view(database, sheet.columns, rows):
                self.views[node.id] = database.node
                return True
        return False

    def _merge_if_view(
        self, database: Database, columns: tuple[str, ...], rows: list[Cells]
    ) -> bool:
        """Return whether a CSV is a view of this database. If so, add its extra rows and columns.

        Every row must match if the database has an `_all.csv`, and otherwise more than half.
        """
        title, whole = database.title_column, database.node.whole
        shared = [column for column in columns if column in database.columns]
        if title not in shared or ((whole or not rows) and len(shared) < len(columns)):
            return False
        by_signature: defaultdict[tuple[str, ...], deque[Row]] = defaultdict(deque)
        for row in database.rows:
            by_signature[_signature(row.cells, shared)].append(row)
            # Match the page's values too, since a spreadsheet may have rewritten the CSV's.
            if row.page:
                by_signature[_signature(_page_cells(row.page, columns, title), shared)].append(row)
        # An `_all.csv` has every row, so its spare pages are templates and cannot match.
        for page in () if whole else database.spare:
            by_signature[_signature(_page_cells(page, columns, title), shared)].append(
                Row({}, page)
            )
        matches = [by_signature.get(_signature(cells, shared)) for cells in rows]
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


def _find_title_column(sheet: Sheet, pages: list[ExportNode], whole: bool) -> str:
    """Return the column that best matches the pages' titles and is not in their property lines."""
    titles = {match_key(page.title) for page in pages}
    lines = Counter(name for page in pages for name in read_fields(page.head, sheet.columns).values)

    def likeness(column: str) -> tuple[int, bool, bool]:
        same = len(titles & {match_key(row[column]) for row in sheet.rows if column in row})
        named = not whole and column.casefold().endswith(_TITLE_NAMES)
        return same - lines[column], not lines[column], named

    return max(sheet.columns, key=likeness)


def _join_rows(
    table: Iterable[Cells], pages: list[ExportNode], columns: tuple[str, ...], title: str
) -> tuple[list[Row], list[ExportNode]]:
    """Match CSV rows to pages, and return the rows and the unmatched pages.

    Rows match on all their values first, then on the title alone, and last on all but the title.
    """
    rows = [Row(cells) for cells in table]
    signatures = {page: _signature(_page_cells(page, columns, title), columns) for page in pages}
    same: defaultdict[tuple[str, ...], deque[ExportNode]] = defaultdict(deque)
    for page, signature in signatures.items():
        same[signature].append(page)
    for row in rows:
        if candidates := same.get(_signature(row.cells, columns)):
            # Prefer the exact title, since "C++" and "C#" have the same `match_key`.
            near = (candidates[i] for i in range(min(len(candidates), _MAX_COMPARED)))
            row.page = next((p for p in near if p.title == row.cells.get(title)), candidates[0])
            candidates.remove(row.page)
    by_title: defaultdict[str, list[ExportNode]] = defaultdict(list)
    for page in (page for candidates in same.values() for page in candidates):
        by_title[match_key(page.title)].append(page)
    for row in rows:
        if (
            row.cells
            and not row.page
            and (unmatched := by_title[match_key(row.cells.get(title, ""))])
        ):
            own = _signature(row.cells, columns)
            scores = [sum(map(operator.eq, own, signatures[p])) for p in unmatched[:_MAX_COMPARED]]
            # Prefer a page that could not be read to one whose values differ from the row's.
            best = max(range(len(scores)), key=lambda i: (bool(unmatched[i].error), scores[i]))
            row.page = unmatched.pop(best)
    spare = [page for unmatched in by_title.values() for page in unmatched]
    return rows, _join_renamed(rows, spare, signatures, columns, title)


def _join_renamed(
    rows: list[Row],
    spare: list[ExportNode],
    signatures: Mapping[ExportNode, tuple[str, ...]],
    columns: tuple[str, ...],
    title: str,
) -> list[ExportNode]:
    """Match rows by their other cells where a spreadsheet has rewritten the title.

    Such a title has become a date, an error or "?". Return the pages that are still unmatched.
    """
    if not spare:
        return spare
    title_index = columns.index(title)
    others: defaultdict[tuple[str, ...], list[ExportNode]] = defaultdict(list)
    for page in spare:
        others[signatures[page][:title_index] + signatures[page][title_index + 1 :]].append(page)
    for row in rows:
        text = row.cells.get(title, "")
        if not row.page and (text[:1].isdigit() or text[:1] == "#" or "?" in text or "\n" in text):
            unmatched = others[
                _signature(row.cells, columns[:title_index] + columns[title_index + 1 :])
            ]
            row.page = unmatched.pop(0) if unmatched else None
    return [page for unmatched in others.values() for page in unmatched]


def _page_cells(page: ExportNode, columns: tuple[str, ...], title: str) -> Cells:
    """Return a page's property lines and title as a row's cells."""
    return {**read_fields(page.head, columns).values, title: page.title}


def _signature(cells: Cells, columns: Iterable[str]) -> tuple[str, ...]:
    """Return the `match_key` of a row's value in each column, for comparing rows."""
    # Use only a value's first line, since a page's `head` may end inside a multi-line value.
    return tuple(match_key(cells.get(column, "").partition("\n")[0].strip()) for column in columns)
