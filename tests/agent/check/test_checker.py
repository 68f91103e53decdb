import re
from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agent.check import numbers, units
from agent.check.checker import check
from agent.evidence import EvidenceSet
from index.search.hit import Hit
from tests.agent.company import LEAVE, PARKING, VPN
from tests.documents import page


@pytest.fixture(scope="module")
def checked(analyzer):
    evidence_set = EvidenceSet()
    for document in (LEAVE, PARKING, VPN):
        evidence_set.add(Hit.of(document, document.body), searched=True)
    return lambda draft: check(draft, "?", evidence_set, analyzer)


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
        ("In the HR dept. ask Jun Park. [E1]", "In the HR dept. ask Jun Park. [1]"),
        ("Mr. Park in HR knows of leave. [E1]", "Mr. Park in HR knows of leave. [1]"),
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
        ("You get 15 weeks of annual leave. [E1]", "lacks 15 weeks"),
        ("A parking pass is $30,000. [E2]", "lacks $30,000"),
        ("연차는 15% 입니다. [E1]", "lacks 15%"),
        ("Hello!", "cites no evidence"),
    ],
)
def test_what_the_evidence_does_not_hold_is_a_fault(checked, draft, fault):
    assert fault in " ".join(checked(draft).faults)


def test_a_figure_is_not_borrowed_from_a_page_on_another_subject(analyzer):
    evidence_set = EvidenceSet()
    taxi = page("Taxis", "The company pays for a taxi home after late work.")
    gym = page("Gym", "The company pays 40% of a gym near your home.")
    for document in (taxi, gym):
        evidence_set.add(Hit.of(document, document.body), searched=True)

    def faults(draft):
        return check(draft, "?", evidence_set, analyzer).faults

    assert faults("The company pays 40% of a late taxi.")
    assert not faults("The company pays 40% of a gym.")


@pytest.mark.parametrize(("score", "passes"), [(0.8, True), (0.55, False)])
def test_a_clear_hits_figure_may_be_given_in_the_questions_words(analyzer, score, passes):
    evidence_set, gym = EvidenceSet(), page("Gym", "We refund 40% of membership fees.")
    evidence_set.add(replace(Hit.of(gym, gym.body), score=score), searched=True)
    question = "What share of fitness club fees does the company cover?"
    for figure, is_held in ((40, True), (60, False)):
        draft = f"The company covers {figure}% of fitness club membership fees."
        assert (not check(draft, question, evidence_set, analyzer).faults) is (passes and is_held)


@pytest.mark.parametrize(
    ("question", "draft", "is_silent"),
    [
        ("Is there a pet allowance?", "There is no pet allowance. [E1]", True),
        ("Is there a pet allowance?", "No.", True),
        ("Do interns get a travel allowance?", "Interns get no travel allowance. [E1]", False),
        ("인턴도 교통비를 받나요?", "인턴은 교통비를 받지 않습니다. [E1]", False),
    ],
)
def test_a_doubtful_hits_silence_is_not_a_no(analyzer, question, draft, is_silent):
    evidence_set, travel = EvidenceSet(), page("Travel", "All but interns get a travel allowance.")
    evidence_set.add(replace(Hit.of(travel, travel.body), score=0.55), searched=True)
    faults = check(draft, question, evidence_set, analyzer).faults
    assert ["is silent" in fault for fault in faults] == [True] * is_silent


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
        ("18일", "eighteen days"),
        ("3월 5일", "2026-03-05"),
        ("2026년 3월", "March 2026"),
        ("30,000 won", "3만 원"),
        ("4,000 dollars", "$4k"),
        ("10 percent", "10%"),
        ("3 months", "3개월"),
        ("5 days", "5 business days"),
        ("45 hours", "45-50 hours"),
        ("a 12-week leave", "12 weeks, or 12%"),
        ("1 day", "a day off, and 1 week's notice"),
        ("$300", "Budget: 300"),
        ("2분기", "2 weeks into the second quarter"),
    ],
)
def test_a_figure_may_be_put_another_way(claim, evidence):
    assert numbers.claimed(claim) <= numbers.offered(evidence)
    assert units.mismeasured(claim, [units.measures(evidence)]) == []


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("50%", "up to 50 hours"),
        ("twelve months", "12 weeks"),
        ("3달", "3달러"),
        ("30분", "30일"),
        ("25 days", "Last edited 2026-12-25"),
        ("3 days", "from March"),
    ],
)
def test_a_figure_in_another_unit_is_another_figure(claim, evidence):
    assert units.mismeasured(claim, [units.measures(evidence)]) == [claim]


@pytest.mark.parametrize(
    "text",
    ["2026-11-03T10:00", "Nov. 3, 2026", "the 3rd of November", "2026년 11월 3일", "11월3일"],
)
def test_a_date_is_read_by_value(text):
    assert numbers.dates(text) == {(11, 3)}
    assert numbers.dates(text) <= numbers.dates("2026.11.3", True) & numbers.dates("3/11", True)
