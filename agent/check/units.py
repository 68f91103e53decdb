"""What a figure measures, so that 12 months is not taken for 12 weeks."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from agent.check import numbers

# For each figure of a text, the units that it has there.
Measures = Mapping[Decimal, set[str]]

# A figure with no unit that is known here, as in a table, may be of any.
_ANY = ""
# 일 and 년 are both a length of time and a part of a date.
_AFTER = {
    unit: re.compile(rf"[ -]?(?:{pattern})", re.IGNORECASE)
    for unit, pattern in {
        "percent": r"%|per ?cent\b|퍼센트",
        "dollars": r"(?:dollars?|USD)\b|달러",
        "euros": r"(?:euros?|EUR)\b|€|유로",
        "won": r"(?:won|KRW)\b|원",
        "minutes": r"min(?:ute)?s?\b|분(?!기)",
        "hours": r"(?:hour|hr)s?\b|시간",
        "days": r"days?\b|일",
        "weeks": r"weeks?\b|주",
        "months": r"months?\b|개월|달(?!러)",
        "years": r"years?\b|년",
        "date": "일|월|년",
    }.items()
}
_BEFORE = {"$": "dollars", "€": "euros", "₩": "won"}
_ISO_DATE = re.compile(r"(?<!\d)(\d{4})-(\d\d)-(\d\d)(?!\d)")


def measures(text: str) -> Measures:
    text = unicodedata.normalize("NFKC", text)
    held: defaultdict[Decimal, set[str]] = defaultdict(set)
    # With 월, a date's month and day are parts of a date and nothing else.
    for value, units, _ in _quantities(_ISO_DATE.sub(r"\1 \2월 \3월", text)):
        held[value] |= units or {_ANY}
    for value in numbers.months(text):
        held[value].add("date")
    for value in numbers.implied(text):
        held[value].add(_ANY)
    return dict(held)


def mismeasured(sentence: str, evidence: Sequence[Measures]) -> list[str]:
    """The sentence's quantities whose figure the evidence holds, but only in other units."""
    wrong = []
    for value, units, words in _quantities(unicodedata.normalize("NFKC", sentence)):
        held = set().union(*(each.get(value, ()) for each in evidence))
        if units and held and not held & {_ANY, *units}:
            wrong.append(words)
    return wrong


def _quantities(text: str) -> Iterator[tuple[Decimal, set[str], str]]:
    for value, start, end in numbers.figures(text):
        if sign := _BEFORE.get(text[start - 1 : start]):
            yield value, {sign}, text[start - 1 : end]
        else:
            after = {unit: m.end() for unit, p in _AFTER.items() if (m := p.match(text, end))}
            yield value, set(after), text[start : max(after.values(), default=end)]
