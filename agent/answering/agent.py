"""The entry point: answer a question, check the answer and record it in the journal."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import partial
from threading import Event
from typing import get_args

from agent.answer import Answer, Stage, Step, Usage
from agent.answering.drafts import AnswerWriter
from agent.answering.quotes import cancelled, quote, with_corrections
from agent.answering.supports import relied_on
from agent.answering.verified import give_verified
from agent.journal.journal import Journal
from agent.journal.record import Origin, QuestionRecord
from agent.llm.chat import ModelError, ModelMessage, RoleModels
from agent.llm.conversation import read_history, search_context
from agent.plan import Approve, PlanInput
from agent.planning.executor import execute_plan
from agent.run.budget import Budget, BudgetLimits
from agent.run.prompt import PromptBuilder
from agent.run.question_run import QuestionCancelled, QuestionRun
from agent.settings import AgentSettings, Effort
from agent.tools.registry import make_tools, usable_tools
from agent.tools.tool import Tool, ToolContext
from index.errors import SunbaeError, UsageError
from index.links import verified_id
from index.people.name_index import NameIndex
from index.search.searcher import Searcher
from index.search.view import IndexView
from index.store.erasure_watch import ErasureWatch, is_forgotten
from index.viewer import Viewer

_PLAN_NEEDS_MODEL = "A plan needs a chat model; set [llm]."

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class AskOptions:
    """The options of one question: who asks, in which thread, and with which models."""

    viewer: Viewer = field(default_factory=Viewer)
    # With None, the answer consists of quotes.
    models: RoleModels | None = None
    effort: Effort | None = None
    thread: str | None = None
    # Earlier turns, for a thread that the journal does not know.
    history: Iterable[Mapping[str, str]] = ()
    # True to draft a plan, or a plan to run.
    plan: bool | PlanInput = False
    approve: Approve = lambda plan: True
    on_step: Callable[[Step], None] = lambda step: None
    on_stage: Callable[[Stage], None] = lambda stage: None
    # Set it to cancel the question.
    stop: Event = field(default_factory=Event)
    origin: Origin = "python"
    # The seconds that it has waited in a queue, which count towards its time.
    waited: float = 0


@dataclass(frozen=True, slots=True)
class Agent:
    """Answers questions from the index, and records each one in the journal."""

    searcher: Searcher
    journal: Journal
    settings: AgentSettings = field(default_factory=AgentSettings)
    tools: Callable[[ToolContext], Mapping[str, Tool]] = make_tools
    # Masks the secrets that people paste into questions.
    clean: Callable[[str], str] = str
    on_record: Callable[[QuestionRecord], None] = lambda record: None
    timezone: tzinfo | None = None
    # With None, each question that is about people reads their names from the catalog again.
    names: NameIndex | None = None

    def ask(self, question: str, options: AskOptions) -> Answer:
        """Answer a question. It is recorded in the journal even if it fails or is cancelled."""
        started = time.monotonic()
        effort = options.effort or self.settings.effort
        if effort not in get_args(Effort):
            raise UsageError(f"There is no effort {effort}; choose low, medium or high.")
        erasures = ErasureWatch(self.searcher.index.catalog)
        run = self._new_run(question, options)
        limits = BudgetLimits.of(self.settings, effort)
        models = options.models
        budget = Budget(models, limits, run, self.journal, options.waited) if models else None

        def record_answer(answer: Answer, error: str | None = None) -> Answer:
            """Add the run's id, steps, plans and usage to the answer, record it and return it."""
            seconds = round(time.monotonic() - started, 2)
            warnings = (run.context.view.notice, budget.warning if budget else None)
            caveat = " ".join(filter(None, warnings))
            answer = replace(
                answer,
                id=run.trace.id,
                notice=" ".join(filter(None, (answer.notice, caveat))) or None,
                caveat=caveat or None,
                steps=tuple(run.steps),
                plans=tuple(run.plans),
                usage=replace(budget.usage if budget else Usage(), seconds=seconds),
            )
            record = _build_record(run, answer, options, error)
            record = record.cleaned(self.clean)
            try:
                self.journal.record(record, lambda: _may_hold_erased_text(run, erasures))
            except (SunbaeError, OSError) as failure:
                log.warning("%s The question leaves no trace.", failure)
            self.on_record(record)
            return answer

        try:
            answer = with_corrections(run, self._answer(run, budget, options))
        except QuestionCancelled:
            answer = cancelled(run, "react" if options.plan is False else "plan")
        except Exception as error:
            record_answer(
                Answer(answer="", status="cancelled", mode="quotes"), str(error) or repr(error)
            )
            raise
        return record_answer(answer)

    def tool_names(self, viewer: Viewer) -> list[str]:
        """Return the names of the tools that the model would be offered for this viewer."""
        context = ToolContext(IndexView(self.searcher, viewer))
        return [tool.name for tool in usable_tools(self.tools(context), context)]

    def _new_run(self, question: str, options: AskOptions) -> QuestionRun:
        view = IndexView(self.searcher, options.viewer, self.timezone, self.names)
        question = self.clean(view.check_query(question))
        if not question:
            raise UsageError("The question is empty; say what you want to know.")
        turns = self._earlier_turns(view, options)
        context = ToolContext(view, contexts={question: search_context(turns)})
        tools = self.tools(context)
        return QuestionRun(
            question, context, tools, turns, options.on_step, options.stop, options.on_stage
        )

    def _earlier_turns(self, view: IndexView, options: AskOptions) -> list[ModelMessage]:
        """Return the conversation so far. The caller's history only seeds a thread that is new."""
        given = [replace(t, content=self.clean(t.content)) for t in read_history(options.history)]
        if options.thread is None:
            return given
        # A Slack thread's name is its document's id, and the history is that document's text.
        is_erased = partial(is_forgotten, self.searcher.index.catalog, options.thread)
        try:
            thread_history = self.journal.thread_history(options.thread, options.viewer)
            if given and not thread_history.exists():
                thread_history.add(given, is_erased)
            return thread_history.turns(view)
        except (SunbaeError, OSError) as failure:
            log.warning("%s The question is answered without the thread's memory.", failure)
            return given

    def _answer(self, run: QuestionRun, budget: Budget | None, options: AskOptions) -> Answer:
        """Give a verified answer, a plan's or the ReAct loop's, or with no working model quotes."""
        planned = options.plan is not False
        if not planned and (verified := give_verified(run)):
            return verified
        if budget is None:
            run.run_first_searches()
            return quote(run, _PLAN_NEEDS_MODEL if planned else None)
        prompt = PromptBuilder(run, self.settings, budget.models)
        try:
            budget.load_models()
            if planned:
                given = None if isinstance(options.plan, bool) else options.plan
                execute_plan(run, prompt, budget, options.approve, given)
                return AnswerWriter(run, prompt, budget, "plan").write()
            run.run_first_searches()
            draft = None
            if budget.models.step.is_small:
                # A small model seldom uses a tool well, and reading their list would cost it time.
                run.query_named_rows()
            else:
                # LlamaIndex takes seconds to import, and quotes do not need it.
                from agent.answering.react import run_react

                draft = run_react(run, prompt, budget)
            return AnswerWriter(run, prompt, budget, "react").write(draft)
        except ModelError as error:
            if not run.steps:
                run.run_first_searches()
            return quote(run, str(error))


def _may_hold_erased_text(run: QuestionRun, erasures: ErasureWatch) -> bool:
    """Whether a `forget` or `remove` during the question may cover something that it read."""
    shown = [evidence.hit for evidence in run.context.evidence_set]
    # Earlier turns and a database's totals hold text of documents that they do not name.
    if run.turns or any(hit.kind == "database" for hit in shown):
        return erasures.has_erasure()
    return erasures.has_erased({hit.id for hit in shown})


def _build_record(
    run: QuestionRun, answer: Answer, options: AskOptions, error: str | None
) -> QuestionRecord:
    """Return what the journal keeps of a finished question."""
    cited = {hit.id for hit in answer.sources}
    cited |= {verified_id(answer.verified.id)} if answer.verified else set()
    # The steps are left out, since the spans hold them already.
    kept = {name: value for name, value in answer.to_json().items() if name != "steps"}
    return QuestionRecord(
        id=run.trace.id,
        started=run.trace.started,
        origin=options.origin,
        viewer=options.viewer,
        thread=options.thread,
        question=run.question,
        status="failed" if error else answer.status,
        answer=kept | ({"status": "failed", "notice": error} if error else {}),
        spans=tuple(run.trace.spans),
        shown={e.hit.id: e.hit.id in cited for e in run.context.evidence_set},
        relied_on=relied_on(run.context.view, answer),
    )
