"""Answers with no model."""

import pytest
from markdown_it import MarkdownIt

from agent.answering.excerpts import excerpt
from index.document import Property
from index.search.hit import Hit
from tests.agent.company import LEAVE, PARKING, TASKS
from tests.documents import Given, page

FILLER = "Be kind to those around you at all times. " * 20
STEPS = "1. Open Settings.\n2. Choose Printers.\n3. Add the printer Inkwell."
TABLE = "| Floor | Printer |\n|---|---|\n| 2 | Inkwell |\n| 3 | Quill |"
CODE = "```sh\nprint login\n\nprint add inkwell [1]\n```"


def html(markdown):
    return MarkdownIt().enable("table").render(markdown)


@pytest.mark.parametrize("block", [STEPS, TABLE, CODE], ids=["list", "table", "code"])
def test_a_quote_keeps_its_list_table_or_code(ask, index, sync, block):
    text = f"{FILLER}\n\n## Printers\n\nTo add a printer:\n\n{block}\n\n## Lunch\n\nNoodles."
    sync(Given(page("Office", text), LEAVE, PARKING))
    answer = ask("How do I add a printer?", index=index).answer
    assert html(block) in html(answer)
    assert "Be kind" not in answer and "Noodles" not in answer


@pytest.mark.parametrize("body", ["", "# Holiday calendar", "![](https://files.example/a.png)"])
def test_a_page_with_no_text_is_named_as_such(ask, index, sync, body):
    sync(Given(page("Holiday calendar", body), PARKING))
    answer = ask("Holiday calendar", index=index).answer
    assert answer.endswith("**Holiday calendar** [1]\n_This page has no text._")


def test_a_long_table_is_quoted_from_its_matching_row_under_its_header():
    rows = "\n".join(f"| room {n} | floor {n} |" for n in range(400))
    document = page("Rooms", f"| Room | Floor |\n|---|---|\n{rows}")
    passage = document.body[document.body.index("| room 300") :][:900]
    quoted = html(excerpt(Hit.of(document, passage), document.body))
    assert "<th>Room</th>" in quoted and "<td>room 300</td>" in quoted and "room 2<" not in quoted


def test_quoted_text_cannot_link_or_cite():
    document = page("Trap", "See [this](https://evil.example), <img src=x> and [2].")
    quoted = excerpt(Hit.of(document, document.body), document.body)
    assert "<a" not in html(quoted) and "<img" not in html(quoted) and "\\[2]" in quoted


def test_a_clear_answer_is_not_padded_with_weaker_hits(ask, index, sync):
    weaker = page("Sick leave", "Tell your lead if you need days of sick leave.")
    sync(Given(LEAVE, weaker, PARKING))
    answer = ask("How many days of annual leave do I get?", index=index)
    assert [hit.id for hit in answer.sources] == [LEAVE.id]


@pytest.mark.parametrize(
    ("question", "counted", "rows"),
    [
        ("How many tasks are in progress?", "**2** of the 4 rows", ["Paint", "Wire"]),
        ("Which of Bo's tasks are done?", "**1** of the 4 rows", ["Sand"]),
        ("how many dropped tasks", "**0** of the 4 rows", []),
    ],
)
def test_rows_are_counted_when_the_question_names_a_value(ask, question, counted, rows):
    answer = ask(question)
    assert answer.answer.startswith(counted) and answer.sources[0].id == TASKS.id
    assert [row for row in ("Paint", "Sand", "Wire") if f"- **{row}**" in answer.answer] == rows


def test_a_korean_value_is_named_whatever_its_spacing(ask, index, sync):
    bugs = page(
        "버그", kind="database", properties=(Property("상태", "select", ("진행 중", "완료")),)
    )
    rows = [
        page(f"오류 {n}", kind="row", parent=bugs.id, properties=(Property("상태", "select", s),))
        for n, s in enumerate(("진행 중", "진행 중", "완료"))
    ]
    sync(Given(bugs, *rows))
    assert (
        "상태 = 진행 중에 해당하는 것은 **2개**" in ask("진행중인 버그 몇개야", index=index).answer
    )


def test_a_value_in_a_question_on_another_subject_counts_nothing(ask):
    assert "rows" not in ask("How is annual leave done?").answer
