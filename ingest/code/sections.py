"""Cutting a source file into sections that each link to their own lines."""

import re
import zlib
from collections.abc import Callable, Iterator
from itertools import groupby

from index.document import Section
from ingest.code.definitions import Definition, find_definitions

# A section of code with more lines than this is split.
_MAX_LINES = 50
_HEADING = re.compile(r"#{1,6} ")
# A line that is blank or only closes brackets.
_CLOSERS = re.compile(r"[\s})\];,]*")

# Returns the link to a range of lines, given the first and the last, counted from 1.
Linker = Callable[[int, int], str]


def code_sections(path: str, text: str, link: Linker) -> tuple[Section, ...]:
    """Return a section for each definition, and for the code between definitions.

    Long sections are split, and blank lines at their ends are dropped.
    """
    lines = text.split("\n")
    # The innermost definition that each line belongs to.
    owners: list[Definition | None] = [None] * len(lines)
    defined: dict[int, list[str]] = {}
    for definition in find_definitions(path, text):
        first, last = definition.first, min(definition.last, len(lines) - 1)
        defined.setdefault(first, []).append(definition.name)
        outer = owners[first]
        if definition.stands_alone and not (outer and outer.first == first):
            owners[first : last + 1] = [definition] * (last + 1 - first)
    for row, line in enumerate(lines[1:], start=1):
        # A closing brace is not worth a chunk of its own, so it joins the line above.
        if _CLOSERS.fullmatch(line):
            owners[row] = owners[row - 1]
    sections = []
    for owner, group in groupby(range(len(lines)), owners.__getitem__):
        rows = list(group)
        for first, last in _split_range(lines, rows[0], rows[-1]):
            names = [name for row in range(first, last + 1) for name in defined.get(row, ())]
            sections.append(_section(lines, first, last, link, owner.name if owner else "", names))
    return tuple(sections)


def prose_sections(text: str, link: Linker) -> tuple[Section, ...]:
    """Return a section for each heading of a Markdown file."""
    lines, starts, fenced = text.split("\n"), [0], False
    for row, line in enumerate(lines):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if row and not fenced and _HEADING.match(line):
            starts.append(row)
    spans = (
        _trim_range(lines, a, b - 1) for a, b in zip(starts, (*starts[1:], len(lines)), strict=True)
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


def _split_range(lines: list[str], first: int, last: int) -> Iterator[tuple[int, int]]:
    """Split a range of lines into ranges of at most `_MAX_LINES`.

    Cuts are chosen by the lines' content and not their position, so an edit moves few of them and
    most chunks keep their embeddings.
    """
    first, last = _trim_range(lines, first, last)
    if last - first < _MAX_LINES:
        yield from [(first, last)] if first <= last else []
        return
    margin = (last - first) // 4

    def cut_cost(row: int) -> tuple[bool, bool, int]:
        # Prefer a line of code that follows a blank line. Its checksum breaks ties.
        line = lines[row]
        return not line.strip(), bool(lines[row - 1].strip()), zlib.crc32(line.encode())

    cut = min(range(first + margin, last - margin), key=cut_cost)
    yield from _split_range(lines, first, cut - 1)
    yield from _split_range(lines, cut, last)


def _trim_range(lines: list[str], first: int, last: int) -> tuple[int, int]:
    """Return a range of lines without the blank lines at its ends."""
    while first <= last and not lines[first].strip():
        first += 1
    while first <= last and not lines[last].strip():
        last -= 1
    return first, last
