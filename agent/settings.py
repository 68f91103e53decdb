"""The settings of the chat model and of the agent."""

from pydantic import Field

from index.settings import HTTP_URL, Strict


class LlmSettings(Strict):
    # An OpenAI-compatible endpoint. Without one, a provider's key in the environment chooses.
    base_url: str | None = Field(default=None, pattern=HTTP_URL)
    # A model of that endpoint, or "local", "local:NAME" or "none".
    model: str | None = None
    # The variable that holds the endpoint's key.
    api_key_env: str | None = None
    context_window: int | None = Field(default=None, ge=2048)


class AgentSettings(Strict):
    name: str = "Sunbae"
    instructions: str = ""
    # Budgets for one question. Retries count as requests.
    max_requests: int = Field(default=12, ge=1)
    max_seconds: float = Field(default=600, gt=0)
