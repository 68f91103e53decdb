import pytest
from hypothesis import given
from hypothesis import strategies as st

from index.links import notion_url
from ingest.notion.export.columns import infer_column
from ingest.notion.export.dates import DateRange, parse_dates
from ingest.notion.export.page import render_body

ID = "0123456789abcdef" * 2
URL = notion_url(ID)


def column(name, *cells):
    return infer_column(name, cells, {}.get, notion_url)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2026년 7월 5일", "2026-07-05", None),
        ("2024년 4월 4일 오전 8:43", "2024-04-04T08:43:00", None),
        ("2024년 4월 4일 오전 12:05", "2024-04-04T00:05:00", None),
        ("2024년 4월 4일 오후 12:05 (GMT+9)", "2024-04-04T12:05:00+09:00", None),
        ("September 17, 2024 1:52 PM", "2024-09-17T13:52:00", None),
        ("@Sep 17, 2020 1:52\u202fPM (PDT)", "2020-09-17T13:52:00", None),
        ("April 23, 2024 → May 22, 2024", "2024-04-23", "2024-05-22"),
        ("2026년 1월 2일 오후 1:00 → 오후 2:30", "2026-01-02T13:00:00", "2026-01-02T14:30:00"),
        (
            "May 2, 2026 9:00 AM (GMT-3:30) → 10:00",
            "2026-05-02T09:00:00-03:30",
            "2026-05-02T10:00:00-03:30",
        ),
        ("2026/07/05 13:00", "2026-07-05T13:00:00", None),
        ("2026. 7. 5.", "2026-07-05", None),
        ("2-May-23", "2023-05-02", None),
    ],
)
def test_korean_and_english_dates_become_iso(text, start, end):
    assert parse_dates(text) == DateRange(start, end)


@pytest.mark.parametrize(
    "text", ["February 30, 2026", "Room 12, 2026", "1.2.10", "13:00", "2026-07-05 launch", "→", ""]
)
def test_what_is_no_date_is_left_alone(text):
    assert parse_dates(text) is None


@pytest.mark.parametrize(
    ("name", "cells", "type", "values"),
    [
        ("n", ["7", "", "-0.25"], "number", [7, None, -0.25]),
        ("n", ["₩1,200,000", "-$5.50", "7%", "1.5E+11"], "number", [1200000, -5.5, 0.07, 15e10]),
        ("n", ["0,25", "1.200,5"], "number", [0.25, 1200.5]),
        ("n", ["01012345678", "+8210", "7"], "text", ["01012345678", "+8210", "7"]),
        ("n", ["1234567890123456789"], "text", ["1234567890123456789"]),
        ("n", ["1200.5", "-7,25", "(3)", "4-"], "number", [1200.5, -7.25, -3, -4]),
        ("n", ["1200.5", "7,25", "1,234"], "text", ["1200.5", "7,25", "1,234"]),
        ("n", ["Yes", "No", ""], "checkbox", [True, False, None]),
        ("n", ["May 2, 2026", "46145"], "date", ["2026-05-02", "2026-05-03"]),
        ("n", ["01/02/2026", "25/02/2026"], "date", ["2026-02-01", "2026-02-25"]),
        ("n", ["01/02/2026", "02/25/2026"], "date", ["2026-01-02", "2026-02-25"]),
        ("n", ["Red", "Red", "Blue"], "select", ["Red", "Red", "Blue"]),
        ("n", ["Red, Blue", "Red"], "multi_select", [("Red", "Blue"), ("Red",)]),
        ("n", ["Call, then write.", "Wait"], "text", ["Call, then write.", "Wait"]),
        ("담당자", ["김하늘, Dana Ruiz"], "people", [("김하늘", "Dana Ruiz")]),
        (
            "n",
            [f"A, b (c) (../A%20(c)%20{ID}.md), D ({URL}?pvs=21)"],
            "relation",
            [("A, b (c)", "D")],
        ),
        ("n", [f"../Old%20way%20{ID}.md"], "relation", [("Old way",)]),
        ("n", [f"Ask Kim (Kim%20{ID}.md) first"], "text", [f"Ask Kim ({URL}) first"]),
        ("n", ["../a.pdf, Row/%25ED%2591%259C.png"], "text", ["a.pdf, 표.png"]),
        ("n", ["https://x.test/a.pdf?X-Amz-Signature=1"], "text", ["https://x.test/a.pdf"]),
    ],
)
def test_a_column_takes_the_type_that_fits_all_of_its_values(name, cells, type, values):
    found = column(name, *cells)
    assert found.heading.type == type
    assert [value.value for value in found.values] == values


def test_dates_and_numbers_are_still_shown_as_written():
    assert column("n", "2026년 7월 5일").values[0].text == "2026년 7월 5일"
    assert column("n", "₩30,000").values[0].text == "₩30,000"


def test_dates_that_could_be_day_first_or_month_first_stay_text():
    found = column("Due", "01/02/2026", "03/04/2026")
    assert (found.heading.type, found.ambiguous) == ("text", True)


@pytest.mark.parametrize(
    ("written", "rendered"),
    [
        (f"[A (b)](X%20(y)/A%20(b)%20{ID}.md).", f"[A (b)]({URL})."),
        (f"(see [1) A](1)%20A%20{ID}.md))", f"(see [1) A]({URL}))"),
        (f"[[팀] A](#tag%20{ID}_all.csv)[B](B%20{ID}.md#top)", f"[[팀] A]({URL})[B]({URL})"),
        ("[plan(v1.2).pdf](Home/plan(v1.2).pdf) is due", "plan(v1.2).pdf is due"),
        ("![Floor map](Home/a.png)\n\n![image.png](image.png)", "Floor map"),
        ("![](data:image/png;base64,AAAA)Text", "Text"),
        ('<aside>\n<img src="https://x.test/i.svg" width="40px" /> Note\n\n</aside>', "Note"),
        ("[f](https://x.test/f.pdf?X-Amz-Date=1&X-Amz-Signature=2)", "[f](https://x.test/f.pdf)"),
    ],
)
def test_links_lead_to_live_pages_and_markup_is_dropped(written, rendered):
    assert render_body(written, notion_url) == rendered


@pytest.mark.parametrize(
    "text",
    [
        "[site](example.com) and [w](https://x.test/a_(b).html)",
        "`[a](docs/a.pdf)`",
        "```\n[a](docs/a.pdf)\n<aside>\n```",
    ],
)
def test_other_links_and_code_stay_as_written(text):
    assert render_body(text, notion_url) == text


@given(st.lists(st.text("0123456789,.-/:%→년월일 (May)", max_size=16).map(str.strip), max_size=4))
def test_no_value_is_lost_whatever_the_type(cells):
    for cell, value in zip(cells, column("n", *cells).values, strict=True):
        assert set(cell) - set(", ") <= set(value.text)
