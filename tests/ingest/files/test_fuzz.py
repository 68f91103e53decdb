"""Seeded fuzzing of the parts of the readers that are our own. `benchmarks.fuzz` runs it longer."""

from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.datetime import WINDOWS_EPOCH

from ingest.files.layout.continuation import PageBlocks, join_tables
from ingest.files.layout.order import find_blocks, to_markdown
from ingest.files.layout.ruled import Rule
from ingest.files.layout.words import Word
from ingest.files.office.number_formats import format_value
from ingest.files.office.ppt import _find_tables
from ingest.files.office.workbook import render_sheet
from ingest.files.tables import TableCell, filled_cells, merged_table

FORMAT_PARTS = [*'0#?.,%/;@ -ymdhs"\\_*[]E원', "E+", "[h]", "[>5]", "[<0]", "General", "aaa", "16"]
PLACES = st.integers(0, 12).map(lambda step: step * 12.0)
RULES = st.lists(st.tuples(PLACES, PLACES, PLACES), max_size=12).map(
    lambda found: [Rule(at, min(ends), max(ends)) for at, *ends in found]
)


@given(
    st.one_of(st.floats(), st.integers(), st.text(max_size=3)),
    st.lists(st.sampled_from(FORMAT_PARTS), max_size=12).map("".join),
)
def test_any_format_shows_any_value(value, number_format):
    assert len(format_value(value, number_format, WINDOWS_EPOCH)) < 1000


@given(st.lists(st.tuples(st.lists(st.tuples(PLACES, PLACES, PLACES)), RULES, RULES), max_size=2))
def test_layout_loses_no_word(pages):
    laid_out, texts = [], []
    for places, horizontal, vertical in pages:
        words = [
            Word(f"w{len(texts) + i}.", x, x + 1 + width / 4, y, 10)
            for i, (x, y, width) in enumerate(places)
        ]
        texts += [word.text for word in words]
        laid_out.append(PageBlocks(find_blocks(words, horizontal, vertical), 0, 150))
    markdown = to_markdown(join_tables(laid_out))
    assert [text for text in texts if text not in markdown] == []


@given(
    st.lists(st.lists(st.tuples(st.booleans(), st.integers(1, 3), st.integers(1, 3)), max_size=5))
)
def test_a_table_with_any_spans_loses_no_cell(shape):
    rows = [
        [TableCell(f"c{r}.{c}." * filled, *spans) for c, (filled, *spans) in enumerate(row)]
        for r, row in enumerate(shape)
    ]
    markdown = merged_table(rows)
    assert [cell for row in rows for cell in row if cell.text not in markdown] == []


@given(
    st.lists(st.lists(st.sampled_from(["", "", "a", "b", "1", "2.5"]), max_size=5)),
    st.lists(st.tuples(*[st.integers(0, 6)] * 4), max_size=3),
    st.sets(st.integers(0, 6)),
)
def test_a_sheet_loses_no_value(rows, merged, bold):
    markdown = render_sheet("-", filled_cells(rows), merged, bold)
    assert {cell for row in rows for cell in row if cell not in markdown} == set()


RECORDS = st.recursive(
    st.binary(max_size=20),
    lambda inner: st.tuples(
        st.sampled_from([b"\x03\xf0", b"\x04\xf0", b"\x0f\xf0", b"\x0d\xf0", b"\xa0\x0f"]),
        st.lists(inner, max_size=3).map(b"".join),
    ).map(lambda one: b"\x0f\0" + one[0] + len(one[1]).to_bytes(4, "little") + one[1]),
)


@given(RECORDS)
def test_records_that_mark_no_table_give_none(data):
    assert list(_find_tables(memoryview(data))) == []
