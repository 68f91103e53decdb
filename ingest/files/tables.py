"""Rows of cells as a Markdown pipe table."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ingest.files.contents import MAX_CELLS, UnreadableFile

# The heading row is looked for among this many rows at the top.
_TITLE_ROWS = 10
# A merged cell's text is repeated in every cell that it covers, up to this many characters.
_REPEATED_LENGTH = 100
# The text is not repeated if the merged cell covers more cells than this.
_REPEATED_CELLS = 100
# A larger row or column span is cut to this.
_MAX_SPAN = 1000
# The row below a pipe table's headings, which shows that a cell holds a nested table.
_RULE = re.compile(r"^\| --- \|", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class TableCell:
    """A cell's text, and how many rows and columns it spans."""

    text: str
    rows: int = 1
    columns: int = 1


def pipe_table(rows: Iterable[Sequence[str]]) -> str:
    """Return rows as a Markdown table, without empty rows and columns.

    Title rows above the headings become paragraphs.
    """
    filled: list[dict[int, str]] = []
    cells = 0
    for row in rows:
        cells += len(row) or 1
        check_cells(cells)
        if texts := {i: text for i, cell in enumerate(row) if (text := cell.strip())}:
            filled.append(texts)
    columns = sorted({column for row in filled for column in row})
    check_cells(len(filled) * len(columns))
    first = _heading_row(filled, columns)
    blocks = [" ".join(row.values()) for row in filled[:first]]
    if filled:
        lines = [
            [_escape_cell(row.get(column, "")) for column in columns] for row in filled[first:]
        ]
        lines.insert(1, ["---"] * len(columns))
        blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    return "\n\n".join(blocks)


def merged_table(rows: Sequence[Sequence[TableCell]]) -> str:
    """Return a table that may have merged cells as Markdown.

    As in HTML, each row lists only the cells that start in it.
    """
    texts = [cell.text.strip() for row in rows for cell in row]
    # A single column, or a table that holds other tables, is only layout: return its text.
    if all(len(row) <= 1 for row in rows) or any(_RULE.search(text) for text in texts):
        return "\n\n".join(filter(None, texts))
    grid: list[dict[int, str]] = [{} for _ in rows]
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
            repeat = not banner and len(cell.text) <= _REPEATED_LENGTH and area <= _REPEATED_CELLS
            covered = dict.fromkeys(range(left, left + cell.columns), cell.text if repeat else "")
            for below in grid[top : top + height]:
                below.update(covered)
            grid[top][left] = cell.text
    return pipe_table([row.get(i, "") for i in range(max(row, default=-1) + 1)] for row in grid)


def span(value: object) -> int:
    """Parse a row or column span attribute. An invalid one counts as 1."""
    text = str(value).strip()
    return min(max(int(text), 1), _MAX_SPAN) if text.isdecimal() and len(text) < 10 else 1


def check_cells(count: int) -> None:
    """Raise `UnreadableFile` if this many cells are over the limit."""
    if count > MAX_CELLS:
        raise UnreadableFile(f"The file has more than {MAX_CELLS:,} table cells; split it.")


def _heading_row(rows: list[dict[int, str]], columns: list[int]) -> int:
    """Return the index of the row that holds the column headings."""
    top = rows[:_TITLE_ROWS]
    widest = max(map(len, top), default=0)
    # A title starts in the first column and leaves most of its row empty. The headings are the
    # first row that fills over half of the width, or that leaves the first column empty.
    return next(
        (i for i, row in enumerate(top) if len(row) * 2 > widest or columns[0] not in row), 0
    )


def _escape_cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")
