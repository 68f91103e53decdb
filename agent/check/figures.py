"""The exact check of a draft's figures and dates."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import product

from agent.check import numbers
from agent.check.arithmetic import follows, written_sums
from agent.check.units import TIME_UNITS, Quantity, WrittenQuantity, quantities

# A month and a day.
Day = tuple[int, int]
# Dates are compared without their year. This one has a 29 February.
_LEAP_YEAR = 2028
_MAX_SHIFT_DAYS = 366


@dataclass(frozen=True, slots=True)
class KnownFigures:
    """The quantities and dates that some texts hold, in every fair reading."""

    quantities: frozenset[Quantity] = frozenset()
    # Those of `quantities` that are written out, and so can be operands.
    written: frozenset[Quantity] = frozenset()
    days: frozenset[Day] = frozenset()

    def __or__(self, other: "KnownFigures") -> "KnownFigures":
        return KnownFigures(
            self.quantities | other.quantities, self.written | other.written, self.days | other.days
        )

    def holds(self, wanted: Quantity) -> bool:
        return any(q.value == wanted.value and q.shares_unit(wanted) for q in self.quantities)


@dataclass(frozen=True, slots=True)
class FigureResult:
    """What the check found in one claim."""

    # The figures and dates that neither stand in the evidence nor follow from it.
    missing: tuple[str, ...]
    # Whether a figure of the claim follows by arithmetic, and stands in no evidence.
    is_computed: bool


@lru_cache(256)
def known_figures(text: str) -> KnownFigures:
    text = unicodedata.normalize("NFKC", text)
    undated = numbers.without_dates(text)
    written = {found.quantity for found in quantities(undated)}
    days = numbers.dates(text, loosely=True)
    parts = {Decimal(n) for day in numbers.dates(text) for n in day} | numbers.months(text)
    others = {
        *(converted for quantity in written for converted in quantity.conversions()),
        *(Quantity(value) for value in numbers.implied(text)),
        *(Quantity(value, frozenset({"date"})) for value in parts),
    }
    return KnownFigures(frozenset(written | others), frozenset(written), frozenset(days))


def check_figures(
    claims: Sequence[tuple[str, Iterable[str]]], asked: str, longest_list: int = 0
) -> list[FigureResult]:
    """Check claims, each given with the texts of its evidence.

    A figure passes if it stands in the claim's evidence, in `asked` or in another claim that
    passes, or if it follows from those by arithmetic. `longest_list` allows "the 3 steps".
    """
    counts = frozenset(Quantity(Decimal(n), frozenset({"count"})) for n in range(longest_list + 1))
    stated = known_figures(asked) | KnownFigures(counts)
    pending = [_ClaimFigures(text, evidence) for text, evidence in claims]
    # A total may come before its parts, so go round until nothing more is settled.
    for _ in range(len(pending) + 2):
        before = stated
        for claim in pending:
            stated |= claim.accept_known(stated)
        for claim in pending:
            stated |= claim.accept_computed(stated)
        if stated == before:
            break
    return [FigureResult(claim.missing, claim.is_computed) for claim in pending]


class _ClaimFigures:
    """One claim's figures and dates that have not yet been accounted for."""

    def __init__(self, text: str, evidence: Iterable[str]) -> None:
        text = re.sub(r"(?<=\d):00\b", "", unicodedata.normalize("NFKC", text))
        self._offered = KnownFigures()
        for passage in evidence:
            self._offered |= known_figures(passage)
        self._days = numbers.dates(text)
        text = numbers.without_dates(text)
        written = list(quantities(text))
        self._sums = dict(written_sums(text, written))
        self._figures = list(filter(_is_a_figure, written))
        self.is_computed = False

    @property
    def missing(self) -> tuple[str, ...]:
        days = (f"the date {month:02}-{day:02}" for month, day in sorted(self._days))
        return (*dict.fromkeys(figure.words for figure in self._figures), *days)

    def accept_known(self, stated: KnownFigures) -> KnownFigures:
        """Accept what stands in the evidence or has been stated, and return it."""
        known = self._offered | stated
        held = [f for f in self._figures if known.holds(f.quantity) and self._sums.get(f, True)]
        return self._accept(held, self._days & known.days)

    def accept_computed(self, stated: KnownFigures) -> KnownFigures:
        """Accept what follows by arithmetic, and return it."""
        if not (self._figures or self._days):
            return KnownFigures()
        spans = KnownFigures(frozenset(_spans_between(stated.days)))

        def is_computed(figure: WrittenQuantity) -> bool:
            if figure in self._sums:
                # Its operands come before it, and must all have been accepted.
                return self._sums[figure] and figure is self._figures[0]
            quantity = figure.quantity
            return spans.holds(quantity) or follows(quantity, stated.written, self._offered.written)

        figures = list(filter(is_computed, self._figures))
        known = stated | self._offered
        days = self._days & set(_shifted(stated.days, known.quantities)) if self._days else set()
        self.is_computed |= bool(figures or days)
        return self._accept(figures, days)

    def _accept(self, figures: list[WrittenQuantity], days: set[Day]) -> KnownFigures:
        self._figures = [figure for figure in self._figures if figure not in figures]
        self._days = self._days - days
        written = frozenset(figure.quantity for figure in figures)
        converted = {other for quantity in written for other in quantity.conversions()}
        return KnownFigures(written | converted, written, frozenset(days))


def _is_a_figure(found: WrittenQuantity) -> bool:
    """Whether the words claim an amount, as "two things" and the 1 of 1년에 ("a year") do not."""
    units = found.quantity.units
    if found.quantity.value == 1 and units <= TIME_UNITS | {"date"}:
        return False
    return bool(units) or any(map(str.isdigit, found.words))


def _as_dates(days: Iterable[Day]) -> Iterator[date]:
    for month, day in days:
        with suppress(ValueError):
            yield date(_LEAP_YEAR, month, day)


def _spans_between(days: Iterable[Day]) -> Iterator[Quantity]:
    """Yield the lengths of the periods between the dates, with and without the last day."""
    for first, last in product(_as_dates(days), repeat=2):
        if first < last:
            for length in ((last - first).days, (last - first).days + 1):
                yield Quantity(Decimal(length), frozenset({"days"}))


def _shifted(days: Iterable[Day], lengths: Iterable[Quantity]) -> Iterator[Day]:
    """Yield the dates that lie one of these lengths of time before or after one of the days."""
    shifts = {
        sign * (int(length.value) - last_day)
        for length in lengths
        if "days" in length.units and length.value <= _MAX_SHIFT_DAYS
        for sign, last_day in product((1, -1), (0, 1))
    }
    for start, shift in product(_as_dates(days), shifts):
        moved = start + timedelta(shift)
        yield moved.month, moved.day
