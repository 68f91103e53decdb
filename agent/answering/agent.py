"""From a question to a checked answer that the journal keeps."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from threading import Event
from typing import Any, get_args

from agent.answer import Answer, Step, Usage
from agent.answering.drafts import write_answer
from agent.answering.quotes import cancelled, quote
from agent.journal.journal import Journal
from agent.journal.record import QuestionRecord
from agent.llm.chat import ModelError, ModelMessage, RoleModels
from agent.llm.conversation import read_history, search_context
from agent.planning.executor import Approve, execute_plan
from agent.run.budget import Budget, BudgetLimits
from agent.run.prompt import PromptBuilder
from agent.run.question_run import QuestionCancelled, QuestionRun
from agent.settings import AgentSettings, Effort
from agent.tools.registry import make_tools, usable_tools
from agent.tools.tool import Tool, ToolContext
from index.errors import SunbaeError, UsageError
from index.store.index import Index
from index.viewer import Viewer

_NO_PLANNER = "A plan needs a chat model; set [llm]."

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class AskOptions:
    """How a question is asked."""

    viewer: Viewer = field(default_factory=Viewer)
    models: RoleModels | None = None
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
    tools: Callable[[ToolContext], Mapping[str, Tool]] = make_tools
    # Masks the secrets that people paste into questions.
    clean: Callable[[str], str] = str
    on_record: Callable[[QuestionRecord], None] = lambda record: None

    def ask(self, question: str, options: AskOptions) -> Answer:
        started = time.monotonic()
        effort = options.effort or self.settings.effort
        if effort not in get_args(Effort):
            raise UsageError(f"There is no effort {effort}; choose low, medium or high.")
        run = self._new_run(question, options)
        limits = BudgetLimits.of(self.settings, effort)
        budget = Budget(options.models, limits, run, self.journal) if options.models else None

        def recorded(answer: Answer, error: str | None = None) -> Answer:
            seconds = round(time.monotonic() - started, 2)
            answer = replace(
                answer,
                id=run.trace.id,
                steps=tuple(run.steps),
                plans=tuple(run.plans),
                usage=replace(budget.usage if budget else Usage(), seconds=seconds),
            )
            record = QuestionRecord.of(run, answer, options.thread, options.origin, error)
            record = record.cleaned(self.clean)
            try:
                self.journal.record(record)
            except (SunbaeError, OSError) as failure:
                log.warning("%s The question leaves no trace.", failure)
            self.on_record(record)
            return answer

        try:
            answer = self._answer(run, budget, options)
        except QuestionCancelled:
            answer = cancelled(run, "react" if options.plan is False else "plan")
        except Exception as error:
            recorded(
                Answer(answer="", status="cancelled", mode="quotes"), str(error) or repr(error)
            )
            raise
        return recorded(answer)

    def tool_names(self, viewer: Viewer) -> list[str]:
        context = ToolContext(self.index, viewer)
        return [tool.name for tool in usable_tools(self.tools(context), context)]

    def _new_run(self, question: str, options: AskOptions) -> QuestionRun:
        question = self.clean(self.index.checked_query(question))
        if not question:
            raise UsageError("The question is empty; say what you want to know.")
        turns = self._turns(options)
        context = ToolContext(
            self.index, options.viewer, contexts={question: search_context(turns)}
        )
        return QuestionRun(
            question, context, self.tools(context), turns, options.on_step, options.stop
        )

    def _turns(self, options: AskOptions) -> list[ModelMessage]:
        handed = [replace(t, content=self.clean(t.content)) for t in read_history(options.history)]
        if options.thread is None:
            return handed
        try:
            thread_history = self.journal.thread_history(options.thread, options.viewer)
            if handed and not thread_history.exists():
                thread_history.add(handed)
            return thread_history.turns(self.index)
        except (SunbaeError, OSError) as failure:
            log.warning("%s The question is answered without the thread's memory.", failure)
            return handed

    def _answer(self, run: QuestionRun, budget: Budget | None, options: AskOptions) -> Answer:
        planned = options.plan is not False
        if budget is None:
            run.run_first_searches()
            return quote(run, _NO_PLANNER if planned else None)
        prompt = PromptBuilder(run, self.settings, budget.models)
        try:
            if planned:
                execute_plan(
                    run,
                    prompt,
                    budget,
                    options.approve,
                    None if options.plan is True else options.plan,
                )
                return write_answer(run, prompt, budget, "plan")
            run.run_first_searches()
            # LlamaIndex takes seconds to import, and quotes do not need it.
            from agent.answering.react import run_react

            return write_answer(run, prompt, budget, "react", run_react(run, prompt, budget))
        except ModelError as error:
            if not run.steps:
                run.run_first_searches()
            return quote(run, str(error))
