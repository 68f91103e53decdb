"""What the agent needs of a chat model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from index.errors import SunbaeError

# Where the model would begin to make up a tool's result.
STOP = "\nObservation:"


class ModelDown(SunbaeError):
    """The model gave no reply. `retry` says whether asking again could help."""

    def __init__(self, message: str, retry: bool = False) -> None:
        super().__init__(message)
        self.retry = retry


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Model(Protocol):
    @property
    def context_window(self) -> int: ...

    def reply(self, messages: Sequence[Message], seconds: float) -> Reply:
        """Make one request, taking at most this long. Raises `ModelDown`."""


def reply_tokens(context_window: int) -> int:
    """How much of the window is kept for the reply."""
    return min(context_window // 8, 4000)
