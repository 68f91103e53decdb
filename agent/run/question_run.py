"""The work on one question: its tools, the steps taken and the evidence gathered."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from threading import Event
from typing import Any

from agent.answer import Step
from agent.llm.chat import ModelMessage
from agent.plan import Plan
from agent.tools.observations import Observation, SearchObservation, ToolError
from agent.tools.people import PersonObservation, asked_about
from agent.tools.registry import usable_tools
from agent.tools.tool import Tool, ToolContext
from agent.trace import Span, Trace
from index.errors import SunbaeError
from index.text.language import Language, question_language

_REPEATED = "You have already made this very call. Answer now from what you have."
_FIRST_SEARCHES = ("search_document", "search_slack", "search_code")


class QuestionCancelled(Exception):
    """The asker stopped the question, or rejected its plan."""


@dataclass
class QuestionRun:
    question: str
    context: ToolContext
    tools: Mapping[str, Tool]
    # The conversation before the question.
    turns: Sequence[ModelMessage] = ()
    on_step: Callable[[Step], None] = lambda step: None
    stop: Event = field(default_factory=Event)

    def __post_init__(self) -> None:
        self.language = question_language(self.question)
        self.trace = Trace()
        self.steps: list[Step] = []
        self.observations: list[Observation] = []
        self.plans: list[Plan] = []
        self.first_searches: list[SearchObservation] = []
        self.person: PersonObservation | None = None
        # Whether the model has repeated itself, and so must answer now.
        self.stuck = False
        self._made: dict[str, Observation] = {}

    @cached_property
    def offered(self) -> list[Tool]:
        return usable_tools(self.tools, self.context)

    @property
    def manual(self) -> str:
        return "\n".join(f"- {tool.manual}" for tool in self.offered)

    @property
    def asked_so_far(self) -> str:
        return "\n".join((*(t.content for t in self.turns if t.role == "user"), self.question))

    @property
    def searched(self) -> list[str]:
        queries = (step.args.get("query") for step in self.steps)
        return list(dict.fromkeys(query for query in queries if isinstance(query, str)))

    def untried_language(self) -> Language | None:
        """Return the other language, if the index has text in it and no search has used it."""
        other = self.language.other
        if any(question_language(query) is other for query in self.searched):
            return None
        return other if self.context.view.has_language(other) else None

    def run_first_searches(self) -> None:
        """Search with the question as it was asked, so that no answer comes before a search."""
        args = {"query": self.question}
        names = [tool.name for tool in self.offered if tool.name in _FIRST_SEARCHES]
        for name in names or self.tools.keys() & {"search_document"}:
            observation = self.earlier(name, args) or self.call(name, args)
            if isinstance(observation, ToolError):
                # A search that failed has not found nothing.
                raise SunbaeError(observation.message)
            assert isinstance(observation, SearchObservation)
            self.first_searches.append(observation)
        # Search leaves profiles out, and neither quotes nor a small model would ask for one.
        if who := asked_about(self.context, self.question):
            observation = self.call("get_person", {"name": who})
            self.person = observation if isinstance(observation, PersonObservation) else None

    def earlier(self, name: str, args: Mapping[str, Any]) -> Observation | None:
        return self._made.get(self._action(name, args))

    def call(self, name: str, args: Mapping[str, Any]) -> Observation:
        self.raise_if_stopped()
        if self.earlier(name, args):
            self.stuck = True
            return self.refuse(name, args, _REPEATED)
        if name in self.tools:
            observation = self._step(name, args, lambda: self.tools[name](**args))
        else:
            known = ", ".join(tool.name for tool in self.offered)
            observation = self.refuse(name, args, f"There is no such tool. Tools: {known}.")
        self._made[self._action(name, args)] = observation
        return observation

    def refuse(self, name: str, args: Mapping[str, Any], message: str) -> Observation:
        return self._step(name, args, lambda: ToolError(tool=name, message=message))

    def raise_if_stopped(self) -> None:
        if self.stop.is_set():
            raise QuestionCancelled("It was stopped.")

    def _action(self, name: str, args: Mapping[str, Any]) -> str:
        meant = self.tools[name].with_defaults(args) if name in self.tools else args
        return json.dumps([name, meant], sort_keys=True, ensure_ascii=False).casefold()

    def _step(
        self, name: str, args: Mapping[str, Any], run: Callable[[], Observation]
    ) -> Observation:
        with self.trace.span(Span("tool", name, json.dumps(args, ensure_ascii=False))) as span:
            observation = run()
            span.output = observation.render()
            span.error = observation.message if isinstance(observation, ToolError) else None
        self.observations.append(observation)
        self.steps.append(Step(name, dict(args), span.output))
        self.on_step(self.steps[-1])
        return observation
