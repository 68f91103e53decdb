import pytest

from agent.llm.chat import ModelMessage, ModelRequest, RoleModels
from agent.llm.local.granite import GraniteModel
from agent.llm.providers import choose_models
from agent.settings import LlmSettings
from index.errors import UsageError
from tests.standins.chat import Chat
from tests.standins.server import Response

HELLO = ModelRequest((ModelMessage("user", "Hello"),))
QUESTION = "How many days of annual leave do I get?"


def test_nothing_configured_means_no_model():
    assert choose_models(LlmSettings(), {}) is None
    assert choose_models(LlmSettings(), {"OPENAI_API_KEY": "key"}, "none") is None


def test_a_providers_key_is_enough():
    with Chat("Hi") as chat:
        environ = {"OPENAI_API_KEY": "the-key", "OPENAI_BASE_URL": chat.base_url}
        assert choose_models(LlmSettings(), environ).step.reply(HELLO, 30).text == "Hi"
    assert chat.requests[0].headers["Authorization"] == "Bearer the-key"
    assert choose_models(LlmSettings(), {"OPENROUTER_API_KEY": "key"}).step.host == "openrouter.ai"


@pytest.mark.parametrize(("key_env", "sent"), [(None, "none"), ("OPENAI_API_KEY", "the-key")])
def test_a_key_goes_to_another_endpoint_only_when_named(monkeypatch, key_env, sent):
    monkeypatch.setenv("OPENAI_API_KEY", "the-key")
    with Chat("Hi") as chat:
        settings = LlmSettings(base_url=chat.base_url, model="a", api_key_env=key_env)
        choose_models(settings, {"OPENAI_API_KEY": "the-key"}, "b").step.reply(HELLO, 30)
    assert chat.requests[0].headers["Authorization"] == f"Bearer {sent}"
    assert chat.requests[0].json["model"] == "b"


def test_a_key_that_the_endpoint_echoes_is_not_shown(ask):
    with Chat(Response({"error": {"message": "the-key has no credit"}}, 402)) as chat:
        settings = LlmSettings(base_url=chat.base_url, model="a", api_key_env="KEY")
        model = choose_models(settings, {"KEY": "the-key"})
        notice = ask(QUESTION, models=model).notice
    assert "no credit" in notice and "the-key" not in notice


@pytest.mark.parametrize(
    ("settings", "sentence"),
    [
        ({"model": "big"}, "has no endpoint"),
        ({"base_url": "http://127.0.0.1:1/v1"}, "no model"),
        ({"base_url": "https://openrouter.ai/api/v1/"}, "OPENROUTER_API_KEY is not set"),
    ],
)
def test_half_a_choice_is_refused(settings, sentence):
    with pytest.raises(UsageError, match=sentence):
        choose_models(LlmSettings(**settings), {})


def test_a_model_in_the_process_takes_part(ask):
    model = choose_models(LlmSettings(), {}, "local:HuggingFaceTB/SmolLM2-135M-Instruct")
    reply = model.step.reply(
        ModelRequest((ModelMessage("user", "What is the capital of France? One word."),)), 60
    )
    assert "Paris" in reply.text
    question = ModelMessage("user", "Is Paris in France? Answer Yes or No.")
    chances = model.step.reply(ModelRequest((question,), one_token=True), 60).alternatives
    assert chances["Yes"] > chances.get("No", 0)
    answer = ask(QUESTION, models=model, max_requests=1, max_seconds=5)
    assert answer.usage.calls == 1 and answer.usage.completion_tokens > 0


def test_too_little_memory_is_said_and_quotes_are_used(ask):
    model = GraniteModel(8192, memory=lambda: 2 * 10**9)
    answer = ask(QUESTION, models=RoleModels(model, model, model))
    assert (answer.mode, answer.status) == ("quotes", "answered")
    assert "only 2.0 GB is free" in answer.notice


def test_a_roles_own_endpoint_does_not_get_the_main_key():
    with Chat("Hi") as main, Chat("Hi") as other:
        own = {"base_url": other.base_url, "model": "b"}
        settings = LlmSettings(base_url=main.base_url, model="a", api_key_env="KEY", plan=own)
        models = choose_models(settings, {"KEY": "the-key"})
        models.plan.reply(HELLO, 30)
    assert other.requests[0].headers["Authorization"] == "Bearer none"
    assert models.step is models.answer


@pytest.mark.parametrize(
    ("settings", "parameters", "is_small"),
    [
        ({"model": "granite"}, 2_533_539_840, True),
        ({"model": "granite"}, 32e9, False),
        ({"model": "unknown"}, None, False),
        ({"model": "qwen3:1.7b"}, None, True),
        ({"model": "Qwen3-30B-A3B"}, None, False),
        ({"model": "qwen3:1.7b", "size": "large"}, None, False),
        ({"model": "unknown", "size": "small"}, None, True),
    ],
)
def test_a_models_size_comes_from_the_setting_its_name_or_its_server(
    settings, parameters, is_small
):
    with Chat("Hi", parameters=parameters) as chat:
        model = choose_models(LlmSettings(base_url=chat.base_url, **settings), {}).answer
        model.load()
    assert model.is_small is is_small


@pytest.mark.parametrize(
    ("settings", "is_native"),
    [
        ({"base_url": "https://openrouter.ai/api/v1", "reasoning_effort": "high"}, True),
        ({"base_url": "https://api.openai.com/v1"}, True),
        ({"base_url": "https://api.openai.com/v1", "reasoning_effort": "none"}, True),
        ({"base_url": "https://api.openai.com/v1", "reasoning_effort": "high"}, False),
        ({"base_url": "https://api.openai.com/v1", "function_calling": False}, False),
        ({"base_url": "http://127.0.0.1:1/v1"}, False),
        ({"base_url": "http://127.0.0.1:1/v1", "function_calling": True}, True),
    ],
)
def test_function_calling_is_the_default_where_it_is_known_to_work(settings, is_native):
    keys = {"OPENAI_API_KEY": "key", "OPENROUTER_API_KEY": "key"}
    assert choose_models(LlmSettings(model="m", **settings), keys).step.calls_functions is is_native


def test_the_judge_is_the_answers_model_unless_it_is_set_or_turned_off():
    def models(name=None, **roles):
        settings = LlmSettings(base_url="http://127.0.0.1:1/v1", model="a", **roles)
        return choose_models(settings, {}, name)

    chosen = models(answer={"model": "b"})
    assert chosen.check is chosen.answer
    assert models(check={"model": "cheap"}).check.name == "cheap"
    assert models(check={"model": "none"}).check is None
    assert models("other", check={"model": "none"}).check is None
