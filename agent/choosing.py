"""Choosing the chat model: an OpenAI-compatible endpoint, a model in the process, or none."""

from collections.abc import Mapping

from agent.local import LOCAL_MODEL, LocalModel
from agent.models import Model
from agent.settings import LlmSettings
from index.errors import UsageError

# Each provider's key, endpoint and default model. A key goes to no other endpoint unless named.
_PROVIDERS = (
    ("OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", "openai/gpt-4.1-mini"),
    ("OPENAI_API_KEY", "https://api.openai.com/v1", "gpt-4.1-mini"),
)
_PROVIDER_WINDOW, _DEFAULT_WINDOW = 64_000, 8192


def choose_model(
    settings: LlmSettings, environ: Mapping[str, str], name: str | None = None
) -> Model | None:
    """`name` is the user's choice for this run, and goes before the settings."""
    name = name or settings.model
    if name == "none":
        return None
    if name and name.partition(":")[0] == "local":
        window = settings.context_window if name == settings.model else None
        return LocalModel(name.partition(":")[2] or LOCAL_MODEL, window or _DEFAULT_WINDOW)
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
    key = environ.get(key_env, "").strip() if key_env else None
    if key == "":
        raise UsageError(f"{key_env} is not set; put the model's key there, or in the home's .env.")
    from agent.endpoint import Endpoint

    return Endpoint(base_url, name, key, settings.context_window or window)
