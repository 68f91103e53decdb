import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from index.document import Section
from index.text.chunking import chunk_document
from tests.documents import page

WORDS = "budget office laptop 회의실 주차 deploy invoice 휴가 contract review quarter 보안".split()


def prose(rng, words):
    return " ".join(rng.choice(WORDS) for _ in range(words)).capitalize() + "."


def squeezed(text):
    return re.sub(r"\s", "", text)


class Letters:
    max_tokens = 80

    def count_tokens(self, text):
        return len(text)


@given(st.lists(st.text("ab 한.\n\r#-`>*[]:", max_size=300), max_size=5))
def test_no_text_is_lost_and_every_chunk_fits(texts):
    chunks = chunk_document(page("T", *texts), Letters())
    assert squeezed("".join(chunk.text for chunk in chunks)) == squeezed("".join(texts))
    assert all(len(chunk.passage) <= Letters.max_tokens for chunk in chunks)


@pytest.mark.parametrize(
    "text",
    ["가" * 5000, "x" * 20_000, "word " * 3000, "```\n" + "line = 1\n" * 900 + "```", "🙂" * 3000],
    ids=["hangul", "one word", "one line", "code", "emoji"],
)
def test_text_without_structure_fits_the_real_model(embedder, text):
    chunks = chunk_document(page("Long", text), embedder)
    assert squeezed("".join(chunk.text for chunk in chunks)) == squeezed(text)
    assert max(embedder.count_tokens(chunk.passage) for chunk in chunks) <= embedder.max_tokens


def test_title_and_heading_path_go_with_every_chunk(embedder):
    rng = random.Random(1)
    text = f"# Travel\n\n## Hotels\n\n{prose(rng, 900)}\n\n## Trains\n\n{prose(rng, 300)}"
    chunks = chunk_document(page("Handbook", text, path=("Company", "People")), embedder)
    assert {chunk.header for chunk in chunks[1:-1]} == {"People > Handbook > Travel > Hotels"}
    assert chunks[-1].header == "People > Handbook > Travel > Trains"
    assert chunks[0].text.startswith("# Travel\n\n## Hotels\n\n")


def test_each_heading_of_a_short_page_starts_a_chunk(embedder):
    text = "Intro.\n\n## Cars\n\n### Visitors\n\nLevel B3.\n\n## Bicycles\n\nBack door."
    assert [chunk.text for chunk in chunk_document(page("Parking", text), embedder)] == [
        "Intro.",
        "## Cars\n\n### Visitors\n\nLevel B3.",
        "## Bicycles\n\nBack door.",
    ]


def test_a_comment_in_code_is_not_a_heading(embedder):
    text = "## Setup\n\n```\n# install\n" + "make all\n" * 400 + "```"
    assert {c.header for c in chunk_document(page("Guide", text), embedder)} == {"Guide > Setup"}


def test_every_part_of_a_long_table_has_its_headings(embedder):
    rows = [f"| City {n} | {n * 10} euros |" for n in range(300)]
    head = "| City | Hotel limit |\n| --- | --- |\n"
    chunks = chunk_document(page("Limits", head + "\n".join(rows)), embedder)
    assert len(chunks) > 1
    assert all(chunk.text.startswith(head) for chunk in chunks)
    assert [line for chunk in chunks for line in chunk.text.splitlines()[2:]] == rows


def test_a_title_alone_makes_a_chunk(embedder):
    assert [chunk.passage for chunk in chunk_document(page("Empty"), embedder)] == ["Empty"]


def test_an_overlong_title_is_kept_whole_in_the_text(embedder):
    title = " ".join(f"word{n}" for n in range(700))
    assert "word699" in chunk_document(page(title), embedder)[-1].text


@pytest.mark.parametrize("own_links", [True, False])
def test_one_edited_paragraph_changes_at_most_two_chunks(embedder, own_links):
    rng = random.Random(2)
    paragraphs = [prose(rng, rng.randint(20, 90)) for _ in range(60)]

    def hashes(texts):
        whole = page("P", sections=(Section("\n\n".join(texts)),))
        return {c.hash for c in chunk_document(page("P", *texts) if own_links else whole, embedder)}

    before = hashes(paragraphs)
    for n in range(0, 60, 3):
        edited = [*paragraphs[:n], f"{paragraphs[n]} {prose(rng, 40)}", *paragraphs[n + 1 :]]
        assert 1 <= len(hashes(edited) - before) <= 2


def test_link_targets_are_kept_but_not_embedded(embedder):
    (chunk,) = chunk_document(page("T", "See [the form](https://example.com/a_(b)) now."), embedder)
    assert chunk.passage == "T\nSee the form now."
    assert "https://example.com/a_(b)" in chunk.text
