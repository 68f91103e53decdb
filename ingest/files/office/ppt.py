"""PowerPoint 97–2003 decks.

A table is stored as a group of text boxes, which office-oxide gives as paragraphs. The boxes'
positions are read here, to put those paragraphs back into rows and columns.
"""

import struct
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from bs4 import BeautifulSoup, Tag

from ingest.files.contents import FileText
from ingest.files.office.binary_office import list_pictures, picture, read_html, read_outline
from ingest.files.office.package import read_stream
from ingest.files.text.html import convert, parse

__all__ = ["picture", "read"]

# Record types of [MS-PPT] and [MS-ODRAW].
_GROUP, _SHAPE, _POSITION, _MORE_OPTIONS, _TEXT_BOX = 0xF003, 0xF004, 0xF00F, 0xF122, 0xF00D
_TEXT_ENCODINGS = {0x0FA0: "utf-16-le", 0x0FA8: "latin-1"}
_TABLE_OPTION = 0x039F
_HEADER = struct.Struct("<HHI")


@dataclass(frozen=True, slots=True)
class _Cell:
    text: str
    left: int
    top: int
    right: int
    bottom: int


def read(data: bytes) -> FileText:
    page = read_html(data, "ppt")
    stream = read_stream(data, "PowerPoint Document")
    _restore_tables(page, list(_find_tables(memoryview(stream))))
    for notes in page.select("aside.speaker-notes > p:first-child"):
        notes.insert(0, "Notes: ")
    for rule in page.find_all("hr"):
        rule.decompose()
    title = page.h1.get_text() if page.h1 else None
    return FileText(convert(page), title, pictures=list_pictures(read_outline(data, "ppt")))


def _records(data: memoryview) -> Iterator[tuple[int, bool, memoryview]]:
    """Yield each record's type, whether it holds other records, and its content."""
    end = 0
    while end + _HEADER.size <= len(data):
        version, kind, size = _HEADER.unpack_from(data, end)
        start, end = end + _HEADER.size, end + _HEADER.size + size
        yield kind, version & 0xF == 0xF, data[start:end]


def _find_tables(data: memoryview) -> Iterator[list[_Cell]]:
    """Yield the cells of every table, in the order that they are stored."""
    for kind, is_container, content in _records(data):
        if kind == _GROUP:
            shapes = [
                {part: body for part, _, body in _records(shape)}
                for part, _, shape in _records(content)
                if part == _SHAPE
            ]
            options = bytes(shapes[0].get(_MORE_OPTIONS, b"")) if shapes else b""
            if any(id == _TABLE_OPTION for id, _ in struct.iter_unpack("<HI", _whole(options, 6))):
                yield [cell for shape in shapes[1:] if (cell := _read_cell(shape))]
        if is_container:
            yield from _find_tables(content)


def _whole(data: bytes, size: int) -> bytes:
    return data[: len(data) // size * size]


def _read_cell(shape: dict[int, memoryview]) -> _Cell | None:
    """Return a shape's text and position, or None if it is one of the table's lines."""
    if _TEXT_BOX not in shape or _POSITION not in shape:
        return None
    text = "".join(
        str(content, _TEXT_ENCODINGS[kind], "replace")
        for kind, _, content in _records(shape[_TEXT_BOX])
        if kind in _TEXT_ENCODINGS
    )
    return _Cell(" ".join(text.split()), *struct.unpack_from("<4i", shape[_POSITION]))


def _restore_tables(page: BeautifulSoup, tables: list[list[_Cell]]) -> None:
    """Replace each run of paragraphs that spells out a table's cells with that table.

    A file may keep earlier versions of a slide. Their tables match no paragraphs.
    """
    starts: defaultdict[str, list[Tag]] = defaultdict(list)
    for paragraph in page.find_all("p"):
        starts[_letters(paragraph.get_text())[:1]].append(paragraph)
    for cells in tables:
        wanted = _letters("".join(cell.text for cell in cells))
        for first in starts[wanted[:1]] if wanted else ():
            if first.parent and (run := _spell_out(first, wanted)):
                first.insert_before(*parse(_table_html(cells)).find_all("table"))
                for paragraph in run:
                    paragraph.extract()
                break


def _spell_out(first: Tag, wanted: str) -> list[Tag]:
    """Return the elements from `first` whose text together is `wanted`, or none if it is not."""
    run, done = [], 0
    following = (one for one in first.next_siblings if isinstance(one, Tag))
    element: Tag | None = first
    while element and wanted.startswith(text := _letters(element.get_text()), done):
        run.append(element)
        done += len(text)
        if done == len(wanted):
            return run
        element = next(following, None)
    return []


def _table_html(cells: list[_Cell]) -> str:
    lefts, tops = sorted({cell.left for cell in cells}), sorted({cell.top for cell in cells})
    rows: dict[int, list[str]] = {top: [] for top in tops}
    for cell in sorted(cells, key=lambda cell: cell.left):
        # A unit less, since neighbouring cells may overlap by the rounding of their edges.
        height = bisect_left(tops, cell.bottom - 1) - bisect_left(tops, cell.top)
        width = bisect_left(lefts, cell.right - 1) - bisect_left(lefts, cell.left)
        rows[cell.top].append(f'<td rowspan="{height}" colspan="{width}">{escape(cell.text)}')
    return f"<table>{''.join('<tr>' + ''.join(row) for row in rows.values())}</table>"


def _letters(text: str) -> str:
    return "".join(text.split())
