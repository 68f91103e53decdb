"""The interface of a chat model: requests, replies and token estimates."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from index.errors import SunbaeError

# The stop sequence. Past it, the model would make up a tool's result.
STOP = "\nObservation:"
# The lowest token limit that the reply to a `brief` request gets.
_MIN_BRIEF_TOKENS = 256

# What a model is used for: drafting plans, choosing tool calls, or writing the answer.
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
        """The call in ReAct's text format."""
        return f"Action: {self.tool}\nAction Input: {self.arguments}"


@dataclass(frozen=True, slots=True)
class ModelMessage:
    role: Literal["system", "user", "assistant"]
    content: str
    # With function calling, the call that this message makes. The next message is its result.
    call: ToolCall | None = None


@dataclass(frozen=True, slots=True)
class ModelRequest:
    messages: tuple[ModelMessage, ...]
    # The JSON Schema that the reply should follow.
    schema: Json | None = None
    # Tools to offer by function calling.
    functions: tuple[Json, ...] = ()
    temperature: float = 0
    # Lower the reply's token limit. This is for a tool's arguments, where a small model that is
    # constrained to a schema may never stop writing.
    brief: bool = False

    def reply_limit(self, context_window: int) -> int:
        """Return the most tokens that the reply may have."""
        reserved = reply_tokens(context_window)
        return max(reserved // 4, _MIN_BRIEF_TOKENS) if self.brief else reserved

    @property
    def tokens(self) -> int:
        """The estimated size of the messages and the function definitions."""
        texts = [m.content + (m.call.text if m.call else "") for m in self.messages]
        return sum(map(estimate_tokens, (*texts, *map(str, self.functions))))


@dataclass(frozen=True, slots=True)
class ModelReply:
    # A function call is converted to ReAct's "Action:" text, so that one parser reads both.
    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0
    # Whether a token or time limit ended the reply before the model had finished.
    cut_off: bool = False


class ChatModel(Protocol):
    """A model that replies to chat requests, behind an endpoint or in this process."""

    @property
    def name(self) -> str: ...

    @property
    def context_window(self) -> int: ...

    @property
    def calls_functions(self) -> bool: ...

    def reply(self, request: ModelRequest, seconds: float) -> ModelReply:
        """Make one request, taking at most `seconds`. Raises `ModelError`."""


@dataclass(frozen=True, slots=True)
class RoleModels:
    """The chat model for each role. Roles with the same settings share one object."""

    plan: ChatModel
    step: ChatModel
    answer: ChatModel

    def __getitem__(self, role: Role) -> ChatModel:
        model: ChatModel = getattr(self, role)
        return model


def reply_tokens(context_window: int) -> int:
    """Return how many tokens of the context window are reserved for the reply."""
    return min(context_window // 8, 4000)


def estimate_tokens(text: str) -> int:
    """Estimate a text's tokens, erring high, since the model's tokenizer is not available."""
    ascii_count = len(text.encode("ascii", "ignore"))
    return ascii_count * 10 // 33 + 2 * (len(text) - ascii_count) + 4


def clip(text: str, tokens: int) -> str:
    """Shorten a text to fit in `tokens`, and mark the cut if there is one."""
    marker = "\n[cut to fit]"
    if estimate_tokens(text) <= tokens:
        return text
    while text and estimate_tokens(text + marker) > tokens:
        text = text[: len(text) * 9 // 10]
    return text + marker
