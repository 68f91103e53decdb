"""The languages that Sunbae answers in, and telling which one a text is in."""

import re
from dataclasses import dataclass
from enum import StrEnum

from index.text.terms import HANGUL_SYLLABLE, fold

# Links, and the timestamp after a message's author, do not count towards either language.
_NEUTRAL = re.compile(r"https?://\S+|\(\d{4}-[^)]{0,20}\)")
# A passage is Korean if it has fewer than this many Latin letters for each Hangul syllable.
_LETTERS_PER_SYLLABLE = 4


class Language(StrEnum):
    """A language that Sunbae answers in. Text that is not Korean counts as English."""

    ENGLISH = "en"
    KOREAN = "ko"

    @property
    def label(self) -> str:
        """Its English name, for a prompt."""
        return self.name.capitalize()

    @property
    def other(self) -> "Language":
        return Language.ENGLISH if self is Language.KOREAN else Language.KOREAN


@dataclass(frozen=True, slots=True)
class Translations:
    """One phrase that users read, in each language. Index it with a `Language`."""

    en: str
    ko: str

    def __getitem__(self, language: Language) -> str:
        text: str = getattr(self, language.value)
        return text


def question_language(text: str) -> Language:
    """Return Korean for any Hangul at all, since "VPN 어떻게?" is a Korean question."""
    return Language.KOREAN if HANGUL_SYLLABLE.search(fold(text)) else Language.ENGLISH


def passage_language(text: str) -> Language:
    """Return the language of most of a text. English with a few Korean names stays English."""
    if text.isascii():
        return Language.ENGLISH
    letters = len(re.findall("[A-Za-z]", _NEUTRAL.sub("", text)))
    syllables = len(HANGUL_SYLLABLE.findall(text))
    return Language.KOREAN if _LETTERS_PER_SYLLABLE * syllables > letters else Language.ENGLISH
