"""One question as the journal keeps it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from agent.answer import AnswerStatus
from agent.trace import Span
from index.viewer import Viewer

# The interface through which a question was asked.
Origin = Literal["python", "slack", "web", "mcp", "eval"]
# "failed" means that an error ended the question. "unsent" is an answer to a question that the bot
# only overheard, and was not sure enough of to post.
RecordStatus = Literal[AnswerStatus, "failed", "unsent"]


@dataclass(frozen=True, slots=True)
class Reliance:
    """What an answer took from one document."""

    document: str
    url: str
    sentences: tuple[str, ...]
    # The digests of all the sentences that the document had then, which tell later ones apart.
    digests: frozenset[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class QuestionRecord:
    """A finished question, as it is written to the journal and sent to telemetry."""

    id: str
    # Seconds since 1970.
    started: float
    origin: Origin
    viewer: Viewer
    thread: str | None
    question: str
    status: RecordStatus
    # The answer's JSON, without its steps.
    answer: dict[str, Any]
    spans: tuple[Span, ...]
    # The documents that the tools showed, and whether the answer cites each.
    shown: dict[str, bool] = field(default_factory=dict)
    relied_on: tuple[Reliance, ...] = ()

    def cleaned(self, clean: Callable[[str], str]) -> "QuestionRecord":
        """Return a copy with `clean` applied to the spans, the answer and the notice.

        The sources are masked already, but a model's reply or an endpoint's error can still hold a
        secret.
        """
        spans = tuple(
            replace(
                s, input=clean(s.input), output=clean(s.output), error=s.error and clean(s.error)
            )
            for s in self.spans
        )
        texts = {name: clean(text) for name in ("answer", "notice") if (text := self.answer[name])}
        return replace(self, spans=spans, answer=self.answer | texts)

    def spans_json(self) -> list[dict[str, Any]]:
        return [asdict(span) for span in self.spans]
