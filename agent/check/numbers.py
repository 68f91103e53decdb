"""The numbers in a text, by value: 3만 원 is 30,000, twelve is 12 and March is 3."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_WORDS = {word: n for n, word in enumerate(_SMALL)} | {w: 20 + 10 * n for n, w in enumerate(_TENS)}
_MONTHS = """January February March April May June July August September October November
    December""".split()
# Words that a model may fairly turn into a figure, but that are not claims of one themselves.
_LOOSE = {
    1: r"\b(?:an?|once|first|single|every|each)\b|한 |하루|첫|매[일주월년]",
    2: r"\b(?:twice|second|both|double)\b|두 |둘|이틀",
    3: r"\bthird\b|세 |셋|사흘",
    4: r"\bfourth\b|네 |넷|나흘",
    5: r"\bfifth\b|다섯|닷새",
    6: "여섯",
    7: "일곱|일주일",
    8: "여덟",
    9: "아홉",
    10: "열 |열흘",
    12: r"\b(?:noon|midnight|dozen)\b|열두|정오|자정",
}
_SCALES = {"십": 10, "백": 100, "천": 1000, "만": 10**4, "억": 10**8}
_SCALE_WORDS = {"hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6, "billion": 10**9}

_FIGURE = r"\d{1,3}(?:,\d{3}){1,8}(?!\d)(?:\.\d{1,24})?|\d{1,24}(?:\.\d{1,24})?"
_KOREAN = (
    rf"(?:(?:{_FIGURE})[십백천만억]+(?: ?(?=[\d,]+[십백천만억]))?)+(?:\d+(?!\d|[십백천만억]))?"
)
_SPELLED = rf"\b(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_SMALL[1:10])}))?|{'|'.join(_SMALL)})\b"
_NUMBER = re.compile(
    rf"(?P<korean>{_KOREAN})|(?:(?P<figure>{_FIGURE})|(?P<spelled>{_SPELLED}))"
    rf"(?: ?(?P<scale>{'|'.join(_SCALE_WORDS)})\b)?",
    re.IGNORECASE,
)
_MONTH = re.compile(rf"\b({'|'.join(month[:3] for month in _MONTHS)})(?:[a-z]*)\b")
_DAYS = r"(?P<days>\d\d?(?:st|nd|rd|th)?(?:(?: ?[-–~] ?| to | and )\d\d?(?:st|nd|rd|th)?)?)"
_MONTH_FIRST = re.compile(rf"\b(?P<month>[A-Z][a-z]{{2,8}})\.? {_DAYS}\b(?![:,.]\d)")
_DAY_FIRST = re.compile(rf"(?<![\d:]){_DAYS} (?:of )?(?P<month>[A-Z][a-z]{{2,8}})\b")
_NUMERIC_DATE = re.compile(r"(?:\d{4}-(?=\d\d-)|(?<!\d)(?=\d\d?월))(\d\d?)(?:-|월 ?)(\d\d?)(?!\d)")
_DAYTIME = re.compile(r"(\d{1,2})(?::\d\d)? ?p\.?m\b|(?:오후|저녁|밤) ?(\d{1,2})", re.IGNORECASE)
_CLOCK = re.compile(r"(?<!\d)(1[3-9]|2[0-3])(?::\d\d|시)")


def claimed(text: str) -> set[Decimal]:
    """Return the figures that a sentence states. A lone "one" is more often a pronoun."""
    text = re.sub(r"(?<=\d):00\b", "", unicodedata.normalize("NFKC", text))
    values = {_value(match) for match in _NUMBER.finditer(text) if match[0].lower() != "one"}
    return values | months(re.sub(r"^\W*May\b(?! \d)", "", text))


def figures(text: str) -> Iterator[tuple[Decimal, int, int]]:
    """Yield each number that is written out, with where it starts and ends."""
    return ((_value(match), *match.span()) for match in _NUMBER.finditer(text))


def implied(text: str) -> set[Decimal]:
    """Return the figures that a text holds in another form: twice is 2, and 5 pm is 17."""
    values = {Decimal(n) for n, words in _LOOSE.items() if re.search(words, text, re.IGNORECASE)}
    values |= {Decimal(a or b) + 12 for a, b in _DAYTIME.findall(text)}
    values |= {Decimal(hour) - 12 for hour in _CLOCK.findall(text)}
    # The parts of a date such as 2026.3.2, and a share as a percentage.
    for dotted in re.findall(r"\d+\.\d+\.\d+", text):
        values |= set(map(Decimal, dotted.split(".")))
    return values | {value * 100 for value, _, _ in figures(text) if 0 < value < 1}


def dates(text: str, loosely: bool = False) -> set[tuple[int, int]]:
    """Return the months and days that a text names together. `loosely` reads 3/12 both ways too."""
    text = unicodedata.normalize("NFKC", text)
    found = {(int(month), int(day)) for month, day in _NUMERIC_DATE.findall(text)}
    for pattern in (_MONTH_FIRST, _DAY_FIRST):
        for match in filter(lambda m: is_month(m["month"]), pattern.finditer(text)):
            days = map(int, re.findall(r"\d+", match["days"]))
            found |= {(int(month), day) for day in days for month in months(match["month"])}
    if loosely:
        for first, second in re.findall(r"(?<!\d)(?=(\d\d?)[/.] ?(\d\d?)(?!\d))", text):
            found |= {(int(first), int(second)), (int(second), int(first))}
    return found


def without_dates(text: str) -> str:
    """Return the text with spaces in place of the months and days that it names together."""

    def blank(match: re.Match[str]) -> str:
        is_date = "month" not in match.groupdict() or is_month(match["month"])
        return " " * len(match[0]) if is_date else match[0]

    # The year of "2026-03-02" stays, as it does in "March 2, 2026".
    text = _NUMERIC_DATE.sub(lambda m: m[0][:4].ljust(len(m[0])) if "-" in m[0] else blank(m), text)
    return _DAY_FIRST.sub(blank, _MONTH_FIRST.sub(blank, text))


def is_month(word: str) -> bool:
    return any(word in (month, month[:3]) for month in _MONTHS) or word == "Sept"


def months(text: str) -> set[Decimal]:
    names = [month[:3] for month in _MONTHS]
    return {Decimal(names.index(m[1]) + 1) for m in _MONTH.finditer(text) if is_month(m[0])}


def _value(match: re.Match[str]) -> Decimal:
    if match["korean"]:
        return _korean(match["korean"])
    if match["figure"]:
        value = Decimal(match["figure"].replace(",", ""))
    else:
        value = Decimal(sum(_WORDS[word] for word in re.split("[- ]", match["spelled"].lower())))
    return value * _SCALE_WORDS.get((match["scale"] or "").lower(), 1)


def _korean(text: str) -> Decimal:
    total = group = figure = Decimal(0)
    for token in re.findall(rf"{_FIGURE}|[십백천만억]", text):
        if token not in _SCALES:
            figure = Decimal(token.replace(",", ""))
            continue
        if _SCALES[token] < 10**4:
            group += (figure or 1) * _SCALES[token]
        else:
            total += ((group + figure) or 1) * _SCALES[token]
            group = Decimal(0)
        figure = Decimal(0)
    return total + group + figure
