"""Tables without vertical rules, whose columns show only in how their words align."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from ingest.files.layout.words import (
    Line,
    Span,
    Word,
    find_columns,
    in_column,
    is_new_paragraph,
    is_prose,
    text_of,
    visual_lines,
)
from ingest.files.tables import TableCell, is_figure

# How many points above its first rule, or below its last, a table may have one more row.
_OUTER_ROW = 20.0
# With more bands than this, rules divide every row. With fewer, only the headings and a total.
_MAX_SECTIONS = 3

# The lines between two horizontal rules.
Band = list[Line]


@dataclass(slots=True)
class PageTable:
    """A table's rows, each with the cells that start in it, and its place on the page."""

    rows: list[list[TableCell]]
    columns: list[Span]
    top: float
    bottom: float

    def holds(self, word: Word) -> bool:
        x, y = word.centre
        return self.top <= y < self.bottom and self.columns[0][0] <= x <= self.columns[-1][1]


def banded_tables(rules: list[float], extent: Span, words: Sequence[Word]) -> Iterator[PageTable]:
    """Yield the tables that lie between horizontal rules, which all have this extent."""
    between = defaultdict(list)
    for word in words:
        x, y = word.centre
        if extent[0] <= x <= extent[1]:
            between[bisect(rules, y)].append(word)
    bands = [visual_lines(between[number]) for number in range(len(rules) + 1)]
    # Running text or empty space between two rules ends a table.
    inner = range(1, len(rules))
    for is_tabular, group in groupby(inner, lambda i: len(find_columns(bands[i])) > 1):
        numbers = list(group)
        first, last = numbers[0], numbers[-1]
        above = [one for one in bands[first - 1][-1:] if _is_row(one, rules[first - 1])]
        below = [one for one in bands[last + 1][:1] if _is_row(one, rules[last])]
        run = list(filter(None, (above, *bands[first : last + 1], below)))
        if is_tabular and len(run) > 1 and (table := aligned_table(run)):
            yield table


def aligned_table(bands: Sequence[Band]) -> PageTable | None:
    """Return lines as a table whose columns are the gaps that they share, or None if none is."""
    lines = [line for band in bands for line in band]
    # A heading may span columns, so the first line only adds those that are empty below it.
    columns = find_columns(lines[1:])
    empty = [one for one in lines[0] if not any(in_column([one], column) for column in columns)]
    columns = find_columns([empty], columns)
    is_ruled = len(bands) > _MAX_SECTIONS
    if len(columns) < 2 or (not is_ruled and is_prose(max(bands, key=len), columns)):
        return None
    rows = [
        [TableCell(text_of([p for line in row if (p := in_column(line, c))])) for c in columns]
        for band in bands
        for row in _split_rows(band, columns, is_ruled)
    ]
    phrases = [phrase for line in lines for phrase in line]
    columns[0] = min(phrase.left for phrase in phrases), columns[0][1]
    columns[-1] = columns[-1][0], max(phrase.right for phrase in phrases)
    top = min(phrase.baseline - phrase.size for phrase in phrases)
    return PageTable(rows, columns, top, max(phrase.baseline for phrase in phrases))


def _split_rows(band: Band, columns: list[Span], is_ruled: bool) -> list[Band]:
    """Return a band's lines by row. A cell's text may wrap, but a figure does not."""
    is_one_row = is_ruled and not any(
        sum(is_figure(phrase.text) for line in band for phrase in in_column(line, column)) > 1
        for column in columns
    )
    rows = [band[:1]]
    for above, line in pairwise(band):
        has_start = in_column(line, columns[0]) or len(line) * 2 > len(columns)
        if is_new_paragraph(above, line) or (has_start and not is_one_row):
            rows.append([])
        rows[-1].append(line)
    return rows


def _is_row(line: Line, rule: float) -> bool:
    return len(line) > 1 and abs(line[0].centre[1] - rule) < _OUTER_ROW
