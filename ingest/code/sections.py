"""Cutting a source file into sections that each link to their own lines."""

import re
import zlib
from collections.abc import Callable, Iterator
from itertools import groupby

from index.document import Section
from ingest.code.definitions import Definition, find_definitions

_MAX_LINES = 50
_HEADING = re.compile(r"#{1,6} ")
_CLOSERS = re.compile(r"[\s})\];,]*")

# From the first and last line, counted from 1, to their link.
Linker = Callable[[int, int], str]


def code_sections(path: str, text: str, link: Linker) -> tuple[Section, ...]:
    """A section for each definition, and runs of lines for the rest, less blank ones."""
    lines = text.split("\n")
    owners: list[Definition | None] = [None] * len(lines)
    defined: dict[int, list[str]] = {}
    for definition in find_definitions(path, text):
        first, last = definition.first, min(definition.last, len(lines) - 1)
        defined.setdefault(first, []).append(definition.name)
        outer = owners[first]
        if definition.stands_alone and not (outer and outer.first == first):
            owners[first : last + 1] = [definition] * (last + 1 - first)
    for row, line in enumerate(lines[1:], start=1):
        # The brace that ends a class is not worth a chunk.
        if _CLOSERS.fullmatch(line):
            owners[row] = owners[row - 1]
    sections = []
    for owner, group in groupby(range(len(lines)), owners.__getitem__):
        rows = list(group)
        for first, last in _runs(lines, rows[0], rows[-1]):
            names = [name for row in range(first, last + 1) for name in defined.get(row, ())]
            sections.append(_section(lines, first, last, link, owner.name if owner else "", names))
    return tuple(sections)


def prose_sections(text: str, link: Linker) -> tuple[Section, ...]:
    """A section for each heading of a Markdown file."""
    lines, starts, fenced = text.split("\n"), [0], False
    for row, line in enumerate(lines):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if row and not fenced and _HEADING.match(line):
            starts.append(row)
    spans = (
        _trimmed(lines, a, b - 1) for a, b in zip(starts, (*starts[1:], len(lines)), strict=True)
    )
    return tuple(
        _section(lines, first, last, link, "", []) for first, last in spans if first <= last
    )


def _section(
    lines: list[str], first: int, last: int, link: Linker, name: str, defines: list[str]
) -> Section:
    text = "\n".join(lines[first : last + 1])
    return Section(
        text, link(first + 1, last + 1), line=first + 1, name=name, defines=tuple(defines)
    )


def _runs(lines: list[str], first: int, last: int) -> Iterator[tuple[int, int]]:
    """Cuts depend on what lines say and not on where they stand, so an edit moves few of them."""
    first, last = _trimmed(lines, first, last)
    if last - first < _MAX_LINES:
        yield from [(first, last)] if first <= last else []
        return
    margin = (last - first) // 4

    def unwillingness(row: int) -> tuple[bool, bool, int]:
        line = lines[row]
        return not line.strip(), bool(lines[row - 1].strip()), zlib.crc32(line.encode())

    cut = min(range(first + margin, last - margin), key=unwillingness)
    yield from _runs(lines, first, cut - 1)
    yield from _runs(lines, cut, last)


def _trimmed(lines: list[str], first: int, last: int) -> tuple[int, int]:
    while first <= last and not lines[first].strip():
        first += 1
    while first <= last and not lines[last].strip():
        last -= 1
    return first, last
