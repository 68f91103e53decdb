"""What happened while one question was answered: its model requests and tool calls, timed."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(slots=True)
class Span:
    """One timed operation: a model request, a tool call, a plan's approval or a draft's check."""

    kind: Literal["model", "tool", "plan", "check"]
    # The model's role, or the tool's name.
    name: str
    input: str
    started: float = field(default_factory=time.time)
    seconds: float = 0.0
    output: str = ""
    error: str | None = None
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class Trace:
    """The spans of one question, in the order in which they started."""

    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    started: float = field(default_factory=time.time)
    spans: list[Span] = field(default_factory=list)

    @contextmanager
    def span(self, span: Span) -> Iterator[Span]:
        """Add the span, time the `with` block, and record any exception that the block raises."""
        self.spans.append(span)
        try:
            yield span
        except Exception as error:
            span.error = str(error)
            raise
        finally:
            span.seconds = round(time.time() - span.started, 3)
