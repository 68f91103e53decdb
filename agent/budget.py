"""Counting what one question spends on its model, and ending it in time."""

import time
from collections.abc import Sequence

from agent.answer import Usage
from agent.models import Message, Model, ModelDown, Reply
from agent.settings import AgentSettings

# The waits before each retry of a request that may yet succeed.
_BACK_OFF = (0.2, 1.0, 3.0)
# Exploring stops here, so that there is time left to answer.
_EXPLORING_SHARE = 0.6


class Budget:
    def __init__(self, model: Model, settings: AgentSettings) -> None:
        self.model = model
        self._settings = settings
        self._started = time.monotonic()
        self._calls = self._prompt_tokens = self._completion_tokens = 0

    @property
    def usage(self) -> Usage:
        return Usage(self._calls, self._prompt_tokens, self._completion_tokens)

    @property
    def can_explore(self) -> bool:
        """Whether a request now would still leave one to answer with."""
        in_time = self._elapsed < self._settings.max_seconds * _EXPLORING_SHARE
        return in_time and self._calls + 1 < self._settings.max_requests

    @property
    def can_ask(self) -> bool:
        limits = self._settings
        return self._elapsed < limits.max_seconds and self._calls < limits.max_requests

    def ask(self, messages: Sequence[Message]) -> str:
        waits = iter(_BACK_OFF)
        while self.can_ask:
            self._calls += 1
            try:
                reply = self.model.reply(messages, self._settings.max_seconds - self._elapsed)
            except ModelDown as error:
                wait = next(waits, None)
                if not (error.retry and wait and self.can_ask):
                    raise
                time.sleep(wait)
            else:
                return self._count(reply)
        raise ModelDown(
            "The question used up its budget; raise it under [agent] if this is common."
        )

    @property
    def _elapsed(self) -> float:
        return time.monotonic() - self._started

    def _count(self, reply: Reply) -> str:
        self._prompt_tokens += reply.prompt_tokens
        self._completion_tokens += reply.completion_tokens
        return reply.text
