import gzip
import random

import docx
import pptx
import pytest
from reportlab.lib.pdfencrypt import StandardEncryption

from ingest.files import UnreadableFile, read_file
from tests.ingest.files.make import (
    EQUATION,
    MAKERS,
    SAVED,
    TABLE,
    make_docx,
    make_hwpx,
    make_pdf,
    make_pptx,
    make_xlsx,
    rezipped,
    saved,
    scan,
    write,
    zipped,
)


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
    assert text.left_out == ()


def test_only_the_scanned_pages_of_a_pdf_need_ocr():
    text = read_file("a.pdf", make_pdf([write, scan, lambda canvas: None]))
    assert "주차 안내" in text.markdown
    assert [picture.label for picture in text.pictures] == ["Page 2"]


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
            text = read_file(f"a.{ending}", whole[:cut] + whole[cut + 40 :])
            assert text.markdown or text.pictures
        except UnreadableFile as error:
            refusals.append(str(error))
    assert refusals
    assert all(reason.endswith(".") and ";" in reason for reason in refusals)


def test_files_that_unpack_past_the_limit_are_refused_unparsed():
    package = zipped({"word/document.xml": b" " * (101 * 2**20)})
    for ending in MAKERS:
        with pytest.raises(UnreadableFile, match="more than 100 MB"):
            read_file(f"a.{ending}", package)


def test_an_empty_document_says_that_it_has_no_text():
    with pytest.raises(UnreadableFile, match="no text"):
        read_file("a.docx", saved(docx.Document()))


@pytest.mark.parametrize(("old", "new"), [("doc", "docx"), ("xls", "xlsx"), ("hwp", "hwpx")])
def test_a_new_format_under_its_old_ending_is_read(old, new):
    data = MAKERS[new]()
    assert read_file(f"a.{old}", data) == read_file(f"a.{new}", data)


def test_a_web_page_that_groupware_calls_xls_is_read():
    page = "<html><table><tr><td>이름<td>일수<tr><td>김하늘<td>15</table>".encode("cp949")
    assert read_file("a.xls", page).markdown.endswith("| 김하늘 | 15 |")


def test_pptx_has_automatic_numbers_superscripts_and_equations():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9).text = "X"
    number = '<a:pPr><a:buAutoNum type="alphaLcParenR" startAt="2"/></a:pPr>'
    body = (
        f"<a:p>{number}<a:r><a:t>10</a:t></a:r>"
        '<a:r><a:rPr baseline="30000"/><a:t>2</a:t></a:r></a:p>'
        f'<a:p>{number}<m xmlns="urn:a14">{EQUATION}</m></a:p>'
    )

    def change(name, xml):
        if "slides/slide1" not in name:
            return xml
        xml = xml.replace("<a:p><a:r><a:t>X</a:t></a:r></a:p>", body)
        wrapper = '<mc:AlternateContent xmlns:mc="urn:mc"><mc:Choice><p:sp>'
        return xml.replace("<p:sp>", wrapper).replace(
            "</p:sp>", "</p:sp></mc:Choice></mc:AlternateContent>"
        )

    text = read_file("a.pptx", rezipped(saved(deck), change))
    assert text.markdown == "## Slide 1\n\nb) 10^2\nc) $\\frac{pay}{261}$"


def test_ppt_keeps_tables_with_empty_cells_and_notes():
    text = read_file("a.ppt", gzip.decompress((SAVED / "table.ppt.gz").read_bytes()))
    assert text.title == "Fees"
    assert text.markdown.split("\n\n")[1:] == [
        "| 지역 | Car | Bike |\n| --- | --- | --- |\n| 서울 | 5 |  |\n| 부산 | 7 | 2 |",
        "Notes: Say it twice",
    ]
