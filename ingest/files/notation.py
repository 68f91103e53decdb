"""Plain text for what a document shows by formatting: automatic numbers, boxes, raised text."""

import re
from string import ascii_lowercase

_CONSONANTS = "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ"
_SYLLABLES = "가나다라마바사아자차카타파하"
_ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        "M CM D CD C XC L XL X IX V IV I".split(),
        strict=True,
    )
)
_MAX_ROMAN = 3999


def _characters(first: str, count: int) -> str:
    return "".join(chr(ord(first) + offset) for offset in range(count))


# The styles that have a character for each number, by Word's name where it has one.
_SERIES = {
    "decimalEnclosedCircle": _characters("①", 20) + _characters("㉑", 15) + _characters("㊱", 15),
    "decimalEnclosedParen": _characters("⑴", 20),
    "decimalEnclosedFullstop": _characters("⒈", 20),
    "circledGanada": _characters("㉮", 14),
    "circledChosung": _characters("㉠", 14),
    "circledUpperLetter": _characters("Ⓐ", 26),
    "circledLowerLetter": _characters("ⓐ", 26),
    "koreanCounting": "일이삼사오육칠팔구십",
    "koreanDigital": "일이삼사오육칠팔구",
    "koreanDigital2": "一二三四五六七八九",
    "ideographDigital": "一二三四五六七八九",
}
# Raised text that belongs to the word before it, or that is already set apart from it.
_NEEDS_NO_CARET = re.compile(r"st|nd|rd|th|TM|\[.*|[^\w+\-−(]+", re.IGNORECASE)


def numeral(number: int, style: str) -> str:
    """Return a list's number in a style such as `ganada`. An unknown style gives digits."""
    match style:
        case "none":
            return ""
        case _ if not 0 < number <= _MAX_ROMAN:
            return str(number)
        case "decimalZero":
            return f"{number:02}"
        case "ganada" | "chosung":
            return (_SYLLABLES if style == "ganada" else _CONSONANTS)[(number - 1) % 14]
        case "lowerLetter" | "upperLetter":
            rounds, place = divmod(number - 1, len(ascii_lowercase))
            letters = ascii_lowercase[place] * (rounds + 1)
            return letters if style == "lowerLetter" else letters.upper()
        case "lowerRoman" | "upperRoman":
            letters = ""
            for value, symbol in _ROMAN:
                count, number = divmod(number, value)
                letters += symbol * count
            return letters if style == "upperRoman" else letters.lower()
    return _SERIES.get(style, "")[number - 1 : number] or str(number)


class ListCounter:
    """The current number at each level of one list."""

    def __init__(self) -> None:
        self.numbers: dict[int, int] = {}

    def advance(self, level: int, start: int) -> int:
        """Count an item and return its number. The levels below it start again."""
        number = self.numbers.get(level, start - 1) + 1
        self.numbers = {above: n for above, n in self.numbers.items() if above < level}
        self.numbers[level] = number
        return number


def checkbox(is_ticked: bool) -> str:
    return "[x]" if is_ticked else "[ ]"


def superscript(text: str) -> str:
    """Return raised text as `^2` or `^(n+1)`, so that it stays apart from a figure before it.

    Unicode's raised digits would not do, since search and the answer's check fold them to digits.
    """
    raised = text.strip()
    if not raised or _NEEDS_NO_CARET.fullmatch(raised):
        return text
    is_one_term = re.fullmatch(r"[-−]?\w+\)?|\(.*\)", raised)
    return (f"^{raised}" if is_one_term else f"^({raised})") + " " * text[-1].isspace()
