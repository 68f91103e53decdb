"""Markdown: its title, and the part of its front matter that people read."""

import re
import tomllib
from collections.abc import Iterator

import yaml

from ingest.files.contents import FileText
from ingest.files.encoding import decode

# Front matter must end within this many characters.
MAX_FRONT_MATTER = 2**16

_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\n(.*?)^(?:\1|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE
)
_HEADING = re.compile(r"\s*#[ \t]([^\n]*)|\s*([^\s][^\n]*)\n={3,}[ \t]*(?=\n|$)")
# Front matter that is not indexed: a site generator's keys, and values that are flags or paths.
_MACHINE_KEY = re.compile(
    r"layout|template|permalink|slug|redirect.*|sidebar.*|nav.*|weight|order|id|uid|css.*", re.I
)
_MACHINE_VALUE = re.compile(r"true|false|null|~|\.{0,2}/\S*", re.IGNORECASE)


def read(data: bytes) -> FileText:
    fields, body = _split_front_matter(decode(data).lstrip("\n"))
    key = next((key for key in fields if key.lower() == "title"), "")
    title = " ".join(_values(fields.pop(key, "")))
    heading, rest = split_heading(body)
    if heading and title in ("", heading):
        title, body = heading, rest
    lines = [
        f"{key}: {text}"
        for key, value in fields.items()
        if not _MACHINE_KEY.fullmatch(key) and (text := ", ".join(_indexable_values(value)))
    ]
    return FileText("\n".join(lines) + "\n\n" + body.lstrip("\n"), title)


def split_heading(text: str) -> tuple[str | None, str]:
    """Return the first-level heading that starts the text, or None, and the remaining text."""
    text = text.lstrip("\n")
    if not (found := _HEADING.match(text.lstrip())):
        return None, text
    words = (found[1] or found[2] or "").split()
    if len(words) > 1 and not words[-1].strip("#"):
        words.pop()
    return " ".join(words), found.string[found.end() :].lstrip("\n")


def _split_front_matter(text: str) -> tuple[dict[str, object], str]:
    """Return the front matter and the body. Front matter that does not parse stays in the body."""
    if not (found := _FRONT_MATTER.match(text[:MAX_FRONT_MATTER])):
        return {}, text
    try:
        fields = tomllib.loads(found[2]) if found[1] == "+++" else _parse_yaml(found[2])
    except (tomllib.TOMLDecodeError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        return {}, text
    return fields, text[found.end() :]


def _parse_yaml(text: str) -> object:
    try:
        # The base loader leaves `no` and `1.10` as they were typed.
        return yaml.load(text, yaml.BaseLoader) if text.strip() else {}
    except yaml.YAMLError:
        # People write "title: Leave: how to ask", which YAML forbids.
        pairs = [line.partition(":") for line in text.splitlines() if line.strip()]
        if all(colon and key.isidentifier() for key, colon, _ in pairs):
            return {key: value for key, _, value in pairs}
        return None


def _indexable_values(value: object) -> Iterator[str]:
    return (text for text in _values(value) if not _MACHINE_VALUE.fullmatch(text))


def _values(value: object) -> Iterator[str]:
    """Yield the non-empty scalars in a nested value, as text."""
    # Visit each object once: YAML aliases can repeat one exponentially often.
    pending, seen = [value], set()
    while pending:
        item = pending.pop()
        if id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, dict | list):
            pending += reversed(item.values() if isinstance(item, dict) else item)
        elif text := " ".join(str(item).split()):
            yield text
