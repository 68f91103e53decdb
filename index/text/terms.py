"""Turning text into search terms: Korean morphemes, English stems, and character bigrams."""

import re
import unicodedata
from dataclasses import dataclass
from threading import Lock
from typing import Any

import Stemmer

_HANGUL = "가-힣"
# Japanese kana and Chinese characters, which are written without spaces between words.
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
_LETTER = rf"[^\W_{_HANGUL}{_UNSPACED}]"
_WORD = re.compile(rf"{_LETTER}+(?:[-_.,'’]{_LETTER}+)*")
_JOINER = re.compile(r"[-_.,'’]")
_SYLLABLES = re.compile(rf"[{_HANGUL}]+|[{_UNSPACED}]+")
HANGUL_SYLLABLE = re.compile(rf"[{_HANGUL}]")
# Kiwi's tags for the morphemes that are indexed: nouns, numerals, verb and adjective stems, and
# roots. Particles and endings are left out, because they say nothing about the topic.
_CONTENT_TAGS = ("NNG", "NNP", "NR", "VV", "VA", "XR")
# A noun that ends in one of these is also indexed without it. Kiwi keeps 주차장 (car park) and
# 출장비 (travel expenses) whole, but a search for 주차 or 출장 should find them.
_SUFFIXES = "장실비료금증권서"
_STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being between
    both but by can could d did do does doing each for from had has have having he her here hers
    him his how i if in into is it its just ll m me more most my no nor not of on only or other
    our ours re s same she should so some such t than that the their theirs them then there these
    they this those through to too ve very was we were what when where which while who whom whose
    why will with would you your yours
    하 되 있 없 어떻 어떠 어떡하 그렇 이렇 대하 위하 관하 알리 궁금하 궁금""".split()
)


@dataclass(frozen=True, slots=True)
class Terms:
    """A text's search terms: stems and morphemes in `words`, character bigrams in `grams`."""

    words: tuple[str, ...]
    grams: tuple[str, ...]


class Analyzer:
    """Turns text into search terms. Safe to share between threads.

    Kiwi, the Korean analyser, takes seconds to start, so it is loaded at the first Korean text.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._stemmer = Stemmer.Stemmer("english")
        self._kiwi: Any = None

    def terms(self, text: str) -> Terms:
        text = fold(text)
        return Terms((*self._stems(text), *self._morphemes(text)), _bigrams(text))

    def stems_and_bigrams(self, text: str) -> set[str]:
        """Return only stems and bigrams, which need no Kiwi and suffice to compare sentences."""
        text = fold(text)
        return {*self._stems(text), *_bigrams(text)}

    def _stems(self, text: str) -> list[str]:
        words, codes = [], []
        for word in _WORD.findall(text):
            parts = _JOINER.split(word) if not word.isalnum() else (word,)
            words += [part for part in parts if part not in _STOP_WORDS]
            # Also index PAY-1042, ERR_TIMEOUT or 30,000 as one term, far rarer than its parts.
            if len(parts) > 1 and ("_" in word or any(map(str.isdigit, word))):
                codes.append("".join(parts))
        with self._lock:
            return [*self._stemmer.stemWords(words), *codes]

    def tokens(self, text: str) -> list[Any]:
        """Return Kiwi's tokens, or none for a text with no Korean in it."""
        if not HANGUL_SYLLABLE.search(text):
            return []
        with self._lock:
            if self._kiwi is None:
                from kiwipiepy import Kiwi

                self._kiwi = Kiwi(num_workers=1, load_multi_dict=False, load_typo_dict=False)
            return list(self._kiwi.tokenize(text))

    def _morphemes(self, text: str) -> list[str]:
        forms = []
        for token in self.tokens(text):
            if token.tag.startswith(_CONTENT_TAGS):
                if token.tag == "NNG" and len(token.form) > 2 and token.form[-1] in _SUFFIXES:
                    forms.append(token.form[:-1])
                forms += _SYLLABLES.findall(token.form)
        return [form for form in forms if form not in _STOP_WORDS]


def fold(text: str) -> str:
    """Normalise text for comparison: case-folded, with no decomposed or full-width characters."""
    return unicodedata.normalize("NFKC", text).casefold()


def _bigrams(text: str) -> tuple[str, ...]:
    """Return overlapping pairs of Korean, Japanese or Chinese characters, and any lone one."""
    runs = _SYLLABLES.findall(text)
    return tuple(run[i : i + 2] for run in runs for i in range(max(1, len(run) - 1)))


def plain_words(text: str) -> str:
    """Return the folded words of a text, without punctuation and separated by single spaces."""
    return " ".join(re.findall(r"[^\W_]+", fold(text)))
