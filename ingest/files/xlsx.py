"""Excel workbooks: a table for each sheet, with the formulas' last calculated values."""

import io
import re
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from typing import Any

from openpyxl import load_workbook

from ingest.files.contents import FileText, ReadOptions
from ingest.files.package import open_package, require_text, xml_parts
from ingest.files.tables import check_cells, pipe_table


def read(data: bytes, options: ReadOptions) -> FileText:
    package = open_package(data)
    blocks, cells = [], 0

    def rows(sheet: Any) -> Iterator[list[str]]:
        nonlocal cells
        # Some programs declare a wrong size, which would cut the sheet short or pad it.
        sheet.reset_dimensions()
        for row in sheet.iter_rows():
            cells += len(row) or 1
            check_cells(cells)
            yield [_cell_text(cell) for cell in row]

    book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    with closing(book):
        for sheet in book.worksheets:
            if table := pipe_table(rows(sheet)):
                blocks.append(f"## {sheet.title}\n\n{table}")
    remarks = [
        "".join(run.text or "" for run in remark.iterfind(".//{*}t")).strip()
        for part in xml_parts(package, r"xl/(comments/comment|comments|drawings/drawing)\d*\.xml")
        for remark in (*part.iterfind(".//{*}comment"), *part.iterfind(".//{*}p"))
    ]
    if any(remarks):
        blocks += ["## Comments and text boxes", *filter(None, remarks)]
    return FileText(require_text("\n\n".join(blocks)))


def _cell_text(cell: Any) -> str:
    """Return a cell's value as text, roughly as Excel displays it."""
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case int() | float():
            return _format_number(value, cell.number_format or "")
    # Excel writes a carriage return inside a cell this way.
    return str(value).replace("_x000D_", "")


def _format_number(value: float, number_format: str) -> str:
    """Format a number, keeping the percent sign or leading zeros of its Excel number format."""
    if "%" in re.sub(r'"[^"]*"|[\\_].', "", number_format):
        return f"{value * 100:.15g}%"
    if isinstance(value, int):
        # Postal codes and staff numbers keep their zeros through a format such as 00000.
        return str(value).zfill(len(number_format) if not number_format.strip("0") else 0)
    return f"{value:.15g}"
