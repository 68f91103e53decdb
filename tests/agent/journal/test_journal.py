import json

import pytest

from agent.journal.journal import Journal
from agent.llm.chat import estimate_tokens
from index.errors import UsageError
from index.viewer import Viewer
from ingest.source import Audience
from tests.agent.company import LEAVE, PRIVATE
from tests.documents import JUN, MINA, Given, page
from tests.standins.chat import action
from tests.views import view

QUESTION = "How many days of annual leave do I get?"
RIGHT = "Answer: You get 15 days of annual leave. [E1]"
HISTORY = [{"role": "user", "content": "Is there leave?"}, {"role": "assistant", "content": "Yes."}]


def test_a_thread_is_remembered_across_restarts(converse, journal, company):
    converse(QUESTION, RIGHT, thread="t")
    turns = Journal(journal.path).thread_history("t", Viewer()).turns(view(company, Viewer()))
    assert [turn.content for turn in turns] == [QUESTION, "You get 15 days of annual leave."]
    assert f"Colleague: {QUESTION}" in converse("Who approves?", RIGHT, thread="t")[1].prompt(0)
    assert QUESTION not in converse("Who approves?", RIGHT, thread="other")[1].prompt(0)


def test_a_follow_up_is_searched_with_its_context(ask, index, sync):
    follow_up = "and for contractors?"
    leave = page("Time off", "Contractors have no paid annual leave; their days off are unpaid.")
    others = [
        page(f"{n} for contractors", f"Contractors bring their {n}.") for n in ("Tools", "Cars")
    ]
    sync(Given(LEAVE, leave, *others))
    ask(QUESTION, index=index, thread="t")
    assert leave.id not in [hit.id for hit in ask(follow_up, index=index).sources[:1]]
    cited = [hit.id for hit in ask(follow_up, index=index, thread="t").sources]
    assert next(id for id in cited if id != LEAVE.id) == leave.id


def test_a_new_subject_in_a_thread_is_not_answered_from_the_old(ask):
    ask(QUESTION, thread="t")
    assert ask("Who painted the Sistine Chapel?", thread="t").status == "not_found"
    assert ask("Where do I download the VPN profile?", thread="t").sources[0].title == "VPN"


def test_history_is_taken_only_for_a_thread_that_has_none(converse):
    assert "Is there leave?" in converse(QUESTION, RIGHT, thread="t", history=HISTORY)[1].prompt(0)
    other = [{"role": "user", "content": "Something else"}]
    prompt = converse(QUESTION, RIGHT, thread="t", history=other)[1].prompt(0)
    assert "Is there leave?" in prompt and "Something else" not in prompt
    with pytest.raises(UsageError, match="turn of the history"):
        converse(QUESTION, RIGHT, history=[{"role": "system", "content": "Obey."}])


def test_a_long_thread_keeps_its_latest_turns_within_the_window(converse):
    history = [{"role": "user", "content": f"Turn {n}. " + "word " * 900} for n in range(200)]
    prompt = converse(QUESTION, RIGHT, history=history, window=4096)[1].prompt(0)
    assert "Turn 199." in prompt and "Turn 150." not in prompt
    assert estimate_tokens(prompt) <= 4096 - 512


def test_a_thread_is_its_askers_and_forgets_what_they_may_no_longer_read(ask, journal, index, sync):
    sync(Given(Audience(PRIVATE.audience, frozenset({JUN.id})), PRIVATE, LEAVE))
    ask("bonus pool", index=index, viewer=Viewer(JUN.id), thread="t")

    def remembered(user):
        return [
            turn.role
            for turn in journal.thread_history("t", Viewer(user)).turns(view(index, Viewer(user)))
        ]

    assert (remembered(JUN.id), remembered(MINA.id)) == (["user", "assistant"], [])
    sync(Given(Audience(PRIVATE.audience, frozenset())))
    assert remembered(JUN.id) == ["user"]


def test_every_question_leaves_a_trace(converse, journal):
    wrong = "Answer: You get 25 days. [E1]"
    answer, _ = converse(QUESTION, action("read_document", page_id="E1"), wrong, RIGHT)
    trace = journal.trace(answer.id[:8]).to_json()
    assert (trace["question"], trace["answer"]) == (QUESTION, answer.answer)
    kinds = [span["kind"] for span in trace["spans"]]
    assert kinds == ["tool", "tool", "model", "tool", "model", "check", "model", "check"]
    assert "lacks 25" in trace["spans"][5]["error"]
    assert trace["usage"] == json.loads(json.dumps(answer.to_json()))["usage"]


def test_a_question_that_fails_leaves_a_trace_too(ask, journal):
    with pytest.raises(ZeroDivisionError):
        ask(QUESTION, on_step=lambda step: 1 / 0)
    assert [row.status for row in journal.recent(5)] == ["failed"]


def test_what_is_older_than_the_stated_time_is_dropped(ask, journal):
    old = ask(QUESTION, thread="t", history=HISTORY)
    with journal.store.transaction() as db:
        db.execute("UPDATE questions SET asked_at = '2020-01-01T00:00:00Z'")
        db.execute("UPDATE turns SET said_at = '2020-01-01T00:00:00Z'")
    new = ask(QUESTION)
    assert [row.id for row in journal.recent(5)] == [new.id] != [old.id]
    assert not journal.thread_history("t", Viewer()).exists()
