import asyncio
import json
import re

import pytest

from agent.asking import ask
from agent.choosing import choose_model
from agent.prompt import estimate_tokens
from agent.settings import AgentSettings, LlmSettings
from index.access import Viewer
from index.errors import UsageError
from tests.agent.company import BILLING, LEAVE, LONG, PARKING
from tests.standins.chat import Chat
from tests.standins.server import Response

QUESTION = "How many days of annual leave do I get?"
RIGHT = "Answer: You get 15 days of annual leave. [E1]"
OPENING = ["search_document", "search_slack"]


def action(tool, **args):
    return f"Thought: I need more.\nAction: {tool}\nAction Input: {json.dumps(args)}"


def tools(answer):
    return [step.tool for step in answer.steps]


def quotes(company, question):
    return ask(question, company, Viewer(), None, AgentSettings())


def test_a_search_has_run_before_any_answer(converse):
    answer, chat = converse(QUESTION, RIGHT)
    assert (answer.status, answer.mode, tools(answer)) == ("answered", "react", OPENING)
    assert answer.answer == "You get 15 days of annual leave. [1]"
    assert [hit.id for hit in answer.sources] == [LEAVE.id]
    assert "[SEARCH DOCUMENT]: Found 5 results." in chat.prompt(0)
    assert LEAVE.body in chat.prompt(0)
    assert chat.requests[0].json["stop"] == ["\nObservation:"]
    assert (answer.usage.calls, answer.usage.prompt_tokens) == (1, 100)


def test_the_model_reads_on_and_cites_what_it_read(converse):
    def cite_thread(body):
        key = re.search(r"\[E\d+\]", body["messages"][-1]["content"])[0]
        return f"Thought: Done.\nAnswer: Void the invoice and issue a new one {key}."

    read = action("get_slack_thread_conversations", permalink=BILLING.sections[1].url)
    answer, _ = converse("A wrong invoice went out", read, cite_thread)
    assert tools(answer) == [*OPENING, "get_slack_thread_conversations"]
    assert [hit.url for hit in answer.sources] == [BILLING.url]


def test_each_step_is_shown_before_the_next_request(company):
    with Chat(action("read_document", page_id="E1"), RIGHT) as chat:
        model, seen = choose_model(LlmSettings(base_url=chat.base_url, model="m"), {}), []
        ask(
            QUESTION,
            company,
            Viewer(),
            model,
            AgentSettings(),
            lambda _: seen.append(len(chat.requests)),
        )
    assert seen == [0, 0, 1]


def test_an_invented_observation_is_dropped_and_the_real_tool_runs(converse):
    invented = action("read_document", page_id="E1") + "\nObservation: 99 days\nAnswer: 99 days."
    answer, chat = converse(QUESTION, invented, RIGHT)
    assert tools(answer) == [*OPENING, "read_document"]
    assert "99 days" not in chat.prompt(1) + answer.answer


def test_an_invented_link_or_key_never_reaches_the_user(converse):
    reply = (
        "Answer: You get [15 days](https://evil.example/a) of leave [E77] https://evil.example/b"
    )
    answer, _ = converse(QUESTION, reply)
    assert answer.answer == "You get 15 days of leave [1]"
    assert [hit.id for hit in answer.sources] == [LEAVE.id]


def test_a_repeated_action_is_told_so_and_then_must_answer(converse):
    again = action("search_document", query=QUESTION, k=5)
    answer, chat = converse(QUESTION, again, RIGHT)
    assert "already made" in answer.steps[-1].observation
    assert "already made" in chat.prompt(1) and "Action Input" not in chat.prompt(1)
    assert (answer.mode, answer.usage.calls) == ("react", 2)


def test_the_last_request_of_the_budget_answers_from_the_evidence(converse):
    searches = [action("search_document", query=f"leave {n}") for n in range(2)]
    answer, chat = converse(QUESTION, *searches, RIGHT, max_requests=3)
    assert LEAVE.body in chat.prompt(2) and "Action Input" not in chat.prompt(2)
    assert (answer.mode, answer.usage.calls) == ("react", 3)


def test_a_model_that_only_ever_searches_ends_in_quotes_within_the_budget(converse):
    answer, chat = converse(QUESTION, *(action("search_slack", query=str(n)) for n in range(30)))
    assert (answer.mode, len(chat.requests)) == ("quotes", 12)
    assert answer.sources[0].id == LEAVE.id


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        ("", "neither an Action nor an Answer"),
        ("Thought: hmm", "neither an Action nor an Answer"),
        ("Action: search_document\nAction Input: leave", "one JSON object"),
        (action("delete_everything"), "no such tool"),
        (action("search_document", query="x", k="many"), "k: Input should be a valid integer"),
        (action("search_document", self="x", args=1), "Call search_document(query, k=5"),
    ],
)
def test_a_mistake_is_explained_to_the_model(converse, reply, told):
    answer, chat = converse(QUESTION, reply, RIGHT)
    assert told in chat.requests[1].json["messages"][-1]["content"]
    assert answer.mode == "react"


def test_an_unsupported_answer_gets_one_repair(converse):
    answer, chat = converse(QUESTION, "Answer: You get 25 days of annual leave. [E1]", RIGHT)
    assert "lacks 25" in chat.prompt(1)
    assert "15 days" in answer.answer and answer.mode == "react"


def test_an_answer_that_stays_unsupported_gives_way_to_quotes(converse):
    answer, _ = converse(QUESTION, "Answer: You get 25 days of annual leave. [E1]")
    assert (answer.mode, answer.usage.calls) == ("quotes", 2)
    assert "25" not in answer.answer and "not borne out" in answer.notice


def test_a_korean_answer_is_asked_for_and_checked_by_value(converse):
    answer, chat = converse("주차비는 얼마야?", "Answer: 월 주차권은 30,000원입니다[E1].")
    assert "in Korean" in chat.prompt(0)
    assert (answer.answer, answer.sources[0].id) == ("월 주차권은 30,000원입니다. [1]", PARKING.id)


def test_not_found_says_what_was_searched(converse):
    search = action("search_document", query="반려동물")
    answer, _ = converse("Can I bring my dog?", search, "Answer: NOT FOUND")
    assert (answer.status, answer.sources) == ("not_found", ())
    assert answer.answer == "Not found. Searched for “Can I bring my dog?”, “반려동물”."


def test_observations_are_fitted_to_the_context_window(converse):
    reads = [action("read_document", page_id=LONG.id, page=n) for n in (1, 2, 3)]
    _, chat = converse(QUESTION, *reads, RIGHT, window=4096)
    assert max(estimate_tokens(chat.prompt(n)) for n in range(4)) <= 4096 - 512
    assert "Chapter 4" in chat.prompt(3)


def test_braces_in_the_settings_and_the_question_stay_text(converse):
    _, chat = converse(QUESTION + " {tool_desc}", RIGHT, name="{Hanbit}", instructions="Say {hi}.")
    assert all(text in chat.prompt(0) for text in ("You are {Hanbit}", "Say {hi}.", "{tool_desc}"))


def test_it_can_be_called_from_a_running_event_loop(converse):
    async def inside():
        return converse(QUESTION, RIGHT)[0]

    assert asyncio.run(inside()).mode == "react"


@pytest.mark.parametrize(
    ("failure", "notice"),
    [
        (Response({"error": {"message": "bad key"}}, 401), "refused the key"),
        (Response({"error": {"message": "no such model"}}, 404), "no such model"),
        (Response(b"<html>a login page</html>", 200, {"Content-Type": "text/html"}), "base_url"),
        (Response({"choices": []}), "base_url"),
        (Response(b"", 0), "cannot be reached"),
    ],
)
def test_a_model_that_is_down_gives_quotes_and_says_why(converse, failure, notice):
    answer, _ = converse(QUESTION, failure, max_requests=2)
    assert (answer.mode, answer.status, answer.sources[0].id) == ("quotes", "answered", LEAVE.id)
    assert notice in answer.notice


def test_a_passing_failure_is_retried_and_counted(converse):
    answer, _ = converse(QUESTION, Response({}, 503), RIGHT)
    assert (answer.mode, answer.usage.calls) == ("react", 2)


def test_an_option_that_the_endpoint_refuses_is_left_out(converse):
    def picky(body):
        refused = next((name for name in ("stop", "temperature") if name in body), None)
        return (
            Response({"error": {"message": f"Unsupported: '{refused}'"}}, 400) if refused else RIGHT
        )

    assert converse(QUESTION, picky)[0].mode == "react"


def test_without_a_model_the_best_passages_are_quoted_and_labelled(company):
    english, korean = quotes(company, QUESTION), quotes(company, "주차는 어떻게 해?")
    assert "quotes" in english.answer and f"> {LEAVE.body}" in english.answer
    assert "인용" in korean.answer and korean.sources[0].id == PARKING.id
    assert (english.mode, english.usage.calls) == ("quotes", 0)


def test_without_a_model_an_unrelated_question_is_not_found(company):
    assert quotes(company, "Who painted the Sistine Chapel?").status == "not_found"


@pytest.mark.parametrize("question", ["Who is @mina?", "who's <@U1>", "민아 님이 누구예요?"])
def test_a_question_about_a_colleague_starts_from_the_profile(company, converse, question):
    assert "Title: Designer" in quotes(company, question).answer
    assert "Title: Designer" in converse(question, "Answer: NOT FOUND")[1].prompt(0)


def test_who_is_about_no_colleague_is_an_ordinary_question(company):
    assert tools(quotes(company, "Who is in charge of billing?")) == OPENING


def test_a_forbidden_thread_is_not_quoted(company):
    assert "frozen" not in json.dumps(quotes(company, "bonus pool").to_json())


def test_an_empty_question_is_refused(company):
    with pytest.raises(UsageError, match="empty"):
        quotes(company, "  ")
