"""The standard two-set Korean keyboard: text as the keys that type it, and keys as Hangul."""

import re

_INITIALS = "r R s e E f a q Q t T d w W c z x v g".split()
_VOWELS = "k o i O j p u P h hk ho hl y n nj np nl b m ml l".split()
_FINALS = ["", *"r R rt s sw sg e f fr fa fq ft fx fv fg a q qt t T d w c z x v g".split()]
# The keys of the letters that stand alone, from ㄱ to ㅣ in Unicode's order.
_LOOSE = "r R rt s sw sg e E f fr fa fq ft fx fv fg a q Q qt t T d w W c z x v g".split() + _VOWELS
_SYLLABLES = {
    initial + vowel + final: chr(ord("가") + (i * len(_VOWELS) + v) * len(_FINALS) + f)
    for i, initial in enumerate(_INITIALS)
    for v, vowel in enumerate(_VOWELS)
    for f, final in enumerate(_FINALS)
}
_KEYS = {ord(syllable): keys for keys, syllable in _SYLLABLES.items()} | {
    ord("ㄱ") + n: keys for n, keys in enumerate(_LOOSE)
}


def _any_of(keys: list[str]) -> str:
    return f"(?:{'|'.join(sorted(keys, key=len, reverse=True))})"


# A consonant before a vowel starts the next syllable, so a syllable cannot end before a vowel.
_SYLLABLE = re.compile(
    f"{_any_of(_INITIALS)}{_any_of(_VOWELS)}{_any_of(_FINALS)}(?!{_any_of(_VOWELS)})"
)
# Shift changes the Korean letter on only these keys.
_UNSHIFTED = re.compile("[^QWERTOP]")


def keystrokes(text: str) -> str:
    """Return the Latin letters on the keys that type a text: 택배 is "xorqo"."""
    return text.translate(_KEYS)


def typed_in_korean(keys: str) -> str | None:
    """Return the Hangul that keys type, or None unless they all make whole syllables."""
    keys = _UNSHIFTED.sub(lambda key: key[0].lower(), keys)
    found = _SYLLABLE.findall(keys)
    return "".join(map(_SYLLABLES.__getitem__, found)) if "".join(found) == keys else None
