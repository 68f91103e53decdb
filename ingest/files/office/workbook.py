"""A sheet of either Excel format as Markdown."""

from collections.abc import Container, Iterable

from ingest.files.tables import Row, check_cells, is_repeated, sheet_tables

# A merged range's first row, the row after its last, and the same for its columns. All from 0.
MergedRange = tuple[int, int, int, int]


def render_sheet(
    name: str, rows: list[Row], merged: Iterable[MergedRange], bold: Container[int]
) -> str:
    """Return a sheet's tables under its name, with merged cells repeated in what they cover."""
    left_edge = min((min(row) for row in rows if row), default=0)
    cells = 0
    for top, bottom, left, right in sorted(merged):
        if top >= len(rows) or not (text := rows[top].get(left)):
            continue
        covered, columns = rows[top:bottom], range(left, right)
        is_title = left == left_edge and all(row.keys() <= {left} for row in covered)
        if not is_title and is_repeated(text, len(covered) * len(columns)):
            cells += len(covered) * len(columns)
            check_cells(cells)
            # A row that has nothing of its own only makes the rows around it taller.
            for row in filter(None, covered):
                row.update(dict.fromkeys(columns, text))
    tables = sheet_tables([dict(sorted(row.items())) for row in rows], bold)
    return f"## {name}\n\n{tables}" if tables else ""
