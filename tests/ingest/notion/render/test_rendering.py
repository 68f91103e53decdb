"""From the API's JSON to Markdown and typed properties, with no server."""

import json
from dataclasses import replace
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pydantic import TypeAdapter

from index.document import Document, Property
from ingest.notion.records import parse_blocks as slim
from ingest.notion.records import parse_pages as entries
from ingest.notion.records.types import Body, Entry, Record
from ingest.notion.render.documents import Context, render
from ingest.notion.render.inline import Names, row_property
from tests.standins.notion import block, rich, table, text

URL = "https://example.com/a"
PAGE = Entry("0" * 32, "page", "Page", "https://www.notion.so/page", 0)


def slimmed(raw, ids):
    raw = block("paragraph", raw) if isinstance(raw, str) else raw
    own = slim.block({"id": f"{next(ids):032x}"} | raw)
    children = tuple(slimmed(child, ids) for child in raw.get("children", ()))
    return replace(own, children=children)


def events(record, kind="page"):
    return list(render(record, Context("notion:page", kind, record.entry.title), "test"))


def page_of(*blocks):
    ids = count(1)
    return events(Record(PAGE, Body(tuple(slimmed(raw, ids) for raw in blocks))))


def body(*blocks):
    return page_of(*blocks)[0].body


def item(kind, content, *children, **payload):
    return block(kind, content, children, **payload)


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (item("heading_1", "Top", "Folded."), "# Top\n\nFolded."),
        (item("heading_4", "Two\nlines"), "#### Two lines"),
        (item("to_do", "Call", item("to_do", "Dial"), checked=True), "- [x] Call\n  - [ ] Dial"),
        (item("toggle", "More", "Hidden."), "- More\n\n  Hidden."),
        (item("quote", "One\ntwo", "Three."), "> One\n> two\n>\n> Three."),
        (item("callout", "Mind", icon={"type": "emoji", "emoji": "💡"}), "> 💡 Mind"),
        (item("callout", "", "Inside.", icon=None), "> Inside."),
        (item("template", "Add a task", "Blank."), "Add a task\n\nBlank."),
        (
            item("code", "a = 1\n```", language="python", caption=rich("Set a.")),
            "````python\na = 1\n```\n````\n\nSet a.",
        ),
        (block("equation", expression="E=mc^2"), "$$\nE=mc^2\n$$"),
        (block("divider"), "---"),
        (block("table_of_contents"), ""),
        (block("bookmark", url=URL, caption=rich("Docs")), f"{URL}\nDocs"),
        (block("link_preview", url=URL), URL),
        (block("image", external={"url": URL}, caption=rich("Map")), f"Image: [a]({URL})\nMap"),
        (block("audio", file={"url": f"{URL}/a%20b.mp3?X-Amz-Signature=1"}), "Audio: a b.mp3"),
        (
            block("column_list", children=[item("column", None, "L."), item("column", None, "R.")]),
            "L.\n\nR.",
        ),
        (block("tab", children=[item("paragraph", "Mac", "Use brew.")]), "Mac\n\nUse brew."),
        (block("link_to_page", type="comment_id", comment_id="c"), ""),
        (block("child_page", title="Sub"), f"[Sub](https://www.notion.so/{1:032x})"),
        (
            table(["Room", "Code"], ["A|B", "1\n2"], ["C"]),
            "| Room | Code |\n| --- | --- |\n| A\\|B | 1<br>2 |\n| C |  |",
        ),
        ("# of seats: 4\n```", "\\# of seats: 4\n\\```"),
    ],
)
def test_block_as_markdown(raw, expected):
    assert body(raw) == expected


def test_numbers_count_on_and_start_again():
    def step(name, *children):
        return item("numbered_list_item", name, *children)

    assert body(step("A", step("a"), step("b")), step("B"), "Then.", step("C")) == (
        "1. A\n   1. a\n   2. b\n\n2. B\n\nThen.\n\n1. C"
    )


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([text("Be "), text("very ", bold=True, italic=True), text("calm")], "Be ***very*** calm"),
        ([text("주차", bold=True), text("장은")], "주차장은"),
        ([text("10", strikethrough=True), text("12")], "~~10~~12"),
        ([text("a`b", code=True)], "`` a`b ``"),
        ([text("see [1", href=f"{URL} (x)")], f"[see \\[1]({URL}%20%28x%29)"),
        ([text("here", href="/abc")], "[here](https://www.notion.so/abc)"),
        ([{"type": "equation", "equation": {"expression": "x^2"}}], "$x^2$"),
        ([{"type": "mention", "mention": {"type": "new"}, "plain_text": "Soon"}], "Soon"),
        ([text("f", href=f"{URL}?X-Amz-Date=1&X-Amz-Signature=2")], f"[f]({URL})"),
    ],
)
def test_rich_text_as_markdown(runs, expected):
    assert body(block("paragraph", runs)) == expected


@given(st.text("#`~=- \nab", max_size=30))
def test_typed_text_never_becomes_a_heading_or_swallows_the_next_block(typed):
    tokens = MarkdownIt().parse(body(typed, block("heading_2", "Next")))
    assert [token.tag for token in tokens if token.type == "heading_open"] == ["h2"]


def test_unknown_types_are_counted_and_keep_their_text():
    new = block("poll", children=["Option."], title={"label": [text("Lun"), text("ch?")]}, url=5)
    page, *problems = page_of(new, new, block("unsupported", block_type="button"))
    assert page.sections[0].text == "Lunch?\n\nOption."
    assert [p.count for p in problems] == [2, 1]
    assert "poll" in problems[0].reason
    assert "button" in problems[1].reason


def test_unknown_property_type_is_reported_and_keeps_its_text():
    raw = {"object": "page", "id": "1", "properties": {"Mood": {"type": "mood", "mood": "calm"}}}
    page, problem = events(Record(entries.entry(raw)))
    assert page.body == "Mood: calm"
    assert "mood" in problem.reason


DAY = {"start": "2026-03-02", "end": None}
TITLES = [{"type": "title", "title": rich(name)} for name in "AB"]


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("number", 0, ("number", 0)),
        ("checkbox", False, ("checkbox", False)),
        ("email", "a@example.com", ("text", "a@example.com")),
        ("status", {"name": "Done"}, ("select", "Done")),
        ("multi_select", [{"name": "a"}, {"name": "b"}], ("multi_select", ("a", "b"))),
        ("date", DAY | {"end": "2026-03-04"}, ("date", "2026-03-02", "2026-03-04")),
        (
            "date",
            {"start": "2026-03-02T09:00", "time_zone": "Asia/Seoul"},
            ("date", "2026-03-02T09:00", None, "2026-03-02T09:00 (Asia/Seoul)"),
        ),
        ("created_time", "2026-03-02T09:00:00.000Z", ("date", "2026-03-02T09:00:00.000Z")),
        ("created_by", {"id": "u"}, ("people", ("Jun",))),
        ("relation", [{"id": "p"}, {"id": "q"}], ("relation", ("Plan", "Unavailable page"))),
        ("rich_text", [text("Doc", href=URL)], ("text", "Doc", None, f"[Doc]({URL})")),
        ("formula", {"type": "boolean", "boolean": True}, ("checkbox", True)),
        ("formula", {"type": "date", "date": DAY}, ("date", "2026-03-02")),
        ("rollup", {"type": "number", "number": 2.5}, ("number", 2.5)),
        ("rollup", {"type": "array", "array": TITLES}, ("multi_select", ("A", "B"))),
        ("unique_id", {"prefix": "BUG", "number": 7}, ("text", "BUG-7")),
        ("place", {"name": "HQ", "lat": 37.5, "lon": 127}, ("text", "HQ, 37.5, 127")),
        ("files", [{"name": "a.pdf", "file": {"url": URL}}], ("text", "a.pdf")),
        ("formula", {"type": "string", "string": None}, None),
        ("rollup", {"type": "incomplete", "incomplete": {}}, None),
        ("unique_id", {"prefix": None, "number": None}, None),
        ("button", {}, None),
    ],
)
def test_property_is_typed(kind, value, expected):
    cell = entries.cell("P", {"type": kind, kind: value})
    found = row_property(cell, Names({"p": "Plan"}, {"u": "Jun"}))
    assert found == (expected and Property("P", *expected))


@pytest.mark.parametrize("kind", entries.TYPES)
def test_any_property_may_be_null(kind):
    assert row_property(entries.cell("P", {"type": kind, kind: None}), Names()) is None


def test_verification_has_one_name_in_every_language():
    value = {
        "state": "expired",
        "verified_by": {"name": "Jun"},
        "date": DAY | {"end": "2026-04-01"},
    }
    found = row_property(
        entries.cell("인증", {"type": "verification", "verification": value}), Names()
    )
    assert found == Property(
        "Verification", "select", "expired", None, "expired (by Jun until 2026-04-01)"
    )


@pytest.mark.parametrize(
    ("rollup", "results", "expected"),
    [
        ({"type": "number", "number": 40}, [], 40),
        ({"type": "array", "array": []}, TITLES, ("A", "B")),
    ],
)
def test_incomplete_rollup_takes_the_last_answer_of_its_endpoint(rollup, results, expected):
    cut = entries.cell("P", {"type": "rollup", "rollup": {"type": "incomplete"}})
    first = {"results": results[:1], "property_item": {"rollup": {"type": "incomplete"}}}
    last = {"results": results[1:], "property_item": {"rollup": rollup}}
    assert cut.cut
    assert row_property(entries.whole_cell(cut, [first, last]), Names()).value == expected


def plain_texts(raw):
    found = []
    json.loads(json.dumps(raw), object_hook=lambda held: found.append(held.get("plain_text", "")))
    return found


def recorded_record(raw):
    match raw["object"]:
        case "page" | "database" | "data_source":
            return Record(entries.entry(raw))
        case "block":
            return Record(PAGE, Body((slim.block(raw),)))
        case "comment":
            return Record(PAGE, Body(comments=(slim.comment(raw),)))
        case "property_item":
            cell = entries.cell("P", raw)
            return Record(Entry("0", "page", "", "", 0, cells=(cell,)))
    return None


def test_recorded_responses_lose_no_text_and_keep_no_signed_url(shared):
    records, checked = TypeAdapter(Record), 0
    for path in sorted((shared / "notion" / "api-responses").glob("*/*.json")):
        response = json.loads(path.read_text())["response"]
        for raw in response.get("results", [response]):
            if not (record := recorded_record(raw)):
                continue
            stored = records.dump_json(record, exclude_defaults=True)
            kind = "database" if raw["object"] == "data_source" else "page"
            page, *problems = events(records.validate_json(stored), kind)
            assert isinstance(page, Document)
            assert b"X-Amz" not in stored
            assert not [p for p in problems if "does not know" in p.reason], path
            for line in (line for run in plain_texts(raw) for line in run.splitlines()):
                assert line.strip() in page.text, path
                checked += 1
    assert checked > 500
