"""Figures with what they measure, so that 12 months is not taken for 12 weeks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from agent.check import numbers

# 일 and 년 are both a length of time and a part of a date.
_AFTER = {
    unit: re.compile(rf"\**[ -]?(?:{pattern})", re.IGNORECASE)
    for unit, pattern in {
        "percent": r"%|per ?cent\b|퍼센트",
        "dollars": r"(?:dollars?|USD)\b|달러",
        "euros": r"(?:euros?|EUR)\b|€|유로",
        "won": r"(?:won|KRW)\b|원",
        "seconds": r"sec(?:ond)?s\b|초(?!과)",
        "minutes": r"min(?:ute)?s?\b|분(?!기)",
        "hours": r"(?:hour|hr)s?\b|시간",
        "days": r"days?\b|일",
        "weeks": r"weeks?\b|주",
        "months": r"months?\b|개월|달(?!러)",
        "years": r"years?\b|년",
        "date": "일|월|년",
    }.items()
}
_HOUR, _MINUTE = re.compile(r"\d\d?:\d\d(?!\d)"), re.compile(r"(?<=\d:)\d\d(?!\d)")
_BEFORE = {"$": "dollars", "€": "euros", "₩": "won"}
# How many of the second unit make one of the first. A working day and week are the shorter ones.
_CONVERSIONS = (
    ("minutes", "seconds", 60),
    ("hours", "minutes", 60),
    ("hours", "seconds", 3600),
    ("days", "seconds", 86_400),
    ("days", "hours", 24),
    ("days", "hours", 8),
    ("weeks", "days", 7),
    ("weeks", "days", 5),
    ("months", "days", 30),
    ("months", "weeks", 4),
    ("years", "days", 365),
    ("years", "weeks", 52),
    ("years", "months", 12),
)
TIME_UNITS = frozenset(unit for *pair, _ in _CONVERSIONS for unit in pair)


@dataclass(frozen=True, slots=True)
class Quantity:
    """A figure with the units that it may be in. With none, as in a table, it may be in any."""

    value: Decimal
    units: frozenset[str] = frozenset()

    def shares_unit(self, other: "Quantity") -> bool:
        return not self.units or not other.units or bool(self.units & other.units)

    def conversions(self) -> Iterator["Quantity"]:
        """Yield the same length of time in other units."""
        for larger, smaller, factor in _CONVERSIONS:
            if larger in self.units:
                yield Quantity(self.value * factor, frozenset({smaller}))
            if smaller in self.units:
                yield Quantity(self.value / factor, frozenset({larger}))


@dataclass(frozen=True, slots=True)
class WrittenQuantity:
    """A quantity, with its words and their offsets in a text."""

    quantity: Quantity
    words: str
    start: int
    end: int


def quantities(text: str) -> Iterator[WrittenQuantity]:
    """Yield each figure that is written out in a text, with its unit."""
    for value, start, end in numbers.figures(text):
        if sign := _BEFORE.get(text[start - 1 : start]):
            start, units = start - 1, {sign}
        else:
            after = {unit: m.end() for unit, p in _AFTER.items() if (m := p.match(text, end))}
            end, units = max(after.values(), default=end), set(after)
            # The parts of "08:30" are no amounts of days or money.
            if _MINUTE.match(text, start):
                units = {"clock", "minutes"}
            elif _HOUR.match(text, start):
                units = {"clock"}
        yield WrittenQuantity(Quantity(value, frozenset(units)), text[start:end], start, end)
