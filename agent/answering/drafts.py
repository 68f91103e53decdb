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

_REPEATED_CALL_REMARK = (
    "You have already made that very call, and there will be no more. Answer from the above."
)
_UNSUPPORTED_NOTICE = "The model's answer was not borne out by its sources, so it is not shown."
# The temperature of every draft after the first, so that the drafts differ.
_SAMPLING_TEMPERATURE = 0.7


def write_answer(
    run: QuestionRun, prompt: PromptBuilder, budget: Budget, mode: Mode, draft: str | None = None
) -> Answer:
    """Return an answer that passed the check, or else quotes or "not found".

    `draft` is the answer that the model gave in the ReAct loop, if any. It is used only if the same
    model has the step role and the answer role.
    """

    def write_draft(remark: str = "", temperature: float = 0) -> str:
        """Ask the model for a draft. Return "" if its reply is not an answer."""
        request = prompt.answer_request(remark, budget.tokens_left)
        try:
            reply = parse_reply(
                budget.ask("answer", replace(request, temperature=temperature)).text
            )
        except ValueError:
            return ""
        return reply if isinstance(reply, str) else ""

    if draft is None or budget.models.answer is not budget.models.step:
        draft = write_draft(_REPEATED_CALL_REMARK if run.stuck else "")
    drafts = [draft]
    with suppress(ModelError):
        while len(drafts) < budget.limits.tries:
            drafts.append(write_draft(temperature=_SAMPLING_TEMPERATURE))
    checked = _choose_by_agreement(
        [_check_draft(text, run) for text in drafts], run.context.view.analyzer
    )
    if checked and checked.faults and budget.can_ask:
        faults = " ".join(checked.faults)
        remark = f"Your last answer was refused. {faults} State only what the evidence says."
        checked = _check_draft(write_draft(remark), run)
    if checked is None:
        return not_found(run, mode)
    if checked.faults:
        # If the draft has no sources, the model found nothing of use in the passages, so quote only
        # those that are clearly relevant.
        return quote(run, _UNSUPPORTED_NOTICE, RELEVANT if checked.sources else CLEARLY_RELEVANT)
    return Answer(answer=checked.text, status="answered", mode=mode, sources=checked.sources)


def _check_draft(draft: str, run: QuestionRun) -> CheckedDraft | None:
    """Check a draft against the evidence. Return None if it says "not found"."""
    if declines(draft):
        return None
    with run.trace.span(Span("check", "answer", draft)) as span:
        context = run.context
        checked = check(draft, run.asked_so_far, context.evidence_set, context.view.analyzer)
        span.output, span.error = checked.text, " ".join(checked.faults) or None
    return checked


def _choose_by_agreement(
    drafts: list[CheckedDraft | None], analyzer: Analyzer
) -> CheckedDraft | None:
    """Return the passing draft that agrees most with the others, or the first if none passes.

    None stands for a "not found" draft, and counts as passing. A tie goes to the earlier draft.
    """
    passing = [draft for draft in drafts if not (draft and draft.faults)] or drafts[:1]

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

    return max(passing, key=lambda one: sum(agreement(one, other) for other in passing))
