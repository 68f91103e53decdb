"""Inferring a column's type from all of its values, since an export does not state it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import PurePosixPath

from index.document import Property, PropertyType
from index.people.labels import PEOPLE_LABEL
from ingest.notion.export.dates import parse_dates
from ingest.notion.export.links import linked_page, property_files, references
from ingest.notion.export.names import decode_path
from ingest.notion.signed_urls import strip_signature

_UNIT = r"(?:[A-Z]{0,3}[$₩€£¥₹￦]|KRW|USD|EUR|CHF|원)"
_NUMBER = re.compile(rf"([-−+]?){_UNIT}? ?(-?)(\d[\d.,]*(?:E[+-]\d\d?)?) ?(%|{_UNIT})?", re.I)
# The digits of a number. With a leading zero or more than fifteen digits, a value is taken for a
# code, such as a phone number.
_DIGITS = re.compile(
    r"(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:,\d{3}){1,4})(?:\.\d+)?(?:E[+-]\d+)?", re.I
)
# A date that a spreadsheet wrote as its count of days since 1899-12-30.
_SERIAL_DATE = re.compile(r"[3-5]\d{4}")
# Column names, in English and Korean, that suggest a multi-select or a select.
_TAGS = re.compile(r"tags?|labels?|multi-select|태그|다중 선택", re.IGNORECASE)
_SELECT = re.compile(
    r"status|state|stage|priority|type|category|team|select|상태|우선 ?순위|유형|분류|구분|팀|선택",
    re.IGNORECASE,
)
# Signs that a value is not an option: a line break, a URL, an email address or a sentence's end.
_PROSE = re.compile(r"\n|://|\w@\w|[.?!]$")
# A column with more distinct values is text, unless its name suggests people or tags.
_MAX_OPTIONS = 100
# A column with a longer item is text.
_MAX_OPTION_LENGTH = 40
# Longer text is not parsed as a number.
_MAX_NUMBER_LENGTH = 60


@dataclass(frozen=True, slots=True)
class Column:
    """A column's name, type and options (`heading`), and a property for each row (`values`)."""

    heading: Property
    values: tuple[Property, ...]
    # Whether its dates could be day-first or month-first, and so were left as text.
    ambiguous: bool = False


def infer_column(
    name: str, cells: Sequence[str], title: Callable[[str], str | None], url: Callable[[str], str]
) -> Column:
    """Infer a column's type from its name and cells, and convert the cells to that type.

    `title` and `url` return a page's title and URL, given its id.
    """
    filled = [cell for cell in cells if cell]

    def build_column(type: PropertyType, read: Callable[[str], Property]) -> Column:
        values = tuple(
            _with_original_text(read(c), c) if c else Property(name, type, None) for c in cells
        )
        options = _split_items(filled) if type == "multi_select" else filled
        listed = tuple(dict.fromkeys(options)) if type in ("select", "multi_select") else None
        return Column(Property(name, type, listed), values)

    def as_relation(cell: str) -> Property:
        found = references(cell) or ()
        return Property(
            name, "relation", tuple(title(id) or old or "Untitled" for old, id in found)
        )

    def as_date(cell: str) -> Property:
        if _SERIAL_DATE.fullmatch(cell):
            return Property(name, "date", str(date(1899, 12, 30) + timedelta(int(cell))))
        found = parse_dates(cell, day_first)
        return Property(name, "date", found.start, found.end) if found else as_text(cell)

    def as_text(cell: str) -> Property:
        return Property(name, "text", _plain_text(cell, url))

    if not filled:
        return build_column("text", as_text)
    if {cell.lower() for cell in filled} <= {"yes", "no", "true", "false"}:
        return build_column(
            "checkbox", lambda c: Property(name, "checkbox", c.lower() in ("yes", "true"))
        )
    if all(references(cell) for cell in filled):
        return build_column("relation", as_relation)
    # Among dates, a bare number of five digits is a spreadsheet's count of days.
    written = [cell for cell in filled if not _SERIAL_DATE.fullmatch(cell)] or filled
    if date_orders := [
        order for order in (False, True) if all(parse_dates(c, order) for c in written)
    ]:
        day_first = date_orders[0]
        if any(parse_dates(c, day_first) != parse_dates(c, date_orders[-1]) for c in written):
            return replace(build_column("text", as_text), ambiguous=True)
        return build_column("date", as_date)
    if numbers := _parse_numbers(filled):
        return build_column("number", lambda cell: Property(name, "number", numbers[cell]))
    match type := _infer_choice_type(name, filled):
        case "people" | "multi_select":
            return build_column(
                type, lambda cell: Property(name, type, tuple(_split_items([cell])))
            )
        case "select":
            return build_column(type, lambda cell: Property(name, type, cell))
    return build_column("text", as_text)


def parse_number(text: str, decimal_mark: str = ".") -> int | float | None:
    """Parse a number, which may have a currency or percent sign. None if the text is not one.

    A percentage becomes a fraction, as in Notion's API.
    """
    # Accounting formats write a negative number as (5) or 5-.
    if text[:1] + text[-1:] == "()" or text.endswith("-"):
        text = "-" + (text[:-1] if text.endswith("-") else text[1:-1])
    if len(text) > _MAX_NUMBER_LENGTH or not (found := _NUMBER.fullmatch(" ".join(text.split()))):
        return None
    sign, inner_sign, digits, unit = found.groups()
    if decimal_mark == ",":
        digits = digits.translate(str.maketrans(",.", ".,"))
    if sign == "+" or not _DIGITS.fullmatch(digits):
        return None
    number = float(digits.replace(",", "")) * (-1 if sign or inner_sign else 1)
    if unit == "%":
        number = float(f"{number / 100:.15g}")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _parse_numbers(filled: list[str]) -> dict[str, int | float | None] | None:
    """Return the number in each cell, or None unless every cell is an unambiguous number."""
    point, comma = ({cell: parse_number(cell, mark) for cell in filled} for mark in ".,")
    for numbers in (point, comma):
        if None not in numbers.values():
            return numbers
    # A column can mix decimal marks: pages keep Notion's point, while a spreadsheet may have saved
    # the CSV with commas.
    either = {cell: {point[cell], comma[cell]} - {None} for cell in filled}
    if all(len(readings) == 1 for readings in either.values()):
        return {cell: readings.pop() for cell, readings in either.items()}
    return None


def _infer_choice_type(name: str, filled: list[str]) -> PropertyType:
    """Return "people", "select", "multi_select" or "text", from a column's name and values."""
    items = _split_items(filled)
    options = set(items)
    if any(len(o) > _MAX_OPTION_LENGTH or _PROSE.search(o) for o in options):
        return "text"
    if PEOPLE_LABEL.fullmatch(name):
        return "people"
    if _TAGS.fullmatch(name):
        return "multi_select"
    # Values look like options if at least a quarter of them repeat an earlier one.
    repeats = len(options) * 4 <= len(items) * 3
    if len(options) > _MAX_OPTIONS or not (repeats or _SELECT.fullmatch(name)):
        return "text"
    if any(_is_path(option) for option in options):
        return "text"
    # Notion allows no comma in an option, so a cell with one holds several options.
    return "multi_select" if len(items) > len(filled) else "select"


def _split_items(cells: list[str]) -> list[str]:
    return [item.strip() for cell in cells for item in cell.split(", ") if item.strip()]


def _is_path(text: str) -> bool:
    """Whether text is clearly the path of an attachment, and not just a word with a dot."""
    return bool(property_files(text)) and bool(re.search(r"^\.\./|%\w\w|/.*\.[a-z]\w+$", text))


def _plain_text(cell: str, url: Callable[[str], str]) -> str:
    """Return a cell's text with file paths reduced to names, and page links pointing to Notion."""
    files = property_files(cell)
    if files and all(map(_is_path, files)):
        return ", ".join(PurePosixPath(decode_path(file)).name for file in files)

    def mention(found: re.Match[str]) -> str:
        page = linked_page(found[1])
        return f" ({url(page)})" if page else found[0]

    return strip_signature(re.sub(r" \((\S+\.(?:md|csv))\)", mention, cell))


def _with_original_text(value: Property, cell: str) -> Property:
    """Return a date or number that is shown as the export wrote it. Other types are unchanged."""
    keep = value.type in ("date", "number") and value.text != cell
    return replace(value, shown=cell) if keep else value
