"""Hashes of these values are stored, so renaming a class or field would make every page change."""

import pytest
from pydantic import TypeAdapter

from index.document import Person
from ingest.notion.live.tree import PageNode
from ingest.notion.records.types import Cell, Entry, Span, digest
from ingest.notion.render.documents import Context
from ingest.notion.render.inline import Names


def test_an_entrys_digest_is_the_released_one():
    tags, ann = Cell("Tags", "multi_select", spans=(Span("x"),)), Person("Ann", "u1")
    url = "https://www.notion.so/a"
    entry = Entry("a" * 32, "page", "주차", url, 1.0, authors=(ann,), cells=(tags,))
    assert digest(entry, "page") == 58656506598288216


def test_a_contexts_digest_is_the_released_one():
    context = Context("notion:a", "page", "주차", names=Names(users={"u1": "Ann"}))
    assert digest(1, 2, context, None) == 17043993954333245


@pytest.mark.parametrize("kind", ["", "page", "database", "data_source", "block"])
def test_a_node_of_any_kind_that_was_ever_stored_loads(kind):
    assert TypeAdapter(PageNode).validate_python({"id": "a", "kind": kind}).kind == kind
