"""Whether a figure follows from other figures by arithmetic."""

import re
from collections.abc import Collection, Iterator, Sequence
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from itertools import combinations, pairwise, product

from agent.check.units import TIME_UNITS, Quantity, WrittenQuantity

# The most figures of one answer that are tried as operands, and the most terms of a sum.
_MAX_OPERANDS = 24
_MAX_TERMS = 4
# Evidence with more figures than this gives no operands, since one of them would fit by chance.
_MAX_OFFERED = 60
# What may stand between two operands of a written sum: a few words, and one operator.
_OPERATOR = re.compile(r"[^\d=,.;:()|+×÷]{0,24}?(?:([+×÷])| ([-−x*/]) )[^\d=,.;:()|+×÷]{0,12}")
_EQUALS = re.compile(r"[^\d=,.;:()|+×÷]{0,24}=[ *]*")
_PERCENT = frozenset({"percent"})


def follows(result: Quantity, stated: Collection[Quantity], offered: Collection[Quantity]) -> bool:
    """Whether `result` is one step of arithmetic from known figures, in units that fit.

    `stated` are the figures of the question and the answer, and `offered` those of the evidence.
    One operand must be stated: among all pairs of a page's figures, some pair gives any number.
    """
    offered = offered if len(offered) <= _MAX_OFFERED else ()
    stated = sorted(stated, key=lambda q: -q.value)[:_MAX_OPERANDS]
    pairs = (pair for a, b in product(stated, {*stated, *offered}) for pair in ((a, b), (b, a)))
    if any(_matches(result, *outcome) for a, b in pairs for outcome in _outcomes(a, b)):
        return True
    terms = [q.value for q in stated if q.units == result.units and q.value < result.value]
    sums = (sum(some) for n in range(3, _MAX_TERMS + 1) for some in combinations(terms, n))
    return result.value in sums


def written_sums(
    text: str, figures: Sequence[WrittenQuantity]
) -> Iterator[tuple[WrittenQuantity, bool]]:
    """Yield the result of each sum such as "6 × 1.25 = 7.5", and whether it is right."""
    operands, operators = list(figures[:1]), ""
    for earlier, figure in pairwise(figures):
        gap = text[earlier.end : figure.start]
        if operator := _OPERATOR.fullmatch(gap):
            operands, operators = [*operands, figure], operators + (operator[1] or operator[2])
            continue
        # Brackets, a further operator and mixed lengths of time are left to `follows`.
        before, after = text[: operands[0].start].rstrip(" *"), text[figure.end :].lstrip(" *")
        is_whole = not (before.endswith(tuple("+×÷-−/")) or after.startswith(tuple("+×÷-−/")))
        times = {q.quantity.units & TIME_UNITS for q in (*operands, figure)} - {frozenset()}
        if operators and is_whole and _EQUALS.fullmatch(gap):
            value = _evaluate([q.quantity for q in operands], operators)
            if figure.quantity.units == _PERCENT:
                value *= 100
            is_right = _rounds_to(value, figure.quantity.value)
            if is_right or len(times) < 2:
                yield figure, is_right
        operands, operators = [figure], ""


def _evaluate(operands: Sequence[Quantity], operators: str) -> Decimal:
    """Return the value of a chain of operations. Products and quotients come first."""
    values = [q.value / 100 if q.units == _PERCENT else q.value for q in operands]
    terms = values[:1]
    for operator, value in zip(operators, values[1:], strict=True):
        if operator in "×x*":
            terms[-1] *= value
        elif operator in "÷/":
            terms[-1] = terms[-1] / value if value else Decimal(0)
        else:
            terms.append(value if operator == "+" else -value)
    return sum(terms, Decimal(0))


def _outcomes(a: Quantity, b: Quantity) -> Iterator[tuple[Quantity, bool]]:
    """Yield what two figures give, each with whether a writer might round it."""
    if a.shares_unit(b):
        units = a.units & b.units or a.units | b.units
        yield Quantity(a.value + b.value, units), False
        yield Quantity(a.value - b.value, units), False
    # A time of day is no factor. Otherwise today's year divided by an edit's minute gives a figure.
    if "clock" in a.units | b.units:
        return
    if b.units == _PERCENT:
        for percent in (b.value, 100 - b.value, 100 + b.value):
            yield Quantity(a.value * percent / 100, a.units), True
    elif b.value > 1 and a != b:
        yield Quantity(a.value * b.value, a.units), False
        # Days divided by days is a count of anything: 15 days at 1.25 days a month is 12 months.
        yield Quantity(a.value / b.value, frozenset() if a.units & b.units else a.units), True
        if a.shares_unit(b):
            yield Quantity(100 * a.value / b.value, _PERCENT), True


def _matches(result: Quantity, outcome: Quantity, may_round: bool) -> bool:
    if not outcome.shares_unit(result) or (outcome.units == _PERCENT) != (result.units == _PERCENT):
        return False
    # Rounded to one digit, nearly any quotient would do.
    has_two_digits = len(result.value.as_tuple().digits) > 1
    if may_round and has_two_digits:
        return _rounds_to(outcome.value, result.value)
    return outcome.value == result.value


def _rounds_to(exact: Decimal, written: Decimal) -> bool:
    step = Decimal(1).scaleb(min(int(written.as_tuple().exponent), 0))
    roundings = (ROUND_HALF_UP, ROUND_DOWN)
    return any((exact / step).to_integral_value(way) * step == written for way in roundings)
