"""Finding a page's tables by the rules drawn around their cells."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from ingest.files.layout.aligned import PageTable, banded_tables
from ingest.files.layout.words import (
    Line,
    Span,
    Word,
    find_columns,
    is_prose,
    text_of,
    visual_lines,
    written_lines,
)
from ingest.files.tables import TableCell

# Rules that are this many points apart, or fewer, meet.
TOLERANCE = 3.0
# A page with more rules than this, or a grid with more cells, is taken for a drawing.
_MAX_RULES = 2_000
_MAX_GRID_CELLS = 20_000


@dataclass(frozen=True, slots=True, order=True)
class Rule:
    """A horizontal or vertical line: where it is across its direction, and where it runs."""

    position: float
    start: float
    end: float


def ruled_tables(
    horizontal: Iterable[Rule], vertical: Iterable[Rule], words: Sequence[Word]
) -> list[PageTable]:
    """Return the tables that have a grid, even one with open sides, or only horizontal rules."""
    across, down = _join_rules(horizontal), _join_rules(vertical)
    if len(across) + len(down) > _MAX_RULES:
        return []
    tables: list[PageTable] = []
    # Smaller grids take their words first, since one may lie in a cell of another.
    for own_across, own_down in sorted(_grids(across, down), key=lambda grid: _width(grid[0])):
        if table := _grid_table(own_across, own_down, words):
            tables.append(table)
            words = [word for word in words if not table.holds(word)]
            across = sorted(set(across).difference(own_across))
    ends = _distinct(end for rule in across for end in (rule.start, rule.end))
    by_extent = defaultdict(list)
    for rule in across:
        by_extent[bisect(ends, rule.start), bisect(ends, rule.end)].append(rule)
    for rules in sorted((rules for rules in by_extent.values() if len(rules) > 1), key=_width):
        positions = [rule.position for rule in rules]
        for table in list(banded_tables(positions, (rules[0].start, rules[0].end), words)):
            tables.append(table)
            words = [word for word in words if not table.holds(word)]
    return tables


def _grid_table(across: list[Rule], down: list[Rule], words: Sequence[Word]) -> PageTable | None:
    """Return the table that these rules draw, or None if it lacks two columns of text."""
    xs, ys = _edges(down, across), _edges(across, down)
    width, height = len(xs) - 1, len(ys) - 1
    if width < 2 or not height or width * height > _MAX_GRID_CELLS:
        return None
    walls, floors = _drawn(down, xs, ys), _drawn(across, ys, xs)
    # Where a rule is missing, cells are merged. Each place in the grid gets its cell's first place.
    owners: dict[tuple[int, int], tuple[int, int]] = {}
    sizes = {}
    for top, left in product(range(height), range(width)):
        if (top, left) not in owners:
            right, bottom = left + 1, top + 1
            while right < width and (right, top) not in walls and (top, right) not in owners:
                right += 1
            while bottom < height and all((bottom, x) not in floors for x in range(left, right)):
                bottom += 1
            owners |= dict.fromkeys(product(range(top, bottom), range(left, right)), (top, left))
            sizes[top, left] = bottom - top, right - left
    contents = defaultdict(list)
    for word in words:
        x, y = word.centre
        if owner := owners.get((bisect(ys, y) - 1, bisect(xs, x) - 1)):
            contents[owner].append(word)
    if len({left for _, left in contents}) < 2:
        return None
    rows: list[list[TableCell]] = [[] for _ in range(height)]
    for place, size in sizes.items():
        rows[place[0]].append(TableCell(text_of(written_lines(contents[place])), *size))
    table = PageTable(rows, list(pairwise(xs)), ys[0], ys[-1])
    return _with_unruled_rows(table, [word for cell in contents.values() for word in cell])


def _with_unruled_rows(table: PageTable, words: list[Word]) -> PageTable:
    """Split a table's body into its lines, if no rule separates them and they read as rows."""
    lines = visual_lines(words)
    body = [line for line in lines if len(line) * 2 > len(table.columns)]
    # At most the headings and a total are ruled off.
    if len(table.rows) > 3 or len(body) < len(table.rows) + 2 or len(body) < len(lines):
        return table
    if not is_prose(lines[1:], find_columns(lines[1:])):
        table.rows = [
            [TableCell(text_of(written_lines(_within(words, line, c)))) for c in table.columns]
            for line in lines
        ]
    return table


def _within(words: list[Word], line: Line, column: Span) -> Iterator[Word]:
    return (w for w in words if w.is_level_with(line[0]) and column[0] <= w.centre[0] < column[1])


def _join_rules(rules: Iterable[Rule]) -> list[Rule]:
    """Return the rules in order, with doubled ones and the pieces of one line joined."""
    rules = list(rules)
    positions = _distinct(rule.position for rule in rules)
    snapped = (Rule(positions[bisect(positions, r.position) - 1], r.start, r.end) for r in rules)
    joined: list[Rule] = []
    for rule in sorted(snapped):
        last = joined[-1] if joined else None
        if last and last.position == rule.position and rule.start <= last.end + TOLERANCE:
            joined[-1] = Rule(last.position, last.start, max(last.end, rule.end))
        else:
            joined.append(rule)
    return [rule for rule in joined if rule.end - rule.start > 2 * TOLERANCE]


def _grids(across: list[Rule], down: list[Rule]) -> Iterator[tuple[list[Rule], list[Rule]]]:
    """Yield each set of horizontal and vertical rules that cross or touch one another."""
    if not (across and down):
        return
    y, left, right = np.array([(r.position, r.start, r.end) for r in across]).T[:, :, None]
    x, top, bottom = np.array([(r.position, r.start, r.end) for r in down]).T
    meets = (left - TOLERANCE <= x) & (x <= right + TOLERANCE)
    meets &= (top - TOLERANCE <= y) & (y <= bottom + TOLERANCE)
    while meets.any():
        rows = np.arange(len(across)) == meets.any(axis=1).argmax()
        while (grown := meets[:, meets[rows].any(axis=0)].any(axis=1)).sum() > rows.sum():
            rows = grown
        columns = meets[rows].any(axis=0)
        yield [across[i] for i in np.flatnonzero(rows)], [down[i] for i in np.flatnonzero(columns)]
        meets[rows] = False


def _edges(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """Return the positions of the rules, and of an open side where the crossing rules end."""
    edges = sorted({rule.position for rule in rules})
    first, last = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    before, after = first < edges[0] - 2 * TOLERANCE, last > edges[-1] + 2 * TOLERANCE
    return [first] * before + edges + [last] * after


def _drawn(rules: list[Rule], edges: list[float], crossing: list[float]) -> set[tuple[int, int]]:
    """Return each edge's index with those of the rows or columns along which a rule draws it."""
    middles = [(a + b) / 2 for a, b in pairwise(crossing)]
    return {
        (bisect(edges, rule.position) - 1, place)
        for rule in rules
        for place in range(bisect(middles, rule.start), bisect(middles, rule.end))
    }


def _distinct(values: Iterable[float]) -> list[float]:
    """Return the values in order, without any that is within the tolerance of one that is kept."""
    kept: list[float] = []
    for value in sorted(values):
        if not kept or value - kept[-1] > TOLERANCE:
            kept.append(value)
    return kept


def _width(rules: list[Rule]) -> float:
    return max(rule.end - rule.start for rule in rules)
