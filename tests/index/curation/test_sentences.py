import pytest
from hypothesis import given
from hypothesis import strategies as st

from index.curation.sentences import Sentence, split_sentences


@pytest.mark.parametrize(
    ("markdown", "sentences"),
    [
        (
            "# Leave\n\nIt is 15 days. Ask, e.g. on Monday.",
            ["It is 15 days.", "Ask, e.g. on Monday."],
        ),
        (
            "A line that is\nwrapped.\n\n2. Sign in\n3. Pay",
            ["A line that is wrapped.", "Sign in", "Pay"],
        ),
        ("**Ann** (2026-03-02 09:00 UTC): 연차는 15일입니다. 끝!", ["연차는 15일입니다.", "끝!"]),
        ("| Plan | Price |\n|---|---|\n| Pro | $1.50 |", ["| Plan | Price |", "| Pro | $1.50 |"]),
    ],
)
def test_markdown_is_split_into_what_it_states(markdown, sentences):
    assert split_sentences(markdown) == sentences


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("It costs 30,000 won.", "it costs 30000 won", True),
        ("It takes 1.5 days.", "It takes 15 days.", False),
        ("It costs $5.", "It costs €5.", False),
        ("Wait 1-2 days.", "Wait 12 days.", False),
    ],
)
def test_a_digest_ignores_form_and_keeps_amounts(one, other, is_same):
    assert (Sentence(one).digest == Sentence(other).digest) == is_same


@given(st.lists(st.from_regex(r"[A-Z][a-z]{1,6}( [a-z가-힣]{1,6}){1,4}\.", fullmatch=True)))
def test_a_list_a_quotation_and_a_paragraph_have_the_same_sentences(sentences):
    for prefix, gap in (("", " "), ("- ", "\n"), ("> ", "\n"), ("", "\n\n")):
        assert split_sentences(gap.join(prefix + text for text in sentences)) == sentences
