"""CSV and TSV, whichever separator the spreadsheet chose."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ingest.files.contents import FileText, ReadOptions
from ingest.files.encoding import decode
from ingest.files.tables import pipe_table

_SEPARATORS = ",\t;|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[^\w\n]*\n')


def read(data: bytes, options: ReadOptions) -> FileText:
    return FileText(pipe_table(read_rows(decode(data))))


def read_rows(text: str) -> Iterator[list[str]]:
    # The default of 128 KB a cell is the process's, so it is raised and never put back.
    csv.field_size_limit(2**31 - 1)
    if hint := _EXCEL_HINT.match(text):
        return _rows(text[hint.end() :], hint[1])
    head = text[: 2**18]
    return _rows(text, max(_SEPARATORS, key=lambda separator: _evenness(head, separator)))


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _evenness(head: str, separator: str) -> tuple[int, int]:
    """How many rows share the commonest width. `csv.Sniffer` trips on titles and on lists."""
    widths = Counter(len(row) for row in islice(_rows(head, separator), 100) if row)
    alone = widths.pop(1, 0)
    count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
    # One column, in which a few values happen to hold the separator.
    if alone > 2 * widths.total() or (alone and widths.total() == 1):
        return 0, 0
    return count, width
