from decimal import Decimal

import pytest

from agent.check import numbers
from agent.check.figures import check_figures


def missing(claim, evidence, asked=""):
    return list(check_figures([(claim, [evidence])], asked)[0].missing)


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
        ("3년", "36개월"),
        ("90 minutes", "1.5 hours"),
        ("8시 30분", "(2026-03-10 08:30 KST)"),
        ("$300", "Budget: 300"),
        ("2분기", "2 weeks into the second quarter"),
    ],
)
def test_a_figure_may_be_put_another_way(claim, evidence):
    assert missing(claim, evidence) == []


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("50%", "up to 50 hours"),
        ("twelve months", "12 weeks"),
        ("3달", "3달러"),
        ("30분", "30일"),
        ("25 days", "Last edited 2026-12-25"),
        ("30 days", "(2026-03-10 08:30 KST)"),
        ("3 days", "from March"),
    ],
)
def test_a_figure_in_another_unit_is_another_figure(claim, evidence):
    assert missing(claim, evidence) == [claim]


@pytest.mark.parametrize(
    "text",
    ["2026-11-03T10:00", "Nov. 3, 2026", "the 3rd of November", "2026년 11월 3일", "11월3일"],
)
def test_a_date_is_read_by_value(text):
    assert numbers.dates(text) == {(11, 3)}
    assert numbers.dates(text) <= numbers.dates("2026.11.3", True) & numbers.dates("3/11", True)


@pytest.mark.parametrize(
    ("asked", "evidence", "right", "wrong"),
    [
        ("I spent $450.", "The budget is $2,000.", "$1,550 is left.", "$1,650 is left."),
        ("3박이면?", "1박에 8만 원", "24만 원입니다.", "26만 원입니다."),
        ("After 4 months?", "1.5 days a month", "4 × 1.5 = 6 days", "4 × 1.5 = 5.5 days"),
        ("It is $80.", "We pay 25%.", "You pay $60.", "You pay $65."),
        ("2 of 3?", "", "That is 67%.", "That is 62%."),
        ("2 nights, 3 days", "$90, $20", "2 × $90 + 3 × $20 = $240", "2 × $90 + 3 × $20 = $90"),
        ("", "$10, $25, $40", "$10, $25 and $40: $75.", "$10, $25 and $40: $85."),
        ("I leave on May 20.", "Ask 2 weeks ahead.", "Ask by May 6.", "Ask by May 3."),
        ("5월 4일부터 5월 8일까지", "", "모두 5일입니다.", "모두 17일입니다."),
    ],
)
def test_arithmetic_is_worked_out(asked, evidence, right, wrong):
    assert missing(right, evidence, asked) == []
    assert missing(wrong, evidence, asked)


def test_a_figure_does_not_follow_from_any_two_of_a_page():
    assert missing("You get 20 days.", "15 days, 5 days, 3 days") == ["20 days"]


def test_a_total_may_come_before_its_parts():
    claims = [("It is $240.", []), ("2 × $90 = $180", ["$90"]), ("3 × $20 = $60", ["$20"])]
    results = check_figures(claims, "2 nights and 3 days")
    assert [(result.missing, result.is_computed) for result in results] == [((), True)] * 3


def test_no_figure_follows_from_todays_year_and_the_time_of_an_edit():
    for minute in range(60):
        claim = ("It takes 77 days.", [f"Leave\n2026-12-29T05:{minute:02}:{minute:02}Z"])
        assert check_figures([claim], "Today is 2026-12-29.")[0].missing
