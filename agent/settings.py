"""The settings of the chat model and of the agent."""

from typing import Literal

from pydantic import Field

from index.settings import HTTP_URL, StrictSettings

Effort = Literal["low", "medium", "high"]
ModelSize = Literal["small", "large"]


class ModelSettings(StrictSettings):
    """Which chat model to use, and how to reach it."""

    # An OpenAI-compatible endpoint. If unset, the provider whose API key is in the environment is
    # used.
    base_url: str | None = Field(default=None, pattern=HTTP_URL)
    # A model of that endpoint, or "local", "local:NAME" or "none".
    model: str | None = None
    # The environment variable that holds the endpoint's API key.
    api_key_env: str | None = None
    context_window: int | None = Field(default=None, ge=2048)
    # Passed to the endpoint unchecked, since each provider has its own levels.
    reasoning_effort: str | None = None
    # A small model gets a short prompt and no tools. If unset, a model is small if it runs in the
    # process, or if its name or its server gives it few parameters.
    size: ModelSize | None = None


class LlmSettings(ModelSettings):
    """The `[llm]` settings: the default model, and overrides for each role."""

    # Offer the tools through the endpoint's own function calling, not in the prompt. If unset, it
    # is used with the providers where it is known to work.
    function_calling: bool | None = None
    # Overrides for drafting plans, for choosing tools and their arguments, and for the answer.
    plan: ModelSettings = ModelSettings()
    step: ModelSettings = ModelSettings()
    answer: ModelSettings = ModelSettings()
    # The judge of the answer's claims, which otherwise is the answer's own model.
    check: ModelSettings = ModelSettings()


class AgentSettings(StrictSettings):
    """The `[agent]` settings: its name, extra instructions and budgets."""

    name: str = "Sunbae"
    instructions: str = ""
    effort: Effort = "medium"
    # Budgets for one question at medium effort. Retries count as requests.
    max_requests: int = Field(default=12, ge=1)
    max_seconds: float = Field(default=600, gt=0)
    max_tokens: int = Field(default=150_000, ge=1000)
    # The token budget for all of a day's questions together.
    daily_tokens: int | None = Field(default=None, ge=0)
    # How long the journal keeps traces and conversations.
    keep_days: int = Field(default=90, ge=1, le=36_500)
