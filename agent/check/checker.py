"""From a model's draft to an answer in which every claim has a source that bears it out.

The model cites keys and code turns them into numbers, so no link reaches the user that a tool
did not return. A sentence without a key gets the evidence that shares its words.
"""

import re
from dataclasses import dataclass
from functools import cache

from agent.answer import unnumbered
from agent.check import numbers, units
from agent.check.keys import MARK, MARKS, cited_in, with_marks
from agent.evidence import Evidence, EvidenceSet
from index.search.hit import Hit
from index.search.scoring import CLEARLY_RELEVANT, RELEVANT
from index.text.language import passage_language, question_language
from index.text.terms import Analyzer

# The stop of an initial, a title or an abbreviation before a small letter ends no sentence.
_NOT_SHORTENED = r"(?<!\b[A-Za-z]\.)(?<!\b(?:Dr|Mr|Ms|vs)\.)(?<!\bMrs\.)(?! [a-z]+\b)"
_SENTENCE = re.compile(rf"\S.*?(?:[.!?。](?={MARKS}(?:\s|$)){_NOT_SHORTENED}{MARKS}|$)")
_BULLET = re.compile(r"\s*(?:[-*>]|#+|\d+[.)])\s+")
_SOURCE_LIST = re.compile(
    r"^\W*(?:sources?|references?|evidence|출처)\W*(?::|$).*", re.I | re.M | re.S
)
# Any word may open a sentence with a capital, so there a name is told by what it does.
_DEEDS = "leads|owns|manages|handles|approves|said|wrote|looks after|is in charge|is responsible"
_NAME = re.compile(
    rf"(?<=[a-z,;] )[A-Z][A-Za-z][A-Za-z\d]*|^[A-Z][a-z]+(?=(?: [A-Z][a-z]+)? (?:{_DEEDS})\b)"
    r"|[가-힣]{2,4}(?= ?[님씨](?![가-힣]{3}))"
)
_ORDINARY_NAMES = re.compile(r"\w+days?|Slack|Notion|Korean|English|고객|담당자|팀장|대표|회원")
_DENIAL = re.compile(r"\b(?:no|not|never)\b|n['’]t\b|없|않|안 됩", re.IGNORECASE)
_YES_OR_NO = re.compile(r"(?:yes|no|네|예|아니[요오])\W*", re.IGNORECASE)
# The share of a sentence's words that evidence must hold to be attached to it.
_MIN_OVERLAP = 0.5
# And of those that any evidence holds: less means a figure borrowed from another subject.
_MIN_SHARE_OF_MOST = 0.7
# The share for the whole answer and all that it cites: less, as the model has named its sources.
_MIN_CITED_OVERLAP = 0.25
# A sentence with fewer words, such as "Yes.", claims nothing unless it is the whole answer.
_MIN_CLAIM_TERMS = 3


@dataclass(frozen=True, slots=True)
class CheckedDraft:
    text: str
    sources: tuple[Hit, ...]
    # What is wrong with the draft, in words for the model. Empty if it may be shown.
    faults: tuple[str, ...]

    @property
    def claims(self) -> str:
        return unnumbered(self.text)


def check(draft: str, question: str, evidence_set: EvidenceSet, analyzer: Analyzer) -> CheckedDraft:
    return _Checker(question, evidence_set, analyzer).check(draft)


class _Checker:
    def __init__(self, question: str, evidence_set: EvidenceSet, analyzer: Analyzer) -> None:
        self._question, self._evidence_set, self._analyzer = question, evidence_set, analyzer
        self._asked = analyzer.quick_terms(question)
        self._evidence = evidence_set.best_first()
        self._terms = {e.key: analyzer.quick_terms(e.text) for e in self._evidence}
        self._figures = cache(lambda e: numbers.offered(e.text))
        self._dates = cache(lambda e: numbers.dates(e.text, loosely=True))
        self._measures = cache(lambda e: units.measures(e.text))
        self._used: dict[str, Evidence] = {}
        self._sources: dict[str, Hit] = {}
        self._faults: list[str] = []
        self._body = ""

    def check(self, draft: str) -> CheckedDraft:
        marked = with_marks(draft, self._evidence_set)
        # The model's own list of sources gives way to ours, but its keys still count.
        self._body = body = _SOURCE_LIST.sub("", marked).strip() or marked
        listed = cited_in(marked[len(body) :], self._evidence_set)
        paragraphs = [self._paragraph(text, listed) for text in re.split(r"\n\s*\n", body)]
        text = "\n\n".join(filter(str.strip, paragraphs))
        if not self._sources:
            self._faults.append("The answer cites no evidence.")
        elif not self._faults and self._is_off_topic(MARK.sub("", body)):
            self._faults.append("The cited evidence is about something else.")
        return CheckedDraft(text, tuple(self._sources.values()), tuple(self._faults))

    def _is_off_topic(self, text: str) -> bool:
        """Whether it shares too few words with what it cites. Weak hits have to share more."""
        used = list(self._used.values())
        # What is said of code, or of a tool's figures, is fairly said in other words.
        if any(e.hit.kind == "code" or not e.searched for e in used):
            return False
        if _is_translated(text, used):
            return False
        terms = {term for term in self._analyzer.quick_terms(text) if not term.isdigit()}
        held = terms & set().union(*(self._terms[e.key] for e in used))
        weak = all(e.hit.score < RELEVANT for e in used)
        needed = (_MIN_OVERLAP if weak else _MIN_CITED_OVERLAP) * len(terms)
        return len(terms) >= _MIN_CLAIM_TERMS and len(held) < needed

    def _paragraph(self, text: str, listed: list[Evidence]) -> str:
        nearby = cited_in(text, self._evidence_set) or listed
        if text.lstrip().startswith("```"):
            code = MARK.sub("", text)
            held = set().union(*map(self._figures, self._evidence))
            if invented := sorted(numbers.claimed(code.partition("\n")[2]) - held):
                self._faults.append(f"No evidence has {invented[0]:f}, which your code block does.")
            return code
        lines = []
        for line in text.split("\n"):
            bullet = _BULLET.match(line)
            start = bullet.end() if bullet else 0
            lines.append(
                line[:start] + _SENTENCE.sub(lambda m: self._sentence(m[0], nearby), line[start:])
            )
        return "\n".join(lines)

    def _sentence(self, marked: str, nearby: list[Evidence]) -> str:
        sentence = re.sub(r" +(?=[.,!?]\s*$| )", "", MARK.sub("", marked)).strip()
        terms = self._analyzer.quick_terms(sentence)
        figures = numbers.claimed(sentence)
        cited = cited_in(marked, self._evidence_set)
        if marked == self._body and _YES_OR_NO.fullmatch(sentence):
            # All by itself, it stands for the question.
            terms = self._asked
        slight = len(terms) < _MIN_CLAIM_TERMS and not (terms and marked == self._body)
        if not cited and not figures and (slight or sentence.endswith(":")):
            return sentence
        # A wrong key is mended like a missing one, if other evidence says just this.
        if not cited or self._missing(sentence, cited):
            cited = (
                self._closest(sentence, terms, nearby)
                or self._closest(sentence, terms, self._evidence)
                or cited
                or nearby
            )
        if not cited:
            self._faults.append(f"No evidence supports “{sentence}”")
        elif missing := self._missing(sentence, cited):
            self._faults.append(f"The cited evidence lacks {', '.join(missing)} for “{sentence}”")
        elif _DENIAL.search(sentence) and self._is_unsupported_denial(sentence, terms, cited):
            self._faults.append(
                f"The evidence is silent on “{sentence}” If it does not say, answer NOT FOUND."
            )
        for evidence in cited:
            self._used[evidence.key] = evidence
            self._sources.setdefault(evidence.hit.id, evidence.hit)
        order = list(self._sources)
        marks = "".join(f"[{n}]" for n in sorted({order.index(e.hit.id) + 1 for e in cited}))
        return f"{sentence} {marks}".strip()

    def _is_unsupported_denial(self, sentence: str, terms: set[str], cited: list[Evidence]) -> bool:
        """Whether doubtful hits lack half of what was asked about. Their silence is not a no."""
        if any(not e.searched or e.hit.score >= CLEARLY_RELEVANT for e in cited):
            return False
        if _is_translated(sentence, cited):
            return False
        asked = terms & self._asked
        lacking = asked.difference(*(self._terms[evidence.key] for evidence in cited))
        return 2 * len(lacking) >= len(asked) > 0

    def _closest(self, sentence: str, terms: set[str], among: list[Evidence]) -> list[Evidence]:
        def shared(evidence: Evidence) -> set[str]:
            return terms & self._terms[evidence.key]

        def words(evidence: Evidence) -> int:
            return sum(not term.isdigit() for term in shared(evidence))

        bearing = [e for e in among if not self._missing(sentence, [e])]
        best = max(bearing, key=lambda e: len(shared(e)), default=None)
        if best is None:
            return []
        # A figure from a clear hit may be given in the question's words, which the page lacks.
        clear = best.searched and best.hit.score >= CLEARLY_RELEVANT and numbers.claimed(sentence)
        granted = terms & self._asked if clear else set()
        if len(shared(best) | granted) < _MIN_OVERLAP * len(terms):
            return []
        return [best] if words(best) >= _MIN_SHARE_OF_MOST * max(map(words, among)) else []

    def _missing(self, sentence: str, cited: list[Evidence]) -> list[str]:
        """The figures and names of a sentence that its evidence does not hold."""
        text = "\n".join(evidence.text for evidence in cited)
        figures = numbers.claimed(sentence).difference(*map(self._figures, cited))
        missing = [f"{figure:f}" for figure in sorted(figures)]
        if not missing:
            days = numbers.dates(sentence).difference(*map(self._dates, cited))
            missing = [f"the date {month:02}-{day:02}" for month, day in sorted(days)]
            missing += units.mismeasured(sentence, list(map(self._measures, cited)))
        if question_language(sentence) is not question_language(text):
            return missing  # A translated name cannot be compared.
        known = f"{text}\n{self._question}"
        known_terms = self._analyzer.quick_terms(known)
        return missing + [
            name
            for name in dict.fromkeys(_NAME.findall(sentence))
            if not (_ORDINARY_NAMES.fullmatch(name) or numbers.is_month(name))
            and not self._analyzer.quick_terms(name) <= known_terms
        ]


def _is_translated(text: str, cited: list[Evidence]) -> bool:
    language = passage_language(text)
    return any(passage_language(evidence.hit.passage) is not language for evidence in cited)
