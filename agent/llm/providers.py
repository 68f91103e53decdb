"""Choosing the chat models: an OpenAI-compatible endpoint, a model in the process, or none."""

from collections.abc import Mapping
from functools import cache
from urllib.parse import urlsplit

from agent.llm.chat import ChatModel, RoleModels
from agent.llm.local.granite import GraniteModel
from agent.llm.local.huggingface import HuggingFaceModel
from agent.settings import LlmSettings, ModelSettings
from index.errors import UsageError
from index.settings import read_api_key

# Each provider's key variable, endpoint and default model. A provider's key is sent to another
# endpoint only if `api_key_env` names it.
_PROVIDERS = (
    ("OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", "openai/gpt-6-luna"),
    ("OPENAI_API_KEY", "https://api.openai.com/v1", "gpt-6-luna"),
)
# The default model takes tools and a temperature only with no reasoning, and never these options.
_DEFAULT_EFFORT, _DEFAULT_REFUSES = "none", ("max_tokens", "stop")
PROVIDER_KEYS = tuple(key for key, _, _ in _PROVIDERS)
# The context window assumed for these providers' models, unless the settings give one.
_PROVIDER_WINDOW = 64_000
# The context window assumed for any other model.
_DEFAULT_WINDOW = 8192
# The endpoints whose function calling works with every reasoning effort.
_FUNCTION_CALLING_HOSTS = (
    "openrouter.ai",
    "generativelanguage.googleapis.com",
    "api.anthropic.com",
)


def choose_models(
    settings: LlmSettings, environ: Mapping[str, str], name: str | None = None
) -> RoleModels | None:
    """Return the model for each role, or None if no model is configured.

    `name` is the user's choice for this run. It takes every role, except that of a judge which the
    settings turn off.
    """

    @cache
    def model_for(role_settings: ModelSettings) -> ChatModel | None:
        table = _table_of(role_settings.model, settings)
        return _make_model(role_settings, environ, settings.function_calling, table)

    defaults = ModelSettings(**{key: getattr(settings, key) for key in ModelSettings.model_fields})
    if name:
        chosen: dict[str, str | None] = {"model": name}
        if name != settings.model:
            chosen["size"] = None
            if name.startswith("local"):
                chosen["context_window"] = None
        model = model_for(defaults.model_copy(update=chosen))
        judge = None if settings.check.model == "none" else model
        return RoleModels(model, model, model, judge) if model else None
    roles = [_override(defaults, role) for role in (settings.plan, settings.step, settings.answer)]
    plan, step, answer = map(model_for, roles)
    if plan and step and answer:
        return RoleModels(plan, step, answer, model_for(_override(roles[-1], settings.check)))
    if (plan or step or answer) and settings.model != "none":
        raise UsageError("Only some of [llm]'s roles have a model; set [llm] model for the others.")
    return None


def choose_judge(
    settings: LlmSettings, environ: Mapping[str, str], name: str | None = None
) -> ChatModel | None:
    """Return the judge's model, even if the settings name no model for the other roles."""
    if models := choose_models(settings, environ, name):
        return models.check
    if name or not settings.check.model:
        return None
    return _make_model(_override(settings, settings.check), environ, False, "[llm.check]")


def _table_of(model: str | None, settings: LlmSettings) -> str:
    """Return the table of the settings that names a model."""
    roles = () if model == settings.model else ("plan", "step", "answer", "check")
    return next((f"[llm.{r}]" for r in roles if getattr(settings, r).model == model), "[llm]")


def _override(base: ModelSettings, role: ModelSettings) -> ModelSettings:
    """Return a role's settings, with `base` filling in what it leaves out."""
    values = {key: getattr(base, key) for key in ModelSettings.model_fields}
    if role.base_url not in (None, base.base_url):
        # Do not send one endpoint's key to the role's own endpoint.
        values["api_key_env"] = None
    if role.model not in (None, base.model):
        values["size"] = None
    return ModelSettings(**values | role.model_dump(exclude_none=True))


def _calls_functions(base_url: str, reasoning_effort: str | None) -> bool:
    """Whether function calling is known to work at an endpoint with this reasoning effort."""
    host = urlsplit(base_url).hostname
    # OpenAI's chat endpoint refuses tools from a model that is asked to reason.
    is_openai = host == "api.openai.com" and reasoning_effort in (None, "none")
    return is_openai or host in _FUNCTION_CALLING_HOSTS


def _make_model(
    settings: ModelSettings, environ: Mapping[str, str], function_calling: bool | None, table: str
) -> ChatModel | None:
    """Return the model that the settings and the environment select, or None."""
    name = settings.model
    if name == "none":
        return None
    if name and name.partition(":")[0] == "local":
        window, is_small = settings.context_window or _DEFAULT_WINDOW, settings.size != "large"
        if own_choice := name.partition(":")[2]:
            return HuggingFaceModel(own_choice, window, is_small)
        return GraniteModel(window, is_small)
    base_url, key_env, window = settings.base_url, settings.api_key_env, _DEFAULT_WINDOW
    is_default = False
    for provider_key, provider_url, default_model in _PROVIDERS:
        if provider_key == "OPENAI_API_KEY":
            provider_url = environ.get("OPENAI_BASE_URL") or provider_url
        is_provider_url = base_url and base_url.rstrip("/") == provider_url.rstrip("/")
        if is_provider_url or (base_url is None and environ.get(provider_key)):
            base_url, key_env = provider_url, key_env or provider_key
            name, window = name or default_model, _PROVIDER_WINDOW
            is_default = name == default_model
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
    from agent.llm.endpoint.model import EndpointModel

    if function_calling is None:
        function_calling = _calls_functions(base_url, settings.reasoning_effort)
    return EndpointModel(
        base_url,
        name,
        key,
        context_window=settings.context_window or window,
        reasoning_effort=settings.reasoning_effort or (_DEFAULT_EFFORT if is_default else None),
        calls_functions=function_calling,
        size=settings.size,
        table=table,
        refused_options=_DEFAULT_REFUSES if is_default else (),
    )
