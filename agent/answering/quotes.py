"""Answers that need no model: the best passages, quoted, or "not found"."""

import re
from dataclasses import replace
from textwrap import dedent

from agent.answer import Answer, Mode
from agent.run.question_run import QuestionRun
from agent.tools.people import rank_authors
from index.search.hit import Hit
from index.search.scoring import NEAR, RELEVANT, SHARE_OF_BEST
from index.text.language import Translations

# The most passages that are quoted, and the most documents that "not found" suggests.
_MAX_QUOTES = 3
# The length of a quote. Code gets twice as much.
_QUOTE_CHARACTERS = 600
_QUOTES_FOLLOW = Translations(
    en="These are quotes from the passages that match best.",
    ko="가장 관련 있는 부분을 그대로 인용합니다.",
)
_NOT_FOUND = Translations(
    en="Not found. Searched for {}.", ko="답을 찾지 못했습니다. 검색한 내용: {}"
)
STOPPED = Translations(en="Stopped.", ko="중단했습니다.")


def quote(run: QuestionRun, notice: str | None = None, min_score: float = RELEVANT) -> Answer:
    """Return an answer that quotes the best passages, or "not found" if none is good enough.

    A question about a person quotes their profile. A plan whose searches found nothing quotes what
    its other tools looked up. `notice` says why there is no model's answer.
    """
    evidence = run.context.evidence_set.best_first()
    found = [e.hit for e in evidence if e.searched]
    best: dict[str, Hit] = {}
    for hit in found:
        if hit.score >= min_score and hit.strength >= found[0].strength * SHARE_OF_BEST:
            best.setdefault(hit.id, hit)
    hits = list(best.values())[:_MAX_QUOTES]
    if run.plans and not hits:
        hits = [e.hit for e in evidence if not e.searched][:_MAX_QUOTES]
    if run.person:
        hits = [profile.hit for profile in run.person.profiles]
    if not hits:
        return replace(not_found(run, "quotes"), notice=notice)
    quotes = (
        f"**{_escape(hit.title)}** [{number}]\n{_format_quote(hit)}"
        for number, hit in enumerate(hits, start=1)
    )
    return Answer(
        answer="\n\n".join((_QUOTES_FOLLOW[run.language], *quotes)),
        status="answered",
        mode="quotes",
        sources=tuple(hits),
        notice=notice,
    )


def not_found(run: QuestionRun, mode: Mode) -> Answer:
    """Return a "not found" answer, with the queries, the closest documents and whom to ask."""
    goals = [step.goal for plan in run.plans for step in plan.steps]
    searched = ", ".join(f"“{_escape(query)}”" for query in run.queries or goals)
    text = _NOT_FOUND[run.language].format(searched)
    evidence = run.context.evidence_set.best_first()
    near = {e.hit.id: e.hit for e in evidence if e.searched and e.hit.score >= NEAR}
    nearest = tuple(near.values())[:_MAX_QUOTES]
    people = [
        who
        for who, _ in rank_authors(run.context, near.values())
        if who.id != run.context.viewer.user
    ]
    return Answer(
        answer=text, status="not_found", mode=mode, nearest=nearest, people=tuple(people[:2])
    )


def cancelled(run: QuestionRun, mode: Mode) -> Answer:
    text = STOPPED[run.language]
    return Answer(answer=text, status="cancelled", mode=mode)


def _format_quote(hit: Hit) -> str:
    """Return the hit's passage as a Markdown block quote, or as a code block."""
    if hit.kind != "code":
        return f"> {_escape(hit.excerpt(_QUOTE_CHARACTERS))}"
    start = hit.passage.rfind("\n", 0, hit.focus) + 1 if hit.focus > _QUOTE_CHARACTERS else 0
    code = hit.passage[start : start + 2 * _QUOTE_CHARACTERS]
    # Replace the code's own fences, which would end the block early.
    return "```\n" + dedent(code).replace("```", "'''") + "\n```"


def _escape(text: str) -> str:
    """Escape quoted text, so that it cannot become a link, a tag, bold text or a citation."""
    return re.sub(
        r"\[(?=\d+\])|(?<=\])\(|<(?=[A-Za-z/!@#])|\*\*", lambda m: "\\" + "\\".join(m[0]), text
    )
