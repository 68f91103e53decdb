"""From the evidence to an answer: sample drafts, check them, repair one, or else quote."""

from contextlib import suppress
from dataclasses import replace

from agent.answer import Answer, Mode
from agent.answering.quotes import not_found, quote
from agent.check import numbers
from agent.check.checker import CheckedDraft, check
from agent.llm.chat import ModelError
from agent.llm.parser import declines, parse_reply
from agent.run.budget import Budget
from agent.run.prompt import PromptBuilder
from agent.run.question_run import QuestionRun
from agent.trace import Span
from index.search.scoring import CLEARLY_RELEVANT, RELEVANT
from index.text.terms import Analyzer

_STUCK = "You have already made that very call, and there will be no more. Answer from the above."
_UNSUPPORTED = "The model's answer was not borne out by its sources, so it is not shown."
_VARIED = 0.7


def write_answer(
    run: QuestionRun, prompt: PromptBuilder, budget: Budget, mode: Mode, draft: str | None = None
) -> Answer:
    """`draft` is what the model answered while it explored, if it did."""

    def write(remark: str = "", temperature: float = 0) -> str:
        request = prompt.answering(remark, budget.tokens_left)
        try:
            reply = parse_reply(
                budget.ask("answer", replace(request, temperature=temperature)).text
            )
        except ValueError:
            return ""
        return reply if isinstance(reply, str) else ""

    if draft is None or budget.models.answer is not budget.models.step:
        draft = write(_STUCK if run.stuck else "")
    drafts = [draft]
    with suppress(ModelError):
        while len(drafts) < budget.limits.tries:
            drafts.append(write(temperature=_VARIED))
    checked = _agreed([_checked(text, run) for text in drafts], run.context.view.analyzer)
    if checked and checked.faults and budget.can_ask:
        faults = " ".join(checked.faults)
        remark = f"Your last answer was refused. {faults} State only what the evidence says."
        checked = _checked(write(remark), run)
    if checked is None:
        return not_found(run, mode)
    if checked.faults:
        # A model that took nothing from the passages casts doubt on those that only just passed.
        return quote(run, _UNSUPPORTED, RELEVANT if checked.sources else CLEARLY_RELEVANT)
    return Answer(answer=checked.text, status="answered", mode=mode, sources=checked.sources)


def _checked(draft: str, run: QuestionRun) -> CheckedDraft | None:
    """None for a draft that says the answer was not found."""
    if declines(draft):
        return None
    with run.trace.span(Span("check", "answer", draft)) as span:
        context = run.context
        checked = check(draft, run.asked_so_far, context.evidence_set, context.view.analyzer)
        span.output, span.error = checked.text, " ".join(checked.faults) or None
    return checked


def _agreed(drafts: list[CheckedDraft | None], analyzer: Analyzer) -> CheckedDraft | None:
    """Of the drafts that pass, the one that most others agree with. A tie goes to the first."""
    sound = [draft for draft in drafts if not (draft and draft.faults)] or drafts[:1]

    def agreement(one: CheckedDraft | None, other: CheckedDraft | None) -> float:
        if one is None or other is None:
            return float(one is other)
        texts = one.claims, other.claims
        # Two drafts that differ in a figure disagree, however alike their words.
        first, second = map(numbers.claimed, texts)
        if not (first <= second or second <= first):
            return 0.0
        words, others = map(analyzer.quick_terms, texts)
        return 0.5 + 0.5 * len(words & others) / max(len(words | others), 1)

    return max(sound, key=lambda one: sum(agreement(one, other) for other in sound))
