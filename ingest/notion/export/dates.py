"""Parsing dates as Notion writes them in English and Korean, and as spreadsheets save them."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone

_MONTHS = "january february march april may june july august september october november december"
_DATE_FORMATS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<y>\d{4}) ?[년./-] ?(?P<m>\d\d?) ?[월./-] ?(?P<d>\d\d?)[일.]?",
        r"(?:[a-z]+day, )?(?P<m>[a-z]{3,9})\.? (?P<d>\d\d?)(?:st|nd|rd|th)?,? (?P<y>\d{4})",
        r"(?P<d>\d\d?)[ -](?P<m>[a-z]{3,9})[ -](?P<y>\d{4}|\d\d)",
        r"(?P<first>\d\d?)[./-](?P<second>\d\d?)[./-](?P<y>\d{4})",
        r"(?P<first>\d\d?)/(?P<second>\d\d?)/(?P<y>\d\d)",
    )
)
_TIME_OF_DAY = re.compile(
    r"(?:^|,? |T)(오전|오후)? ?(\d\d?):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)? ?([AP]M)?"
    r" ?(Z|[+-]\d\d:\d\d|\([^()]+\))?",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"([+-])(\d\d?)(?::(\d\d))?")
# Longer text is not parsed as a date or a range.
_MAX_DATE_LENGTH = 120
# A two-digit year below this is in the 2000s, and any other in the 1900s.
_CENTURY_PIVOT = 50


@dataclass(frozen=True, slots=True)
class DateRange:
    """A date or a range, in ISO 8601. A time has an offset only if the export gives one."""

    start: str
    end: str | None = None


def parse_dates(text: str, day_first: bool = False) -> DateRange | None:
    """Parse a date or a range, with optional times. None if the text is neither.

    `day_first` affects only ambiguous forms, such as 01/02/2026.
    """
    if len(text) > _MAX_DATE_LENGTH:
        return None
    first, arrow, last = (" ".join(part.split()) for part in text.lstrip("@").partition("→"))
    try:
        start = _parse_date_and_time(first, day_first, None)
        end = _parse_date_and_time(last, day_first, start) if arrow else None
    except ValueError:
        return None
    if isinstance(start, datetime) and isinstance(end, datetime):
        # A range gives its time zone once, and it applies to both ends.
        zone = start.tzinfo or end.tzinfo
        start, end = start.replace(tzinfo=zone), end.replace(tzinfo=end.tzinfo or zone)
    return DateRange(start.isoformat(), end.isoformat() if end else None)


def to_datetime(iso: str) -> datetime:
    """Parse an ISO 8601 date or time, taking UTC if it has no offset."""
    moment = datetime.fromisoformat(iso)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _parse_date_and_time(text: str, day_first: bool, start: date | None) -> date:
    """Parse a date with an optional time, or raise `ValueError`. `start` begins its range."""
    if found := next(filter(None, (pattern.match(text) for pattern in _DATE_FORMATS)), None):
        day, rest = _build_date(found.groupdict(), day_first), text[found.end() :]
        if not rest:
            return day
    elif start:  # A range within one day ends with a bare time.
        day, rest = start, text
    else:
        raise ValueError(text)
    if not (clock := _TIME_OF_DAY.fullmatch(rest)):
        raise ValueError(text)
    korean, hour, minute, second, english, zone = clock.groups()
    meridiem = (korean or english or "").upper()
    hours = int(hour) % 12 + 12 * (meridiem in ("오후", "PM")) if meridiem else int(hour)
    return datetime.combine(
        day, time(hours, int(minute), int(second or 0)), _parse_zone(zone or "")
    )


def _build_date(parts: dict[str, str], day_first: bool) -> date:
    """Return the date in the named groups of a `_DATE_FORMATS` match, or raise `ValueError`."""
    if "first" in parts:
        day, month = parts["first"], parts["second"]
        if not day_first:
            day, month = month, day
    else:
        day, month = parts["d"], parts["m"].lower()
    number = (
        int(month)
        if month.isdecimal()
        else [name.startswith(month) for name in _MONTHS.split()].index(True) + 1
    )
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 2000 if year < _CENTURY_PIVOT else 1900
    if year < 1000:
        raise ValueError(year)
    return date(year, number, int(day))


def _parse_zone(text: str) -> timezone | None:
    """Return the time zone for an offset or a known abbreviation, or None."""
    if offset := _OFFSET.search(text):
        sign, hours, minutes = offset.groups()
        return timezone(int(f"{sign}1") * timedelta(hours=int(hours), minutes=int(minutes or 0)))
    # Other abbreviations, such as CST, name more than one zone.
    known = {"Z": 0, "UTC": 0, "GMT": 0, "KST": 9, "JST": 9}.get(text.strip("()").upper())
    return None if known is None else timezone(timedelta(hours=known))
