"""Choosing the chat models: an OpenAI-compatible endpoint, a model in the process, or none."""

from collections.abc import Mapping
from functools import cache

from agent.llm.chat import ChatModel, RoleModels
from agent.llm.local import LOCAL_MODEL, LocalModel
from agent.settings import LlmSettings, ModelSettings
from index.errors import UsageError
from index.settings import read_api_key

# Each provider's key variable, endpoint and default model. A provider's key is sent to another
# endpoint only if `api_key_env` names it.
_PROVIDERS = (
    ("OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", "openai/gpt-4.1-mini"),
    ("OPENAI_API_KEY", "https://api.openai.com/v1", "gpt-4.1-mini"),
)
PROVIDER_KEYS = tuple(key for key, _, _ in _PROVIDERS)
# The context window assumed for these providers' models, unless the settings give one.
_PROVIDER_WINDOW = 64_000
# The context window assumed for any other model.
_DEFAULT_WINDOW = 8192


def choose_models(
    settings: LlmSettings, environ: Mapping[str, str], name: str | None = None
) -> RoleModels | None:
    """Return the model for each role, or None if no model is configured.

    `name` is the user's choice for this run, and overrides all three roles.
    """

    @cache
    def model_for(role_settings: ModelSettings) -> ChatModel | None:
        return _make_model(role_settings, environ, settings.function_calling)

    def merge_with_defaults(role: ModelSettings) -> ModelSettings:
        values = {key: getattr(settings, key) for key in ModelSettings.model_fields}
        if name:
            is_other_local = name.startswith("local") and name != settings.model
            values |= {"model": name} | ({"context_window": None} if is_other_local else {})
            return ModelSettings(**values)
        if role.base_url not in (None, settings.base_url):
            # Do not send the default endpoint's key to the role's own endpoint.
            values["api_key_env"] = None
        return ModelSettings(**values | role.model_dump(exclude_none=True))

    plan, step, answer = (
        model_for(merge_with_defaults(r)) for r in (settings.plan, settings.step, settings.answer)
    )
    if plan and step and answer:
        return RoleModels(plan, step, answer)
    if (plan or step or answer) and settings.model != "none":
        raise UsageError("Only some of [llm]'s roles have a model; set [llm] model for the others.")
    return None


def _make_model(
    settings: ModelSettings, environ: Mapping[str, str], function_calling: bool
) -> ChatModel | None:
    """Return the model that the settings and the environment select, or None."""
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
        is_provider_url = base_url and base_url.rstrip("/") == provider_url.rstrip("/")
        if is_provider_url or (base_url is None and environ.get(provider_key)):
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
    return EndpointModel(base_url, name, key, window, settings.reasoning_effort, function_calling)
