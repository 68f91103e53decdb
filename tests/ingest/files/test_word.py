import gzip
from io import BytesIO

import docx
import pytest
from docx.shared import Inches
from PIL import Image

from ingest.files import UnreadableFile, read_file
from ingest.files.notation import numeral
from tests.ingest.files.make import EQUATION, SAVED, as_png, rezipped, saved

W14 = 'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"'
LEVELS = (("decimal", "제%1조", 3), ("decimalEnclosedCircle", "%2", 1), ("ganada", "%3.", 1))


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def para(*runs, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{''.join(runs)}</w:p>"


def item(text, level=0, list=90, more=""):
    place = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list}"/></w:numPr>'
    return para(text if "<" in text else run(text), properties=place + more)


def word_file(*body, levels=LEVELS):
    """Return a document with lists 90 and 91, which share `levels`. The second starts again."""
    definition = "".join(
        f'<w:lvl w:ilvl="{i}"><w:start w:val="{start}"/><w:numFmt w:val="{style}"/>'
        f'<w:pStyle w:val="Numbered{i}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for i, (style, text, start) in enumerate(levels)
    )
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    lists = "".join(
        f'<w:num w:numId="{id}"><w:abstractNumId w:val="90"/>{change}</w:num>'
        for id, change in ((90, ""), (91, restart))
    )
    styles = "".join(
        f'<w:style w:type="paragraph" w:styleId="Numbered{i}"><w:name w:val="heading {i + 1}"/>'
        '<w:pPr><w:numPr><w:numId w:val="90"/></w:numPr></w:pPr></w:style>'
        for i in range(2)
    )

    def change(name, xml):
        if name == "word/numbering.xml":
            abstract = f'<w:abstractNum w:abstractNumId="90">{definition}</w:abstractNum>'
            xml = xml.replace("<w:num ", f"{abstract}<w:num ", 1)
            return xml.replace("</w:numbering>", f"{lists}</w:numbering>")
        if name == "word/styles.xml":
            # Word's several hundred unused styles take most of the time to read.
            return f"{xml[: xml.index('<w:docDefaults')]}{styles}</w:styles>"
        return xml.replace("<w:body>", f"<w:body>{''.join(body)}")

    return rezipped(saved(docx.Document()), change)


def lines(*body, **options):
    markdown = read_file("a.docx", word_file(*body, **options)).markdown
    return [" ".join(line.split()) for line in markdown.splitlines() if line]


def test_numbers_have_their_format_and_go_on_past_paragraphs_and_tables():
    table = f"<w:tbl><w:tr><w:tc>{item('표 안', 1)}</w:tc></w:tr></w:tbl>"
    body = item("목적"), para(run("본문")), item("연차"), item("하나", 1), table
    assert lines(*body, item("육아", 2), item("출장", 2), item("끝"), item("다시", 1)) == [
        *("제3조 목적", "본문", "제4조 연차", "① 하나", "② 표 안"),
        *("가. 육아", "나. 출장", "제5조 끝", "① 다시"),
    ]


def test_a_list_may_start_again_and_a_deleted_item_takes_no_number():
    gone = "<w:del><w:r><w:delText>삭제</w:delText></w:r></w:del>"
    deleted = item(gone, more="<w:rPr><w:del/></w:rPr>")
    body = item("하나"), deleted, item("둘"), item("부칙", list=91), item("경과", list=91)
    assert lines(*body) == ["제3조 하나", "제4조 둘", "제1조 부칙", "제2조 경과"]


def test_headings_get_the_numbers_of_their_styles():
    headings = [(0, "Scope"), (0, "Devices"), (1, "Encryption"), (1, "Loss")]
    body = (para(run(t), properties=f'<w:pStyle w:val="Numbered{n}"/>') for n, t in headings)
    assert lines(*body, levels=(("decimal", "%1", 1), ("decimal", "%1.%2", 1))) == [
        *("# 1 Scope", "# 2 Devices", "## 2.1 Encryption", "## 2.2 Loss")
    ]


@pytest.mark.parametrize(
    ("number", "style", "shown"),
    [
        *((14, "upperRoman", "XIV"), (28, "lowerLetter", "bb"), (15, "ganada", "가")),
        *((21, "decimalEnclosedCircle", "㉑"), (51, "decimalEnclosedCircle", "51")),
        *((3, "chosung", "ㄷ"), (7, "decimalZero", "07"), (0, "upperRoman", "0"), (4, "new", "4")),
    ],
)
def test_numerals(number, style, shown):
    assert numeral(number, style) == shown


def field(data):
    marks = (f'begin"><w:ffData>{data}</w:ffData></w:fldChar', 'end"/')
    begin, end = (f'<w:r><w:fldChar w:fldCharType="{mark}></w:r>' for mark in marks)
    return f"{begin}<w:r><w:instrText> FORMCHECKBOX </w:instrText></w:r>{end}"


def test_boxes_and_choices_show_their_state():
    def control(value):
        box = f'<w14:checkbox {W14}><w14:checked w14:val="{value}"/></w14:checkbox>'
        return f"<w:sdt><w:sdtPr>{box}</w:sdtPr><w:sdtContent>{run('☐')}</w:sdtContent></w:sdt>"

    old = (field(f'<w:checkBox><w:checked w:val="{value}"/></w:checkBox>') for value in (1, 0))
    boxes = (para(box, run(" 항목")) for box in (control(1), control(0), *old))
    entries = '<w:listEntry w:val="서울"/><w:listEntry w:val="부산"/>'
    choice = field(f'<w:ddList><w:result w:val="1"/>{entries}</w:ddList>')
    assert lines(*boxes, para(choice.replace("CHECKBOX", "DROPDOWN"))) == [
        *["[x] 항목", "[ ] 항목"] * 2,
        "부산",
    ]


def test_equations_superscripts_and_fields_are_read_and_hidden_text_is_not():
    raised = '<w:vertAlign w:val="superscript"/>'
    alone = EQUATION.replace("<m:oMath ", "<m:oMathPara ").replace("<m:f>", "<m:oMath><m:f>")
    assert lines(
        para(run("A day is "), EQUATION, run(" before tax.")),
        para(f"{alone}</m:oMathPara>"),
        para(run("10"), run("2", raised), run(" for 500"), run("1", raised)),
        para(f'<w:fldSimple w:instr="REF a">{run("제3조")}</w:fldSimple>', run("x", "<w:vanish/>")),
    ) == [
        r"A day is $\frac{pay}{261}$ before tax.",
        r"$\frac{pay}{261}$",
        "10^2 for 500^1",
        "제3조",
    ]


def test_tracked_changes_read_as_accepted():
    old = "<w:del><w:r><w:delText>13만</w:delText></w:r></w:del>"
    assert lines(para(run("월 "), old, f"<w:ins>{run('17만')}</w:ins>", run("원"))) == ["월 17만원"]


def test_a_large_picture_waits_for_ocr_and_a_logo_does_not():
    document = docx.Document()
    for size in ((80, 40), (900, 300)):
        document.add_picture(BytesIO(as_png(Image.new("L", size))), Inches(1))
    assert [p.label for p in read_file("a.docx", saved(document)).pictures] == ["Picture 1"]


@pytest.fixture
def old_file():
    return gzip.decompress((SAVED / "rules.doc.gz").read_bytes())


def test_doc_has_numbers_and_superscripts_but_no_deleted_text(old_file):
    text = read_file("a.doc", old_file)
    assert text.markdown.split("\n\n") == ["제3조 목적", "월 17만원, 10^2", "제4조 연차", "노트북"]
    assert text.left_out == (
        "Its checkboxes, drop-down lists or equations are not read; save it as .docx.",
    )


def test_a_doc_from_word_95_is_refused_rather_than_garbled(old_file):
    with pytest.raises(UnreadableFile, match="Word 95"):
        read_file("a.doc", old_file.replace(b"\xec\xa5", b"\xdc\xa5", 1))
