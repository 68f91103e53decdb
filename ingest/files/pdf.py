"""PDF: each page's text in the order that it was written, with its ruled tables."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

import pdfplumber
from pdfminer.pdfdocument import PDFEncryptionError
from pdfminer.pdftypes import PDFStream, resolve1
from pdfplumber.page import Page
from pdfplumber.table import Table
from pdfplumber.utils.exceptions import PdfminerException
from pdfplumber.utils.text import extract_words

from ingest.files.contents import MAX_MARKUP_BYTES, FileText, ReadOptions, UnreadableFile
from ingest.files.package import check_markup, encrypted_file_error, require_text
from ingest.files.tables import TableCell, merged_table

# A page with more edges than this is taken for a drawing and not searched for tables, since the
# search is quadratic in their number.
_MAX_EDGES = 3000
# A gap between letters of more than this share of the font size separates two words.
_WORD_GAP = 0.15
# The vertical distance between two words, in text heights, from which a new line starts.
_LINE_GAP = 0.6
# The same distance from which a new paragraph starts.
_PARAGRAPH_GAP = 1.9
# What pdfminer writes for a glyph whose font does not say which letter it is.
_UNKNOWN_GLYPH = re.compile(r"\(cid:\d+\)")


def read(data: bytes, options: ReadOptions) -> FileText:
    try:
        pdf = pdfplumber.open(io.BytesIO(data))
    except PdfminerException as error:
        if any(isinstance(cause, PDFEncryptionError) for cause in error.args):
            raise encrypted_file_error() from error
        raise
    texts, unread = [], []
    with pdf:
        _check_size(pdf.pages, options.max_pages)
        for page in pdf.pages:
            try:
                text = "\n\n".join(filter(None, _blocks(page)))
                is_unread = not text and bool(page.images or page.chars)
            except Exception:  # Skip a damaged page, and read the others.
                text, is_unread = "", True
            page.close()
            texts.append(text)
            if is_unread:
                unread.append(page.page_number)
    return FileText(
        require_text("\n\n".join(filter(None, texts))), left_out=_describe_unread(unread)
    )


def _check_size(pages: list[Page], max_pages: int) -> None:
    """Raise `UnreadableFile` if there are too many pages, or they decompress to too much."""
    if len(pages) > max_pages:
        raise UnreadableFile(f"The file has more than {max_pages:,} pages; split it.")
    size = 0
    for stream in (resolve1(part) for page in pages for part in page.page_obj.contents):
        if isinstance(stream, PDFStream) and stream.rawdata:
            with suppress(zlib.error):
                size += len(zlib.decompressobj().decompress(stream.rawdata, MAX_MARKUP_BYTES + 1))
            check_markup(size)


def _blocks(page: Page) -> Iterator[str]:
    """Yield a page's text and tables as Markdown, in the order that they were written."""
    found = page.find_tables() if len(page.edges) <= _MAX_EDGES else []
    tables = [table for table in found if len(table.rows) > 1 and len(table.columns) > 1]
    cell_chars: dict[tuple[Any, ...], list[Any]] = {
        cell: [] for table in tables for cell in table.cells
    }
    runs = []
    for table, group in groupby(page.chars, lambda char: _assign_to_cell(char, tables, cell_chars)):
        runs.append((table, list(group)))
    done = set()
    for table, chars in runs:
        if table is None:
            yield _text(chars)
        elif table not in done:
            done.add(table)
            yield _table(table, cell_chars)


def _assign_to_cell(
    char: Any, tables: list[Table], cell_chars: dict[Any, list[Any]]
) -> Table | None:
    """Add a character to the cell that it lies in, and return that cell's table, or None."""
    x, y = (char["x0"] + char["x1"]) / 2, (char["top"] + char["bottom"]) / 2
    for table in tables:
        for cell in table.cells:
            if cell[1] <= y < cell[3] and cell[0] <= x < cell[2]:
                cell_chars[cell].append(char)
                return table
    return None


def _table(table: Table, cell_chars: dict[Any, list[Any]]) -> str:
    lefts = {cell[0] for cell in table.cells}
    tops = {cell[1] for cell in table.cells}
    rows = groupby(sorted(table.cells, key=lambda cell: (cell[1], cell[0])), lambda cell: cell[1])
    return merged_table(
        [
            [
                TableCell(
                    _text(cell_chars[cell]),
                    sum(cell[1] <= top < cell[3] for top in tops),
                    sum(cell[0] <= left < cell[2] for left in lefts),
                )
                for cell in row
            ]
            for _, row in rows
        ]
    )


def _text(chars: list[Any]) -> str:
    """Join characters into words, lines and paragraphs.

    Words stay in the order that they were written, which keeps a page's columns apart.
    """
    pieces, last = [], None
    for word in extract_words(chars, use_text_flow=True, x_tolerance_ratio=_WORD_GAP):
        if last:
            gap = abs(word["bottom"] - last["bottom"]) / max(word["height"], last["height"], 1)
            pieces.append(" " if gap < _LINE_GAP else "\n" if gap < _PARAGRAPH_GAP else "\n\n")
        pieces.append(word["text"])
        last = word
    return _UNKNOWN_GLYPH.sub("", "".join(pieces)).strip()


def _describe_unread(pages: list[int]) -> str | None:
    """Return the sentence that reports unread pages, or None if there are none."""
    if not pages:
        return None
    listed = ", ".join(map(str, pages[:10])) + (", …" if pages[10:] else "")
    return f"No text could be read on page {listed}; if that is a scan, run OCR on the file."
