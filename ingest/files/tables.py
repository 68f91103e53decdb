"""Rows of cells as a Markdown pipe table, whose first row holds each column's whole heading."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from ingest.files.contents import MAX_CELLS, UnreadableFile

# The heading row is looked for among this many rows at the top.
_TITLE_ROWS = 10
# A merged cell's text is repeated in every cell that it covers, up to this many characters.
_REPEATED_LENGTH = 100
# The text is not repeated if the merged cell covers more cells than this.
_REPEATED_CELLS = 1000
# A larger row or column span is cut to this.
_MAX_SPAN = 1000
# The row below a pipe table's headings, which shows that a cell holds a nested table.
_RULE = re.compile(r"^\| --- \|", re.MULTILINE)
# An amount, date or other number, with any sign before it and a short unit after it.
_FIGURE = re.compile(r"\W*\d[\d\W]*[^\W\d]{0,3}\W*")
# A figure that is no heading, as a year or a month may be: it has decimals or thousands.
_AMOUNT = re.compile(r"^\W*\d+(?:,\d{3}|\.\d)[\d,]*\W*원?$")

# A row's non-empty cells, by column.
Row = dict[int, str]


@dataclass(frozen=True, slots=True)
class TableCell:
    """A cell's text, and how many rows and columns it spans."""

    text: str
    rows: int = 1
    columns: int = 1


def pipe_table(rows: Iterable[Sequence[str]]) -> str:
    """Return rows as a Markdown table, without empty rows and columns.

    Title rows above the headings become paragraphs, and headings on several rows are joined.
    """
    return _render([row for row in filled_cells(rows) if row])


def sheet_tables(rows: Sequence[Row], bold: Container[int] = ()) -> str:
    """Return a sheet's rows as one table or, where new headings follow empty rows, as several.

    `bold` has the indexes of the rows that end in bold.
    """
    tables: list[list[Row]] = []
    columns: set[int] = set()
    for is_filled, group in groupby(enumerate(rows), lambda pair: bool(pair[1])):
        if is_filled:
            indexes, block = zip(*group, strict=True)
            # A title with an empty row under it belongs to the table that follows.
            if not tables or (
                len(columns) > 1 and _starts_table(block, [i in bold for i in indexes], columns)
            ):
                tables.append([])
                columns = set()
            tables[-1] += block
            columns.update(column for row in block if len(row) > 1 for column in row)
    return "\n\n".join(map(_render, tables))


def merged_table(rows: Sequence[Sequence[TableCell]]) -> str:
    """Return a table that may have merged cells as Markdown.

    As in HTML, each row lists only the cells that start in it.
    """
    texts = [cell.text.strip() for row in rows for cell in row]
    # A single column, or a table that holds other tables, is only layout: return its text.
    if all(len(row) <= 1 for row in rows) or any(_RULE.search(text) for text in texts):
        return "\n\n".join(filter(None, texts))
    grid: list[Row] = [{} for _ in rows]
    cells = 0
    for top, row in enumerate(rows):
        left = 0
        for cell in row:
            while left in grid[top]:
                left += 1
            height = min(cell.rows, len(rows) - top)
            area = height * cell.columns
            cells += area
            check_cells(cells)
            banner = len(row) == 1 and len(grid[top]) == 0
            repeated = cell.text if not banner and is_repeated(cell.text, area) else ""
            covered = dict.fromkeys(range(left, left + cell.columns), repeated)
            for below in grid[top : top + height]:
                below.update(covered)
            grid[top][left] = cell.text
    return pipe_table([row.get(i, "") for i in range(max(row, default=-1) + 1)] for row in grid)


def filled_cells(rows: Iterable[Sequence[str]]) -> list[Row]:
    """Return each row's non-empty cells. Raises `UnreadableFile` if the cells are too many."""
    filled, cells = [], 0
    for row in rows:
        cells += len(row) or 1
        check_cells(cells)
        filled.append({i: text for i, cell in enumerate(row) if (text := cell.strip())})
    return filled


def is_repeated(text: str, area: int) -> bool:
    """Whether a merged cell with this text is repeated in the `area` cells that it covers."""
    return len(text) <= _REPEATED_LENGTH and area <= _REPEATED_CELLS


def is_figure(text: str) -> bool:
    return bool(_FIGURE.fullmatch(text[:_REPEATED_LENGTH]))


def span(value: object) -> int:
    """Parse a row or column span attribute. An invalid one counts as 1."""
    text = str(value).strip()
    return min(max(int(text), 1), _MAX_SPAN) if text.isdecimal() and len(text) < 10 else 1


def check_cells(count: int) -> None:
    """Raise `UnreadableFile` if this many cells are over the limit."""
    if count > MAX_CELLS:
        raise UnreadableFile(f"The file has more than {MAX_CELLS:,} table cells; split it.")


def _render(rows: list[Row]) -> str:
    if not rows:
        return ""
    columns = sorted({column for row in rows for column in row})
    check_cells(len(rows) * len(columns))
    first = _heading_row(rows, columns)
    headings, body = rows[first], first + 1
    while body < len(rows) - 1 and (joined := _join_headings(headings, rows[body], columns)):
        headings, body = joined, body + 1
    lines = [[_escape_cell(row.get(c, "")) for c in columns] for row in (headings, *rows[body:])]
    lines.insert(1, ["---"] * len(columns))
    titles = (" ".join(dict.fromkeys(row.values())) for row in rows[:first])
    return "\n\n".join((*titles, "\n".join(f"| {' | '.join(line)} |" for line in lines)))


def _heading_row(rows: Sequence[Row], columns: list[int]) -> int:
    """Return the index of the first row of column headings."""
    top = rows[:_TITLE_ROWS]
    widest = max(map(len, top))
    for i, row in enumerate(top):
        # A title leaves most of its row empty. Headings fill over half, or all but the corner.
        if len(row) * 2 > widest or (columns[0] not in row and len(row) + 1 == widest):
            return i
        if i + 2 < len(rows) and _join_headings(row, rows[i + 1], columns):
            return i
    return 0


def _join_headings(upper: Row, lower: Row, columns: list[int]) -> Row | None:
    """Return two rows of headings as one, or None if `lower` is not a second level of `upper`.

    An upper heading stands over several lower ones. It is either repeated above each, as a merged
    cell is, or followed by empty cells, as in a CSV.
    """
    groups: list[list[int]] = []
    for column in columns:
        heading = upper.get(groups[-1][0], "") if groups else ""
        if heading and upper.get(column, heading) == heading:
            groups[-1].append(column)
        else:
            groups.append([column])
    joined: Row = {}
    parts: list[str] = []
    has_stub = is_merged = has_value = False
    for group in groups:
        heading = upper.get(group[0], "")
        below = [text for column in group if (text := lower.get(column, heading)) != heading]
        if len(set(below)) > 1:
            parts += below
            is_merged |= group[1] in upper
        elif heading and below:
            has_value = True
        else:
            has_stub = True
        part = ""
        for column in group:
            part = lower.get(column, part)
            joined[column] = heading if part == heading else f"{heading} {part}".strip()
    # A lone text is a title or a note, unless it is merged over only some of the columns.
    is_title = len(set(upper.values())) == 1 and not (is_merged and has_stub)
    if not parts or is_title or any(map(_AMOUNT.search, parts)):
        return None
    # Where nothing is merged, a row of values with gaps must not pass for headings.
    repeats = len(set(parts)) * 2 <= len(parts)
    is_likely = is_merged or (has_stub and not any(map(is_figure, parts)))
    is_level = repeats or (is_likely and not has_value)
    return {column: text for column, text in joined.items() if text} if is_level else None


def _starts_table(block: Sequence[Row], bold: Sequence[bool], columns: set[int]) -> bool:
    """Whether rows that follow an empty one have headings of their own.

    `columns` are those of the table above.
    """
    first = next((i for i, row in enumerate(block) if len(row) > 1), len(block))
    if first + 1 >= len(block):
        # A lone line in bold is the title of what comes next.
        return first == len(block) and bold[0]
    headings, below = block[first], block[first + 1]
    if len(below) == 1 or any(map(_AMOUNT.search, headings.values())):
        return False
    if bold[first] and not all(bold):
        return True
    if any(map(is_figure, headings.values())):
        return False
    has_other_columns = {column for row in block for column in row} != columns
    is_full = all(headings.keys() >= row.keys() for row in block[first:])
    return any(is_figure(below.get(column, "")) for column in headings) or (
        has_other_columns and is_full and (first > 0 or not columns.issuperset(headings))
    )


def _escape_cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")
