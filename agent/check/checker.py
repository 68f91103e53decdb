"""From a model's draft to an answer that holds only the claims which its evidence bears out.

The model cites keys and code turns them into numbers, so no link reaches the asker that a tool
did not return. Code checks what can be checked exactly, and a judge what the claims mean.
"""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agent.answer import CheckMethod
from agent.check.claims import Claim, is_lead_in, longest_list, split_claims
from agent.check.figures import FigureResult, check_figures
from agent.check.keys import MARK, URL, MarkedText, mark, mark_citations
from agent.check.render import number_citations, rewrite
from agent.check.verbatim import invented_quotations, invented_tokens, is_sentence_of, split_code
from agent.check.verdict import Judge, JudgeInput, Statement, Verdict
from agent.evidence import Evidence, EvidenceSet
from agent.llm.chat import ModelError
from index.search.hit import Hit
from index.text.language import Translations, question_language

_LEFT_OUT = Translations(
    en="_Part of this answer was left out, because the sources do not confirm it._",
    ko="_출처에서 확인되지 않는 내용은 답변에서 뺐습니다._",
)
_CUT_OFF = Translations(
    en="_The answer ends here, because it reached the limit of its length._",
    ko="_답변이 길이 제한에 걸려 여기서 끊겼습니다._",
)
# Markdown replaces the first, and the check uses the others as its own marks.
_RESERVED = re.compile("[\0\ue000-\ue002]")

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class CheckedDraft:
    """A draft without its failed claims."""

    # What the asker would get. Empty if nothing of substance is left.
    text: str
    sources: tuple[Hit, ...]
    # What is wrong with each dropped claim, in words for the model.
    faults: tuple[str, ...]
    checked: CheckMethod
    # Whether it says that something was not found, and cites nothing.
    declines: bool = False
    # The words of the evidence in which the judge found its claims.
    support: tuple[str, ...] = ()


@dataclass(slots=True)
class _Item:
    """A claim, with what the check has found out about it so far."""

    claim: Claim
    marked: MarkedText
    cited: tuple[Evidence, ...]
    fault: str = ""
    # A fault that is lifted if the judge finds the claim in other evidence than it cites.
    miscited: str = ""
    is_computed: bool = False
    verdict: Verdict = field(default_factory=lambda: Verdict("unsure"))


class DraftChecker:
    """Checks the drafts of one question. A claim that a repair repeats is not judged again."""

    def __init__(
        self, evidence_set: EvidenceSet, conversation: Sequence[str], judge: Judge | None
    ) -> None:
        """`conversation` is all that may be taken as told, with the question last."""
        self._evidence_set, self._judge = evidence_set, judge
        self._asked = "\n".join(conversation)
        self._language = question_language(conversation[-1])
        self._verdicts: dict[tuple[str, tuple[str, ...]], Verdict] = {}

    def check(self, draft: str, cut_off: bool = False, use_judge: bool = True) -> CheckedDraft:
        """Check a draft. If it was `cut_off` by a limit, its last claim is dropped."""
        draft = _RESERVED.sub("", re.sub(r"\r\n?", "\n", draft))
        items = list(map(self._read, split_claims(draft)))
        self._check_exactly(items, longest_list(draft))
        if cut_off and items:
            items[-1].fault = "Your reply was cut off; write a shorter one."
        is_judged = use_judge and self._consult_judge(items)
        for item in items:
            _apply_verdict(item)
        faults = tuple(item.fault for item in items if item.fault)
        kept = [None if item.fault else item.marked.text for item in items]
        rewritten = rewrite(draft, [item.claim for item in items], kept)
        text, sources = number_citations(rewritten, self._evidence_set)
        if faults:
            note = _CUT_OFF if cut_off and len(faults) == 1 else _LEFT_OUT
            text = f"{text}\n\n{note[self._language]}" if sources else ""
        return CheckedDraft(
            text,
            sources,
            faults,
            "judge" if is_judged else "exact",
            declines=not sources and any(item.verdict.finding == "not_found" for item in items),
            support=tuple(words for item in items for words in item.verdict.words),
        )

    def _read(self, claim: Claim) -> _Item:
        if claim.kind == "code":
            return _Item(claim, MarkedText(claim.text), ())
        marked = mark_citations(claim.text, self._evidence_set, self._asked)
        cited = tuple(e for key in marked.keys if (e := self._evidence_set.get(key)))
        if not cited and claim.kind == "sentence" and not claim.quoted:
            # A sentence that is copied whole needs no judge to tell where it comes from.
            evidence = self._evidence_set.best_first()
            cited = tuple(e for e in evidence if is_sentence_of(marked.plain, e.text))[:1]
            marked = replace(marked, text=marked.text + "".join(mark(e.key) for e in cited))
        return _Item(claim, marked, cited)

    def _check_exactly(self, items: list[_Item], longest: int) -> None:
        everything = [evidence.text for evidence in self._evidence_set]
        all_text = "\n".join((*everything, *(e.hit.url for e in self._evidence_set)))
        parts = [split_code(item.claim, item.marked.plain) for item in items]
        prose = [URL.sub(" ", text) for _, text in parts]
        cited = [[evidence.text for evidence in item.cited] for item in items]

        def figures_in(texts: list[list[str]]) -> list[FigureResult]:
            return check_figures(list(zip(prose, texts, strict=True)), self._asked, longest)

        in_cited = figures_in([own or everything for own in cited])
        # The rest of the evidence matters only for a figure that the cited evidence lacks.
        is_any_missing = any(result.missing for result in in_cited)
        in_any = figures_in([everything] * len(items)) if is_any_missing else in_cited
        for n, item in enumerate(items):
            said, commands = f"“{item.marked.plain}”", parts[n][0]
            item.is_computed = in_cited[n].is_computed
            links = [*item.marked.invented_links, *self._unknown_hosts(item, all_text)]
            if links:
                item.fault = f"No evidence has the link {links[0]} of {said}"
            elif tokens := invented_tokens(commands, all_text, self._asked):
                item.fault = f"No evidence has {', '.join(tokens)} of the command in {said}"
            elif quotation := next(invented_quotations(prose[n], cited[n], self._asked), None):
                item.fault = f"The cited evidence does not have the words “{quotation}”."
            elif missing := in_cited[n].missing:
                item.miscited = f"The cited evidence lacks {', '.join(missing)} for {said}"
                item.fault = item.miscited if in_any[n].missing else ""

    def _unknown_hosts(self, item: _Item, evidence: str) -> list[str]:
        """Return the addresses in a claim's code whose host neither a tool nor the asker gave."""
        known = f"{evidence}\n{self._asked}"
        addresses = (match[1] for match in URL.finditer(item.marked.plain))
        return [a for a in addresses if "/".join(a.split("/")[:3]) not in known]

    def _consult_judge(self, items: list[_Item]) -> bool:
        """Give each claim that has passed so far its verdict. Return whether the judge gave all."""
        if self._judge is None:
            return False
        statements = _statements(items)
        names = {n: (s.text, tuple(e.key for e in s.cited)) for n, s in statements.items()}
        new = {names[n]: s for n, s in statements.items() if names[n] not in self._verdicts}
        try:
            if new:
                given = JudgeInput(list(new.values()), self._evidence_set.best_first(), self._asked)
                self._verdicts.update(zip(new, self._judge(given), strict=True))
        except ModelError as error:
            log.warning("%s The answer has only the exact checks.", error)
        for n, name in names.items():
            items[n].verdict = self._verdicts.get(name, items[n].verdict)
        return all(name in self._verdicts for name in names.values())


def _statements(items: Sequence[_Item]) -> dict[int, Statement]:
    """Return what the judge is to read, by the claim's position."""
    statements, headings = {}, [""]
    for number, item in enumerate(items):
        claim, text = item.claim, item.marked.plain
        if claim.kind == "header":
            headings = _cells(text)
        elif not item.fault and any(map(str.isalnum, text)):
            if claim.kind == "row":
                cells = zip(headings, _cells(text), strict=False)
                text = "; ".join(f"{name}: {cell}" if name else cell for name, cell in cells)
            is_drafted = claim.quoted and not item.cited
            is_settled = item.is_computed or is_drafted or claim.kind in ("code", "heading")
            statements[number] = Statement(text, () if item.miscited else item.cited, is_settled)
    return statements


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip().strip("|"))]


def _apply_verdict(item: _Item) -> None:
    """Refuse the claim, or make its citations those that the judge confirmed."""
    verdict, said = item.verdict, f"“{item.marked.plain}”"
    if item.fault:
        return
    if verdict.finding in ("contradicted", "unsupported"):
        verb = "contradicts" if verdict.finding == "contradicted" else "does not say"
        item.fault = f"The evidence {verb} {said} {verdict.reason}".rstrip()
    elif item.miscited and not verdict.keys:
        item.fault = item.miscited
    elif verdict.finding != "unsure" and not verdict.keys and not is_lead_in(item.marked.plain):
        # A lead-in keeps its key, which cites the block that follows it.
        item.marked = replace(item.marked, text=MARK.sub("", item.marked.text))
    elif verdict.keys and item.claim.kind in ("sentence", "row"):
        item.marked = replace(item.marked, text=_citing(item, verdict.keys))


def _citing(item: _Item, keys: Sequence[str]) -> str:
    """Return the claim's text with marks for these keys alone, where the writer put them if any."""
    text = item.marked.text
    if set(keys) & set(item.marked.keys):
        return MARK.sub(lambda m: m[0] if m[1] in keys else "", text)
    text, marks = MARK.sub("", text), "".join(map(mark, keys))
    if item.claim.kind == "row" and text.endswith("|"):
        return f"{text[:-1].rstrip()}{marks} |"
    return text + marks
