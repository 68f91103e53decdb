"""Splitting a written name into the forms that are compared: whole, given name and family name."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from index.text.terms import fold

_HANGUL_RUN = re.compile(r"[가-힣]+(?: [가-힣]+)*")
_OTHER_RUN = re.compile(r"[^\W_가-힣]+(?:[-'’._ ]+[^\W_가-힣]+)*")
_HONORIFIC = re.compile(r"(?<=\w\w) ?[님씨]\b")
# A Korean full name has a family name of one syllable, or rarely two, and a given name of two.
_GIVEN_SYLLABLES = 2


class NamePart(Enum):
    FULL = auto()
    # A Korean given name, or any word of a name in another script, whose order is not known.
    GIVEN = auto()
    # A Korean family name.
    FAMILY = auto()


def name_forms(written: str) -> set[tuple[NamePart, str]]:
    """Return the forms of a name, folded and without spaces or punctuation.

    "홍길동 (Gildong Hong)" gives those of both names. What follows a name in the same script, as
    in "홍길동/개발팀", is a remark.
    """
    text = _HONORIFIC.sub("", fold(written))
    hangul, other = _HANGUL_RUN.search(text), _OTHER_RUN.search(text.replace(", ", " "))
    return {
        *(_korean_forms(hangul[0].split()) if hangul else ()),
        *(_other_forms(_words(other[0])) if other else ()),
    }


def whole_forms(written: str) -> set[str]:
    """Return the text as one name, in each order in which its words may stand."""
    words = _words(fold(written))
    return _rotations(words) if words else set()


def is_hangul(form: str) -> bool:
    return bool(_HANGUL_RUN.fullmatch(form))


def _korean_forms(words: list[str]) -> Iterator[tuple[NamePart, str]]:
    name = words[0]
    if len(words) > 1 and len(name) <= _GIVEN_SYLLABLES and 1 in map(len, words[:2]):
        # Notion and Google write a name as "길동 홍".
        name = "".join(sorted(words[:2], key=len))
    if len(name) <= _GIVEN_SYLLABLES:
        yield NamePart.GIVEN, name
    else:
        yield NamePart.FULL, name
        yield NamePart.GIVEN, name[-_GIVEN_SYLLABLES:]
        yield NamePart.FAMILY, name[:-_GIVEN_SYLLABLES]


def _other_forms(words: list[str]) -> Iterator[tuple[NamePart, str]]:
    if len(words) > 1:
        yield from ((NamePart.FULL, form) for form in _rotations(words))
    # A romanised given name may be written as two words: Hong Gil Dong.
    parts = (*words, "".join(words[1:]), "".join(words[:-1]))
    yield from ((NamePart.GIVEN, part) for part in parts if part)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"[-'’]", "", text))


def _rotations(words: list[str]) -> set[str]:
    """Return the words joined as written, with the last one first, and with the first one last."""
    return {"".join(words[cut:] + words[:cut]) for cut in (0, 1, -1)}
