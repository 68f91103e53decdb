"""What OpenAI-compatible endpoints really do."""

import inspect
import json
import time

import httpx
import pytest
from openai.types.chat import ChatCompletion
from openai.types.shared import chat_model

from agent.llm.chat import ModelMessage, ModelRequest
from agent.llm.endpoint.options import RequestOptions
from agent.llm.providers import choose_models
from agent.settings import LlmSettings
from agent.tools.registry import make_tools
from agent.tools.tool import ToolContext
from tests.standins.chat import Chat, function_call, plan, verdicts
from tests.standins.providers import api_error, gemini, luna, reasoning
from tests.standins.server import Response
from tests.views import view

QUESTION = "How many days of annual leave do I get?"
RIGHT, ANSWER = "You get 15 days. [E1]", "You get 15 days. [1]"
HALF = "You get 15 days. [E1] Employees should notify the team that they will be"
NATIVE = {"function_calling": True}


def test_the_default_model_is_not_being_retired_and_takes_the_first_request(ask):
    with Chat(luna(RIGHT)) as chat:
        environ = {"OPENAI_API_KEY": "key", "OPENAI_BASE_URL": chat.base_url}
        models = choose_models(LlmSettings(check={"model": "none"}, **NATIVE), environ)
        assert ask(QUESTION, models=models).answer == ANSWER
    (request,) = chat.requests
    assert {"tools", "max_completion_tokens"} <= request.json.keys()
    current, _, retired = inspect.getsource(chat_model).partition("Deprecated values")
    assert f'"{models.step.name}"' in current and f'"{models.step.name}"' not in retired


def test_openrouter_is_told_the_effort_in_its_own_way():
    request = ModelRequest((ModelMessage("user", "Hello"),))
    sent = RequestOptions("none", True, ()).for_request(request, 8192, False)
    assert sent["reasoning"] == {"effort": "none"} and "reasoning_effort" not in sent


@pytest.mark.parametrize("llm", [{}, NATIVE, NATIVE | {"reasoning_effort": "high"}])
def test_learning_what_a_reasoning_model_refuses_uses_none_of_the_budget(converse, llm):
    answer, chat = converse(QUESTION, luna(RIGHT), llm=llm)
    last = chat.requests[-1].json
    assert answer.answer == ANSWER and answer.usage.calls == 1 + ("reasoning_effort" in llm)
    assert ("tools" in last) == (llm == NATIVE) == (last.get("reasoning_effort") == "none")


@pytest.mark.parametrize(
    ("status", "headers"),
    [(429, {"Retry-After": 1}), (503, {"retry-after-ms": 1000}), (402, {"Retry-After": 1})],
)
def test_nothing_is_sent_until_retry_after_has_passed(converse, status, headers):
    times = []

    def limited(body):
        times.append(time.monotonic())
        return RIGHT if times[-1] - times[0] >= 1 else api_error(status, "Slow down", headers)

    assert converse(QUESTION, limited)[0].answer == ANSWER and len(times) == 2


def test_a_wait_past_the_deadline_gives_quotes_at_once_and_holds_for_later_questions(ask):
    with Chat(api_error(429, "Slow down", {"Retry-After": 3000})) as chat:
        models = choose_models(LlmSettings(base_url=chat.base_url, model="m"), {})
        answers = [ask(QUESTION, models=models) for _ in range(2)]
    assert len(chat.requests) == 1
    assert all(a.mode == "quotes" and "asks for a wait" in a.notice for a in answers)


@pytest.mark.parametrize(
    "failure",
    [
        Response({"error": {"code": 502, "message": "The provider is down"}}),
        {"content": HALF, "finish_reason": "error", "error": {"code": 502, "message": "Gone"}},
        {"content": HALF, "finish_reason": "error"},
        {"content": None},
        {"content": "<think>It may be 99."},
    ],
    ids=["no choices", "half", "half without code", "empty", "only reasoning"],
)
def test_a_failure_inside_a_200_is_no_answer_and_is_asked_again(converse, failure):
    assert converse(QUESTION, failure, RIGHT)[0].answer == ANSWER


@pytest.mark.parametrize(
    ("failure", "notice"),
    [
        (api_error(403, "Your input was flagged", code=403), "Your input was flagged"),
        (Response({"error": {"code": 402, "message": "No credit"}}), "402 (No credit)"),
        (api_error(429, "Quota spent", code="insufficient_quota"), "Quota spent"),
        (api_error(500, "Broken", {"x-should-retry": "false"}), "Broken"),
        (Response([{"error": {"code": 400, "message": "Bad region"}}], 400), "Bad region"),
        ({"content": HALF, "finish_reason": "content_filter"}, "withheld"),
        (api_error(404, "It is retired", code="model_not_found"), "set [llm] model"),
        (api_error(400, "scripted is not a valid model ID"), "set [llm] model"),
        (api_error(400, "max_tokens is over the maximum context length"), "context_window"),
    ],
)
def test_a_lasting_refusal_is_not_repeated_and_its_reason_is_given(converse, failure, notice):
    answer, chat = converse(QUESTION, failure)
    assert (answer.mode, len(chat.requests)) == ("quotes", 1)
    assert notice in answer.notice and "key" not in answer.notice


def test_a_roles_model_that_is_gone_is_named_by_its_own_table(converse):
    def reply(body):
        return api_error(404, "Retired") if body["model"] == "old" else RIGHT

    answer, _ = converse(QUESTION, reply, llm={"answer": {"model": "old"}})
    assert "set [llm.answer] model" in answer.notice


@pytest.mark.parametrize("inline", [False, True])
@pytest.mark.parametrize("tokens", [1500, 10**7])
def test_a_model_that_reasons_past_the_limit_gets_more_room_or_less_reasoning(
    converse, inline, tokens
):
    answer, chat = converse(QUESTION, reasoning(RIGHT, tokens, inline))
    assert answer.answer == ANSWER and answer.usage.prompt_tokens == 100 * len(chat.requests)


def test_reasoning_that_leaves_no_reply_is_said_to_be_the_cause(converse):
    answer, _ = converse(QUESTION, reasoning(RIGHT, 10**7), llm={"reasoning_effort": "high"})
    assert answer.mode == "quotes" and "lower [llm] reasoning_effort" in answer.notice


def test_a_sentence_that_was_cut_off_is_not_shown(converse):
    answer, _ = converse(QUESTION, {"content": HALF, "finish_reason": "length"})
    assert answer.answer.startswith(ANSWER) and "notify" not in answer.answer


def test_a_signed_call_goes_back_as_it_came(converse):
    model = gemini(function_call("search_document", query="holidays"), RIGHT)
    assert converse(QUESTION, model, llm=NATIVE)[0].answer == ANSWER


def test_plans_arguments_and_verdicts_are_asked_for_with_strict_schemas(converse):
    """The stand-in refuses a strict schema that the SDK would not have written."""
    arguments = {"query": "leave", "k": None, "preview_length": None, "after": None, "before": None}
    replies = (plan(("search_document", "Find it")), json.dumps(arguments), RIGHT)
    answer, chat = converse(QUESTION, *replies, verdicts(("E1", "15 days")), plan=True, judged=True)
    assert (answer.checked, answer.steps[0].args) == ("judge", {"query": "leave"})
    formats = filter(None, (request.json.get("response_format") for request in chat.requests))
    assert [sent["json_schema"]["strict"] for sent in formats] == [True] * 3


def test_every_tools_schema_can_be_strict(company):
    with Chat("{}") as chat:
        model = choose_models(LlmSettings(base_url=chat.base_url, model="m"), {}).step
        for tool in make_tools(ToolContext(view(company))).values():
            model.reply(ModelRequest((ModelMessage("user", "Go"),), schema=tool.schema), 30)
    assert chat.requests and not model.options.refused


@pytest.mark.parametrize("is_ollama", [True, False])
def test_an_endpoint_that_silently_shortens_the_prompt_is_reported(ask, is_ollama):
    history = [{"role": "user", "content": "I have a question about leave. " * 300}]
    with Chat(RIGHT, window=4096 if is_ollama else None) as chat:
        chat.prompt_tokens = 300
        settings = LlmSettings(base_url=chat.base_url, model="m", check={"model": "none"})
        models = choose_models(settings.model_copy(update={"context_window": 32_000}), {})
        answer = ask(QUESTION, models=models, history=history)
    assert "OLLAMA_CONTEXT_LENGTH" in answer.notice
    assert models.step.context_window == (4096 if is_ollama else 32_000)


@pytest.mark.parametrize(
    "fault", [{"model": None}, {"messages": [{"role": "robot"}]}, {"max_length": 5}]
)
def test_the_stand_in_refuses_what_the_sdks_own_types_do(fault):
    body = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}
    with Chat("Hi") as chat:
        url = f"{chat.base_url}/chat/completions"
        assert ChatCompletion.model_validate(httpx.post(url, json=body).json()).choices
        assert httpx.post(url, json=body | fault).status_code == 400
