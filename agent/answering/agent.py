"""From a question to a checked answer that the journal keeps."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from threading import Event
from typing import Any, get_args

from agent.answer import Answer, Step, Usage
from agent.answering.drafts import conclude
from agent.answering.quotes import cancelled, quote
from agent.journal.journal import Journal
from agent.journal.record import Record
from agent.llm.chat import Message, ModelDown, Models
from agent.llm.conversation import read_history, search_context
from agent.planning.executor import Approve, carry_out
from agent.run.budget import Budget, Limits
from agent.run.prompt import Prompt
from agent.run.question_run import Cancelled, Inquiry
from agent.settings import AgentSettings, Effort
from agent.tools.registry import make_tools, offered
from agent.tools.tool import Desk, Tool
from index.errors import SunbaeError, UsageError
from index.store.index import Index
from index.viewer import Viewer

_NO_PLANNER = "A plan needs a chat model; set [llm]."

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class Asking:
    """How a question is asked."""

    viewer: Viewer = field(default_factory=Viewer)
    models: Models | None = None
    effort: Effort | None = None
    thread: str | None = None
    # Earlier turns, for a thread that the journal does not know.
    history: Iterable[Mapping[str, str]] = ()
    # True to draft a plan, or a plan to run.
    plan: Any = False
    approve: Approve = lambda plan: True
    on_step: Callable[[Step], None] = lambda step: None
    stop: Event = field(default_factory=Event)
    # The front door.
    origin: str = "python"


@dataclass(frozen=True, slots=True)
class Agent:
    index: Index
    journal: Journal
    settings: AgentSettings = field(default_factory=AgentSettings)
    tools: Callable[[Desk], Mapping[str, Tool]] = make_tools
    # Masks the secrets that people paste into questions.
    clean: Callable[[str], str] = str
    on_record: Callable[[Record], None] = lambda record: None

    def ask(self, question: str, how: Asking) -> Answer:
        started = time.monotonic()
        effort = how.effort or self.settings.effort
        if effort not in get_args(Effort):
            raise UsageError(f"There is no effort {effort}; choose low, medium or high.")
        inquiry = self._inquiry(question, how)
        limits = Limits.of(self.settings, effort)
        budget = Budget(how.models, limits, inquiry, self.journal) if how.models else None

        def recorded(answer: Answer, error: str | None = None) -> Answer:
            seconds = round(time.monotonic() - started, 2)
            answer = replace(
                answer,
                id=inquiry.trace.id,
                steps=tuple(inquiry.steps),
                plans=tuple(inquiry.plans),
                usage=replace(budget.usage if budget else Usage(), seconds=seconds),
            )
            record = Record.of(inquiry, answer, how.thread, how.origin, error)
            record = record.cleaned(self.clean)
            try:
                self.journal.record(record)
            except (SunbaeError, OSError) as failure:
                log.warning("%s The question leaves no trace.", failure)
            self.on_record(record)
            return answer

        try:
            answer = self._answer(inquiry, budget, how)
        except Cancelled:
            answer = cancelled(inquiry, "react" if how.plan is False else "plan")
        except Exception as error:
            recorded(
                Answer(answer="", status="cancelled", mode="quotes"), str(error) or repr(error)
            )
            raise
        return recorded(answer)

    def tool_names(self, viewer: Viewer) -> list[str]:
        desk = Desk(self.index, viewer)
        return [tool.name for tool in offered(self.tools(desk), desk)]

    def _inquiry(self, question: str, how: Asking) -> Inquiry:
        question = self.clean(self.index.checked_query(question))
        if not question:
            raise UsageError("The question is empty; say what you want to know.")
        turns = self._turns(how)
        desk = Desk(self.index, how.viewer, contexts={question: search_context(turns)})
        return Inquiry(question, desk, self.tools(desk), turns, how.on_step, how.stop)

    def _turns(self, how: Asking) -> list[Message]:
        handed = [replace(t, content=self.clean(t.content)) for t in read_history(how.history)]
        if how.thread is None:
            return handed
        try:
            memory = self.journal.memory(how.thread, how.viewer)
            if handed and not memory.exists():
                memory.add(handed)
            return memory.turns(self.index)
        except (SunbaeError, OSError) as failure:
            log.warning("%s The question is answered without the thread's memory.", failure)
            return handed

    def _answer(self, inquiry: Inquiry, budget: Budget | None, how: Asking) -> Answer:
        planned = how.plan is not False
        if budget is None:
            inquiry.open()
            return quote(inquiry, _NO_PLANNER if planned else None)
        prompt = Prompt(inquiry, self.settings, budget.models)
        try:
            if planned:
                carry_out(
                    inquiry, prompt, budget, how.approve, None if how.plan is True else how.plan
                )
                return conclude(inquiry, prompt, budget, "plan")
            inquiry.open()
            # LlamaIndex takes seconds to import, and quotes do not need it.
            from agent.answering.react import explore

            return conclude(inquiry, prompt, budget, "react", explore(inquiry, prompt, budget))
        except ModelDown as error:
            if not inquiry.steps:
                inquiry.open()
            return quote(inquiry, str(error))
