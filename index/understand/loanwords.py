"""Matching a word in Hangul with its spelling in Latin letters: 도커 and Docker.

Korean writes a foreign word by its sound, so a match is any way to cut the two spellings into
pieces that can sound alike. Its cost is how many of those pieces are spelt in an unusual way.
"""

import heapq
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

# The Latin spellings of each Korean letter: the usual ones, and after "/" the unusual ones.
# "-" stands for no letter.
_INITIALS = """
    ㄱ g gg / gu gh, ㄲ kk / k g c, ㄴ n nn / kn gn, ㄷ d dd / th, ㄸ tt / t d,
    ㄹ r rr l ll / rh wr, ㅁ m mm, ㅂ b bb v / w, ㅃ pp / p b, ㅅ s ss / sh c sc th ch ti ci si ssi,
    ㅆ ss / s c th, ㅇ -, ㅈ j z / g dg zz s si, ㅉ jj / z, ㅊ ch tch ts / t tz,
    ㅋ k c ck / cc q ch kh, ㅌ t tt / th, ㅍ p pp f ff ph, ㅎ h / wh f"""
_VOWELS = """
    ㅏ a ar / ah o, ㅐ a ae / e ai, ㅑ ya / ia a, ㅒ ya / a,
    ㅓ u er or ur ir eo / o e a i ar ear ou, ㅔ e / a ea ai,
    ㅕ yu yo yeo / o a u e er ur, ㅖ ye / e, ㅗ o or oa / ow au aw our ou al a,
    ㅘ wa ua / wha oi, ㅙ wa / ua, ㅚ oe / oi, ㅛ yo / o ow, ㅜ u oo / o ou ew w ui,
    ㅝ wo wor / wa war ua uar uo, ㅞ we ue / wa whe, ㅟ wi ui / whi wee uee,
    ㅠ u yu ew / you iew eu, ㅡ - eu e, ㅢ ui, ㅣ i y ee ea / e ie ey"""
_FINALS = "ㄱ k c ck / g q, ㄴ n nn, ㄹ l ll / r, ㅁ m mm / mb, ㅂ p pp b, ㅅ t tt / d, ㅇ ng / n"
# Sounds that run over two syllables. A leading ㅇ is silent, so these can follow any consonant.
_DIPHTHONGS = """
    에이 a ai ay / ei ey, 아이 i y igh / ie ei uy, 와이 wi whi, 웨이 wa way wai, 아우 ou ow,
    오우 o ow oa, 오이 oi oy, 이어 ear eer er, 에어 ar air, 웨어 war wear, 아워 ower our, 유어 ur"""
_LETTER_NAMES = """
    에이 a, 비 b, 시 c, 씨 c, 디 d, 이 e, 에프 f, 지 g, 에이치 h, 아이 i, 제이 j, 케이 k, 엘 l,
    엠 m, 엔 n, 오 o, 피 p, 큐 q, 알 r, 아르 r, 에스 s, 티 t, 유 u, 브이 v, 더블유 w, 엑스 x,
    와이 y, 제트 z"""

# Returns the sorted words that start with a letter: Latin ones, or Hangul as `letters` gives it.
WordsByLetter = Callable[[str], Sequence[str]]


def letters(hangul: str) -> str:
    """Return Hangul with each syllable taken apart into its letters."""
    return unicodedata.normalize("NFD", hangul)


class _Rule(NamedTuple):
    """A piece of one spelling, how the other writes it, and 1 if that is unusual."""

    given: str
    written: str
    cost: int


class Match(NamedTuple):
    """A known word that sounds like another, and how many of its pieces are unusual."""

    cost: int
    word: str


def _read_rules(table: str, convert: Callable[[str], str]) -> Iterator[_Rule]:
    for row in table.split(","):
        korean, spellings = row.split(maxsplit=1)
        for cost, group in enumerate(spellings.split("/")):
            yield from (_Rule(convert(korean), latin.strip("-"), cost) for latin in group.split())


def _initial(letter: str) -> str:
    return unicodedata.normalize("NFKD", letter)


def _final(letter: str) -> str:
    return unicodedata.lookup(unicodedata.name(letter).replace("LETTER", "JONGSEONG"))


_RULES = {
    *_read_rules(f"{_INITIALS}, {_VOWELS}", _initial),
    *_read_rules(_FINALS, _final),
    *_read_rules(_DIPHTHONGS, lambda syllables: letters(syllables)[1:]),
    *_read_rules(_LETTER_NAMES, letters),
    # One l is written twice between vowels, and x is two consonants.
    *_read_rules("ㄹ l ll", lambda letter: _final(letter) + _initial(letter)),
    *_read_rules("ㅅ x, ㅈ x", lambda letter: _final("ㄱ") + _initial(letter)),
}
# A silent e may follow a final consonant, as in "time".
_RULES |= {
    rule._replace(written=f"{rule.written}e")
    for rule in _RULES
    if rule.written[-1:] not in "aeiouy" and "JONGSEONG" in unicodedata.name(rule.given[-1])
}


def _by_first_letter(rules: Iterable[_Rule]) -> dict[str, list[_Rule]]:
    grouped = defaultdict(list)
    for rule in sorted(rules):
        grouped[rule.given[:1]].append(rule)
    return dict(grouped)


_TO_LATIN = _by_first_letter(_RULES)
_TO_HANGUL = _by_first_letter(_Rule(latin, korean, cost) for korean, latin, cost in _RULES)


def latin_spellings(hangul: str, known: WordsByLetter) -> dict[int, list[Match]]:
    """Return the known words that sound like a start of `hangul`, by that start's syllables."""
    ends = {len(letters(hangul[:count])): count for count in range(1, len(hangul) + 1)}
    found = defaultdict(list)
    for end, match in _walk(letters(hangul), _TO_LATIN, known):
        if end in ends:
            found[ends[end]].append(match)
    return dict(found)


def hangul_spellings(latin: str, known: WordsByLetter) -> list[Match]:
    """Return the known Korean words that sound like a word in lower-case Latin letters."""
    found = (match for end, match in _walk(latin, _TO_HANGUL, known) if end == len(latin))
    return [Match(cost, unicodedata.normalize("NFC", word)) for cost, word in found]


def _walk(
    text: str, rules: dict[str, list[_Rule]], known: WordsByLetter
) -> Iterator[tuple[int, Match]]:
    """Rewrite `text` piece by piece, for as long as some known word starts with the result.

    Yields each whole word that is reached, the cheapest first, with how much of `text` it took.
    """
    waiting, seen = [(0, 0, "")], set()
    while waiting:
        cost, position, written = heapq.heappop(waiting)
        if (position, written) in seen:
            continue
        seen.add((position, written))
        if written:
            words = known(written[0])
            place = bisect_left(words, written)
            if place == len(words) or not words[place].startswith(written):
                continue
            if words[place] == written:
                yield position, Match(cost, written)
        for letter in {text[position : position + 1], ""}:
            for given, piece, extra in rules.get(letter, ()):
                if text.startswith(given, position):
                    heapq.heappush(waiting, (cost + extra, position + len(given), written + piece))
