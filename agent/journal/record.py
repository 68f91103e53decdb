"""One question as the journal keeps it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from agent.answer import Answer
from agent.run.question_run import QuestionRun
from agent.trace import Span
from index.viewer import Viewer


@dataclass(frozen=True, slots=True, kw_only=True)
class QuestionRecord:
    id: str
    # Seconds since 1970.
    started: float
    origin: str
    viewer: Viewer
    thread: str | None
    question: str
    # An answer's status, or "failed".
    status: str
    answer: dict[str, Any]
    spans: tuple[Span, ...]
    # The documents that the tools showed, and whether the answer cites each.
    shown: dict[str, bool] = field(default_factory=dict)

    @classmethod
    def of(
        cls, run: QuestionRun, answer: Answer, thread: str | None, origin: str, error: str | None
    ) -> "QuestionRecord":
        cited = {hit.id for hit in answer.sources}
        # The spans hold the steps already.
        kept = {name: value for name, value in answer.to_json().items() if name != "steps"}
        return cls(
            id=run.trace.id,
            started=run.trace.started,
            origin=origin,
            viewer=run.context.viewer,
            thread=thread,
            question=run.question,
            status="failed" if error else answer.status,
            answer=kept | ({"status": "failed", "notice": error} if error else {}),
            spans=tuple(run.trace.spans),
            shown={e.hit.id: e.hit.id in cited for e in run.context.evidence_set},
        )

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
