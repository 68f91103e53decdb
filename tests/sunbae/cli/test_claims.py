"""`sunbae eval --claims`."""

import json

import pytest

from sunbae.reports.claims import check_case, read_claim_cases
from tests.standins.chat import Chat, verdicts

CASE = {
    "id": "a",
    "question": "How much leave?",
    "evidence": [{"key": "E2", "title": "Leave", "edited": "2026-03-01", "text": "15 days."}],
    "answer": "You get 15 days [E2].",
    "verdict": "keep",
}
WRONG = CASE | {"id": "b", "answer": "You get 16 days [E2].", "verdict": "stop", "wrong": "16"}


@pytest.fixture
def file_of(tmp_path):
    def write(*cases):
        (file := tmp_path / "claims.jsonl").write_text("\n".join(map(json.dumps, cases)))
        return file

    return write


def test_it_prints_what_would_be_delivered_and_needs_no_index(cli, home, file_of):
    result = cli("eval", "--claims", file_of(CASE, WRONG), "--json")
    assert result.lines == [
        {"id": "a", "delivered": "You get 15 days [1]."},
        {"id": "b", "delivered": ""},
    ]
    assert "arrive whole: 1 of 1" in result.err and "stopped: 1 of 1" in result.err
    assert not list(home.iterdir())


@pytest.mark.parametrize("table", ["llm", "llm.check"])
def test_it_uses_the_judge_of_the_settings(cli, home, file_of, table):
    with Chat(verdicts("contradicted")) as chat:
        (home / "sunbae.toml").write_text(f'[{table}]\nbase_url = "{chat.base_url}"\nmodel = "m"')
        assert cli("eval", "--claims", file_of(CASE), "--json").json["delivered"] == ""
        assert cli("eval", "--claims", file_of(CASE), "--json", "--model", "none").json["delivered"]


def test_a_bad_case_is_named_by_its_line(cli, file_of):
    result = cli("eval", "--claims", file_of(CASE, CASE | {"evidence": [{"key": "x"}]}))
    assert result.status == 2 and "line 2: evidence.0.key is wrong" in result.err
    assert cli("eval").status == 2


def test_every_case_that_code_can_decide_is_decided_rightly(shared):
    cases = [case for case in read_claim_cases(shared / "answers" / "claims.jsonl") if case.exact]
    assert len(cases) > 80
    assert [case.id for case in cases if not check_case(case, judge=None).is_right] == []
