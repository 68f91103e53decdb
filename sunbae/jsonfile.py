"""Reading JSON objects from a user's file: JSON Lines, an array, or objects over several lines."""

import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from index.errors import UsageError
from sunbae.home import read_text

MAX_BYTES = 20 * 2**20
# What may come between objects: white space, an array's brackets and commas, a byte order mark, an
# end-of-file mark, and a code fence pasted from a chat.
_SEPARATOR = re.compile(r"(?:[\s,\[\]\ufeff\x1a]|```\w*)*+")


def read_objects(file: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object in the file, with the number of the line that it starts on."""
    if not file.exists():
        raise UsageError(f"{file} does not exist; check the path.")
    if file.stat().st_size > MAX_BYTES:
        raise UsageError(f"{file} is over {MAX_BYTES // 2**20} MB; split it.")
    text = unicodedata.normalize("NFC", read_text(file))
    decoder, position, line, counted = json.JSONDecoder(), 0, 1, 0
    while (gap := _SEPARATOR.match(text, position)) and gap.end() < len(text):
        line, counted = line + text.count("\n", counted, gap.end()), gap.end()
        try:
            value, position = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is too deep or too long")
            line = getattr(error, "lineno", line)
            raise UsageError(f"{file}, line {line}, is not JSON ({cause}); correct it.") from None
        if not isinstance(value, dict):
            raise UsageError(f"{file}, line {line}, is not an object; write it in braces.")
        yield line, value
