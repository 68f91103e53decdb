"""Limits on one question's model requests, time and tokens."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic

from agent.answer import Usage
from agent.journal.journal import Journal
from agent.llm.chat import ModelError, ModelReply, ModelRequest, Role, RoleModels
from agent.llm.retry import model_retries
from agent.run.question_run import QuestionRun
from agent.settings import AgentSettings, Effort
from agent.trace import Span

# Gathering evidence stops at this share of the time or tokens, to leave the rest for the answer.
_EXPLORING_SHARE = 0.6

log = logging.getLogger(__name__)


class BudgetExceeded(ModelError):
    """The question's budget does not allow this request."""

    def __init__(self) -> None:
        super().__init__(
            "The question used up its budget; raise it under [agent] if this is common."
        )


@dataclass(frozen=True, slots=True)
class BudgetLimits:
    """What one question may spend."""

    requests: int
    seconds: float
    tokens: int
    daily_tokens: int | None
    # How many times a new plan may be drafted after a step fails.
    replans: int
    # How many plans are drafted, and how many answers sampled.
    tries: int

    @classmethod
    def of(cls, settings: AgentSettings, effort: Effort) -> "BudgetLimits":
        """Return the limits for an effort level. The settings give those of medium effort."""
        scale, replans, tries = {"low": (0.5, 1, 1), "medium": (1, 2, 1), "high": (3, 3, 3)}[effort]
        return cls(
            requests=max(int(settings.max_requests * scale), 1),
            seconds=settings.max_seconds * scale,
            tokens=int(settings.max_tokens * scale),
            daily_tokens=settings.daily_tokens,
            replans=replans,
            tries=tries,
        )


class Budget:
    """Makes one question's model requests, and traces and counts each against the limits."""

    def __init__(
        self,
        models: RoleModels,
        limits: BudgetLimits,
        run: QuestionRun,
        journal: Journal,
        waited: float = 0,
    ) -> None:
        """`waited` is how many seconds ago the question was asked."""
        self.models, self.limits = models, limits
        self._run, self._journal = run, journal
        self._started = monotonic() - waited
        self._calls = self._prompt_tokens = self._completion_tokens = 0
        # Says that the endpoint cut one of the prompts, if it did.
        self.warning: str | None = None

    @property
    def usage(self) -> Usage:
        return Usage(self._calls, self._prompt_tokens, self._completion_tokens)

    @property
    def tokens_left(self) -> int:
        return self.limits.tokens - self._prompt_tokens - self._completion_tokens

    @property
    def can_ask(self) -> bool:
        """Whether time, requests and tokens are all left for another request."""
        in_time = self._elapsed < self.limits.seconds
        return in_time and self._calls < self.limits.requests and self.tokens_left > 0

    def allows(self, requests: int) -> bool:
        """Whether this many more requests can be made, and the judge's after them."""
        wanted = self._calls + requests + self._judge_requests
        return self.can_ask and wanted <= self.limits.requests

    def ask_step(self, role: Role, request: ModelRequest) -> ModelReply:
        """Like `ask`, but raises `BudgetExceeded` early enough to leave room for an answer."""
        limits = self.limits
        tokens = limits.tokens - self.tokens_left + request.tokens
        used = max(self._elapsed / limits.seconds, tokens / limits.tokens)
        reserved = limits.tries + self._judge_requests
        if used >= _EXPLORING_SHARE or self._calls + reserved >= limits.requests:
            raise BudgetExceeded
        return self.ask(role, request)

    def ask(self, role: Role, request: ModelRequest) -> ModelReply:
        """Make a request, with retries. Raises `BudgetExceeded` if the budget does not cover it."""

        def attempt() -> ModelReply:
            if not (self.can_ask and request.tokens < self.tokens_left):
                raise BudgetExceeded
            return self._request(role, request)

        return model_retries(lambda: self.can_ask, sleep=self._run.stop.wait)(attempt)

    @contextmanager
    def as_one_request(self, role: Role) -> Iterator[Callable[[ModelRequest], ModelReply]]:
        """Give an `ask` whose requests count as one together. Their time and tokens all count."""
        has_replied = False

        def ask(request: ModelRequest) -> ModelReply:
            nonlocal has_replied
            before = self._calls
            self._calls -= has_replied
            try:
                reply = self.ask(role, request)
            finally:
                self._calls = max(self._calls, before)
            has_replied = True
            return reply

        yield ask

    def load_models(self) -> None:
        """Load the models. The time that a local one takes does not count."""
        for model in self.models.distinct:
            if model.is_local:
                with self.paused():
                    model.load()
            elif self.can_ask:
                model.load()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the clock, so that waiting for a person or for a model to load does not count."""
        since = monotonic()
        yield
        self._started += monotonic() - since

    @property
    def _judge_requests(self) -> int:
        return int(self.models.check is not None)

    @property
    def _elapsed(self) -> float:
        return monotonic() - self._started

    def _request(self, role: Role, request: ModelRequest) -> ModelReply:
        self._run.raise_if_stopped()
        daily = self.limits.daily_tokens
        if daily is not None and self._journal.spent_today() >= daily:
            raise ModelError(
                "Today's token budget is used up; raise [agent] daily_tokens for more."
            )
        model = self.models[role]
        sent = "\n\n".join(f"[{m.role}]\n{m.content}" for m in request.messages)
        self._calls += 1
        with self._run.trace.span(Span("model", role, sent)) as span:
            span.details["model"] = model.name
            try:
                reply = model.reply(request, self.limits.seconds - self._elapsed, self._run.stop)
            except ModelError:
                self._run.raise_if_stopped()
                raise
            # Some endpoints report no usage. Estimate it, so that the budget applies to them too.
            prompt_tokens = reply.prompt_tokens or request.tokens
            completion_tokens = reply.completion_tokens or reply.message.tokens
            calls = (f"{call.tool} {call.arguments}" for call in reply.calls)
            span.output = "\n".join(filter(None, (reply.text, *calls)))
            if reply.cached_tokens:
                span.details["cached_tokens"] = reply.cached_tokens
            span.details |= {"prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens}
        if reply.warning and not self.warning:
            self.warning = reply.warning
            log.warning("%s", reply.warning)
        self._prompt_tokens += prompt_tokens
        self._completion_tokens += completion_tokens
        self._journal.spend(prompt_tokens + completion_tokens)
        self._run.raise_if_stopped()
        return reply
