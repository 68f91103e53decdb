"""Joining a table that runs over pages, so that its later rows keep their headings."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ingest.files.layout.aligned import PageTable
from ingest.files.layout.order import Block
from ingest.files.layout.ruled import TOLERANCE
from ingest.files.layout.words import Line
from ingest.files.tables import is_figure

# The share of a page's height, at each end, in which a header or footer may stand.
_MARGIN = 0.12
# Above this share of the height, a line is a header even if the page before lacks it.
_HEADER = 0.07


@dataclass(frozen=True, slots=True)
class PageBlocks:
    """A page's blocks, and the positions of its top and bottom edge."""

    blocks: list[Block]
    top: float
    bottom: float

    def tables(self) -> list[PageTable]:
        return [block for block in self.blocks if isinstance(block, PageTable)]

    def lines(self) -> list[Line]:
        return [line for block in self.blocks if not isinstance(block, PageTable) for line in block]

    def share_above(self, line: Line) -> float:
        return (line[0].baseline - self.top) / (self.bottom - self.top)


def join_tables(pages: Iterable[PageBlocks]) -> Iterator[Block]:
    """Yield the pages' blocks. A table that continues the one before starts with its headings."""
    before = PageBlocks([], 0, 1)
    for page in pages:
        first = min(page.tables(), key=lambda table: table.top, default=None)
        last = max(before.tables(), key=lambda table: table.bottom, default=None)
        if first and last and _is_adjacent(before, last, page, first) and _continues(last, first):
            first.rows = last.rows[: _count_heading_rows(last)] + first.rows
        yield from page.blocks
        before = page


def _count_heading_rows(table: PageTable) -> int:
    """Count the rows that hold a table's title and headings."""
    top = next((i for i, row in enumerate(table.rows) if len(row) > 1), 0)
    row = table.rows[top]
    has_groups = any(cell.columns > 1 for cell in row) and any(not cell.text for cell in row)
    return top + max(1 + has_groups, *(cell.rows for cell in row))


def _is_adjacent(before: PageBlocks, last: PageTable, page: PageBlocks, first: PageTable) -> bool:
    """Whether nothing but a footer and a header stands between two tables."""
    repeated = set(map(_without_digits, before.lines()))
    below = (line for line in before.lines() if line[0].baseline > last.bottom)
    above = (line for line in page.lines() if line[0].baseline < first.top)
    return all(before.share_above(line) > 1 - _MARGIN for line in below) and all(
        page.share_above(line) < (_MARGIN if _without_digits(line) in repeated else _HEADER)
        for line in above
    )


def _continues(last: PageTable, first: PageTable) -> bool:
    """Whether a table has the columns of the one before, and no headings of its own."""
    if len(first.columns) != len(last.columns):
        return False
    # Facing pages have different margins.
    shift = first.columns[0][0] - last.columns[0][0]
    for (a, b), (c, d) in zip(first.columns, last.columns, strict=True):
        if (
            min(abs(a - shift - c), abs(b - shift - d), abs((a + b - c - d) / 2 - shift))
            > TOLERANCE
        ):
            return False
    top, *rest = ([cell.text for cell in row] for row in first.rows)
    if any(top == [cell.text for cell in row] for row in last.rows[: _count_heading_rows(last)]):
        return False
    return any(map(is_figure, top)) or not any(is_figure(text) for row in rest[:1] for text in row)


def _without_digits(line: Line) -> str:
    return re.sub(r"\d+", "", " ".join(phrase.text for phrase in line))
