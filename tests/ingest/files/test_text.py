import codecs
import inspect
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.files import MAX_FILE_BYTES, FileText, UnreadableFile, decode, read_file, readable
from ingest.files.formats import FORMATS

KOREAN = "주차장은 지하 2층입니다.\n똠방각하, 월 30,000원\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp949"]
)
def test_every_encoding_and_newline_reads_the_same(encoding, newline):
    assert decode(KOREAN.replace("\n", newline).encode(encoding)) == KOREAN


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("네", "cp949"),
        ("※ see note", "cp949"),
        ("Long English text. " * 9000 + "담당: 김하늘", "cp949"),
        ("don’t", "cp1252"),
        ("créée à Zürich – 5 €", "cp1252"),
        ("a � b", "utf-8"),
        ("가가 대가", "utf-16-le"),
    ],
    ids=range(7),
)
def test_short_evidence_tells_encodings_apart(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_utf8_cut_in_the_middle_of_a_letter_keeps_the_rest():
    assert decode("주차장은 지하 2층입니다".encode()[:-1]).startswith("주차장은 지하 2층입니")


def test_repeated_marks_and_padding_are_dropped():
    assert decode(codecs.BOM_UTF8 * 2 + b"hello\x1a") == "hello"
    assert decode(b"hello" + b"\0" * 50) == "hello"


def test_a_stray_nul_does_not_turn_utf8_into_utf16():
    assert decode("주차는 지하 2층\0\nOpen".encode()) == "주차는 지하 2층\nOpen"


def test_binary_data_is_refused():
    with pytest.raises(UnreadableFile, match="binary"):
        read_file("a.txt", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 8)


def test_decomposed_text_is_composed():
    assert read_file("a.txt", unicodedata.normalize("NFD", "휴가").encode()).markdown == "휴가"


@pytest.mark.parametrize(
    ("text", "title", "markdown"),
    [
        ("# Leave\n\nAsk early.\n", "Leave", "Ask early."),
        ("\n\n# C# notes ##\nBody", "C# notes", "Body"),
        ("Leave\n=====\nBody", "Leave", "Body"),
        ("Intro\n\n# Later", None, "Intro\n\n# Later"),
        ("#hashtag", None, "#hashtag"),
        ("---\ntitle: Leave\n---\n# Leave\nBody", "Leave", "Body"),
        ("---\ntitle: Leave\n---\n# Rules\nBody", "Leave", "# Rules\nBody"),
        ("---\ntitle: Leave: how to ask\n---\nBody", "Leave: how to ask", "Body"),
        ("---\ntitle: 1.10\nowner: no\n---\nBody", "1.10", "owner: no\n\nBody"),
        ("---\ntags: [a, b]\n---\n# Leave\nBody", "Leave", "tags: a, b\n\nBody"),
        ("---\nask:\n- text: Book\nlayout: wide\nold: /x/\ndraft: true\n---\n", None, "ask: Book"),
        ('+++\ntitle = "Leave"\n+++\nBody', "Leave", "Body"),
        ("---\n---\nBody", None, "Body"),
        ("---\nJust a rule\n---\nBody", None, "---\nJust a rule\n---\nBody"),
        ("---\ntitle: never closed", None, "---\ntitle: never closed"),
        ("", None, ""),
    ],
)
def test_markdown_gives_its_title_and_keeps_what_people_read(text, title, markdown):
    assert read_file("a.md", text.encode()) == FileText(markdown, title)


def test_yaml_aliases_do_not_multiply():
    levels = [f"k{n}: &k{n} [*k{n - 1}, *k{n - 1}]" for n in range(1, 60)]
    text = "\n".join(["---", "k0: &k0 [word]", *levels, "---"])
    assert len(read_file("a.md", text.encode()).markdown) < 5000


TABLE = "| Name | Tags |\n| --- | --- |\n| 김하늘 | a, b |\n| Dana | c; d |"


@pytest.mark.parametrize(
    "text",
    [
        'Name,Tags\n김하늘,"a, b"\nDana,c; d\n',
        'Name;Tags\n김하늘;a, b\nDana;"c; d"',
        "Name\tTags\n김하늘\ta, b\nDana\tc; d\n",
        'sep=;\nName;Tags\n김하늘;a, b\nDana;"c; d"',
        ',,,\n,Name, Tags,\n\n,김하늘, "a,\nb",\n,Dana,c; d,\n,,,\n',
    ],
)
def test_csv_reads_the_same_however_it_was_saved(text):
    assert read_file("a.csv", text.encode()).markdown == TABLE


def test_titles_above_the_headings_are_not_taken_for_headings():
    text = 'Staff list\nAs of May\n\nName,Tags\n김하늘,"a, b"\nDana,c; d\n'
    assert read_file("a.csv", text.encode()).markdown == f"Staff list\n\nAs of May\n\n{TABLE}"


def test_headings_may_leave_the_corner_empty_and_cells_may_hold_pipes():
    assert read_file("a.csv", b",Q1\nSales,a|b").markdown.splitlines() == [
        "|  | Q1 |",
        "| --- | --- |",
        r"| Sales | a\|b |",
    ]


def test_a_very_long_cell_is_kept():
    assert "x" * 200_000 in read_file("a.csv", b"a,b\n1," + b"x" * 200_000).markdown


def test_a_table_too_large_to_fill_is_refused():
    text = ",".join("h" * 3000) + "\n" + "x\n" * 3000
    with pytest.raises(UnreadableFile, match="5,000,000 table cells"):
        read_file("a.csv", text.encode())


def test_html_keeps_structure_and_drops_code():
    html = """<?xml version="1.0"?><html><head><title>Guide</title><style>p{}</style></head><body>
        <h1>Guide</h1><script>run()</script><p>Use my_name &amp; <a href="https://x.test/">this</a>
        <ol start=3><li>One<li>Two</ol><img alt="Map" src="data:image/png;base64,AAAA">
        <details><summary>More</summary>Hidden</details><!-- remark -->"""
    assert read_file("a.html", html.encode()) == FileText(
        "Use my_name & [this](https://x.test/)\n\n3. One\n4. Two\n\nMap\n\nMore\n\nHidden", "Guide"
    )


def test_merged_cells_stand_under_each_of_their_headings():
    html = """<table><caption>Fees</caption><tr><td>Site<td>Car<td>Bike
        <tr><td rowspan=2>Seoul<td>5<td>1<tr><td colspan=2>free</table>"""
    assert read_file("a.html", html.encode()).markdown == (
        "Fees\n\n| Site | Car | Bike |\n| --- | --- | --- |\n"
        "| Seoul | 5 | 1 |\n| Seoul | free | free |"
    )


def test_a_table_used_for_layout_does_not_swallow_the_table_inside():
    html = "<table><tr><td>Menu<td><table><tr><th>A<th>B<tr><td>1<td>2</table></table>"
    assert read_file("a.htm", html.encode()).markdown == (
        "Menu\n\n| A | B |\n| --- | --- |\n| 1 | 2 |"
    )


def test_endless_nesting_is_refused_and_not_cut_off():
    with pytest.raises(UnreadableFile, match="nested too deeply"):
        read_file("a.html", b"<div>" * 2000 + b"deep")


@pytest.mark.parametrize(
    ("name", "reason"),
    [("a.mp4", "type .mp4"), ("README", "without a type")],
)
def test_other_types_are_refused_with_the_remedy(name, reason):
    assert not readable(name)
    with pytest.raises(UnreadableFile, match=reason):
        read_file(name, b"text")


def test_a_file_over_the_limit_is_refused():
    assert readable("Big.TXT")
    with pytest.raises(UnreadableFile, match="50 MB"):
        read_file("Big.TXT", bytes(MAX_FILE_BYTES + 1))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(st.characters(categories=["Lu", "Ll", "Lo", "Nd"]), min_size=1), st.booleans())
def test_any_marked_unicode_text_comes_back(text, wide):
    assert decode(text.encode("utf-16" if wide else "utf-8-sig")) == text


def test_importing_the_readers_loads_no_parser():
    code = "import sys, ingest.files; print({'bs4', 'yaml', 'pypdfium2', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("format", FORMATS, ids=lambda format: format.module)
def test_every_format_names_a_module_that_reads(format):
    assert list(inspect.signature(format.load().read).parameters) == ["data"]


@pytest.mark.parametrize("korean", ["김하늘", "※ 참고", "담당: 박민아 (서울)"])
def test_an_english_file_with_a_little_korean_is_read_as_cp949(korean):
    text = "Ask the office about parking.\n" * 80 + korean + "\nBadges are at the desk.\n" * 80
    assert decode(text.encode("cp949")) == text


@pytest.mark.parametrize(
    ("text", "headings"),
    [
        (
            "Branch,First half,,Second half,\n,Sales,Cost,Sales,Cost\nOslo,1,2,3,4",
            "Branch | First half Sales | First half Cost | Second half Sales | Second half Cost",
        ),
        (
            "실적\n지점,매출,,,비용,,\n,2025,2026,2027,2025,2026,2027\n판교,1,2,3,4,5,6",
            "지점 | 매출 2025 | 매출 2026 | 매출 2027 | 비용 2025 | 비용 2026 | 비용 2027",
        ),
        (
            "Site,2026,,,\n,H1,,H2,\n,In,Out,In,Out\nOslo,1,2,3,4",
            "Site | 2026 H1 In | 2026 H1 Out | 2026 H2 In | 2026 H2 Out",
        ),
        (",,,(단위: 원)\n품목,수량,단가,금액\n펜,2,500,1000", "품목 | 수량 | 단가 | 금액"),
        ("Name,Score,\n,10,20\nDana,1,2", "Name | Score | "),
        ("Name,Team,\nAnn,HR,new\nDana,IT,", "Name | Team | "),
    ],
    ids=["two levels", "years", "three levels", "a unit above", "figures", "an unnamed column"],
)
def test_a_heading_holds_all_its_levels_and_no_values(text, headings):
    assert f"| {headings} |\n| --- |" in read_file("a.csv", text.encode()).markdown


def test_empty_rows_split_a_csv_only_before_new_headings():
    rooms = "Room,Seats\nHeron,12\n\nPlover,4\nWren,6\n\n\nDesk,Extension\nMail,4177"
    tables = read_file("a.csv", rooms.encode()).markdown.split("\n\n")
    assert [table.count("\n") for table in tables] == [4, 2]


def test_html_shows_boxes_form_values_and_superscripts():
    html = """<p><input type=checkbox checked>Laptop <input type=checkbox>Tablet
        <p>Team:<input value=HR><input type=hidden value=x>
        <select><option>A<option selected>B</select>
        <p>10<sup>2</sup> and 500<sup>1)</sup> on the 1<sup>st</sup>, x<sup>n + 1</sup>"""
    assert [
        " ".join(p.split()) for p in read_file("a.html", html.encode()).markdown.split("\n\n")
    ] == [
        "[x] Laptop [ ] Tablet",
        "Team: HR B",
        "10^2 and 500^1) on the 1st, x^(n + 1)",
    ]


def test_a_markdown_list_may_go_on_after_a_paragraph():
    text = "1. One\n2. Two\n\nA remark.\n\n3. Three"
    assert read_file("a.md", text.encode()).markdown == text
