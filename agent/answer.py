"""An answer, with its sources and the steps that led to it."""

import re
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from agent.plan import Plan
from index.document import Person
from index.search.hit import Hit

AnswerStatus = Literal["answered", "not_found", "cancelled"]
Mode = Literal["react", "plan", "quotes", "verified"]
# Whether a model judged the answer's claims, or code alone checked them.
CheckMethod = Literal["judge", "exact"]
# What a question is waiting for.
Stage = Literal["searching", "writing", "checking"]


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


@dataclass(frozen=True, slots=True)
class Support:
    """A sentence of a source that the answer rests on."""

    # The number by which the answer cites the source.
    source: int
    text: str


@dataclass(frozen=True, slots=True)
class Verification:
    """Which verified answer was given, and who vouched for it and when."""

    id: str
    question: str
    by: str
    verified_at: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """The result of one question: its text, its sources and how it was reached."""

    # Markdown, in which [1] stands for the first of `sources`.
    answer: str
    status: AnswerStatus
    mode: Mode
    sources: tuple[Hit, ...] = ()
    # When nothing was found: the documents that came closest.
    nearest: tuple[Hit, ...] = ()
    # When nothing was found: who knows the subject, if anyone does.
    people: tuple[Person, ...] = ()
    steps: tuple[Step, ...] = ()
    usage: Usage = field(default_factory=Usage)
    # What the answer had to do without, and why: a model, the vectors, or part of a prompt.
    notice: str | None = None
    # Each plan that was run, or was rejected.
    plans: tuple[Plan, ...] = ()
    # The id of the question's trace in the journal.
    id: str = ""
    checked: CheckMethod = "exact"
    # How many of the model's claims were left out.
    dropped: int = 0
    # The end of `notice` that says why some evidence may have been missed.
    caveat: str | None = None
    supports: tuple[Support, ...] = ()
    # Set if the mode is "verified".
    verified: Verification | None = None

    @property
    def model_notice(self) -> str:
        """Why the answer consists of quotes instead of a model's text, or ""."""
        return (self.notice or "").removesuffix(self.caveat or "").strip()

    @property
    def is_unjudged(self) -> bool:
        """Whether it is a model's own text, and no judge has read it."""
        is_written = self.status == "answered" and self.mode in ("react", "plan")
        return is_written and self.checked == "exact"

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
            "checked": self.checked,
            "dropped": self.dropped,
            "supports": [asdict(support) for support in self.supports],
            "verified": self.verified and asdict(self.verified),
        }


def strip_citations(answer: str) -> str:
    """Return an answer without its citations such as [1], so that none is read as a figure."""
    return re.sub(r"\[\d+\]", "", answer)
