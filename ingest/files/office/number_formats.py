"""A spreadsheet cell's value as its number format shows it. Dates are written year first."""

import operator
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from openpyxl.styles.numbers import BUILTIN_FORMATS

# Formats that a file gives only by number. Those from 27 are the dates and times of Korean Excel.
_BUILT_IN = (
    dict(BUILTIN_FORMATS)
    | dict.fromkeys((*range(27, 37), *range(50, 59)), "yyyy-mm-dd")
    | {32: "h:mm", 33: "h:mm:ss", 44: '_("$"* #,##0.00_);_("$"* (#,##0.00);_("$"* "-"??_);_(@_)'}
)
_TOKEN = re.compile(r'"[^"]*"?|[\\_*].|\[[^\]]*\]|General|G/표준|E[+-]|AM/PM|A/P|.', re.I | re.S)
_CONDITION = re.compile(r"\[([<>=]{1,2})\s*(-?\d+\.?\d*)\]")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARISONS |= {"=": operator.eq, "<>": operator.ne}
_DIGITS = "0#?"
# In a section's `codes`, these stand for text that is shown as it is, and for the word General.
_LITERAL, _GENERAL = "'", "G"
# Wide enough to round any float.
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)
_MAX_FORMAT_LENGTH = 255
_LAST_DAY = 2_958_465


@dataclass(frozen=True, slots=True)
class _Section:
    """One of a format's parts between semicolons."""

    # A character for each token: a code such as `0` or `y`, or `_LITERAL`.
    codes: str
    # What each token shows if it is not replaced by a digit.
    texts: tuple[str, ...]
    condition: tuple[str, float] | None
    # For a duration such as `[h]:mm`, the letter in brackets.
    elapsed: str


def built_in_format(id: int) -> str:
    return _BUILT_IN.get(id, "General")


def format_value(value: object, number_format: str, epoch: datetime) -> str:
    """Return a cell's text. `epoch` is the workbook's day zero."""
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).upper()
    sections = _parse(number_format[:_MAX_FORMAT_LENGTH])
    if not isinstance(value, int | float):
        shape = next((section for section in sections if "@" in section.codes), None)
        # A few programs store a date as text in ISO form, which openpyxl parses.
        text = str(value).removesuffix(" 00:00:00" * isinstance(value, datetime))
        return _substitute(shape, "@", text) if shape else text
    section, sign = _choose_section([one for one in sections if "@" not in one.codes], value)
    number = Decimal(f"{abs(value):.15g}")
    codes = section.codes
    if _GENERAL in codes or not number.is_finite():
        return sign + _substitute(section, _GENERAL, f"{abs(value):.15g}")
    if section.elapsed:
        return sign + _format_duration(section, abs(value))
    if re.search("[ymdhs]|aaa", codes) and not re.search("[#?]|(?<![.0])0", codes):
        return _format_date(codes, value, epoch) if 0 <= value <= _LAST_DAY else f"{value:.15g}"
    if not re.search(f"[{_DIGITS}]", codes):
        return "".join(section.texts)
    text = _format_fraction(section, number) or _format_digits(section, number)
    # A small negative number that rounds to zero has no sign.
    return sign * bool(re.search("[1-9]", text)) + text.strip()


@lru_cache(maxsize=1024)
def _parse(number_format: str) -> tuple[_Section, ...]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format or "General"):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    return tuple(map(_parse_section, parts))


def _parse_section(tokens: list[str]) -> _Section:
    codes, texts, condition, elapsed = "", [], None, ""
    for token in tokens:
        code, text = _LITERAL, ""
        if found := _CONDITION.fullmatch(token):
            condition = found[1], float(found[2])
        elif re.fullmatch(r"\[(h+|m+|s+)\]", token, re.I):
            elapsed = token[1].lower()
        elif token.startswith("[$"):  # A currency and its locale, as in [$€-407].
            text = token[2:-1].partition("-")[0]
        elif token[0] in '"\\':
            text = token[1:].removesuffix('"') if token[0] == '"' else token[1:]
        elif token.lower() in ("general", "g/표준"):
            code = _GENERAL
        elif token.upper() in ("E+", "E-"):
            code = "E"
        elif len(token) == 1:
            code, text = token.lower()[0], token
        codes += code
        texts.append(text)
    return _Section(codes, tuple(texts), condition, elapsed)


def _choose_section(sections: list[_Section], value: float) -> tuple[_Section, str]:
    """Return the section that shows a number, and the minus sign to put before it, if any."""
    sign = "-" * (value < 0)
    if not sections:
        return _parse("General")[0], sign
    if any(section.condition for section in sections):
        for section in sections:
            test, limit = section.condition or ("", 0)
            if test not in _COMPARISONS or _COMPARISONS[test](value, limit):
                return section, "" if test in ("<", "<=") and limit <= 0 else sign
    if value < 0 and len(sections) > 1:
        # A section that differs from the first only in its colour would hide the sign.
        shown = ["".join(section.texts).strip() for section in sections[:2]]
        return sections[1], sign * (shown[0] == shown[1] != "" or _is_general_twice(sections))
    return sections[2 if value == 0 and len(sections) > 2 else 0], sign


def _is_general_twice(sections: list[_Section]) -> bool:
    return all(_GENERAL in one.codes and not "".join(one.texts).strip() for one in sections[:2])


def _substitute(section: _Section, code: str, text: str) -> str:
    return "".join(
        text if c == code else shown for c, shown in zip(section.codes, section.texts, strict=True)
    )


def _format_duration(section: _Section, days: float) -> str:
    seconds = round(days * 86400)
    hours, minutes = f"{seconds // 3600}:{seconds // 60 % 60:02}", f"{seconds // 60}"
    if section.elapsed == "s":
        return str(seconds)
    whole = hours if section.elapsed == "h" else minutes
    return whole + f":{seconds % 60:02}" * ("s" in section.codes)


def _format_date(codes: str, days: float, epoch: datetime) -> str:
    """Return the parts of a date and time that the format shows, as in `2027-03-15 (월) 09:30`."""
    # Excel counts 29 February 1900, which did not exist.
    moment = epoch + timedelta(days=epoch.year < 1900 and days < 60, seconds=round(days * 86400))
    has_time = "h" in codes or "s" in codes
    parts = []
    if "d" in codes or "aaa" in codes:
        parts.append(moment.date().isoformat())
    elif "y" in codes or not has_time:
        parts.append(f"{moment:%Y-%m}" if "m" in codes else f"{moment:%Y}")
    if "aaa" in codes:
        parts.append(f"({'월화수목금토일'[moment.weekday()]})")
    elif "ddd" in codes:
        parts.append(f"({moment:%a})")
    if has_time:
        parts.append(moment.strftime("%H:" * ("h" in codes) + "%M" + ":%S" * ("s" in codes)))
    return " ".join(parts)


def _format_fraction(section: _Section, number: Decimal) -> str:
    """Return a number in a format such as `# ?/?`, or an empty string for any other format."""
    found = re.search(rf"([{_DIGITS},]+[ ']+)?[{_DIGITS}]+/([{_DIGITS}]+|\d+)", section.codes)
    if not found:
        return ""
    whole = int(number) if found[1] else 0
    rest = Fraction(number) - whole
    if found[2].isdecimal() and int(found[2]):
        top, bottom = round(rest * int(found[2])), int(found[2])
    else:
        top, bottom = rest.limit_denominator(10 ** len(found[2]) - 1).as_integer_ratio()
    if found[1] and top in (0, bottom):
        text = str(whole + bool(top))
    else:
        text = f"{whole or ''} {top}/{bottom}".strip()
    return "".join((*section.texts[: found.start()], text, *section.texts[found.end() :]))


def _format_digits(section: _Section, number: Decimal) -> str:
    """Return a number with its digits in the format's places, and the literal text between them."""
    codes, texts = section.codes, list(section.texts)
    end = codes.find("E") % (len(codes) + 1)
    point = codes.find(".", 0, end) % (end + 1)
    whole, decimals, power = (
        [i for i in range(first, last) if codes[i] in _DIGITS]
        for first, last in ((0, point), (point, end), (end, len(codes)))
    )
    is_grouped = False
    # A comma between digits groups thousands. One after them divides by a thousand.
    for commas in re.finditer(rf"(?<=[{_DIGITS}]),+", codes):
        texts[commas.start() : commas.end()] = [""] * len(commas[0])
        if whole and commas.start() < whole[-1]:
            is_grouped = True
        else:
            number = number.scaleb(-3 * len(commas[0]))
    number = number.scaleb(2 * codes.count("%"))
    if power:
        exponent = number.adjusted() if number else 0
        number = number.scaleb(-exponent)
        for i in power:
            texts[i] = ""
        texts[end] = f"E{exponent:+03}"
    rounded = _EXACT.quantize(number, Decimal(1).scaleb(-len(decimals)))
    digits, _, fraction = f"{rounded:f}".partition(".")
    for place, i in enumerate(decimals):
        texts[i] = fraction[place] if codes[i] == "0" or fraction[place:].strip("0") else ""
    digits = digits.lstrip("0")
    unused = whole[: max(len(whole) - len(digits), 0)]
    digits = "0" * sum(codes[i] == "0" for i in unused) + digits
    if is_grouped:
        digits = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", digits)
    for i in reversed(whole[1:]):
        digits, texts[i] = digits[:-1], digits[-1:]
    if whole:
        texts[whole[0]] = digits
    elif point < end:
        texts[point] = f"{digits}."
    return "".join(texts)
