"""The interface of a chat model: requests, replies and token estimates."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from threading import Event
from typing import Any, Literal, Protocol

from index.errors import SunbaeError

# The stop sequence of a ReAct step in text. Past it, the model would make up a tool's result.
STOP = "\nObservation:"
# The lowest token limit that the reply to a `brief` request gets.
_MIN_BRIEF_TOKENS = 256
# How many alternatives a `one_token` reply lists. It is the most that OpenAI gives.
ALTERNATIVES = 20
# The limit of a reply without a schema from a model in the process. A small model that writes more
# is repeating itself.
LOCAL_ANSWER_TOKENS = 384

# What a model is used for: drafting plans, choosing tool calls, writing the answer, or judging it.
Role = Literal["plan", "step", "answer", "check"]
Json = Mapping[str, Any]


class ModelError(SunbaeError):
    """The model gave no reply. `retry` says whether asking again could help.

    `summary` is the cause in a few words that are safe to share, such as "HTTP 404".
    """

    def __init__(self, message: str, retry: bool = False, summary: str = "") -> None:
        super().__init__(message)
        self.retry, self.summary = retry, summary


class ToolsRefused(ModelError):
    """The endpoint takes no function calling with this model, so it will not be offered again."""


@dataclass(frozen=True, slots=True)
class FunctionCall:
    """A call that a model made through the endpoint's function calling."""

    id: str
    tool: str
    # As JSON.
    arguments: str


@dataclass(frozen=True, slots=True)
class ModelMessage:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    # For an assistant's function calls, the message as the endpoint sent it. Some providers refuse
    # the next request unless they get their own fields back.
    original: Json | None = None
    # For a tool's result, the id of the call.
    call_id: str = ""

    @property
    def tokens(self) -> int:
        """The estimated size of the message."""
        calls = [call["function"] for call in (self.original or {}).get("tool_calls", ())]
        return estimate_tokens(self.content + "".join(map(str, calls)))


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
    # End the reply at `STOP`.
    stop: bool = False
    # Ask for one token only, and for the probabilities of its likeliest alternatives.
    one_token: bool = False

    def reply_limit(self, context_window: int) -> int:
        """Return the most tokens that the reply may have."""
        if self.one_token:
            return 1
        reserved = reply_tokens(context_window)
        return max(reserved // 4, _MIN_BRIEF_TOKENS) if self.brief else reserved

    @property
    def tokens(self) -> int:
        """The estimated size of the messages and the function definitions."""
        functions = sum(estimate_tokens(str(function)) for function in self.functions)
        return functions + sum(message.tokens for message in self.messages)


@dataclass(frozen=True, slots=True)
class ModelReply:
    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0
    # Whether a token or time limit ended the reply before the model had finished.
    cut_off: bool = False
    # How many of the prompt's tokens the model had kept from an earlier request.
    cached_tokens: int = 0
    calls: tuple[FunctionCall, ...] = ()
    # With `calls`, the message as the endpoint sent it.
    original: Json | None = None
    # For a `one_token` request, the likeliest tokens with their probabilities, if they are given.
    alternatives: Mapping[str, float] = field(default_factory=dict)
    # Whether the model reasoned before it wrote `text`.
    has_reasoned: bool = False
    # A sentence for the operator, if the endpoint did not read the whole prompt.
    warning: str | None = None

    def with_usage_of(self, earlier: "ModelReply") -> "ModelReply":
        """Return this reply, with the tokens of a discarded one added to its own."""
        return replace(
            self,
            prompt_tokens=self.prompt_tokens + earlier.prompt_tokens,
            completion_tokens=self.completion_tokens + earlier.completion_tokens,
        )

    def chance_of(self, word: str, *others: str) -> float | None:
        """Return the chance that the reply is this word rather than one of the others.

        The words are in small letters. Returns None if `alternatives` has none of them.
        """
        # A token may be only the start of a word.
        starts = [(token.strip().lower(), chance) for token, chance in self.alternatives.items()]
        chances = [
            sum(chance for start, chance in starts if start and each.startswith(start))
            for each in (word, *others)
        ]
        return chances[0] / sum(chances) if any(chances) else None

    @property
    def message(self) -> ModelMessage:
        """The reply as a turn of the conversation. Endpoints refuse a turn that is empty."""
        return ModelMessage("assistant", self.text.strip() or "…", self.original)


class ChatModel(Protocol):
    """A model that replies to chat requests, behind an endpoint or in this process."""

    @property
    def name(self) -> str: ...

    @property
    def context_window(self) -> int: ...

    @property
    def calls_functions(self) -> bool: ...

    @property
    def is_small(self) -> bool:
        """Whether it needs the short prompt, and can judge only one claim at a time."""

    @property
    def is_local(self) -> bool:
        """Whether it runs in this process, where loading it may take minutes."""

    def load(self) -> None:
        """Do any slow work that must come before the first reply. Raises `ModelError`."""

    def reply(self, request: ModelRequest, seconds: float, stop: Event | None = None) -> ModelReply:
        """Make one request, taking at most `seconds`, or until `stop`. Raises `ModelError`."""


@dataclass(frozen=True, slots=True)
class RoleModels:
    """The chat model for each role. Roles with the same settings share one object."""

    plan: ChatModel
    step: ChatModel
    answer: ChatModel
    # None turns the judge off.
    check: ChatModel | None = None

    def __getitem__(self, role: Role) -> ChatModel:
        model: ChatModel = getattr(self, role)
        return model

    @property
    def distinct(self) -> list[ChatModel]:
        """Each model once."""
        models = (self.plan, self.step, self.answer, self.check)
        return list(dict.fromkeys(model for model in models if model))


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
