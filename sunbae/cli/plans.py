"""Plans on the command line: approving or editing one, and reading one from a file."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent.answering.agent import Agent
from agent.plan import Plan
from index.errors import UsageError
from index.viewer import Viewer
from sunbae.cli.terminal import note, prompt_line
from sunbae.jsonfile import read_objects

_HOW_TO_EDIT = (
    "Write the steps, one a line, as `tool: goal` or as the number of a step to keep. "
    "End with an empty line.\nTools: {}"
)


@dataclass(frozen=True, slots=True)
class TerminalApproval:
    """Asks in the terminal whether to run, edit or reject a plan. With `yes`, it runs them all."""

    agent: Agent
    viewer: Viewer
    yes: bool

    def __call__(self, plan: Plan) -> Plan | None:
        while True:
            note(f"Plan:\n{plan.render()}")
            reply = "y" if self.yes else prompt_line("Run it? [y]es, [e]dit, [n]o: ")
            if reply is None:
                note("Nobody approved the plan; add --yes to run it without asking.")
                return None
            if reply.lower() in ("y", "yes", "예", "네"):
                return plan
            if reply.lower() in ("n", "no", "아니요", "아니오"):
                return None
            if reply.lower() in ("e", "edit"):
                plan = self._edit_plan(plan)

    def _edit_plan(self, plan: Plan) -> Plan:
        """Return the plan that the user types in, or the old one if theirs is invalid."""
        tools = self.agent.tool_names(self.viewer)
        note(_HOW_TO_EDIT.format(", ".join(tools)))
        kept = {str(number): step for number, step in enumerate(plan.steps, start=1)}
        steps: list[Any] = []
        while line := prompt_line(f"{len(steps) + 1}. "):
            tool, _, goal = re.sub(r"^\d+\. ", "", line).partition(":")
            steps.append(kept.get(line) or {"tool": tool, "goal": goal})
        try:
            return Plan.read({"steps": steps}, tools)
        except ValueError as error:
            note(f"The plan stays as it was, because {error}")
            return plan


def read_plan_file(file: Path) -> dict[str, Any]:
    """Return the plan in a file, which holds either one plan or its bare steps."""
    objects = [value for _, value in read_objects(file)]
    if objects and all("tool" in value for value in objects):
        return {"steps": objects}
    if len(objects) != 1 or "steps" not in objects[0]:
        raise UsageError(f"{file} does not hold one plan; write one with `ask --plan-only`.")
    return objects[0]
