"""The work on one question: its tools, the steps taken and the evidence gathered."""

import json
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from agent.answer import Step
from agent.observations import Observation, Refusal, SearchObservation
from agent.tools import Desk, Tool, make_tools
from agent.tools.people import PersonObservation, asked_about
from index.errors import SunbaeError

_REPEATED = "You have already made this very call. Answer now from what you have."


class Inquiry:
    def __init__(self, question: str, desk: Desk, on_step: Callable[[Step], None]) -> None:
        self.question = question
        self.desk = desk
        self.tools = make_tools(desk)
        self.steps: list[Step] = []
        self.opening: list[SearchObservation] = []
        self.person: PersonObservation | None = None
        # Whether the model has repeated itself, and so must answer now.
        self.stuck = False
        self._on_step = on_step
        self._made: set[str] = set()

    @cached_property
    def offered(self) -> list[Tool]:
        """The tools that have something to work on. The others would only lengthen the prompt."""
        index, viewer = self.desk.index, self.desk.viewer
        return [tool for tool in self.tools.values() if index.has(viewer, tool.needs)]

    def open(self) -> None:
        """Search with the question as it was asked, so that no answer comes before a search."""
        offered = {tool.name for tool in self.offered}
        names = [name for name in ("search_document", "search_slack") if name in offered]
        for tool in names or ["search_document"]:
            observation = self.call(tool, {"query": self.question})
            if isinstance(observation, Refusal):
                # A search that failed has not found nothing.
                raise SunbaeError(observation.message)
            assert isinstance(observation, SearchObservation)
            self.opening.append(observation)
        # Search leaves profiles out, and neither quotes nor a small model would ask for one.
        if name := asked_about(self.desk, self.question):
            observation = self.call("get_person", {"name": name})
            self.person = observation if isinstance(observation, PersonObservation) else None

    def call(self, name: str, args: Mapping[str, Any]) -> Observation:
        tool = self.tools.get(name)
        meant = tool.with_defaults(args) if tool else args
        action = json.dumps([name, meant], sort_keys=True, ensure_ascii=False).casefold()
        observation: Observation
        if action in self._made:
            self.stuck = True
            observation = Refusal(tool=name, message=_REPEATED)
        elif tool is None:
            known = ", ".join(tool.name for tool in self.offered)
            observation = Refusal(tool=name, message=f"There is no such tool. Tools: {known}.")
        else:
            observation = tool(**args)
        self._made.add(action)
        self.steps.append(Step(name, dict(args), observation.render()))
        self._on_step(self.steps[-1])
        return observation

    @property
    def searched(self) -> list[str]:
        queries = (step.args.get("query") for step in self.steps)
        return list(dict.fromkeys(query for query in queries if isinstance(query, str)))
