"""What the agent needs of a chat model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from index.errors import SunbaeError

# Where the model would begin to make up a tool's result.
STOP = "\nObservation:"
_BRIEF_TOKENS = 256

Role = Literal["plan", "step", "answer"]
Json = Mapping[str, Any]


class ModelError(SunbaeError):
    """The model gave no reply. `retry` says whether asking again could help."""

    def __init__(self, message: str, retry: bool = False) -> None:
        super().__init__(message)
        self.retry = retry


@dataclass(frozen=True, slots=True)
class ToolCall:
    tool: str
    # As JSON.
    arguments: str

    @property
    def text(self) -> str:
        return f"Action: {self.tool}\nAction Input: {self.arguments}"


@dataclass(frozen=True, slots=True)
class ModelMessage:
    role: Literal["system", "user", "assistant"]
    content: str
    # The tool that it calls, for function calling. The next message is then the tool's result.
    call: ToolCall | None = None


@dataclass(frozen=True, slots=True)
class ModelRequest:
    messages: tuple[ModelMessage, ...]
    # The JSON Schema that the reply should follow.
    schema: Json | None = None
    # Tools to offer by function calling.
    functions: tuple[Json, ...] = ()
    temperature: float = 0
    # For a tool's arguments, which a small model that is held to a schema can fill for ever.
    brief: bool = False

    def reply_limit(self, context_window: int) -> int:
        kept = reply_tokens(context_window)
        return max(kept // 4, _BRIEF_TOKENS) if self.brief else kept

    @property
    def tokens(self) -> int:
        texts = [m.content + (m.call.text if m.call else "") for m in self.messages]
        return sum(map(estimate_tokens, (*texts, *map(str, self.functions))))


@dataclass(frozen=True, slots=True)
class ModelReply:
    # A function call is written as an Action, so that one parser reads both.
    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0
    # Whether a limit on tokens or time ended it before the model did.
    cut_off: bool = False


class ChatModel(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def context_window(self) -> int: ...

    @property
    def calls_functions(self) -> bool: ...

    def reply(self, request: ModelRequest, seconds: float) -> ModelReply:
        """Make one request, taking at most this long. Raises `ModelError`."""


@dataclass(frozen=True, slots=True)
class RoleModels:
    plan: ChatModel
    step: ChatModel
    answer: ChatModel

    def __getitem__(self, role: Role) -> ChatModel:
        model: ChatModel = getattr(self, role)
        return model


def reply_tokens(context_window: int) -> int:
    """How much of the window is kept for the reply."""
    return min(context_window // 8, 4000)


def estimate_tokens(text: str) -> int:
    """On the high side, since the model's own tokenizer is not at hand."""
    narrow = len(text.encode("ascii", "ignore"))
    return narrow * 10 // 33 + 2 * (len(text) - narrow) + 4


def clip(text: str, tokens: int) -> str:
    cut = "\n[cut to fit]"
    if estimate_tokens(text) <= tokens:
        return text
    while text and estimate_tokens(text + cut) > tokens:
        text = text[: len(text) * 9 // 10]
    return text + cut
