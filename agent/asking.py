"""From a question to a checked answer: search, let the model explore, check, or else quote."""

import time
from collections.abc import Callable
from dataclasses import replace

from agent.answer import Answer, Step, Usage
from agent.budget import Budget
from agent.citations import check
from agent.inquiry import Inquiry
from agent.models import Model, ModelDown
from agent.parser import declines, parse_reply
from agent.prompt import Prompt
from agent.quotes import not_found, quote
from agent.settings import AgentSettings
from agent.tools import Desk
from index.access import Viewer
from index.errors import UsageError
from index.reader import Index

_STUCK = "You have already made that very call, and there will be no more. Answer from the above."
_UNSUPPORTED = "The model's answer was not borne out by its sources, so it is not shown."


def ask(
    question: str,
    index: Index,
    viewer: Viewer,
    model: Model | None,
    settings: AgentSettings,
    on_step: Callable[[Step], None] = lambda step: None,
) -> Answer:
    started = time.monotonic()
    inquiry = Inquiry(index.checked_query(question), Desk(index, viewer), on_step)
    if not inquiry.question:
        raise UsageError("The question is empty; say what you want to know.")
    inquiry.open()
    if model is None:
        answer, usage = quote(inquiry), Usage()
    else:
        budget = Budget(model, settings)
        try:
            answer = _reason(inquiry, Prompt(inquiry, settings, model.context_window), budget)
        except ModelDown as error:
            answer = quote(inquiry, str(error))
        usage = budget.usage
    seconds = round(time.monotonic() - started, 2)
    return replace(answer, steps=tuple(inquiry.steps), usage=replace(usage, seconds=seconds))


def _reason(inquiry: Inquiry, prompt: Prompt, budget: Budget) -> Answer:
    # LlamaIndex takes seconds to import, and quotes do not need it.
    from agent.react import explore

    draft = explore(inquiry, prompt, budget)
    if draft is None:
        draft = _answer_now(prompt, budget, _STUCK if inquiry.stuck else "")
    for repaired in (False, True):
        if declines(draft):
            return not_found(inquiry, "react")
        desk = inquiry.desk
        checked = check(draft, inquiry.question, desk.casebook, desk.index.analyzer)
        if not checked.faults:
            return Answer(
                answer=checked.text, status="answered", mode="react", sources=checked.sources
            )
        if repaired or not budget.can_ask:
            break
        faults = " ".join(checked.faults)
        draft = _answer_now(
            prompt,
            budget,
            f"Your last answer was refused. {faults} State only what the evidence says.",
        )
    return quote(inquiry, _UNSUPPORTED)


def _answer_now(prompt: Prompt, budget: Budget, remark: str) -> str:
    try:
        reply = parse_reply(budget.ask(prompt.answering(remark)))
    except ValueError:
        return ""
    return reply if isinstance(reply, str) else ""
