"""A column's type, which an export does not state, inferred from all of its values."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import PurePosixPath

from index.document import Property, PropertyType
from ingest.notion.export.dates import parse_dates
from ingest.notion.export.links import linked_page, property_files, references
from ingest.notion.export.names import spelled_out
from ingest.notion.signed_urls import strip_signature

_UNIT = r"(?:[A-Z]{0,3}[$₩€£¥₹￦]|KRW|USD|EUR|CHF|원)"
_NUMBER = re.compile(rf"([-−+]?){_UNIT}? ?(-?)(\d[\d.,]*(?:E[+-]\d\d?)?) ?(%|{_UNIT})?", re.I)
# No leading zero and at most fifteen digits, or it is a code such as a phone number.
_DIGITS = re.compile(
    r"(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:,\d{3}){1,4})(?:\.\d+)?(?:E[+-]\d+)?", re.I
)
_SERIAL = re.compile(r"[3-5]\d{4}")
_PEOPLE = re.compile(
    r"(?:.* )?(?:owners?|assignees?|assign|assigned to|authors?|reviewers?|attendees|participants"
    r"|person|people|members|(?:created|edited|verified) by)"
    r"|.*(?:담당자?|작성자|생성자|편집자|소유자|참석자|참여자|검토자|책임자|사람)",
    re.IGNORECASE,
)
_TAGS = re.compile(r"tags?|labels?|multi-select|태그|다중 선택", re.IGNORECASE)
_SELECT = re.compile(
    r"status|state|stage|priority|type|category|team|select|상태|우선 ?순위|유형|분류|구분|팀|선택",
    re.IGNORECASE,
)
_PROSE = re.compile(r"\n|://|\w@\w|[.?!]$")
_MAX_OPTIONS = 100
_MAX_OPTION_LENGTH = 40


@dataclass(frozen=True, slots=True)
class Column:
    """`values` has a property for each row. `ambiguous` marks dates that were left as text."""

    heading: Property
    values: tuple[Property, ...]
    ambiguous: bool = False


def infer_column(
    name: str, cells: Sequence[str], title: Callable[[str], str | None], url: Callable[[str], str]
) -> Column:
    """`title` and `url` look up a page by its id."""
    filled = [cell for cell in cells if cell]

    def column(type: PropertyType, read: Callable[[str], Property]) -> Column:
        values = tuple(_shown(read(c), c) if c else Property(name, type, None) for c in cells)
        options = _items(filled) if type == "multi_select" else filled
        listed = tuple(dict.fromkeys(options)) if type in ("select", "multi_select") else None
        return Column(Property(name, type, listed), values)

    def names(cell: str) -> Property:
        found = references(cell) or ()
        return Property(
            name, "relation", tuple(title(id) or old or "Untitled" for old, id in found)
        )

    def dates(cell: str) -> Property:
        if _SERIAL.fullmatch(cell):
            return Property(name, "date", str(date(1899, 12, 30) + timedelta(int(cell))))
        found = parse_dates(cell, day_first)
        return Property(name, "date", found.start, found.end) if found else text(cell)

    def text(cell: str) -> Property:
        return Property(name, "text", _plain(cell, url))

    if not filled:
        return column("text", text)
    if {cell.lower() for cell in filled} <= {"yes", "no", "true", "false"}:
        return column(
            "checkbox", lambda c: Property(name, "checkbox", c.lower() in ("yes", "true"))
        )
    if all(references(cell) for cell in filled):
        return column("relation", names)
    # Among dates, a bare number of five digits is a spreadsheet's count of days.
    written = [cell for cell in filled if not _SERIAL.fullmatch(cell)] or filled
    if readings := [way for way in (False, True) if all(parse_dates(c, way) for c in written)]:
        day_first = readings[0]
        if any(parse_dates(c, day_first) != parse_dates(c, readings[-1]) for c in written):
            return replace(column("text", text), ambiguous=True)
        return column("date", dates)
    if numbers := _numbers(filled):
        return column("number", lambda cell: Property(name, "number", numbers[cell]))
    match type := _choice(name, filled):
        case "people" | "multi_select":
            return column(type, lambda cell: Property(name, type, tuple(_items([cell]))))
        case "select":
            return column(type, lambda cell: Property(name, type, cell))
    return column("text", text)


def parse_number(text: str, decimal_mark: str = ".") -> int | float | None:
    """A percentage is a fraction, as in Notion's API."""
    if text[:1] + text[-1:] == "()" or text.endswith("-"):  # As accountants write a loss.
        text = "-" + (text[:-1] if text.endswith("-") else text[1:-1])
    if len(text) > 60 or not (found := _NUMBER.fullmatch(" ".join(text.split()))):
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


def _numbers(filled: list[str]) -> dict[str, int | float | None] | None:
    point, comma = ({cell: parse_number(cell, mark) for cell in filled} for mark in ".,")
    for numbers in (point, comma):
        if None not in numbers.values():
            return numbers
    # Pages keep Notion's point where a spreadsheet gave the CSV commas.
    either = {cell: {point[cell], comma[cell]} - {None} for cell in filled}
    if all(len(readings) == 1 for readings in either.values()):
        return {cell: readings.pop() for cell, readings in either.items()}
    return None


def _choice(name: str, filled: list[str]) -> PropertyType:
    items = _items(filled)
    options = set(items)
    if any(len(o) > _MAX_OPTION_LENGTH or _PROSE.search(o) for o in options):
        return "text"
    if _PEOPLE.fullmatch(name):
        return "people"
    if _TAGS.fullmatch(name):
        return "multi_select"
    repeats = len(options) * 4 <= len(items) * 3
    if len(options) > _MAX_OPTIONS or not (repeats or _SELECT.fullmatch(name)):
        return "text"
    if any(_is_path(option) for option in options):
        return "text"
    # An option cannot hold a comma.
    return "multi_select" if len(items) > len(filled) else "select"


def _items(cells: list[str]) -> list[str]:
    return [item.strip() for cell in cells for item in cell.split(", ") if item.strip()]


def _is_path(text: str) -> bool:
    return bool(property_files(text)) and bool(re.search(r"^\.\./|%\w\w|/.*\.[a-z]\w+$", text))


def _plain(cell: str, url: Callable[[str], str]) -> str:
    """Text in which files go by their names, and mentions lead to the live pages."""
    files = property_files(cell)
    if files and all(map(_is_path, files)):
        return ", ".join(PurePosixPath(spelled_out(file)).name for file in files)

    def mention(found: re.Match[str]) -> str:
        page = linked_page(found[1])
        return f" ({url(page)})" if page else found[0]

    return strip_signature(re.sub(r" \((\S+\.(?:md|csv))\)", mention, cell))


def _shown(value: Property, cell: str) -> Property:
    keep = value.type in ("date", "number") and value.text != cell
    return replace(value, shown=cell) if keep else value
