"""Whether Latin letters spell a Korean name.

People romanise their own names freely: 정 is Jeong, Jung, Chung or Chong. So this checks a given
spelling against each letter's possible forms, where a romaniser gives only the official one.
"""

from functools import cache
from itertools import product


def _forms(table: str) -> list[list[str]]:
    return [entry.replace("-", "").split("/") for entry in table.split()]


# Each Hangul letter in Unicode's order: its Revised Romanisation, then its McCune-Reischauer form
# and those modelled on English spelling. "-" is silence.
_INITIALS = _forms(
    "g/k kk/gg/k n d/t tt/dd r/l m b/p pp/bb s/sh ss - j/ch/z jj/tch ch k/kh t/th p/ph h"
)
_VOWELS = _forms(
    "a/ah ae/ai ya yae eo/u/o/uh/ou e/ae yeo/yu/yo/you ye/yeh/yae/ae/e o/oh wa wae oe/oi/we yo "
    "u/oo/woo/ou wo/weo/wu we wi/wee yu/yoo/you/yue/ew eu/u ui/eui/i/ee/e i/ee/y/yi"
)
_FINALS = _forms("- k/g/ck k k n/nn n n t l/r k m l l l p l m p/b p t t ng t t k t p t")
# Family names whose customary spelling does not follow from their letters.
_CUSTOMARY = {
    "이": ("lee", "li", "rhee", "ri"),
    "임": ("lim", "rim"),
    "유": ("ryu", "ryoo"),
    "류": ("yu", "yoo"),
    "노": ("roh", "ro"),
    "나": ("ra",),
    "라": ("na",),
    "박": ("park",),
    "백": ("baik", "paek", "back"),
    "안": ("ahn",),
    "곽": ("kwag", "kwack"),
    "최": ("choy", "chey"),
}
_FIRST_SYLLABLE = ord("가")


def spells(latin: str, hangul: str) -> bool:
    """Whether lower-case letters, with no spaces or hyphens, spell these Hangul syllables."""
    if not (latin and hangul):
        return latin == hangul
    forms = _spellings(hangul[0])
    # Nearly every wrong pair differs at one end, which is quick to see.
    if not (latin.startswith(forms) and latin.endswith(_spellings(hangul[-1]))):
        return False
    rests = [latin[len(form) :] for form in forms if latin.startswith(form)]
    return any(spells(rest, hangul[1:]) for rest in rests)


@cache
def first_letters(syllable: str) -> frozenset[str]:
    """Return the letters with which a syllable's spellings start."""
    return frozenset(form[0] for form in _spellings(syllable))


@cache
def _spellings(syllable: str) -> tuple[str, ...]:
    initial, rest = divmod(ord(syllable) - _FIRST_SYLLABLE, len(_VOWELS) * len(_FINALS))
    vowel, final = divmod(rest, len(_FINALS))
    letters = product(_INITIALS[initial], _VOWELS[vowel], _FINALS[final])
    return (*map("".join, letters), *_CUSTOMARY.get(syllable, ()))
