"""The messages of one exchange with a model, which only grow so that its cache keeps hitting."""

from collections.abc import Iterable
from dataclasses import replace

from agent.llm.chat import Json, ModelMessage, ModelRequest, Role, clip

# The size that a turn may be shortened to when the prompt is too long.
MIN_TURN_TOKENS = 40
# The system prompt and the question, which are never shortened.
_OPENING_MESSAGES = 2


class Transcript:
    """A conversation with the model of one role. Each request starts with the one before it."""

    def __init__(
        self,
        role: Role,
        opening: Iterable[ModelMessage],
        max_tokens: int,
        functions: tuple[Json, ...] = (),
        stop: bool = False,
    ) -> None:
        self.role, self._max_tokens = role, max_tokens
        self._messages, self._functions, self._stop = list(opening), functions, stop

    @property
    def request(self) -> ModelRequest:
        return ModelRequest(tuple(self._messages), functions=self._functions, stop=self._stop)

    @property
    def is_full(self) -> bool:
        """Whether the turns leave no room for a reply, even though they have been shortened."""
        return len(self._messages) > _OPENING_MESSAGES and self.request.tokens > self._max_tokens

    def add(self, *turns: ModelMessage) -> None:
        """Append turns. Only if they do not fit are the oldest shortened, at the cache's cost."""
        self._messages += turns
        excess = self.request.tokens - self._max_tokens
        for number, turn in enumerate(self._messages[_OPENING_MESSAGES:], _OPENING_MESSAGES):
            if excess > 0 and not turn.original:
                shorter = clip(turn.content, max(turn.tokens - excess, MIN_TURN_TOKENS))
                self._messages[number] = replace(turn, content=shorter)
                excess -= turn.tokens - self._messages[number].tokens
