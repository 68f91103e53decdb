"""Reading the times in HTTP headers."""

import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

# A longer `Retry-After` is cut to this many seconds.
_MAX_RETRY_AFTER = 3600


def parse_http_date(value: str | None) -> float | None:
    """Return an HTTP header's date as seconds since 1970, or None if it is not one."""
    with suppress(ValueError):
        return parsedate_to_datetime(value or "").timestamp()
    return None


def read_retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that `Retry-After` asks for, whether it gives seconds or a date."""
    lowered = {name.lower(): str(value).strip() for name, value in headers.items()}
    value, milliseconds = lowered.get("retry-after", ""), lowered.get("retry-after-ms", "")
    if _is_number(milliseconds):
        seconds = float(milliseconds) / 1000
    elif _is_number(value):
        seconds = float(value)
    elif until := parse_http_date(value):
        seconds = until - (parse_http_date(lowered.get("date")) or time.time())
    else:
        return None
    return min(max(seconds, 0), _MAX_RETRY_AFTER)


def _is_number(text: str) -> bool:
    return text.replace(".", "", 1).isdecimal()
