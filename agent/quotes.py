"""Answers that need no model: the best passages, quoted, or "not found"."""

import re

from agent.answer import Answer
from agent.inquiry import Inquiry
from index.analysis import is_korean
from index.hit import Hit
from index.ranking import RELEVANT

_MAX_QUOTES = 3
_QUOTE_CHARACTERS = 600
# A passage that scores far below the best one is noise beside it.
_MARGIN = 0.2


def quote(inquiry: Inquiry, notice: str | None = None) -> Answer:
    found = [e.hit for e in inquiry.desk.casebook.best_first() if e.searched]
    floor = max(RELEVANT, found[0].score - _MARGIN) if found else RELEVANT
    best: dict[str, Hit] = {}
    for hit in found:
        if hit.score >= floor:
            best.setdefault(hit.id, hit)
    hits = list(best.values())[:_MAX_QUOTES]
    if not hits:
        return Answer(answer=not_found(inquiry), status="not_found", mode="quotes", notice=notice)
    label = (
        "가장 관련 있는 부분을 그대로 인용합니다."
        if is_korean(inquiry.question)
        else "These are quotes from the passages that match best."
    )
    quotes = (
        f"**{_escape(hit.title)}** [{number}]\n> {_escape(hit.excerpt(_QUOTE_CHARACTERS))}"
        for number, hit in enumerate(hits, start=1)
    )
    return Answer(
        answer="\n\n".join((label, *quotes)),
        status="answered",
        mode="quotes",
        sources=tuple(hits),
        notice=notice,
    )


def not_found(inquiry: Inquiry) -> str:
    searched = ", ".join(f"“{_escape(query)}”" for query in inquiry.searched)
    if is_korean(inquiry.question):
        return f"답을 찾지 못했습니다. 검색한 내용: {searched}"
    return f"Not found: nothing in the index answers this. Searched for {searched}."


def _escape(text: str) -> str:
    """People's words stay words: they cannot become a link, a tag or a source's number."""
    return re.sub(
        r"\[(?=\d+\])|(?<=\])\(|<(?=[A-Za-z/!@#])|\*\*", lambda m: "\\" + "\\".join(m[0]), text
    )
