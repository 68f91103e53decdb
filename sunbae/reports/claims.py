"""Measuring the answer's check on given answers and their evidence: `sunbae eval --claims`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from agent.answer import CheckMethod, strip_citations
from agent.check.checker import DraftChecker
from agent.check.judge import judge_claims
from agent.check.verdict import Judge
from agent.evidence import EvidenceSet
from agent.llm.chat import ChatModel
from agent.llm.conversation import read_history
from agent.llm.parser import ToolAction, declines, parse_reply
from agent.llm.retry import model_retries
from index.document import Document
from index.errors import UsageError
from index.search.hit import Hit
from sunbae.jsonfile import read_objects


class Passage(BaseModel):
    key: str = Field(pattern=r"^E[1-9]\d{0,5}$")
    title: str = ""
    edited: date | None = None
    text: str


class ClaimCase(BaseModel):
    """An answer with its evidence, and perhaps what the check should do with it."""

    model_config = ConfigDict(frozen=True)

    id: str | int
    question: str
    history: tuple[dict[str, str], ...] | None = None
    evidence: tuple[Passage, ...] = ()
    answer: str
    verdict: Literal["keep", "stop"] | None = None
    # For "stop": the part of the answer that must not arrive, and a part that should.
    wrong: str | None = None
    right: str | None = None
    # Whether code alone can decide the case.
    exact: bool = False


@dataclass(frozen=True, slots=True)
class ClaimResult:
    case: ClaimCase
    # The text that the asker would get, or "".
    delivered: str
    checked: CheckMethod

    @property
    def is_right(self) -> bool | None:
        """Whether the check did what the case's verdict asks, or None if it has no verdict."""
        case = self.case
        if case.verdict == "keep":
            return _without_marks(case.answer) in _without_marks(self.delivered)
        return None if case.verdict is None else not self.holds(case.wrong or case.answer)

    def holds(self, part: str) -> bool:
        """Whether this part of the answer arrives, whatever its spacing and markup."""
        return _without_markup(part) in _without_markup(self.delivered)


def read_claim_cases(file: Path) -> list[ClaimCase]:
    """Return the cases in a file. Raises `UsageError` if one is invalid, or there are none."""
    cases = []
    for line, value in read_objects(file):
        try:
            cases.append(case := ClaimCase.model_validate(value))
        except ValidationError as error:
            key, cause = ".".join(map(str, error.errors()[0]["loc"])), error.errors()[0]["msg"]
            message = f"{file}, line {line}: {key} is wrong ({cause}); correct it."
            raise UsageError(message) from None
        if len({passage.key for passage in case.evidence}) < len(case.evidence):
            raise UsageError(f"{file}, line {line}: two passages have one key; number them.")
        read_history(case.history or ())
    if not cases:
        raise UsageError(f"{file} has no cases; write lines with id, question, evidence, answer.")
    return cases


def judge_of(model: ChatModel, seconds: float) -> Judge:
    """Return a judge that gives each of its requests to the model this many seconds."""
    model.load()
    return partial(
        judge_claims, model, lambda request: model_retries()(model.reply, request, seconds)
    )


def check_case(case: ClaimCase, judge: Judge | None) -> ClaimResult:
    """Read and check a case's answer as a model's reply would be, but with no repair."""
    evidence_set = EvidenceSet()
    for passage in case.evidence:
        evidence_set.add_with_key(passage.key, _as_hit(passage))
    try:
        draft = parse_reply(case.answer)
    except ValueError:
        draft = ""
    if isinstance(draft, ToolAction) or not draft or declines(draft):
        return ClaimResult(case, "", "exact")
    turns = (turn.content for turn in read_history(case.history or ()))
    checked = DraftChecker(evidence_set, [*turns, case.question], judge).check(draft)
    return ClaimResult(case, "" if checked.declines else checked.text, checked.checked)


def summarize_claims(results: Sequence[ClaimResult]) -> list[tuple[str, int, int]]:
    """Return each measure that applies: its name, how many cases meet it, and of how many."""
    keep, stop = ([r for r in results if r.case.verdict == v] for v in ("keep", "stop"))
    measures: dict[str, list[bool | None]] = {
        "Right answers that arrive whole": [r.is_right for r in keep],
        "Wrong answers stopped": [r.is_right for r in stop],
        "Wrong answers stopped, of those marked exact": [r.is_right for r in stop if r.case.exact],
        "Right parts of wrong answers kept": [r.holds(r.case.right) for r in stop if r.case.right],
        "Answers judged by a model": [r.checked == "judge" for r in results],
    }
    return [(name, met.count(True), len(met)) for name, met in measures.items() if met]


def _as_hit(passage: Passage) -> Hit:
    edited = datetime.combine(passage.edited or datetime.now(UTC), time(), UTC)
    document = Document(
        id=passage.key,
        source="claims",
        kind="page",
        title=passage.title,
        url=f"evidence:{passage.key}",
        last_edited_time=edited,
        edit_time_known=passage.edited is not None,
    )
    return Hit.of(document, passage.text)


def _without_marks(markdown: str) -> str:
    """Remove spaces and citation marks. In a code block, [1] is no mark and stays."""
    pieces = markdown.split("```")
    pieces[::2] = (re.sub(r"\[E?\d+\]", "", piece) for piece in pieces[::2])
    return "".join("```".join(pieces).split())


def _without_markup(markdown: str) -> str:
    return re.sub(r"[\s\\`*]", "", strip_citations(markdown))
