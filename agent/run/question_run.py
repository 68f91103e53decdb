"""The work on one question: its tools, the steps taken and the evidence gathered."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from threading import Event
from typing import Any

from agent.answer import Stage, Step
from agent.llm.chat import ModelMessage
from agent.plan import Plan
from agent.run.people_questions import PersonQuestion, read_person_question
from agent.tools.databases import QueryObservation
from agent.tools.named_rows import query_for
from agent.tools.observations import Observation, SearchObservation, ToolError
from agent.tools.people import PersonObservation
from agent.tools.registry import usable_tools
from agent.tools.tool import Tool, ToolContext
from agent.trace import Span, Trace
from index.errors import SunbaeError
from index.text.language import Language, question_language
from index.understand.keyboard import typed_in_korean

_REPEATED_CALL = "You have already made this very call. Answer now from what you have."
_FIRST_SEARCHES = ("search_document", "search_slack", "search_code")


class QuestionCancelled(Exception):
    """The asker stopped the question, or rejected its plan."""


@dataclass
class QuestionRun:
    """The state of one question. Every tool call goes through it, and is recorded as a step."""

    question: str
    context: ToolContext
    tools: Mapping[str, Tool]
    # The conversation before the question.
    turns: Sequence[ModelMessage] = ()
    on_step: Callable[[Step], None] = lambda step: None
    stop: Event = field(default_factory=Event)
    on_stage: Callable[[Stage], None] = lambda stage: None

    def __post_init__(self) -> None:
        self.language = question_language(self.question)
        self.now = datetime.now(UTC).astimezone(self.context.timezone)
        self.trace = Trace()
        self.steps: list[Step] = []
        self.observations: list[Observation] = []
        self.plans: list[Plan] = []
        self.first_searches: list[SearchObservation] = []
        # What a question such as "Who is Jun?" asks, and the people who were found for it.
        self.person_question: PersonQuestion | None = None
        self.person: PersonObservation | None = None
        # Whether the model has repeated itself, and so must answer now.
        self.stuck = False
        self._stage: Stage | None = None
        self._results_by_call: dict[str, Observation] = {}

    @cached_property
    def offered(self) -> list[Tool]:
        """The tools that are offered to the model."""
        return usable_tools(self.tools, self.context)

    @property
    def manual(self) -> str:
        """The list of the offered tools, as the prompt shows it."""
        return "\n".join(f"- {tool.manual}" for tool in self.offered)

    @property
    def told(self) -> list[str]:
        """What an answer may take as told: today's date, the earlier turns and the question."""
        return [f"Today is {self.now.date()}.", *(t.content for t in self.turns), self.question]

    @property
    def queries(self) -> list[str]:
        """The distinct search queries so far, in order."""
        queries = (step.args.get("query") for step in self.steps)
        return list(dict.fromkeys(query for query in queries if isinstance(query, str)))

    @property
    def corrections(self) -> list[tuple[str, str]]:
        """Each word of the question that was searched in another spelling, with that spelling."""
        return list(dict.fromkeys(c for search in self.first_searches for c in search.corrections))

    def untried_language(self) -> Language | None:
        """Return the other language, if the index has text in it and no search has used it."""
        other = self.language.other
        if any(question_language(query) is other for query in self.queries):
            return None
        return other if self.context.view.has_language(other) else None

    def run_first_searches(self) -> None:
        """Search with the question as it was asked, so that no answer comes before a search."""
        args = {"query": self.question}
        names = [tool.name for tool in self.offered if tool.name in _FIRST_SEARCHES]
        for name in names or self.tools.keys() & {"search_document"}:
            observation = self.earlier_result(name, args) or self.call(name, args)
            if isinstance(observation, ToolError):
                # Raise, so that a failed search is not reported as "not found".
                raise SunbaeError(observation.message)
            assert isinstance(observation, SearchObservation)
            self.first_searches.append(observation)
        # Korean that was typed on the English layout is answered in Korean.
        meant = [spelt for typed, spelt in self.corrections if typed_in_korean(typed) == spelt]
        if meant:
            self.language = Language.KOREAN
        # Search leaves profiles out, so look the person up here. Quoting calls no further tools,
        # and a small model would not call this one.
        self.person_question = read_person_question(self.context, self.question)
        if self.person_question:
            observation = self.call("get_person", {"name": self.person_question.name})
            if isinstance(observation, PersonObservation) and observation.people:
                self.person = observation

    def query_named_rows(self) -> tuple[QueryObservation, dict[str, Any]] | None:
        """Query a database if the question names a column's value. Return the result and query."""
        hits = [e.hit for e in self.context.evidence_set.best_first() if e.searched]
        is_offered = any(tool.name == "query_database" for tool in self.offered)
        args = query_for(self.context, self.question, hits) if is_offered else None
        # A profile lists all of a person's rows, so a query helps only if it narrows them.
        if args is None or (self.person and len(args["filters"]) < 2):
            return None
        result = self.earlier_result("query_database", args) or self.call("query_database", args)
        return (result, args) if isinstance(result, QueryObservation) else None

    def report(self, stage: Stage) -> None:
        """Tell `on_stage` what the question is waiting for, if that has changed."""
        if stage != self._stage:
            self._stage = stage
            self.on_stage(stage)

    def earlier_result(self, name: str, args: Mapping[str, Any]) -> Observation | None:
        """Return the result of an identical earlier call, if there was one."""
        return self._results_by_call.get(self._call_key(name, args))

    def call(self, name: str, args: Mapping[str, Any]) -> Observation:
        """Call a tool and record the step. A repeated call or unknown tool gives a `ToolError`."""
        self.raise_if_stopped()
        if self.earlier_result(name, args):
            self.stuck = True
            return self.record_error(name, args, _REPEATED_CALL)
        if name in self.tools:
            observation = self._record_step(name, args, lambda: self.tools[name](**args))
        else:
            known = ", ".join(tool.name for tool in self.offered)
            observation = self.record_error(name, args, f"There is no such tool. Tools: {known}.")
        self._results_by_call[self._call_key(name, args)] = observation
        return observation

    def record_error(self, name: str, args: Mapping[str, Any], message: str) -> Observation:
        """Record a step that failed with this message, without calling the tool."""
        return self._record_step(name, args, lambda: ToolError(tool=name, message=message))

    def raise_if_stopped(self) -> None:
        if self.stop.is_set():
            raise QuestionCancelled("It was stopped.")

    def _call_key(self, name: str, args: Mapping[str, Any]) -> str:
        """Return a key that is equal for calls that differ only in case, order or defaults."""
        full_args = self.tools[name].with_defaults(args) if name in self.tools else args
        return json.dumps([name, full_args], sort_keys=True, ensure_ascii=False).casefold()

    def _record_step(
        self, name: str, args: Mapping[str, Any], run: Callable[[], Observation]
    ) -> Observation:
        """Call `run` in a trace span, keep its observation as a step, and notify `on_step`."""
        self.report("searching")
        with self.trace.span(Span("tool", name, json.dumps(args, ensure_ascii=False))) as span:
            observation = run()
            span.output = observation.render()
            span.error = observation.message if isinstance(observation, ToolError) else None
        self.observations.append(observation)
        self.steps.append(Step(name, dict(args), span.output))
        self.on_step(self.steps[-1])
        return observation
