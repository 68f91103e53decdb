import pytest

from ingest.files import UnreadableFile, read_file
from tests.ingest.files.make import paragraph, section, zipped

HEADER = """<head><numbering id="1">
    <paraHead level="1" start="3" numFormat="DIGIT">제^1조</paraHead>
    <paraHead level="2" start="1" numFormat="CIRCLED_DIGIT">^2</paraHead>
    <paraHead level="3" start="1" numFormat="HANGUL_SYLLABLE">^3.</paraHead></numbering>
    <paraPr id="1"><heading type="NUMBER" idRef="1" level="0"/></paraPr>
    <paraPr id="2"><heading type="NUMBER" idRef="1" level="1"/></paraPr>
    <paraPr id="3"><heading type="OUTLINE" idRef="0" level="2"/></paraPr>
    <charPr id="1"><supscript/></charPr><charPr id="2"><strikeout shape="SOLID"/></charPr></head>"""
DELETE, END = "<hp:deleteBegin/>", "<hp:deleteEnd/>"


def text(content, style=0):
    return f'<hp:p paraPrIDRef="{style}"><hp:run><hp:t>{content}</hp:t></hp:run></hp:p>'


def read(*paragraphs):
    parts = {"Contents/header.xml": HEADER, "Contents/section0.xml": section(*paragraphs)}
    return read_file("a.hwpx", zipped(parts))


def test_a_deletion_may_span_runs_paragraphs_and_tables():
    cell = f"<hp:tc><hp:subList>{text('칸')}</hp:subList></hp:tc>"
    found = read(
        text(f"월 {DELETE}130,000원{END}<hp:insertBegin/>170,000원<hp:insertEnd/>을 준다."),
        paragraph(f"<hp:t>{DELETE}택시비는</hp:t></hp:run><hp:run><hp:t>없다.</hp:t>"),
        paragraph(f"<hp:tbl><hp:tr>{cell * 2}</hp:tr></hp:tbl>"),
        text(f"통신비{END}검진은 해마다."),
    )
    assert (found.markdown, found.left_out) == ("월 170,000원을 준다.\n\n검진은 해마다.", ())


def test_a_deletion_without_an_end_is_reported():
    assert "has no end" in read(text(f"앞{DELETE}"), text("뒤")).left_out[0]


def test_paragraphs_have_their_numbers_and_deleted_ones_take_none():
    found = read(
        paragraph('<hp:secPr outlineShapeIDRef="1"/>'),
        *(text("목적", 1), text(f"{DELETE}삭제{END}", 1), text("본문"), text("연차", 1)),
        *(text("하나", 2), text("둘", 2), text("육아", 3), text("출장", 3)),
    )
    assert found.markdown.split("\n\n") == [
        *("제3조 목적", "본문", "제4조 연차", "① 하나", "② 둘", "가. 육아", "나. 출장")
    ]


def test_superscripts_boxes_and_equations_stand_in_their_line():
    styled = '</hp:run><hp:run charPrIDRef="{}"><hp:t>{}</hp:t></hp:run><hp:run>'.format
    boxes = '<hp:checkBtn caption="예" value="CHECKED"/><hp:checkBtn caption="아니오"/>'
    equation = "<hp:equation><hp:script>pay over 261</hp:script></hp:equation>"
    found = read(
        paragraph(f"<hp:t>10</hp:t>{styled(1, 2)}<hp:t> </hp:t>{styled(2, '옛 값')}"),
        paragraph(boxes),
        paragraph(f"<hp:t>일당은</hp:t>{equation}<hp:t>이다.</hp:t>"),
    )
    assert found.markdown.split("\n\n") == [
        *("10^2 ~~옛 값~~", "[x] 예 [ ] 아니오", "일당은 pay over 261 이다.")
    ]


@pytest.fixture
def with_flag(shared):
    """Returns a real HWP 5 file with a flag of its header set."""

    def change(bit):
        data = bytearray((shared / "files" / "table-ko.hwp").read_bytes())
        data[data.index(b"HWP Document File") + 36 + bit // 8] |= 1 << bit % 8
        return bytes(data)

    return change


@pytest.mark.parametrize(("bit", "reason"), [(1, "encrypted"), (2, "배포용"), (4, "encrypted")])
def test_a_locked_hwp_is_refused_with_the_reason(with_flag, bit, reason):
    with pytest.raises(UnreadableFile, match=reason):
        read_file("a.hwp", with_flag(bit))


def test_an_hwp_that_tracks_changes_says_so(with_flag):
    found = read_file("a.hwp", with_flag(14))
    assert "| LMN | OPQ | STR |" in found.markdown
    assert "tracks changes" in found.left_out[0]
