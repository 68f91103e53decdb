import io
import random
import zipfile
import zlib
from datetime import date

import docx
import openpyxl
import pptx
import pytest
from openpyxl.comments import Comment
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Table

from ingest.files import UnreadableFile, read_file

ROWS = [["지역", "Car", "Bike"], ["서울", "5", "1"], ["", "7", "2"]]
TABLE = "| 지역 | Car | Bike |\n| --- | --- | --- |\n| 서울 | 5 | 1 |\n| 서울 | 7 | 2 |"


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def fill(table):
    table.cell(1, 0).merge(table.cell(2, 0))
    for r, row in enumerate(ROWS):
        for c, text in enumerate(row):
            if text:
                table.cell(r, c).text = text


def make_docx():
    document = docx.Document()
    document.add_heading("주차 안내", 0)
    document.add_heading("Fees", 2)
    paragraph = document.add_paragraph("Pay monthly", style="List Bullet")
    document.add_comment(paragraph.runs, "Checked in May", author="Dana")
    fill(document.add_table(3, 3))
    document.sections[0].footer.paragraphs[0].text = "Internal\tonly"
    return saved(document)


def make_pptx():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "주차 안내"
    fill(slide.shapes.add_table(3, 3, 0, 200, 900, 900).table)
    slide.shapes.add_group_shape().shapes.add_textbox(0, 100, 9, 9).text = "Grouped"
    numbers = CategoryChartData()
    numbers.categories = ["May", "June"]
    numbers.add_series("Cars", (12, 1500000.5))
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 300, 9, 9, numbers)
    slide.notes_slide.notes_text_frame.text = "Say it twice"
    deck.slides.add_slide(deck.slide_layouts[6])
    return saved(deck)


def make_xlsx():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "요금"
    for row in (["Fees"], [], ["Day", "Share", "Zip", "Won"], [date(2026, 3, 2), 0.07, 4524, 1e7]):
        sheet.append(row)
    sheet["B4"].number_format, sheet["C4"].number_format = "0%", "00000"
    sheet["B4"].comment = Comment("Before tax", "Dana")
    book.create_sheet("Empty")
    book.create_sheet("More").append(["Only", True])
    return saved(book)


def paragraph(inside):
    return f"<hp:p><hp:run>{inside}</hp:run></hp:p>"


def section(*paragraphs):
    return (
        '<hs:sec xmlns:hs="http://www.hancom.co.kr/hwpml/2011/section" '
        f'xmlns:hp="http://www.hancom.co.kr/hwpml/2011/paragraph">{"".join(paragraphs)}</hs:sec>'
    )


def make_hwpx():
    def cell(text):
        return (
            f"<hp:tc><hp:subList>{paragraph(f'<hp:t>{text}</hp:t>')}</hp:subList>"
            f'<hp:cellSpan colSpan="1" rowSpan="{1 + (text == "서울")}"/></hp:tc>'
        )

    rows = "".join(f"<hp:tr>{''.join(map(cell, filter(None, row)))}</hp:tr>" for row in ROWS)
    note = f"<hp:footNote><hp:subList>{paragraph('<hp:t>각주</hp:t>')}</hp:subList></hp:footNote>"
    first = f"<hp:t>주차<hp:tab/>안</hp:t><hp:ctrl>{note}</hp:ctrl><hp:t>내</hp:t>"
    return zipped(
        {
            "Contents/section10.xml": section(paragraph("<hp:t>끝</hp:t>")),
            "Contents/section2.xml": section(paragraph(f"<hp:tbl>{rows}</hp:tbl>")),
            "Contents/section0.xml": section(paragraph(first)),
        }
    )


def write(canvas):
    pdfmetrics.registerFont(UnicodeCIDFont("HYSMyeongJo-Medium"))
    canvas.setFont("HYSMyeongJo-Medium", 12)
    canvas.drawString(72, 760, "주차 안내")
    style = [("GRID", (0, 0), (-1, -1), 1, "black"), ("SPAN", (0, 1), (0, 2))]
    table = Table(ROWS, style=[*style, ("FONT", (0, 0), (-1, -1), "HYSMyeongJo-Medium")])
    table.wrapOn(canvas, 400, 400)
    table.drawOn(canvas, 72, 660)
    canvas.setFont("Helvetica", 12)
    for x, side in ((72, "Left"), (320, "Right")):
        canvas.drawString(x, 600, f"{side} one")
        canvas.drawString(x, 586, f"{side} two")


def scan(canvas):
    canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 500, 700)


def make_pdf(pages=(write,), **options):
    canvas = Canvas(io.BytesIO(), **options)
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    return canvas.getpdfdata()


MAKERS = {"docx": make_docx, "pptx": make_pptx, "xlsx": make_xlsx, "hwpx": make_hwpx}


def test_docx_keeps_headings_tables_comments_and_footers():
    text = read_file("a.docx", make_docx())
    assert text.title == "주차 안내"
    for expected in ("## Fees", "Pay monthly", TABLE, "Checked in May", "Internal only"):
        assert expected in text.markdown


def test_pptx_keeps_groups_tables_charts_and_notes():
    text = read_file("a.pptx", make_pptx())
    assert text.title == "주차 안내"
    assert text.markdown.split("\n\n") == [
        "## Slide 1: 주차 안내",
        "Grouped",
        TABLE,
        "|  | May | June |\n| --- | --- | --- |\n| Cars | 12 | 1500000.5 |",
        "Notes: Say it twice",
    ]


def test_xlsx_shows_values_as_people_see_them():
    assert read_file("a.xlsx", make_xlsx()).markdown.split("\n\n") == [
        "## 요금",
        "Fees",
        "| Day | Share | Zip | Won |\n| --- | --- | --- | --- |\n"
        "| 2026-03-02 | 7% | 04524 | 10000000 |",
        "## More",
        "| Only | TRUE |\n| --- | --- |",
        "## Comments and text boxes",
        "Before tax",
    ]


def test_hwpx_keeps_sections_in_order_with_tables_and_notes():
    assert read_file("a.hwpx", make_hwpx()).markdown == f"주차 안내\n\n각주\n\n{TABLE}\n\n끝"


def test_pdf_keeps_korean_tables_and_columns():
    text = read_file("a.pdf", make_pdf())
    assert text.markdown == f"주차 안내\n\n{TABLE}\n\nLeft one\nLeft two\nRight one\nRight two"
    assert text.left_out is None


def test_a_scan_is_refused_and_a_scanned_page_is_named():
    with pytest.raises(UnreadableFile, match="OCR"):
        read_file("a.pdf", make_pdf([scan]))
    text = read_file("a.pdf", make_pdf([write, scan]))
    assert "주차 안내" in text.markdown
    assert "page 2;" in text.left_out


def test_a_pdf_that_only_forbids_printing_is_read():
    protected = make_pdf(encrypt=StandardEncryption("", "owner", canPrint=0))
    assert "Left one" in read_file("a.pdf", protected).markdown


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.pdf", make_pdf(encrypt="open sesame")),
        ("a.docx", bytes.fromhex("d0cf11e0a1b11ae1") + bytes(500)),
        ("a.hwpx", zipped({"META-INF/manifest.xml": "<m><f><encryption-data/></f></m>"})),
    ],
    ids=["pdf", "docx", "hwpx"],
)
def test_an_encrypted_file_says_so(name, data):
    with pytest.raises(UnreadableFile, match="encrypted"):
        read_file(name, data)


@pytest.mark.parametrize("ending", [*MAKERS, "pdf"])
@pytest.mark.parametrize("data", [b"", b"<html>Sign in</html>", zipped({"a": "b"})], ids=range(3))
def test_something_else_under_the_name_is_called_damaged(ending, data):
    with pytest.raises(UnreadableFile, match=f"not really {ending.upper()}"):
        read_file(f"a.{ending}", data)


@pytest.mark.parametrize("ending", [*MAKERS, "pdf"])
def test_damage_anywhere_gives_text_or_one_sentence(ending):
    whole, chance = MAKERS.get(ending, make_pdf)(), random.Random(1)
    refusals = []
    for _ in range(15):
        cut = chance.randrange(len(whole))
        try:
            assert read_file(f"a.{ending}", whole[:cut] + whole[cut + 40 :]).markdown
        except UnreadableFile as error:
            refusals.append(str(error))
    assert refusals
    assert all(reason.endswith(".") and ";" in reason for reason in refusals)


def test_files_that_unpack_past_the_limit_are_refused_unparsed():
    spaces = b" " * (101 * 2**20)
    package = zipped({"word/document.xml": spaces})
    stream = zlib.compress(spaces, 1)
    pdf = (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/MediaBox[0 0 9 9]/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream endobj\n"
        b"trailer\n<</Root 1 0 R>>\n" % (len(stream), stream)
    )
    for name, data in (*((f"a.{ending}", package) for ending in MAKERS), ("a.pdf", pdf)):
        with pytest.raises(UnreadableFile, match="more than 100 MB"):
            read_file(name, data)


def test_an_empty_document_says_that_it_has_no_text():
    with pytest.raises(UnreadableFile, match="no text"):
        read_file("a.docx", saved(docx.Document()))
