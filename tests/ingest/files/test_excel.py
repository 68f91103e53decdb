import io

import openpyxl
import pytest
import xlwt
from openpyxl.styles import Font
from openpyxl.utils.datetime import WINDOWS_EPOCH

from ingest.files import read_file
from ingest.files.office.number_formats import format_value
from tests.ingest.files.make import rezipped, saved

DAY = 46461


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (1250.5, '"$"#,##0.00', "$1,250.50"),
        (980, "[$€-407]#,##0.00", "€980.00"),
        (-1250000, '"₩"#,##0', "-₩1,250,000"),
        (42, '#,##0"백만원"', "42백만원"),
        (42000, "#,##0원", "42,000원"),
        (3, 'General"명"', "3명"),
        (5, "#,##0 USD", "5 USD"),
        (123456789.123, "General", "123456789.123"),
        (0.1 + 0.2, "General", "0.3"),
        (0.075, "0.0%", "7.5%"),
        (-0.05, "▲0.0%;▼0.0%", "▼5.0%"),
        (-5, "#,##0_);[Red](#,##0)", "(5)"),
        (-5, "0;[Red]0", "-5"),
        (-0.001, "0.0", "0.0"),
        (0, '_-* #,##0_-;-* #,##0_-;_-* "-"_-;_-@_-', "-"),
        (2.675, "0.00", "2.68"),
        (12345678, '#,##0,,"M"', "12M"),
        (1012345678, "000-0000-0000", "010-1234-5678"),
        (21234567, "[<=9999999]###-####;(0##) ###-####", "(02) 123-4567"),
        (1.5, "# ?/?", "1 1/2"),
        (0.3, "?/8", "2/8"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.5625, "[h]:mm", "37:30"),
        (0.6, "[$-412]AM/PM h:mm", "14:24"),
        (DAY, "m/d/yy", "2027-03-15"),
        (DAY + 0.5, 'yyyy"년" m"월" d"일" (aaa) h:mm', "2027-03-15 (월) 12:00"),
        (DAY, "mmm-yy", "2027-03"),
        ("김하늘", '@"님"', "김하늘님"),
        (7, "@", "7"),
        (7, ";;;", ""),
    ],
)
def test_a_value_reads_as_its_format_shows_it(value, number_format, shown):
    assert format_value(value, number_format, WINDOWS_EPOCH) == shown


def as_xlsx(rows, formats, merged, bold):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell in (cell for row in book.active.iter_rows() for cell in row):
        cell.number_format = formats.get(cell.column - 1, "General")
        cell.font = Font(bold=cell.row - 1 in bold)
    for top, bottom, left, right in merged:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    return saved(book)


def as_xls(rows, formats, merged, bold):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet", cell_overwrite_ok=True)
    for area in merged:
        sheet.merge(*area)
    for r, row in enumerate(rows):
        for c, value in enumerate(row):
            look = f"font: bold {'on' if r in bold else 'off'}"
            sheet.write(r, c, value, xlwt.easyxf(look, formats.get(c, "General")))
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.fixture(params=[as_xlsx, as_xls], ids=["xlsx", "xls"])
def read(request):
    def read(rows, formats=None, merged=(), bold=()):
        data = request.param(rows, formats or {}, merged, bold)
        text = read_file(f"a.{request.param.__name__[3:]}", data).markdown
        return [line for line in text.splitlines()[1:] if line and "---" not in line]

    return read


def test_cells_are_formatted(read):
    rows = [["Fee", "Share", "End", "Used"], [1250.5, 0.15, DAY, 1.5625]]
    formats = dict(enumerate(['"$"#,##0.00', "0%", "yyyy-mm-dd", "[h]:mm"]))
    assert read(rows, formats)[1] == "| $1,250.50 | 15% | 2027-03-15 | 37:30 |"


def test_merged_cells_name_each_row_and_headings_hold_both_levels(read):
    rows = [
        ["2026 실적"],
        ["본부", "지점", "상반기", None, "하반기"],
        [None, None, "매출", "비용", "매출", "비용"],
        ["수도권", "강남", 1, 2, 3, 4],
        [None, "판교", 5, 6, 7, 8],
    ]
    merged = [(0, 0, 0, 5), (1, 2, 0, 0), (1, 2, 1, 1), (1, 1, 2, 3), (1, 1, 4, 5), (3, 4, 0, 0)]
    assert read(rows, merged=merged) == [
        "2026 실적",
        "| 본부 | 지점 | 상반기 매출 | 상반기 비용 | 하반기 매출 | 하반기 비용 |",
        "| 수도권 | 강남 | 1 | 2 | 3 | 4 |",
        "| 수도권 | 판교 | 5 | 6 | 7 | 8 |",
    ]


@pytest.mark.parametrize(
    ("second", "bold", "tables"),
    [
        ([["Desk", "Extension"], ["Mail", 4177]], (), 2),
        ([["Desk", "Owner"], ["Mail", "Dana"]], (0, 3), 2),
        ([["Plover", 4], ["Wren", 6]], (0,), 1),
    ],
    ids=["figures below", "bold", "more rows"],
)
def test_a_second_table_keeps_its_own_headings(second, bold, tables):
    data = as_xlsx([["Room", "Seats"], ["Heron", 12], [], *second], {}, (), bold)
    assert read_file("a.xlsx", data).markdown.count("| --- | --- |") == tables


@pytest.mark.parametrize("id", [31, 55])
def test_a_date_in_a_built_in_korean_format_is_a_date(id):
    data = as_xlsx([["만료"], [DAY]], {0: "0.00"}, (), ())
    data = rezipped(data, lambda name, xml: xml.replace('numFmtId="2"', f'numFmtId="{id}"'))
    assert read_file("a.xlsx", data).markdown.endswith("| 2027-03-15 |")


def test_styles_as_hancell_writes_them_are_read():
    def wrap(name, xml):
        style = '<xf numFmtId="9"/>'
        forms = f'<c:Choice><xf numFmtId="0" own="1"/></c:Choice><c:Fallback>{style}</c:Fallback>'
        wrapped = f'<c:AlternateContent xmlns:c="urn:mc">{forms}</c:AlternateContent>'
        styles = f"<styleSheet><cellXfs><xf/>{wrapped}</cellXfs></styleSheet>"
        return styles if name == "xl/styles.xml" else xml

    data = rezipped(as_xlsx([["비율"], [0.15]], {0: "0.0"}, (), ()), wrap)
    assert read_file("a.xlsx", data).markdown.endswith("| 15% |")


def test_a_formula_that_was_never_calculated_is_reported():
    text = read_file("a.xlsx", as_xlsx([["A", "B"], [1, "=A2*2"]], {}, (), ()))
    assert "sheet Sheet have no saved value" in text.left_out[0]
