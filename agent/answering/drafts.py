"""From the evidence to an answer: write a draft, check it, repair it once, and drop what fails."""

from contextlib import suppress
from dataclasses import dataclass, replace

from agent.answer import Answer, Mode, strip_citations
from agent.answering.quotes import not_found, quote
from agent.answering.supports import with_supports
from agent.check import numbers
from agent.check.checker import CheckedDraft, DraftChecker
from agent.check.judge import judge_claims
from agent.check.verdict import JudgeInput, Verdict
from agent.llm.chat import ModelError, ModelMessage
from agent.llm.parser import declines, parse_reply
from agent.run import instructions
from agent.run.budget import Budget
from agent.run.prompt import PromptBuilder
from agent.run.question_run import QuestionRun
from agent.run.transcript import Transcript
from agent.trace import Span
from index.search.scoring import CLEARLY_RELEVANT, RELEVANT

_REPEATED_CALL_REMARK = (
    "You have already made that very call, and there will be no more. Answer from the above."
)
_UNSUPPORTED_NOTICE = "The model's answer was not borne out by its sources, so it is not shown."
_NO_ANSWER_NOTICE = "The model wrote no answer."
# A small model writes no answer if its chance of saying that the passages have one is under this.
# On Korean questions it says no to most that they do answer, but seldom with such confidence.
_ANSWERABLE_FROM = 0.08
# The temperature of every draft after the first, so that the drafts differ.
_SAMPLING_TEMPERATURE = 0.7


@dataclass(frozen=True, slots=True)
class Draft:
    """A model's answer before its check. It is empty if the reply was no answer."""

    text: str
    cut_off: bool
    # The conversation that led to it, which a repair goes on with.
    transcript: Transcript


class AnswerWriter:
    """Turns one question's evidence into a checked answer, or else quotes or "not found"."""

    def __init__(self, run: QuestionRun, prompt: PromptBuilder, budget: Budget, mode: Mode) -> None:
        self._run, self._prompt, self._budget, self._mode = run, prompt, budget, mode
        self._is_small = budget.models.answer.is_small
        evidence_set = run.context.evidence_set
        if self._is_small:
            evidence_set = evidence_set.only(prompt.small_evidence())
        self._evidence_set = evidence_set
        judge = self._judge if budget.models.check else None
        self._checker = DraftChecker(evidence_set, run.told, judge)

    def write(self, draft: Draft | None = None) -> Answer:
        """Return the answer. `draft` is the one from the ReAct loop, if there is one.

        That draft is used only if the same model has the step role and the answer role.
        """
        run, models = self._run, self._budget.models
        if self._is_small and not self._seems_answerable():
            return not_found(run, self._mode)
        if draft is None or models.answer is not models.step:
            draft = self._write(self._new_transcript())
        draft = self._choose_by_agreement([draft, *self._further_drafts(draft)])
        if not draft.text:
            return quote(run, _NO_ANSWER_NOTICE)
        checked = self._check(draft)
        # A small model repeats its mistakes, and would take as long again to do so.
        if checked and checked.faults and not self._is_small:
            checked = self._repair(draft, checked)
        if checked is None or checked.declines:
            return not_found(run, self._mode)
        if not checked.text or (self._is_small and not checked.sources):
            # A small model writes something from any passage, so quote only the clearest ones.
            floor = CLEARLY_RELEVANT if self._is_small else RELEVANT
            quotes = quote(run, _UNSUPPORTED_NOTICE, floor)
            return replace(quotes, checked=checked.checked, dropped=len(checked.faults))
        answer = Answer(
            answer=checked.text,
            status="answered",
            mode=self._mode,
            sources=checked.sources,
            checked=checked.checked,
            dropped=len(checked.faults),
        )
        return with_supports(run.context, answer, checked.support)

    def _seems_answerable(self) -> bool:
        """Ask a small model if its passages have the answer, since it writes one from anything."""
        evidence = list(self._evidence_set)
        if not evidence or not self._budget.allows(2):
            return bool(evidence)
        self._run.report("writing")
        reply = self._budget.ask("answer", self._prompt.answerable_request(evidence))
        chance = reply.chance_of("yes", "no")
        return chance is None or chance >= _ANSWERABLE_FROM

    def _new_transcript(self) -> Transcript:
        if self._is_small:
            return self._prompt.small_transcript(list(self._evidence_set))
        remark = _REPEATED_CALL_REMARK if self._run.stuck else ""
        return self._prompt.answer_transcript(remark, self._budget.tokens_left)

    def _write(self, transcript: Transcript, temperature: float = 0) -> Draft:
        self._run.report("writing")
        request = replace(transcript.request, temperature=temperature)
        reply = self._budget.ask(transcript.role, request)
        with suppress(ValueError):
            parsed = parse_reply(reply.text, reply.cut_off, self._run.tools)
            if isinstance(parsed, str) and not reply.calls:
                return Draft(parsed, reply.cut_off, transcript)
        return Draft("", reply.cut_off, transcript)

    def _further_drafts(self, first: Draft) -> list[Draft]:
        """Return the other drafts that the effort asks for, as far as the budget goes."""
        drafts: list[Draft] = []
        with suppress(ModelError):
            while len(drafts) + 1 < self._budget.limits.tries:
                drafts.append(self._write(first.transcript, _SAMPLING_TEMPERATURE))
        return drafts

    def _check(self, draft: Draft) -> CheckedDraft | None:
        """Check a draft against the evidence. Return None if it only says "not found"."""
        if declines(draft.text):
            return None
        self._run.report("checking")
        with self._run.trace.span(Span("check", "answer", draft.text)) as span:
            checked = self._checker.check(draft.text, draft.cut_off)
            span.output, span.error = checked.text, "\n".join(checked.faults) or None
            span.details |= {"checked": checked.checked, "support": list(checked.support)}
        return checked

    def _judge(self, given: JudgeInput) -> list[Verdict]:
        given = replace(given, needs_sources=self._is_small)
        with self._budget.as_one_request("check") as ask:
            return judge_claims(self._budget.models["check"], ask, given)

    def _repair(self, draft: Draft, checked: CheckedDraft) -> CheckedDraft | None:
        """Show the model its draft and the faults. Return the better of the two results."""
        faults = "\n".join(f"- {fault}" for fault in checked.faults)
        draft.transcript.add(
            ModelMessage("assistant", draft.text),
            ModelMessage("user", instructions.REPAIR.format(faults=faults)),
        )
        if draft.transcript.is_full or not self._budget.allows(1):
            return checked
        try:
            second = self._write(draft.transcript)
        except ModelError:
            return checked
        repaired = self._check(second) if second.text else checked
        if repaired is None or repaired.declines:
            return checked if checked.text else None
        # What the judge has refused must not come back because the judge then failed.
        lost_judge = checked.checked == "judge" and repaired.checked != "judge"
        return checked if lost_judge or (checked.sources and not repaired.sources) else repaired

    def _choose_by_agreement(self, drafts: list[Draft]) -> Draft:
        """Return the draft that agrees most with the others, of those that pass the exact checks.

        A tie goes to the earlier draft.
        """
        if len(drafts) == 1:
            return drafts[0]
        results = [(d, self._checker.check(d.text, d.cut_off, use_judge=False)) for d in drafts]
        passing = [(d, strip_citations(c.text)) for d, c in results if d.text and not c.faults]
        terms = self._run.context.view.analyzer.stems_and_bigrams

        def agreement(one: str, other: str) -> float:
            if declines(one) or declines(other):
                return float(declines(one) == declines(other))
            # Two drafts that differ in a figure disagree, however alike their words.
            first, second = numbers.claimed(one), numbers.claimed(other)
            if not (first <= second or second <= first):
                return 0.0
            shared, either = terms(one) & terms(other), terms(one) | terms(other)
            return 0.5 + 0.5 * len(shared) / max(len(either), 1)

        def support(candidate: tuple[Draft, str]) -> float:
            return sum(agreement(candidate[1], other) for _, other in passing)

        return max(passing, key=support, default=(drafts[0], ""))[0]
