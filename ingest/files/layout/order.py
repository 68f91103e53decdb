"""Putting a page's words into reading order, as text and tables.

Words stay in the order that they were written, which is right for most pages, whatever their
layout. Only lines that were written across several columns are taken apart.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ingest.files.layout.aligned import PageTable, aligned_table
from ingest.files.layout.ruled import Rule, ruled_tables
from ingest.files.layout.words import (
    Line,
    Word,
    find_columns,
    in_column,
    is_prose,
    text_of,
    written_lines,
)
from ingest.files.tables import merged_table

# Lines that are more than this many font sizes apart are not in one table or set of columns.
_MAX_ROW_GAP = 3.0
# Without rules, it takes this many rows and columns to make a table. Two columns are as often
# labels and their values, which read right as lines.
_MIN_UNRULED = 3

Block = PageTable | list[Line]


def find_blocks(
    words: Sequence[Word], horizontal: Iterable[Rule] = (), vertical: Iterable[Rule] = ()
) -> list[Block]:
    """Return a page's tables and runs of lines. A table stands where its first word was written."""
    tables = ruled_tables(horizontal, vertical, words)
    blocks: list[Block] = []
    placed = set()

    def table_number(word: Word) -> int | None:
        return next((i for i, table in enumerate(tables) if table.holds(word)), None)

    for number, group in groupby(words, table_number):
        if number is None:
            blocks += _split_columns(written_lines(group))
        elif number not in placed:
            placed.add(number)
            blocks.append(tables[number])
    return blocks


def to_markdown(blocks: Iterable[Block]) -> str:
    texts = (merged_table(b.rows) if isinstance(b, PageTable) else text_of(b) for b in blocks)
    return "\n\n".join(filter(None, texts))


def _split_columns(lines: list[Line]) -> Iterator[Block]:
    """Yield the lines as they are, except that runs with common gaps become columns or a table."""
    done = start = 0
    while start < len(lines):
        run = _aligned_run(lines, start)
        found = _read_run(run) if len(run) >= _MIN_UNRULED else None
        if found:
            blocks, count = found
            yield from filter(None, (lines[done:start], *blocks))
            done = start + count
        start += found[1] if found else len(run)
    yield from filter(None, [lines[done:]])


def _aligned_run(lines: list[Line], start: int) -> list[Line]:
    """Return the line at `start`, and those after it that leave its gaps open."""
    run, columns = [lines[start]], find_columns([lines[start]])
    while len(columns) > 1 and start + len(run) < len(lines):
        line = lines[start + len(run)]
        wider = find_columns([line], columns)
        is_next = 0 < line[0].baseline - run[-1][0].baseline < _MAX_ROW_GAP * line[0].size
        # The second line may differ from the first, as a row does from spanning headings.
        fits = len(wider) == len(columns) or (len(run) == 1 and min(len(line), len(wider)) > 1)
        if not (is_next and fits):
            break
        run.append(line)
        columns = wider
    return run


def _read_run(run: list[Line]) -> tuple[list[Block], int] | None:
    """Return a run's columns or table, and how many lines they take. None if it is neither."""
    columns = find_columns(run)
    if is_prose(run, columns):
        return [[part for line in run if (part := in_column(line, c))] for c in columns], len(run)
    count = max(number for number, line in enumerate(run, 1) if len(line) > 1)
    table = aligned_table([run[:count]]) if len(columns) >= _MIN_UNRULED else None
    return ([table], count) if table and len(table.rows) >= _MIN_UNRULED else None
