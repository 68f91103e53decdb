"""Excel 97–2003 workbooks."""

import io
from datetime import datetime
from typing import Any

import xlrd
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

from ingest.files.contents import FileText, encrypted_file_error
from ingest.files.office.number_formats import built_in_format, format_value
from ingest.files.office.workbook import render_sheet
from ingest.files.tables import check_cells, filled_cells


def read(data: bytes) -> FileText:
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            ragged_rows=True,
            on_demand=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise encrypted_file_error() from error
        raise
    epoch = CALENDAR_MAC_1904 if book.datemode else CALENDAR_WINDOWS_1900
    blocks, remarks, cells = [], [], 0
    for number in range(book.nsheets):
        sheet = book.sheet_by_index(number)
        cells += sum(map(sheet.row_len, range(sheet.nrows)))
        check_cells(cells)
        rows = filled_cells([_cell_text(book, c, epoch) for c in row] for row in sheet.get_rows())
        bold = {i for i, row in enumerate(rows) if row and _is_bold(book, sheet.cell(i, max(row)))}
        blocks.append(render_sheet(sheet.name, rows, sheet.merged_cells, bold))
        remarks += [note.text.strip() for note in sheet.cell_note_map.values()]
        book.unload_sheet(number)
    if any(remarks):
        blocks += ["## Comments", *remarks]
    return FileText("\n\n".join(filter(None, blocks)))


def _cell_text(book: Any, cell: Any, epoch: datetime) -> str:
    if cell.value == "":
        return ""
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, ""))
    id = book.xf_list[cell.xf_index].format_key
    number_format = getattr(book.format_map.get(id), "format_str", None) or built_in_format(id)
    value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
    return format_value(value, number_format, epoch)


def _is_bold(book: Any, cell: Any) -> bool:
    font = book.xf_list[cell.xf_index].font_index
    return any(one.bold or one.weight >= 700 for one in book.font_list[font : font + 1])
