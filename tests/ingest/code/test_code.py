import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.code.screening import decode_source_file
from ingest.code.sections import code_sections, prose_sections

SOURCES = {
    "a.py": (
        "import os\nLIMIT = 3\n\n# Why.\n@cache\ndef top(a):\n    def inner(): pass\n\n"
        "class Cart:\n    size = 1\n\n    async def add(self):\n        x = 1\n",
        {"": "1-2", "top": "4-7", "Cart": "9-10", "Cart.add": "12-13"},
    ),
    "a.ts": (
        "/** Doc. */\nexport const sum = (a: number) => {\n  return a;\n};\n"
        "export interface Row {\n  id: string;\n}\n"
        "export default class Cart {\n  @log()\n  add(): void {}\n}\ntype Id = string;\n",
        {"sum": "1-4", "Row": "5-7", "Cart": "8-8", "Cart.add": "9-11", "Id": "12-12"},
    ),
    "a.tsx": ("function View() {\n  return <p>hi</p>;\n}\n", {"View": "1-3"}),
    "a.js": (
        "function* ids() {}\nmodule.exports.run = function () {\n  go();\n};\n"
        "const api = {\n  load() {},\n};\n",
        {"ids": "1-1", "run": "2-4", "": "5-5", "api.load": "6-7"},
    ),
    "A.java": (
        "package a;\npublic class Cart {\n  Cart() {}\n  /** Doc. */\n  @Override\n"
        "  public int size() {\n    return 1;\n  }\n}\n",
        {"": "1-1", "Cart": "2-2", "Cart.Cart": "3-3", "Cart.size": "4-9"},
    ),
    "a.kt": (
        "class Cart(val n: Int) {\n    fun add(x: Int) {\n        println(x)\n    }\n}\n\n"
        "object Shop {\n    val open = true\n}\n\nfun String.shout() = uppercase()\n",
        {"Cart": "1-1", "Cart.add": "2-5", "Shop": "7-9", "shout": "11-11"},
    ),
    "a.go": (
        "package a\n\n// Cart holds.\ntype Cart struct {\n\tn int\n}\n\n"
        "func (c *Cart) Add() {}\n\nfunc New() {}\n",
        {"": "1-1", "Cart": "3-6", "Cart.Add": "8-8", "New": "10-10"},
    ),
    "a.rs": (
        "#[derive(Debug)]\npub struct Row;\n\nimpl<T> Show for Cart<T> {\n    /// Doc.\n"
        "    fn show(&self) {}\n}\n",
        {"Row": "1-2", "Cart": "4-4", "Cart.show": "5-7"},
    ),
}


def lines(first, last):
    return f"{first}-{last}"


@pytest.mark.parametrize("name", SOURCES)
def test_each_definition_is_a_section_with_its_own_lines(name):
    text, expected = SOURCES[name]
    assert {s.name: s.url for s in code_sections(name, text, lines)} == expected


def test_constants_are_defined_where_they_stand_and_locals_are_not():
    sections = code_sections("a.py", SOURCES["a.py"][0], lines)
    assert [s.defines for s in sections] == [
        ("LIMIT",),
        ("top",),
        ("Cart", "Cart.size"),
        ("Cart.add",),
    ]


PIECES = [line for text, _ in SOURCES.values() for line in text.split("\n")] + ["((((", "한글", " "]


@given(st.sampled_from([*SOURCES, "a.rb"]), st.lists(st.sampled_from(PIECES), max_size=150))
def test_every_line_of_even_broken_code_is_kept_under_its_number(name, rows):
    text = "\n".join(rows)
    for sections in (code_sections(name, text, lines), prose_sections(text, lines)):
        kept = [(n, row) for s in sections for n, row in enumerate(s.text.split("\n"), s.line)]
        assert [p for p in kept if p[1].strip()] == [p for p in enumerate(rows, 1) if p[1].strip()]


def test_another_language_is_cut_by_lines_that_an_edit_hardly_moves():
    rows = [f"puts {n}" if n % 7 else "" for n in range(1, 400)]

    def texts(some):
        return {section.text for section in code_sections("a.rb", "\n".join(some), lines)}

    assert max(text.count("\n") for text in texts(rows)) < 50
    assert len(texts([*rows[:200], "puts :new", *rows[200:]]) - texts(rows)) <= 2


def test_deep_nesting_is_no_fault():
    assert code_sections("a.js", "[" * 20_000 + "]" * 20_000, lines)[0].url == "1-1"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp949"])
def test_code_as_windows_saves_it_reads_the_same(encoding):
    text = "# 환불 금액을 계산한다\nx = 1\n"
    assert decode_source_file(text.replace("\n", "\r\n").encode(encoding)) == text
