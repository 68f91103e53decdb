"""Building the model's prompts so that they fit its context window."""

import json
import re
from dataclasses import replace

from agent.evidence import Evidence
from agent.llm.chat import (
    ModelMessage,
    ModelRequest,
    Role,
    RoleModels,
    clip,
    estimate_tokens,
    reply_tokens,
)
from agent.run import instructions
from agent.run.question_run import QuestionRun
from agent.run.transcript import MIN_TURN_TOKENS, Transcript
from agent.settings import AgentSettings
from agent.tools.observations import Observation, SearchObservation
from index.links import person_id
from index.search.hit import Hit
from index.search.scoring import FAR_BEHIND, NEAR
from index.text.language import Translations

# The most tokens of evidence in one message, however large the window: they are paid for again
# with every step.
_MAX_EVIDENCE_TOKENS = 12_000
# How many of the best documents are shown whole, if they fit.
_WHOLE_DOCUMENTS = 3
# How many passages a small model gets, and the tokens of each. It overlooks what more would hold.
_SMALL_PASSAGES = 3
_SMALL_PASSAGE_TOKENS = 500
# A question that is not Korean may be in any language, not only in English.
_ANSWER_LANGUAGE = Translations(en="Answer in the question's language.", ko="Answer in Korean.")
# A small model keeps to a language only if it is asked in that language.
_SMALL_ANSWER_LANGUAGE = Translations(
    en="Answer briefly, from the passages.", ko="위 내용을 바탕으로 한국어로 짧게 답하세요."
)


class PromptBuilder:
    """Builds the model requests of one question, each sized for its role's context window."""

    def __init__(self, run: QuestionRun, settings: AgentSettings, models: RoleModels) -> None:
        self._run, self._settings, self._models = run, settings, models

    def react_transcript(self, tokens: int) -> Transcript:
        """Return the start of the ReAct loop. `tokens` is what the question has left to spend."""
        run, native = self._run, self._models.step.calls_functions
        system = self._instructions(instructions.LARGE_MODEL) + instructions.TOOL_ADVICE
        if native:
            system += instructions.SEVERAL_CALLS
        else:
            system += instructions.REACT_FORMAT.format(tools=run.manual)
        functions = tuple(tool.function for tool in run.offered) if native else ()
        ending = self._ending("step")
        used = ModelRequest((ModelMessage("system", system + ending),), functions=functions).tokens
        # Half of the room is kept for the results of the model's own calls.
        allowance = min((self._prompt_limit("step") - used) // 2, tokens // 12)
        body = f"{self._first_results(min(allowance, _MAX_EVIDENCE_TOKENS))}\n\n{ending}"
        opening = ModelMessage("system", system), ModelMessage("user", body)
        return Transcript("step", opening, self._prompt_limit("step"), functions, stop=not native)

    def answer_transcript(self, remark: str, tokens: int) -> Transcript:
        """Return a request for the answer, with the best evidence and no tools, within `tokens`."""
        window = self._window("answer")
        system = self._instructions(instructions.LARGE_MODEL)
        ending = "\n\n".join(filter(None, (remark, self._ending("answer"))))
        # The draft and a repair must fit after it, and the judge must be paid for too.
        room = min(self._prompt_limit("answer") - reply_tokens(window), tokens // 2)
        left = min(room - estimate_tokens(system + ending), 2 * _MAX_EVIDENCE_TOKENS)
        ordered = self._evidence_by_priority()
        self._widen_best(ordered, left // 2)
        passages: list[str] = []
        for evidence in map(self._run.context.evidence_set.current, ordered):
            text = _format_passage(evidence)
            if not passages or estimate_tokens(text) <= left:
                passages.append(clip(text, left))
                left -= estimate_tokens(passages[-1])
        body = "\n\n".join((*passages, ending))
        opening = ModelMessage("system", system), ModelMessage("user", body)
        return Transcript("answer", opening, self._prompt_limit("answer"))

    def small_evidence(self) -> list[Evidence]:
        """Return the few passages that a small model is shown, cut to the parts that matched."""
        window, ordered = self._window("answer"), self._evidence_by_priority()
        size = min(_SMALL_PASSAGE_TOKENS, window // 8)
        if not self._run.plans:
            found = sorted((e for e in ordered if e.searched), key=lambda e: e.hit.order)
            floor = found[0].hit.strength - FAR_BEHIND if found else 0
            best = [e for e in found[:_SMALL_PASSAGES] if e.hit.strength >= floor]
            ordered = [*(e for e in ordered if not e.searched), *best]
        chosen: list[Evidence] = []
        left = window // 4
        for evidence in ordered:
            text = _around_match(evidence.hit, size)
            left -= estimate_tokens(evidence.hit.title + text)
            if left < 0 and chosen:
                break
            chosen.append(replace(evidence, excerpt=text))
        return chosen

    def small_transcript(self, evidence: list[Evidence]) -> Transcript:
        """Return a small model's request for the answer."""
        task = _SMALL_ANSWER_LANGUAGE[self._run.language]
        task += "" if self._models.check else instructions.CITE_KEYS
        opening = self._small_messages(evidence, task)
        return Transcript("answer", opening, self._prompt_limit("answer"))

    def answerable_request(self, evidence: list[Evidence]) -> ModelRequest:
        """Return a request that asks whether the evidence has the answer."""
        messages = self._small_messages(evidence, instructions.IS_ANSWERABLE)
        return ModelRequest(messages, one_token=True)

    def show_result(self, observation: Observation, role: Role) -> str:
        """Return a tool's result as the model of this role reads it."""
        share = 8 if self._models[role].is_small else 3
        return observation.fit(min(self._window(role) // share, _MAX_EVIDENCE_TOKENS))

    def task_request(self, role: Role, task: str, remark: str) -> ModelRequest:
        """Return a request for planning or for a plan's step: the question and results so far.

        `task` is the system prompt. If the results do not all fit, the oldest are cut first.
        """
        question = f"{self._situation()}\n{self._question_with_history(role)}"
        remark = clip(remark, self._window(role) // 4)
        left, results = self._prompt_limit(role) - estimate_tokens(task + question + remark), []
        steps = list(zip(self._run.steps, self._run.observations, strict=True))
        for number, (step, observation) in reversed(list(enumerate(steps))):
            share = left - MIN_TURN_TOKENS * min(number, 8)
            if share < MIN_TURN_TOKENS:
                break
            args = json.dumps(step.args, ensure_ascii=False)
            shown = f"Result of {step.tool} {args}:\n{self.show_result(observation, role)}"
            results.append(clip(shown, share * 2 // 3))
            left -= estimate_tokens(results[-1])
        body = "\n\n".join(filter(None, (question, *reversed(results), remark)))
        return ModelRequest((ModelMessage("system", task), ModelMessage("user", body)))

    def _small_messages(self, evidence: list[Evidence], task: str) -> tuple[ModelMessage, ...]:
        passages = (f"[{e.key}] {e.hit.title}\n{e.shown.readable}" for e in evidence)
        body = "\n\n".join((*passages, f"{self._question_with_history('answer')}\n{task}"))
        system = self._instructions(instructions.SMALL_MODEL)
        return ModelMessage("system", system), ModelMessage("user", body)

    def _instructions(self, template: str) -> str:
        extra = f"\n{self._settings.instructions}".rstrip()
        return template.format(name=self._settings.name, instructions=extra)

    def _window(self, role: Role) -> int:
        return self._models[role].context_window

    def _prompt_limit(self, role: Role) -> int:
        """Return the tokens that a prompt may use: the window less the reply's share."""
        return self._window(role) - reply_tokens(self._window(role))

    def _ending(self, role: Role) -> str:
        """Return what follows the evidence: the day, the asker, the question and the language."""
        language = _ANSWER_LANGUAGE[self._run.language]
        return "\n".join((self._situation(), self._question_with_history(role), language))

    def _situation(self) -> str:
        """Return today's date in the company's time zone, and who asks if that is known."""
        context, now = self._run.context, self._run.now
        user = context.viewer.user
        profile = context.view.document(person_id(user)) if user else None
        asker = f" {profile.title} is asking." if profile else ""
        return f"Today is {now.date()}.{asker} It is {now:%A}."

    def _question_with_history(self, role: Role) -> str:
        """Return the question, after the latest turns that fit in an eighth of the window."""
        window = self._window(role)
        left, lines = window // 8, []
        for turn in reversed(self._run.turns):
            speaker = "Colleague" if turn.role == "user" else "You"
            line = clip(f"{speaker}: {turn.content}", window // 20)
            left -= estimate_tokens(line)
            if left < 0:
                break
            lines.append(line)
        earlier = ["The conversation so far, which is not evidence:", *reversed(lines), ""]
        question = f"Question: {clip(self._run.question, window // 8)}"
        return "\n".join((*(earlier if lines else ()), question))

    def _evidence_by_priority(self) -> list[Evidence]:
        """Return what was looked up, then each search's best hit, then the other hits.

        Otherwise one search's strong hits could crowd out a second fact that matches less well.
        """
        searches = (o for o in self._run.observations if isinstance(o, SearchObservation))
        leading = {search.results[0].key for search in searches if not search.is_unrelated}
        ordered = self._run.context.evidence_set.best_first()
        return sorted(ordered, key=lambda e: e.searched and e.key not in leading)

    def _widen_best(self, ordered: list[Evidence], tokens: int) -> None:
        """Have the best hits show their whole documents, as far as those fit in `tokens`."""
        context = self._run.context
        hits = [e for e in ordered if e.searched and e.hit.kind != "code" and e.hit.score >= NEAR]
        for evidence in hits[:_WHOLE_DOCUMENTS]:
            document = context.view.document(evidence.hit.id)
            if document and (size := estimate_tokens(document.body)) <= tokens:
                context.evidence_set.widen(evidence.key, document.body)
                tokens -= size

    def _first_results(self, tokens: int) -> str:
        """Return the results of the first searches, the best documents whole if they fit."""
        run, searches = self._run, self._run.first_searches
        results = [(search, result) for search in searches for result in search.results]
        results.sort(key=lambda pair: pair[1].hit.order)
        self._widen_best([result for _, result in results], tokens * 2 // 3)
        shown: dict[str, list[str]] = {search.tool: [search.heading] for search in searches}
        for rank, (search, result) in enumerate(results):
            text = search.render_result(run.context.evidence_set.current(result))
            if rank and estimate_tokens(text) > tokens:
                text = search.render_preview(result)
            is_weaker = result.hit.strength < results[0][1].hit.strength - FAR_BEHIND
            if rank and (estimate_tokens(text) > tokens or (is_weaker and result.hit.score < NEAR)):
                break
            shown[search.tool].append(clip(text, max(tokens, self._window("step") // 8)))
            tokens -= estimate_tokens(text)
        for search in searches:
            if hidden := len(search.results) + 1 - len(shown[search.tool]):
                shown[search.tool].append(f"({hidden} weaker results are not shown.)")
        if person := run.person:
            shown[person.tool] = [clip(person.render(), self._window("step") // 8)]
        elif all(search.is_weak for search in searches):
            language = run.untried_language()
            advice = f" Search again in {language.label}." if language else ""
            shown[""] = [f"These results are weak, and may not answer the question.{advice}"]
        return "\n\n".join("\n".join(lines) for lines in shown.values())


def _format_passage(evidence: Evidence) -> str:
    heading = f"[{evidence.key}] {evidence.hit.title} (last edited: {evidence.edited})"
    return f"{heading}\n{evidence.shown.readable}"


def _around_match(hit: Hit, tokens: int) -> str:
    """Return the sentences around the one that matched, two after it for each one before it."""
    starts = [0, *(gap.end() for gap in re.finditer(r"(?<=[.!?]) +|\n\s*", hit.passage))]
    first = max(n for n, start in enumerate(starts) if start <= hit.focus)
    bounds, last = [*starts, len(hit.passage)], first + 1

    def text(first: int, last: int) -> str:
        return replace(hit, passage=hit.passage[bounds[first] : bounds[last]]).readable.strip()

    while True:
        before = first, last
        for back, on in ((0, 1), (0, 1), (1, 0)):
            wider = max(first - back, 0), min(last + on, len(starts))
            if estimate_tokens(text(*wider)) <= tokens:
                first, last = wider
        if (first, last) == before:
            return clip(text(first, last), tokens)
