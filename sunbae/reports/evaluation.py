"""Scoring answers against a company's own questions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from agent.answer import Answer, Mode, strip_citations
from agent.check import numbers
from agent.llm.conversation import read_history, search_context
from index.errors import UsageError
from index.search.hit import Hit
from index.search.view import IndexView
from index.text.terms import fold, plain_words
from sunbae.jsonfile import read_objects

# The `retrieved` check passes if a right source is among this many top hits.
_RETRIEVED = 5
# A list of strings, which a file may also give as one string or as null.
_Texts = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda v: v if isinstance(v, list) else [] if v is None else [v]),
]


class EvalCase(BaseModel):
    """One question of an evaluation file, with what a right answer must cite and say."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    question: str = Field(pattern=r"\S")
    # Ids, links or titles, any one of which is a right source.
    sources: _Texts = ()
    # Each must be in the answer. "a|b" accepts either.
    words: _Texts = ()
    # If unset, a question with neither sources nor words is taken to have no answer.
    answerable: bool | None = None
    history: tuple[dict[str, str], ...] = ()

    @property
    def has_answer(self) -> bool:
        return bool(self.sources or self.words) if self.answerable is None else self.answerable


@dataclass(frozen=True, slots=True, kw_only=True)
class EvalScore:
    """One question's checks and costs. A check that does not apply to the question is None."""

    question: str
    # Whether no check of the answer failed. `retrieved` does not count towards it.
    right: bool
    retrieved: bool | None
    right_source: bool | None
    has_words: bool | None
    answered: bool | None
    declined: bool | None
    steps: int
    calls: int
    tokens: int
    seconds: float
    mode: Mode
    answer: str
    id: str


CHECKS = ("right", "retrieved", "right_source", "has_words", "answered", "declined")
COSTS = ("steps", "calls", "tokens", "seconds")


def read_cases(file: Path) -> list[EvalCase]:
    """Return the cases in a file. Raises `UsageError` if one is invalid, or there are none."""
    cases = []
    for line, value in read_objects(file):
        fields = {key.strip().lower(): item for key, item in value.items()}
        # Other keys are the company's own notes, but a misspelt one would change the score.
        for key in fields.keys() - EvalCase.model_fields.keys():
            if near := get_close_matches(key, EvalCase.model_fields, n=1, cutoff=0.8):
                raise UsageError(
                    f"{file}, line {line}: {key} is not a field; did you mean {near[0]}?"
                )
        try:
            cases.append(EvalCase.model_validate(fields))
        except ValidationError as error:
            key, cause = str(error.errors()[0]["loc"][0]), error.errors()[0]["msg"]
            raise UsageError(
                f"{file}, line {line}: {key} is wrong ({cause}); correct it."
            ) from None
        read_history(cases[-1].history)
    if not cases:
        raise UsageError(f'{file} has no questions; write lines such as {{"question": "…"}}.')
    return cases


def score(case: EvalCase, answer: Answer, view: IndexView) -> EvalScore:
    """Check an answer against its case. The question is searched again to score retrieval."""
    ids = {document.id for link in case.sources if (document := view.document(link))}
    names = set(map(fold, case.sources))

    def has_right_source(hits: Iterable[Hit]) -> bool | None:
        named = (h.id in ids or {fold(h.title), fold(Path(h.id).stem)} & names for h in hits)
        return any(named) if case.sources and case.has_answer else None

    context = search_context(read_history(case.history))
    right_source = has_right_source(answer.sources)
    has_words = (
        all(contains_words(answer.answer, words) for words in case.words) if case.words else None
    )
    answered = answer.status == "answered" if case.has_answer else None
    declined = None if case.has_answer else answer.status == "not_found"
    return EvalScore(
        question=case.question,
        right=False not in (right_source, has_words, answered, declined),
        retrieved=has_right_source(view.search(case.question, k=_RETRIEVED, context=context)),
        right_source=right_source,
        has_words=has_words,
        answered=answered,
        declined=declined,
        steps=len(answer.steps),
        calls=answer.usage.calls,
        tokens=answer.usage.prompt_tokens + answer.usage.completion_tokens,
        seconds=answer.usage.seconds,
        mode=answer.mode,
        answer=answer.answer,
        id=answer.id,
    )


def contains_words(answer: str, words: str) -> bool:
    """Whether the answer contains `words`, or any one of its alternatives separated by "|".

    Case, spacing and punctuation are ignored, and figures are compared by value.
    """
    answer = strip_citations(answer)

    def contains(choice: str) -> bool:
        if re.fullmatch(r"\W*[\d,.]+\W*", choice):
            return bool(numbers.claimed(choice)) and numbers.claimed(choice) <= numbers.claimed(
                answer
            )
        letters = " ?".join(map(re.escape, plain_words(choice).replace(" ", "")))
        before = "(?<![a-z0-9])" if choice.strip()[:1].isascii() else ""
        return (
            bool(re.search(before + letters, plain_words(answer))) if letters else choice in answer
        )

    return any(contains(choice) for choice in words.split("|") if choice.strip())


def summary(scores: Sequence[EvalScore]) -> dict[str, Any]:
    """Return the share that passes each check, of the questions it applies to, and mean costs."""
    rows = list(map(asdict, scores))
    columns = {name: [r[name] for r in rows if r[name] is not None] for name in (*CHECKS, *COSTS)}
    means = {name: round(fmean(values), 3) if values else None for name, values in columns.items()}
    return {"questions": len(scores), **means}
