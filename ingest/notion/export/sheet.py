"""Reading a database's CSV, as Notion wrote it or as a spreadsheet saved it again."""

from dataclasses import dataclass
from itertools import zip_longest

from index.errors import SunbaeError
from ingest.files import decode
from ingest.files.tables import check_cells
from ingest.files.text.delimited import read_rows
from ingest.notion.export.columns import parse_number
from ingest.notion.export.dates import parse_dates
from ingest.notion.export.links import property_files, references

# How many rows at the top are searched for the heading row.
_HEADING_SEARCH_ROWS = 10
_UNTITLED = ("untitled", "제목 없음")


@dataclass(frozen=True, slots=True)
class Sheet:
    """A parsed CSV. Each row maps column names to values, and omits its empty cells."""

    columns: tuple[str, ...]
    rows: tuple[dict[str, str], ...]


def read_sheet(data: bytes) -> Sheet:
    """Parse a database's CSV. Raise `SunbaeError` if it is empty or too large.

    Unused columns and repeats of the heading row are dropped. A column with an empty or duplicate
    name gets its number added.
    """
    lines, cells = [], 0
    for line in read_rows(decode(data)):
        cells += len(line)
        check_cells(cells)
        lines.append([cell.strip() for cell in line])
    # Notion names every column, so the heading is the first row with more than half as many values
    # as the fullest. Any rows above it were added in a spreadsheet.
    filled = [sum(map(bool, line)) for line in lines[:_HEADING_SEARCH_ROWS]]
    top = next((i for i, count in enumerate(filled) if count * 2 > max(filled)), None)
    if top is None:
        raise SunbaeError("The database's CSV is empty; download the export again.")
    headings, body = lines[top], [line for line in lines[top + 1 :] if line]
    body = [line for line in body if line != headings]
    used = {i for line in (headings, *body) for i, cell in enumerate(line) if cell}
    names: dict[int, str] = {}
    taken: set[str] = set()
    for i, heading in zip_longest(range(max(len(headings), max(used) + 1)), headings):
        if i in used:
            name = " ".join((heading or "Column").split())
            names[i] = f"{name} {i + 1}" if name in taken or not heading else name
            taken.add(names[i])
    check_cells(len(body) * len(names))
    rows = ({names[i]: cell for i, cell in enumerate(line) if cell} for line in body)
    return Sheet(tuple(names.values()), tuple(rows))


def match_key(value: str) -> str:
    """Return a key that is the same for a value in a page, a view's CSV and a re-saved CSV.

    Relations become ids, file paths become names, and dates and numbers take one format. Other text
    loses its case, spaces and punctuation.
    """
    if found := references(value):
        return " ".join(sorted(id for _, id in found))
    if "/" in value and (files := property_files(value)) and not parse_dates(value):
        value = " ".join(file.rpartition("/")[2] for file in files)
    if value[-1:].isdigit() or value[:1].isdigit() or ":" in value[-12:]:
        if dates := parse_dates(value) or parse_dates(value, day_first=True):
            return dates.start
        number = parse_number(value.lstrip("0") if value.isdecimal() else value)
        if number is not None or (number := parse_number(value, ",")) is not None:
            return f"{number:.9g}"
    value = value.casefold()
    return "" if value in _UNTITLED else "".join(filter(str.isalnum, value)) or value
