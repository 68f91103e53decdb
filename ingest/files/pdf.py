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
from ingest.files.package import check_markup, encrypted, require_text
from ingest.files.tables import TableCell, merged_table

# Finding tables is quadratic in a page's lines, and a page with more than this is a drawing.
_MAX_EDGES = 3000
# What pdfminer writes for a glyph whose font does not say which letter it is.
_UNKNOWN_GLYPH = re.compile(r"\(cid:\d+\)")


def read(data: bytes, options: ReadOptions) -> FileText:
    try:
        pdf = pdfplumber.open(io.BytesIO(data))
    except PdfminerException as error:
        if any(isinstance(cause, PDFEncryptionError) for cause in error.args):
            raise encrypted() from error
        raise
    texts, unread = [], []
    with pdf:
        _check_size(pdf.pages, options.max_pages)
        for page in pdf.pages:
            try:
                text = "\n\n".join(filter(None, _blocks(page)))
                lost = not text and bool(page.images or page.chars)
            except Exception:  # One damaged page does not cost the others.
                text, lost = "", True
            page.close()
            texts.append(text)
            if lost:
                unread.append(page.page_number)
    return FileText(require_text("\n\n".join(filter(None, texts))), left_out=_left_out(unread))


def _check_size(pages: list[Page], max_pages: int) -> None:
    if len(pages) > max_pages:
        raise UnreadableFile(f"The file has more than {max_pages:,} pages; split it.")
    size = 0
    for stream in (resolve1(part) for page in pages for part in page.page_obj.contents):
        if isinstance(stream, PDFStream) and stream.rawdata:
            with suppress(zlib.error):
                size += len(zlib.decompressobj().decompress(stream.rawdata, MAX_MARKUP_BYTES + 1))
            check_markup(size)


def _blocks(page: Page) -> Iterator[str]:
    found = page.find_tables() if len(page.edges) <= _MAX_EDGES else []
    tables = [table for table in found if len(table.rows) > 1 and len(table.columns) > 1]
    held: dict[tuple[Any, ...], list[Any]] = {cell: [] for table in tables for cell in table.cells}
    runs = []
    for table, group in groupby(page.chars, lambda char: _place(char, tables, held)):
        runs.append((table, list(group)))
    done = set()
    for table, chars in runs:
        if table is None:
            yield _text(chars)
        elif table not in done:
            done.add(table)
            yield _table(table, held)


def _place(char: Any, tables: list[Table], held: dict[Any, list[Any]]) -> Table | None:
    """Put a letter in its cell, if it has one, and name that cell's table."""
    x, y = (char["x0"] + char["x1"]) / 2, (char["top"] + char["bottom"]) / 2
    for table in tables:
        for cell in table.cells:
            if cell[1] <= y < cell[3] and cell[0] <= x < cell[2]:
                held[cell].append(char)
                return table
    return None


def _table(table: Table, held: dict[Any, list[Any]]) -> str:
    lefts = {cell[0] for cell in table.cells}
    tops = {cell[1] for cell in table.cells}
    rows = groupby(sorted(table.cells, key=lambda cell: (cell[1], cell[0])), lambda cell: cell[1])
    return merged_table(
        [
            [
                TableCell(
                    _text(held[cell]),
                    sum(cell[1] <= top < cell[3] for top in tops),
                    sum(cell[0] <= left < cell[2] for left in lefts),
                )
                for cell in row
            ]
            for _, row in rows
        ]
    )


def _text(chars: list[Any]) -> str:
    """Words in writing order, which keeps columns apart. A wide gap starts a paragraph."""
    pieces, last = [], None
    for word in extract_words(chars, use_text_flow=True, x_tolerance_ratio=0.15):
        if last:
            drop = abs(word["bottom"] - last["bottom"]) / max(word["height"], last["height"], 1)
            pieces.append(" " if drop < 0.6 else "\n" if drop < 1.9 else "\n\n")
        pieces.append(word["text"])
        last = word
    return _UNKNOWN_GLYPH.sub("", "".join(pieces)).strip()


def _left_out(pages: list[int]) -> str | None:
    if not pages:
        return None
    listed = ", ".join(map(str, pages[:10])) + (", …" if pages[10:] else "")
    return f"No text could be read on page {listed}; if that is a scan, run OCR on the file."
