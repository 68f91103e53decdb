"""Excel workbooks: the tables of each sheet, with the formulas' last calculated values."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import range_boundaries

from ingest.files.contents import FileText, name_places
from ingest.files.office.number_formats import built_in_format, format_value
from ingest.files.office.package import (
    linked_parts,
    open_package,
    picture,
    pictures_in,
    report_objects,
    xml_parts,
)
from ingest.files.office.workbook import MergedRange, render_sheet
from ingest.files.tables import Row, check_cells

__all__ = ["picture", "read"]

# openpyxl gives neither of these when it reads a sheet row by row, so they are found in the XML.
_MERGED_RANGE = re.compile(rb"<(?:\w+:)?mergeCell ref=[\"']([A-Z]+\d+:[A-Z]+\d+)")
_UNCALCULATED = re.compile(rb'(?<!t="str")><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_NO_VALUES = "Formulas on the sheet {} have no saved value; open the file in Excel and save it."
_STYLES = "xl/styles.xml"
_TRUE = ("1", "true")


@dataclass(frozen=True, slots=True)
class _Style:
    number_format: str = "General"
    is_bold: bool = False


def read(data: bytes) -> FileText:
    package = open_package(data)
    styles = _read_styles(package)
    blocks, uncalculated, cells = [], [], 0
    # openpyxl warns of each feature that it would not write back.
    with warnings.catch_warnings(action="ignore"), closing(_open_workbook(data)) as book:
        for sheet in book.worksheets:
            rows, bold, cells = _read_rows(sheet, styles, cells)
            xml = package.read(sheet._worksheet_path)
            blocks.append(render_sheet(sheet.title, rows, _merged_ranges(xml), bold))
            if _UNCALCULATED.search(xml):
                uncalculated.append(sheet.title)
    remarks = [
        "".join(run.text or "" for run in remark.iterfind(".//{*}t")).strip()
        for part in xml_parts(package, r"xl/(comments/comment|comments|drawings/drawing)\d*\.xml")
        for remark in (*part.iterfind(".//{*}comment"), *part.iterfind(".//{*}p"))
    ]
    if any(remarks):
        blocks += ["## Comments and text boxes", *remarks]
    return FileText(
        "\n\n".join(filter(None, blocks)),
        left_out=(
            *name_places(_NO_VALUES, uncalculated),
            *report_objects(package, r"xl/worksheets/[^/]+", "oleObject|package"),
        ),
        pictures=pictures_in(package, linked_parts(package, r"xl/drawings/[^/]+\.xml", "image")),
    )


def _open_workbook(data: bytes) -> Any:
    """Open a workbook without its styles, on which openpyxl fails if Hancell wrote them."""
    reader: Any = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    reader.archive.NameToInfo.pop(_STYLES, None)
    reader.read()
    return reader.wb


def _read_styles(package: zipfile.ZipFile) -> dict[int, _Style]:
    """Return the styles by the number that cells give them."""
    sheet = next(iter(xml_parts(package, re.escape(_STYLES))), Element(""))
    codes = {
        f.get("numFmtId"): f.get("formatCode") for f in sheet.iterfind("{*}numFmts//{*}numFmt")
    }
    bold = [font.find("{*}b") for font in _list_styles(sheet, "fonts", "font")]
    bold_ids = {str(i) for i, b in enumerate(bold) if b is not None and b.get("val", "1") in _TRUE}
    return {
        number: _Style(
            codes.get(style.get("numFmtId")) or built_in_format(int(style.get("numFmtId", 0))),
            style.get("fontId") in bold_ids,
        )
        for number, style in enumerate(_list_styles(sheet, "cellXfs", "xf"))
    }


def _list_styles(sheet: Element, group: str, name: str) -> Iterator[Element]:
    """Yield a group's items. Hancell wraps some in two forms, of which the last is Excel's."""
    for item in sheet.iterfind(f"{{*}}{group}/*"):
        yield [item, *item.iterfind(f"*/{{*}}{name}")][-1]


def _read_rows(
    sheet: Any, styles: dict[int, _Style], cells: int
) -> tuple[list[Row], set[int], int]:
    """Return a sheet's rows, the indexes of those in bold, and `cells` with its cells added."""
    rows: list[Row] = []
    bold, plain, epoch = set(), _Style(), sheet.parent.epoch
    # Some programs declare a wrong size, which would cut the sheet short or pad it.
    sheet.reset_dimensions()
    for row in sheet.iter_rows():
        cells += len(row) or 1
        check_cells(cells)
        texts, style = {}, plain
        for column, cell in enumerate(row):
            if cell.value is not None:
                style = styles.get(cell._style_id, plain)
                # Excel writes a carriage return inside a cell as _x000D_.
                text = format_value(cell.value, style.number_format, epoch).replace("_x000D_", "")
                texts[column] = text.strip()
        if style.is_bold:
            bold.add(len(rows))
        rows.append({column: text for column, text in texts.items() if text})
    return rows, bold, cells


def _merged_ranges(xml: bytes) -> Iterator[MergedRange]:
    for found in _MERGED_RANGE.finditer(xml):
        left, top, right, bottom = (edge or 1 for edge in range_boundaries(found[1].decode()))
        yield top - 1, bottom, left - 1, right
