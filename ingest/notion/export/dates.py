"""Dates as Notion writes them in English and Korean, and as a spreadsheet saves them again."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone

_MONTHS = "january february march april may june july august september october november december"
_DAYS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<y>\d{4}) ?[년./-] ?(?P<m>\d\d?) ?[월./-] ?(?P<d>\d\d?)[일.]?",
        r"(?:[a-z]+day, )?(?P<m>[a-z]{3,9})\.? (?P<d>\d\d?)(?:st|nd|rd|th)?,? (?P<y>\d{4})",
        r"(?P<d>\d\d?)[ -](?P<m>[a-z]{3,9})[ -](?P<y>\d{4}|\d\d)",
        r"(?P<first>\d\d?)[./-](?P<second>\d\d?)[./-](?P<y>\d{4})",
        r"(?P<first>\d\d?)/(?P<second>\d\d?)/(?P<y>\d\d)",
    )
)
_CLOCK = re.compile(
    r"(?:^|,? |T)(오전|오후)? ?(\d\d?):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)? ?([AP]M)?"
    r" ?(Z|[+-]\d\d:\d\d|\([^()]+\))?",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"([+-])(\d\d?)(?::(\d\d))?")


@dataclass(frozen=True, slots=True)
class DateRange:
    """ISO 8601. A time has an offset only where the export gives one."""

    start: str
    end: str | None = None


def parse_dates(text: str, day_first: bool = False) -> DateRange | None:
    """A date or a range. `day_first` decides only forms such as 01/02/2026."""
    if len(text) > 120:
        return None
    first, arrow, last = (" ".join(part.split()) for part in text.lstrip("@").partition("→"))
    try:
        start = _moment(first, day_first, None)
        end = _moment(last, day_first, start) if arrow else None
    except ValueError:
        return None
    if isinstance(start, datetime) and isinstance(end, datetime):
        # A range names its zone once.
        zone = start.tzinfo or end.tzinfo
        start, end = start.replace(tzinfo=zone), end.replace(tzinfo=end.tzinfo or zone)
    return DateRange(start.isoformat(), end.isoformat() if end else None)


def instant(iso: str) -> datetime:
    moment = datetime.fromisoformat(iso)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _moment(text: str, day_first: bool, start: date | None) -> date:
    if found := next(filter(None, (pattern.match(text) for pattern in _DAYS)), None):
        day, rest = _day(found.groupdict(), day_first), text[found.end() :]
        if not rest:
            return day
    elif start:  # A range within one day ends with a bare time.
        day, rest = start, text
    else:
        raise ValueError(text)
    if not (clock := _CLOCK.fullmatch(rest)):
        raise ValueError(text)
    korean, hour, minute, second, english, zone = clock.groups()
    half = (korean or english or "").upper()
    hours = int(hour) % 12 + 12 * (half in ("오후", "PM")) if half else int(hour)
    return datetime.combine(day, time(hours, int(minute), int(second or 0)), _zone(zone or ""))


def _day(parts: dict[str, str], day_first: bool) -> date:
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
        year += 2000 if year < 50 else 1900
    if year < 1000:
        raise ValueError(year)
    return date(year, number, int(day))


def _zone(text: str) -> timezone | None:
    if offset := _OFFSET.search(text):
        sign, hours, minutes = offset.groups()
        return timezone(int(f"{sign}1") * timedelta(hours=int(hours), minutes=int(minutes or 0)))
    # Other abbreviations, such as CST, name more than one zone.
    known = {"Z": 0, "UTC": 0, "GMT": 0, "KST": 9, "JST": 9}.get(text.strip("()").upper())
    return None if known is None else timezone(timedelta(hours=known))
