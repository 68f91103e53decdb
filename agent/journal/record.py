"""One question as the journal keeps it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from agent.answer import AnswerStatus
from agent.trace import Span
from index.viewer import Viewer

# The front door through which a question came.
Origin = Literal["python", "slack", "web", "mcp", "eval"]
# "failed" means that an error ended the question.
RecordStatus = Literal[AnswerStatus, "failed"]


@dataclass(frozen=True, slots=True, kw_only=True)
class QuestionRecord:
    id: str
    # Seconds since 1970.
    started: float
    origin: Origin
    viewer: Viewer
    thread: str | None
    question: str
    status: RecordStatus
    answer: dict[str, Any]
    spans: tuple[Span, ...]
    # The documents that the tools showed, and whether the answer cites each.
    shown: dict[str, bool] = field(default_factory=dict)

    def cleaned(self, clean: Callable[[str], str]) -> "QuestionRecord":
        """A model or an endpoint's error can say what no masked source did."""
        spans = tuple(
            replace(
                s, input=clean(s.input), output=clean(s.output), error=s.error and clean(s.error)
            )
            for s in self.spans
        )
        said = {name: clean(text) for name in ("answer", "notice") if (text := self.answer[name])}
        return replace(self, spans=spans, answer=self.answer | said)

    def spans_json(self) -> list[dict[str, Any]]:
        return [asdict(span) for span in self.spans]
