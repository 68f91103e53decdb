"""Reading Slack's JSON, in which any field may be absent, null or of another type."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

Json = dict[str, Any]

# A `ts` is stored as whole microseconds, since floats would not compare and subtract exactly.
SECOND = 1_000_000
# The largest possible `ts`.
END_OF_TIME = 10**10 * SECOND - 1

_TS = re.compile(r"(\d{1,10})(?:\.(\d{1,6}))?", re.ASCII)


def text(value: Any, *keys: str) -> str:
    """Return the first of these fields that is a non-blank string, or ""."""
    if isinstance(value, dict):
        for key in keys:
            if isinstance(found := value.get(key), str) and found.strip():
                return found
    return ""


def part(value: Json, key: str) -> Json:
    """Return a field that is an object, or else an empty one."""
    return found if isinstance(found := value.get(key), dict) else {}


def items(value: Json, key: str) -> list[Any]:
    """Return a field that is a list, or else an empty one."""
    return found if isinstance(found := value.get(key), list) else []


def parts(value: Json, key: str) -> list[Json]:
    """Return the objects in a list field."""
    return [item for item in items(value, key) if isinstance(item, dict)]


def strings(value: Json, key: str) -> tuple[str, ...]:
    """Return the strings in a list field."""
    return tuple(item for item in items(value, key) if isinstance(item, str))


def number(value: Json, key: str) -> int:
    """Return a field as a non-negative integer, or 0 if it is not one."""
    found = str(value.get(key))
    return int(found) if found.isdecimal() and len(found) < 19 else 0


def stamp(value: Json, key: str) -> int:
    """Return a field that is a `ts` or a time in seconds as microseconds, or else 0."""
    match = _TS.fullmatch(str(value.get(key)).strip())
    return int(match[1]) * SECOND + int((match[2] or "").ljust(6, "0")) if match else 0


def as_ts(micros: int) -> str:
    """Format microseconds as Slack's `ts`, such as "1700000000.000100"."""
    return f"{micros // SECOND}.{micros % SECOND:06}"


def as_time(micros: int) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(microseconds=micros)
