"""Writing to the terminal: results to standard output, everything else to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, tzinfo

from rich.cells import cell_len

from index.document import timestamp

# These are removed, so that a title or a model's reply cannot send the terminal escape sequences.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Return the text without control characters, other than tabs and newlines."""
    return _CONTROL_CHARACTERS.sub("", text)


def local_time(stored: str, timezone: tzinfo | None) -> str:
    """Return a stored time as ISO 8601 in the company's zone. None means this machine's."""
    return timestamp(datetime.fromisoformat(stored), timezone)


def one_line(text: str, length: int = 200) -> str:
    """Return a text on one line, cut to `length` characters."""
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"


def show(text: str = "") -> None:
    """Print a result to standard output."""
    print(printable(text), flush=True)


def note(text: str) -> None:
    """Print progress, a warning or an error to standard error."""
    print(printable(text), file=sys.stderr, flush=True)


def show_json(value: object) -> None:
    """Print a value as one line of JSON."""
    line = json.dumps(value, ensure_ascii=False)
    # Escape these characters, since some JSON Lines parsers take them for line ends.
    print(re.sub("[\x7f-\x9f\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", line), flush=True)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns that are never cut or wrapped, with numbers aligned to the right."""
    table = [headings, *rows]
    for number, row in enumerate(table):
        cells = []
        for column, value in enumerate(row):
            width = max(cell_len(str(other[column])) for other in table)
            padding = " " * (width - cell_len(str(value)))
            numeric = isinstance(table[number or -1][column], int)
            cells.append(f"{padding}{value}" if numeric else f"{value}{padding}")
        show("  ".join(cells).rstrip())


def input_lines(argument: str) -> Iterator[str]:
    """Yield the argument, or for "-" each non-empty line of standard input."""
    if argument != "-":
        return iter([argument])
    return filter(None, (line.lstrip("\ufeff").strip() for line in sys.stdin))


def prompt_line(prompt: str) -> str | None:
    """Show a prompt and return a line from standard input, or None at the end of input."""
    print(prompt, end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    if not (line and sys.stdin.isatty()):
        note("")
    return line.lstrip("\ufeff").strip() if line else None
