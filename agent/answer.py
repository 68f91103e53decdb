"""An answer, with its sources and the steps that led to it."""

import re
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from agent.plan import Plan
from index.document import Person
from index.search.hit import Hit

AnswerStatus = Literal["answered", "not_found", "cancelled"]
Mode = Literal["react", "plan", "quotes"]


@dataclass(frozen=True, slots=True)
class Step:
    tool: str
    args: dict[str, Any]
    observation: str


@dataclass(frozen=True, slots=True)
class Usage:
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    # Markdown, in which [1] stands for the first of `sources`.
    answer: str
    status: AnswerStatus
    mode: Mode
    sources: tuple[Hit, ...] = ()
    # When nothing was found: the documents that came closest.
    nearest: tuple[Hit, ...] = ()
    # When nothing was found: who has written about the nearest things.
    people: tuple[Person, ...] = ()
    steps: tuple[Step, ...] = ()
    usage: Usage = field(default_factory=Usage)
    # Why quotes stand in for a model's answer.
    notice: str | None = None
    # Each plan that was run, or was rejected.
    plans: tuple[Plan, ...] = ()
    # Its trace's id in the journal.
    id: str = ""

    def to_json(self) -> dict[str, object]:
        return {
            "answer": self.answer,
            "status": self.status,
            "mode": self.mode,
            "sources": [hit.to_json() for hit in self.sources],
            "nearest": [hit.to_json() for hit in self.nearest],
            "people": [person.name for person in self.people],
            "steps": [asdict(step) for step in self.steps],
            "usage": asdict(self.usage),
            "notice": self.notice,
            "plans": [plan.to_json() for plan in self.plans],
            "id": self.id,
        }


def unnumbered(answer: str) -> str:
    """An answer's text without its sources' numbers, so that none is read as a figure."""
    return re.sub(r"\[\d+\]", "", answer)
