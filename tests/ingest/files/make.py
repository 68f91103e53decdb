"""Small office files for the tests. Their content is fiction."""

import io
import zipfile
from datetime import date
from pathlib import Path

import docx
import openpyxl
import pptx
import pytest
from openpyxl.comments import Comment
from PIL import Image, ImageDraw, ImageFont
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Table

# Files in the old formats, which no Python library writes. LibreOffice 7.4 saved them.
SAVED = Path(__file__).with_name("saved")
EQUATION = (
    '<m:oMath xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"><m:f>'
    "<m:num><m:r><m:t>pay</m:t></m:r></m:num><m:den><m:r><m:t>261</m:t></m:r></m:den>"
    "</m:f></m:oMath>"
)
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


FONT = Path("/usr/share/fonts/truetype/nanum/NanumGothic.ttf")


def draw_text(*lines, size=(900, 300)):
    """Return a picture of these lines, as a scanner or a screenshot would give it."""
    if not FONT.exists():
        pytest.skip("needs a Korean font: apt install fonts-nanum")
    image = Image.new("L", size, 255)
    ImageDraw.Draw(image).text(
        (30, 30), "\n".join(lines), 0, ImageFont.truetype(FONT, 28), spacing=18
    )
    return image


def as_png(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def scanned(*lines):
    """Return a page for `make_pdf` that shows these lines only as a picture."""
    return lambda canvas: canvas.drawImage(ImageReader(draw_text(*lines)), 50, 500, 450, 150)


def rezipped(data, change):
    """Return a ZIP-based file with each part's text passed through `change(name, text)`."""
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        parts = {name: package.read(name) for name in package.namelist()}
    return zipped({n: change(n, p.decode()) if n.endswith(".xml") else p for n, p in parts.items()})
