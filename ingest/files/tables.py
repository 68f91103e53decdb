"""Rows of cells as a Markdown pipe table under its headings."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ingest.files.contents import MAX_CELLS, UnreadableFile

_TITLE_ROWS = 10
# A merged cell is repeated in each row and column that it covers, unless it is long or vast.
_REPEATED_LENGTH = 100
_REPEATED_CELLS = 100
_RULE = re.compile(r"^\| --- \|", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class TableCell:
    text: str
    rows: int = 1
    columns: int = 1


def pipe_table(rows: Iterable[Sequence[str]]) -> str:
    """Empty rows and columns are dropped, and titles above the headings become paragraphs."""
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
        lines = [[_inline(row.get(column, "")) for column in columns] for row in filled[first:]]
        lines.insert(1, ["---"] * len(columns))
        blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    return "\n\n".join(blocks)


def merged_table(rows: Sequence[Sequence[TableCell]]) -> str:
    """A document's table, whose rows list only the cells that start in them, as in HTML."""
    texts = [cell.text.strip() for row in rows for cell in row]
    # A box around text, or a table around tables, is layout and not data.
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
    """How many rows or columns an attribute says that a cell covers."""
    text = str(value).strip()
    return min(max(int(text), 1), 1000) if text.isdecimal() and len(text) < 10 else 1


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise UnreadableFile(f"The file has more than {MAX_CELLS:,} table cells; split it.")


def _heading_row(rows: list[dict[int, str]], columns: list[int]) -> int:
    top = rows[:_TITLE_ROWS]
    widest = max(map(len, top), default=0)
    # Headings may leave the corner empty. A title starts there and leaves most of its row empty.
    return next(
        (i for i, row in enumerate(top) if len(row) * 2 > widest or columns[0] not in row), 0
    )


def _inline(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")
