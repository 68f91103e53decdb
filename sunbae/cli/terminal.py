"""Writing to the terminal: results to standard output, everything else to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len

# A title or a model's reply must not be able to steer the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return _CONTROLS.sub("", text)


def show(text: str = "") -> None:
    print(printable(text), flush=True)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def show_json(value: object) -> None:
    line = json.dumps(value, ensure_ascii=False)
    # Some readers of JSON Lines take these for line ends.
    print(re.sub("[\x7f-\x9f\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", line), flush=True)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that are never cut or wrapped, with numbers to the right."""
    table = [headings, *rows]
    for number, row in enumerate(table):
        cells = []
        for column, value in enumerate(row):
            width = max(cell_len(str(other[column])) for other in table)
            padding = " " * (width - cell_len(str(value)))
            numeric = isinstance(table[number or -1][column], int)
            cells.append(f"{padding}{value}" if numeric else f"{value}{padding}")
        show("  ".join(cells).rstrip())


def given_lines(argument: str) -> Iterator[str]:
    """The argument, or for "-" the lines of standard input."""
    if argument != "-":
        return iter([argument])
    return filter(None, (line.lstrip("\ufeff").strip() for line in sys.stdin))


def prompted(prompt: str) -> str | None:
    """A line from standard input, or None at its end."""
    print(prompt, end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    if not (line and sys.stdin.isatty()):
        note("")
    return line.lstrip("\ufeff").strip() if line else None
