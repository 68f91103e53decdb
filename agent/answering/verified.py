"""Giving a verified answer, which needs no search and no chat model."""

import re
from datetime import datetime

from agent.answer import Answer, Support, Verification
from agent.answering.citations import plain
from agent.run.question_run import QuestionRun
from index.curation.verified import OPERATOR, VerifiedAnswer
from index.search.hit import Hit
from index.text.language import Translations

# It names the question, so that an asker who meant another one can tell.
_VERIFIED_BY = Translations(
    en="✓ Verified by {name} on {day}, as the answer to “{question}”",
    ko="✓ {name} 님이 {day}에 확인한 답변입니다. 원래 질문: “{question}”",
)
_OPERATOR = Translations(en="the operator", ko="운영자")


def give_verified(run: QuestionRun) -> Answer | None:
    """Return the verified answer to the question, if it has one that the asker may read."""
    view, evidence_set = run.context.view, run.context.evidence_set
    if not (verified := view.verified_answer(run.question, is_continued=bool(run.turns))):
        return None
    hits, supports = [], []
    for number, source in enumerate(verified.sources, start=1):
        if not (document := view.document(source.document)):
            return None
        own = source.sentences_in(document)
        url = next((sentence.url for sentence in own), source.url)
        hits.append(Hit.of(document, "\n".join(sentence.text for sentence in own), url))
        supports += [Support(number, sentence.text) for sentence in own]
    evidence_set.add(Hit.of(verified.document(verified.answer), verified.answer))
    day = datetime.fromisoformat(verified.verified_at).astimezone(view.timezone).date()
    by = _VERIFIED_BY[run.language].format(
        name=_OPERATOR[run.language] if verified.owner == OPERATOR else plain(verified.owner.name),
        day=day,
        question=plain(verified.question),
    )
    return Answer(
        answer=f"{_with_citations(verified)}\n\n{by}",
        status="answered",
        mode="verified",
        sources=tuple(evidence_set.add(hit).hit for hit in hits),
        supports=tuple(supports),
        verified=Verification(
            verified.id, verified.question, verified.owner.name, verified.verified_at
        ),
    )


def _with_citations(verified: VerifiedAnswer) -> str:
    """Return the answer's text, followed by a citation of each source that it does not cite."""
    numbers = (f"[{number}]" for number in range(1, len(verified.sources) + 1))
    uncited = "".join(number for number in numbers if number not in verified.answer)
    # Nothing can follow the end of a code block or a table on its line.
    gap = "\n\n" if re.search(r"(?:```|\|)$", verified.answer) else " "
    return f"{verified.answer}{gap}{uncited}".rstrip()
