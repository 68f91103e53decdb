"""CSV and TSV, whichever separator the spreadsheet chose."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ingest.files.contents import FileText
from ingest.files.encoding import decode
from ingest.files.tables import filled_cells, sheet_tables

_SEPARATORS = ",\t;|"
# The optional first line, such as `sep=;`, with which Excel names the separator.
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[^\w\n]*\n')
# The separator is guessed from at most this many characters and rows.
_SAMPLE_CHARACTERS = 2**18
_SAMPLE_ROWS = 100


def read(data: bytes) -> FileText:
    return FileText(sheet_tables(filled_cells(read_rows(decode(data)))))


def read_rows(text: str) -> Iterator[list[str]]:
    """Return the rows of delimited text, guessing the separator unless the text names it."""
    # Lift the default limit of 128 KB a cell. It is process-wide, so it is never restored.
    csv.field_size_limit(2**31 - 1)
    if hint := _EXCEL_HINT.match(text):
        return _rows(text[hint.end() :], hint[1])
    head = text[:_SAMPLE_CHARACTERS]
    return _rows(text, max(_SEPARATORS, key=lambda separator: _score_separator(head, separator)))


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _score_separator(head: str, separator: str) -> tuple[int, int]:
    """Score a separator: return how many rows have the commonest width, and that width.

    `csv.Sniffer` is not used, since title rows and lists mislead it.
    """
    widths = Counter(len(row) for row in islice(_rows(head, separator), _SAMPLE_ROWS) if row)
    unsplit_rows = widths.pop(1, 0)
    count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
    # This is a single column, in which a few values happen to contain the separator.
    if unsplit_rows > 2 * widths.total() or (unsplit_rows and widths.total() == 1):
        return 0, 0
    return count, width
