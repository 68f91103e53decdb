import pytest
from reportlab.platypus import Table

from ingest.files import read_file
from tests.ingest.files.make import make_pdf, scan

RATES = [["Rank", "Hotel", "Meals"], ["Lead", "110", "36"], ["Staff", "", "28"], ["New", "70", "9"]]
ALL = (0, 0), (-1, -1)
GRID = [("GRID", *ALL, 1, "black")]


def markdown(*rows):
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def table(rows, style=GRID, y=600, widths=90):
    def draw(canvas):
        drawn = Table(rows, widths, style=style)
        drawn.wrapOn(canvas, 500, 700)
        drawn.drawOn(canvas, 72, y)

    return draw


def line(text, x=72, y=760):
    return lambda canvas: canvas.drawString(x, y, text)


def page(*parts):
    return lambda canvas: [part(canvas) for part in parts]


def read(*pages):
    return read_file("a.pdf", make_pdf(pages)).markdown


def rule(kind, *area):
    return kind, *(area or ALL), 1, "black"


@pytest.mark.parametrize(
    "style",
    [
        [rule("INNERGRID"), rule("LINEABOVE"), rule("LINEBELOW")],
        [rule("INNERGRID")],
        [rule("LINEABOVE"), rule("LINEBELOW")],
        [rule("LINEBELOW")],
        [rule("LINEABOVE", (0, 0), (-1, 1)), rule("LINEBELOW", (0, -1), (-1, -1))],
        [rule("BOX"), rule("LINEAFTER"), rule("LINEBELOW", (0, 0), (-1, 0))],
        [],
    ],
    ids=["open sides", "inner", "horizontal", "below", "three rules", "vertical", "none"],
)
def test_each_value_is_under_its_heading_however_the_table_is_ruled(style):
    found = read(page(line("Rates"), table(RATES, style), line("Ask first.", y=560)))
    assert found == f"Rates\n\n{markdown(*RATES)}\n\nAsk first."


def test_merged_headings_hold_both_levels():
    rows = [["Rank", "Home", "", "Abroad", ""], ["", *["Hotel", "Meals"] * 2], ["Lead", *"1234"]]
    spans = [("SPAN", (0, 0), (0, 1)), ("SPAN", (1, 0), (2, 0)), ("SPAN", (3, 0), (4, 0))]
    headings = ["Rank", "Home Hotel", "Home Meals", "Abroad Hotel", "Abroad Meals"]
    later = [["Staff", *"5678"]]
    found = read(table(rows, GRID + spans), table(later))
    assert found == f"{markdown(headings, rows[2])}\n\n{markdown(headings, *later)}"


@pytest.mark.parametrize(
    "style", [GRID, [rule("LINEABOVE"), rule("LINEBELOW")]], ids=["grid", "rows"]
)
@pytest.mark.parametrize("numbered", [False, True])
def test_a_table_that_runs_on_keeps_its_headings(style, numbered):
    later = [["Temp", "60", "8"], ["Guest", "50", "7"]]
    pages = [
        page(
            *([line("Handbook", y=790), line(f"- {number} -", 290, 30)] if numbered else []),
            table(rows, style, y),
        )
        for number, (rows, y) in enumerate([(RATES, 80), (later, 720), (later[::-1], 720)], 1)
    ]
    found = read(*pages)
    assert markdown(RATES[0], *later) in found
    assert markdown(RATES[0], *later[::-1]) in found


@pytest.mark.parametrize(
    ("above", "rows"),
    [
        ("", RATES),
        ("", [["Desk", "Phone", "Floor"], ["Mail", "4177", "2"]]),
        ("By year", [["Team", "2025", "2026"], ["HR", "4", "5"]]),
    ],
    ids=["repeated", "other headings", "a caption"],
)
def test_a_table_with_headings_of_its_own_gets_no_others(above, rows):
    found = read(table(RATES, y=80), page(line(above), table(rows, y=660)))
    assert found.endswith(f"\n\n{markdown(*rows)}")


@pytest.mark.parametrize("angle", [90, 180, 270])
@pytest.mark.parametrize("shown_turned", [False, True])
def test_turned_pages_and_sideways_tables_read_upright(angle, shown_turned):
    def draw(canvas):
        canvas.setPageSize((800, 800))
        canvas.setPageRotation(angle * shown_turned)
        canvas.translate(400, 400)
        canvas.rotate(angle)
        canvas.translate(-400, -400)
        page(line("Meet at the north gate.", y=700), table(RATES))(canvas)

    assert read(draw) == f"Meet at the north gate.\n\n{markdown(*RATES)}"


def test_columns_written_line_by_line_are_read_one_after_the_other():
    left = [
        "The canteen will serve breakfast",
        "from next month, starting at half",
        "past seven on each working day,",
    ]
    right = [
        "The car park closes for a week as",
        "its floor is being laid again, so do",
        "use the public one over the road.",
    ]
    lines = (
        line(text, x, 700 - 14 * row)
        for row, pair in enumerate(zip(left, right, strict=True))
        for x, text in zip((72, 300), pair, strict=True)
    )
    assert read(page(*lines)).split() == " ".join((*left, *right)).split()


def test_labels_and_values_are_not_taken_for_columns():
    pairs = [("Name", "Dana Kim"), ("Team", "People"), ("Desk", "Third floor")]
    assert read(table(pairs, [])) == "\n".join(map(" ".join, pairs))


def test_form_values_stand_with_their_labels():
    def draw(canvas):
        for row, label in enumerate(("Supplier:", "Site:", "PIN:")):
            canvas.drawString(72, 700 - 40 * row, label)
        for y, label in ((560, "Urgent"), (520, "Gift")):
            canvas.drawString(95, y, label)
            canvas.acroForm.checkbox(name=label, x=72, y=y - 4, size=16, checked=y == 560)
        form, size = canvas.acroForm, {"x": 150, "width": 200, "height": 20}
        form.textfield(name="a", value="Larkfield", y=694, **size)
        form.choice(name="b", value="2", options=[("Seoul", "1"), ("Busan", "2")], y=654, **size)
        form.textfield(name="c", value="4821", fieldFlags="password", y=614, **size)

    assert read(draw).split("\n\n") == [
        *("Supplier: Larkfield", "Site: Busan", "PIN:", "[x] Urgent", "[ ] Gift")
    ]


def test_letters_printed_twice_and_superscripts_read_as_they_look():
    def draw(canvas):
        for offset, letter in enumerate("55 days"):
            for shift in (0, 0.3):
                canvas.drawString(72 + 6.7 * offset + shift, 700, letter)
        text = canvas.beginText(72, 650)
        text.textOut("Up to 10")
        text.setFont("Helvetica", 8)
        text.setRise(4)
        text.textOut("2")
        canvas.drawText(text)

    assert read(draw) == "55 days\n\nUp to 10^2"


def with_font_map(content, digits):
    """Return a PDF whose font maps its digits to the code points from `digits`."""
    ranges = f"<20> <2F> <0020> <30> <39> <{digits}> <3A> <7E> <003A>"
    cmap = f"1 begincodespacerange <00> <FF> endcodespacerange 3 beginbfrange {ranges} endbfrange"
    streams = "".join(
        f"{number} 0 obj<</Length {len(text)}>>stream\n{text}\nendstream endobj\n"
        for number, text in ((4, f"BT /F 12 Tf 72 700 Td {content} ET"), (5, cmap))
    )
    return (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        "2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F"
        f"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 5 0 R>>>>>>>>endobj\n{streams}"
        "trailer<</Root 1 0 R>>\n"
    ).encode()


def test_digits_with_private_codes_are_read_from_their_actual_text():
    content = "(Due in ) Tj /Span<</ActualText(45)>> BDC (45) Tj EMC ( days) Tj"
    assert read_file("a.pdf", with_font_map(content, "E000")).markdown == "Due in 45 days"


def test_a_page_of_unknown_letters_goes_to_ocr_and_a_few_are_reported():
    many = read_file("a.pdf", with_font_map("(In 2026, leave is 18 days) Tj", "E000"))
    assert (many.markdown, [picture.label for picture in many.pictures]) == ("", ["Page 1"])
    few = read_file("a.pdf", with_font_map(f"(Leave is 8 days{', or so' * 6}) Tj", "E000"))
    assert few.markdown.startswith("Leave is \ufffd days")
    assert "page 1" in few.left_out[0]


def test_a_scan_with_a_text_layer_from_earlier_ocr_is_not_read_again():
    def layer(canvas):
        text = canvas.beginText(72, 700)
        text.setTextRenderMode(3)
        text.textOut("Hidden words")
        canvas.drawText(text)

    found = read_file("a.pdf", make_pdf([page(scan, layer), page(scan, line("A stamp"))]))
    assert found.markdown == "Hidden words\n\nA stamp"
    assert [picture.label for picture in found.pictures] == ["Page 2"]
