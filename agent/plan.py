"""A plan: the steps that a question will take, each with one tool."""

import json
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

# The most steps that one plan may have.
MAX_STEPS = 8
_MAX_GOAL_CHARACTERS = 500


class PlannedStep(BaseModel):
    model_config = ConfigDict(frozen=True)

    goal: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=_MAX_GOAL_CHARACTERS)
    ]
    tool: Annotated[str, StringConstraints(strip_whitespace=True)]


class Plan(BaseModel):
    model_config = ConfigDict(frozen=True)

    steps: tuple[PlannedStep, ...] = Field(min_length=1, max_length=MAX_STEPS)

    @classmethod
    def read(cls, value: Any, tools: Collection[str]) -> "Plan":
        """A plan from itself or its JSON value. Raises `ValueError`, which says what is wrong."""
        try:
            plan = cls.model_validate(value)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the plan"
            example = json.dumps({"steps": [{"goal": "…", "tool": "…"}]}, ensure_ascii=False)
            raise ValueError(f"{place}: {first['msg']}; write it as {example}.") from None
        for step in plan.steps:
            if step.tool not in tools:
                raise ValueError(f"there is no tool {step.tool}; choose from {', '.join(tools)}.")
        return plan

    def render(self) -> str:
        return "\n".join(f"{n}. {s.tool}: {s.goal}" for n, s in enumerate(self.steps, start=1))

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


# A plan as a caller may give it: a `Plan`, or its JSON value.
PlanInput = Plan | Mapping[str, Any]
# True runs a drafted plan, another plan runs in its place, and False or None rejects it.
PlanDecision = bool | PlanInput | None
# Called with each drafted plan before it runs.
Approve = Callable[[Plan], PlanDecision]


def plan_schema(tools: Collection[str]) -> Mapping[str, Any]:
    """Return the JSON Schema of a plan, which allows only the given tool names."""
    goal = {"type": "string", "maxLength": _MAX_GOAL_CHARACTERS}
    step = closed_object(goal=goal, tool={"type": "string", "enum": list(tools)})
    return closed_object(
        steps={"type": "array", "items": step, "minItems": 1, "maxItems": MAX_STEPS}
    )


def closed_object(**fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the JSON Schema of an object that has all of these fields and no others."""
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }
