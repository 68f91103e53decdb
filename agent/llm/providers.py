"""Choosing the chat models: an OpenAI-compatible endpoint, a model in the process, or none."""

from collections.abc import Mapping
from functools import cache

from agent.llm.chat import ChatModel, RoleModels
from agent.llm.local import LOCAL_MODEL, LocalModel
from agent.settings import LlmSettings, ModelSettings
from index.errors import UsageError
from index.settings import read_api_key

# Each provider's key, endpoint and default model. A key goes to no other endpoint unless named.
_PROVIDERS = (
    ("OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", "openai/gpt-4.1-mini"),
    ("OPENAI_API_KEY", "https://api.openai.com/v1", "gpt-4.1-mini"),
)
PROVIDER_KEYS = tuple(key for key, _, _ in _PROVIDERS)
_PROVIDER_WINDOW, _DEFAULT_WINDOW = 64_000, 8192


def choose_models(
    settings: LlmSettings, environ: Mapping[str, str], name: str | None = None
) -> RoleModels | None:
    """`name` is the user's choice for this run, and stands for all three roles."""

    @cache
    def chosen(own: ModelSettings) -> ChatModel | None:
        return _choose(own, environ, settings.function_calling)

    def merged(role: ModelSettings) -> ModelSettings:
        values = {key: getattr(settings, key) for key in ModelSettings.model_fields}
        if name:
            is_other_local = name.startswith("local") and name != settings.model
            values |= {"model": name} | ({"context_window": None} if is_other_local else {})
            return ModelSettings(**values)
        if role.base_url not in (None, settings.base_url):
            values["api_key_env"] = None
        return ModelSettings(**values | role.model_dump(exclude_none=True))

    plan, step, answer = (
        chosen(merged(r)) for r in (settings.plan, settings.step, settings.answer)
    )
    if plan and step and answer:
        return RoleModels(plan, step, answer)
    if (plan or step or answer) and settings.model != "none":
        raise UsageError("Only some of [llm]'s roles have a model; set [llm] model for the others.")
    return None


def _choose(
    settings: ModelSettings, environ: Mapping[str, str], functions: bool
) -> ChatModel | None:
    name = settings.model
    if name == "none":
        return None
    if name and name.partition(":")[0] == "local":
        window = settings.context_window or _DEFAULT_WINDOW
        return LocalModel(name.partition(":")[2] or LOCAL_MODEL, window)
    base_url, key_env, window = settings.base_url, settings.api_key_env, _DEFAULT_WINDOW
    for provider_key, provider_url, default_model in _PROVIDERS:
        if provider_key == "OPENAI_API_KEY":
            provider_url = environ.get("OPENAI_BASE_URL") or provider_url
        named = base_url and base_url.rstrip("/") == provider_url.rstrip("/")
        if named or (base_url is None and environ.get(provider_key)):
            base_url, key_env = provider_url, key_env or provider_key
            name, window = name or default_model, _PROVIDER_WINDOW
            break
    if base_url is None and name is None:
        return None
    if base_url is None:
        raise UsageError(
            f"The model {name} has no endpoint; set [llm] base_url, OPENROUTER_API_KEY or "
            "OPENAI_API_KEY, or choose the model local or none."
        )
    if name is None:
        raise UsageError("[llm] has a base_url but no model; set model to one that it serves.")
    key = read_api_key(key_env, environ)
    from agent.llm.endpoint import EndpointModel

    window = settings.context_window or window
    return EndpointModel(base_url, name, key, window, settings.reasoning_effort, functions)
