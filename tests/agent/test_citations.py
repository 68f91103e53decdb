import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agent import numbers
from agent.citations import check
from agent.evidence import Casebook
from index.hit import Hit
from tests.agent.company import LEAVE, PARKING, VPN


@pytest.fixture(scope="module")
def checked(analyzer):
    casebook = Casebook()
    for document in (LEAVE, PARKING, VPN):
        casebook.add(Hit.of(document, document.body), searched=True)
    return lambda draft: check(draft, "?", casebook, analyzer)


@pytest.mark.parametrize(
    ("draft", "shown"),
    [
        ("You get 15 days [E1].", "You get 15 days. [1]"),
        ("You get fifteen days. (E1)", "You get fifteen days. [1]"),
        ("You get 15 days【E1】", "You get 15 days [1]"),
        ("You get 15 days of annual leave.", "You get 15 days of annual leave. [1]"),
        ("You get 15 days of leave. [E2]", "You get 15 days of leave. [1]"),
        (f"You get [15 days]({LEAVE.url}).", "You get 15 days. [1]"),
        (
            "Yes. A pass is 30,000 won [E2]. Leave is 15 days [E1].",
            "Yes. A pass is 30,000 won. [1] Leave is 15 days. [2]",
        ),
        (
            "Steps:\n1. Import the profile.\n2. Connect now please, really. [E3]",
            "Steps:\n1. Import the profile.\n2. Connect now please, really. [1]",
        ),
        ("You get 15 days.\n\nSources: [E1] https://made.up/x", "You get 15 days. [1]"),
        (
            "Get it from https://vpn.example.com/profile. [E3]",
            "Get it from `https://vpn.example.com/profile`. [1]",
        ),
        ("Import `profiles[0]` there. [E3]", None),
        ("Jun Park", "Jun Park [1]"),
        ("Ask Jun Park in HR. [E1]", "Ask Jun Park in HR. [1]"),
    ],
)
def test_claims_get_their_numbered_sources(checked, draft, shown):
    result = checked(draft)
    assert (None if result.faults else result.text) == shown


@pytest.mark.parametrize(
    ("draft", "fault"),
    [
        ("You get 16 days. [E1]", "lacks 16"),
        ("주차권은 5만 원입니다. [E2]", "lacks 50000"),
        ("Leave lapses in December. [E1]", "lacks 12"),
        ("For leave ask Sarah in HR. [E1]", "lacks Sarah"),
        ("You get 15 days. [E1]\n\nPets are welcome in every building.", "No evidence supports"),
        ("Sarah handles annual leave. [E1]", "lacks Sarah"),
        ("Dogs are welcome in every building. [E1]", "about something else"),
        ("You get 15 days. [E1]\n\n```sh\nleave --days 40\n```", "No evidence has 40"),
        ("You get 15 days from March 15. [E1]", "lacks the date 03-15"),
        ("Hello!", "cites no evidence"),
    ],
)
def test_what_the_evidence_does_not_hold_is_a_fault(checked, draft, fault):
    assert fault in " ".join(checked(draft).faults)


PIECES = [*"[]()<>`!: \n\\", "[E1]", "evil.example", "https://", "//", "a href=", "leave", "```"]


@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_no_draft_renders_as_a_link_an_image_or_a_tag(checked, pieces):
    html = MarkdownIt().render(checked("".join(pieces)).text)
    assert not re.search(r"<(a|img)\b", html)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("3만 원", [30_000]),
        ("1만 5천 원과 2억 3,000만 원", [15_000, 230_000_000]),
        ("1만2000원", [12_000]),
        ("twenty-five or twelve", [25, 12]),
        ("$4k, 1.5 million and 4,000.50", [4000, 1_500_000, Decimal("4000.5")]),
        ("by March 2 at 17:00", [3, 2, 17]),
        ("May I ask someone, or one of the Marketing team?", []),
    ],
)
def test_numbers_are_read_by_value(text, values):
    assert numbers.claimed(text) == set(map(Decimal, values))


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("5 pm", "17:00"),
        ("17시", "오후 5시"),
        ("2 times", "twice"),
        ("25%", "0.25"),
        ("March 2", "2026.3.2"),
    ],
)
def test_a_figure_may_be_put_another_way(claim, evidence):
    assert numbers.claimed(claim) <= numbers.offered(evidence)


@pytest.mark.parametrize(
    "text",
    ["2026-11-03T10:00", "Nov. 3, 2026", "the 3rd of November", "2026년 11월 3일", "11월3일"],
)
def test_a_date_is_read_by_value(text):
    assert numbers.dates(text) == {(11, 3)}
    assert numbers.dates(text) <= numbers.dates("2026.11.3", True) & numbers.dates("3/11", True)
