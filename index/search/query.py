"""A query as search understands it: with the glossary's other names, and its quoted phrases."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from index.text.code_terms import names_asked
from index.text.language import Language, question_language
from index.text.terms import fold, plain_words

_QUOTED = re.compile(r'["“]([^"“”]+)["”]')
# A ticket's id or an error's code is meant exactly, with or without quotation marks.
_CODE = re.compile(r"\b(?:[A-Za-z]{1,12}[-_]?\d{3,12}|[A-Z][A-Z\d]*(?:_[A-Z\d]+)+)\b", re.ASCII)
_MAX_PHRASES = 8
# A question that opens as a continuation, or points at something said before.
_LEANING = re.compile(
    r"^\W*(?:(?:and|but|also|so|then|what about|how about)\b|그럼|그러면|그리고|그런데|근데)"
    r"|\b(?:its?|that|this|those|these|they|them|their|he|she|his|her|him|one)\b"
    r"|(?<![가-힣])(?:[그이저][거건게걸것분]|거기|그때|그 )",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ParsedQuery:
    asked: str
    # What is searched for.
    text: str
    phrases: tuple[str, ...]
    # For a search of code: the names asked for, by the term of their definition.
    names: Mapping[str, str] = field(default_factory=dict)
    # For a search of code: the whole query, if it may be a piece of the text.
    literal: str = ""

    @classmethod
    def of(cls, query: str, glossary: Mapping[str, str | Sequence[str]]) -> "ParsedQuery":
        folded = fold(query)
        others: list[str] = []
        for term, names in glossary.items():
            group = [term, *([names] if isinstance(names, str) else names)]
            used = [name for name in group if _mentions(folded, fold(name))]
            others += [name for name in group if used and name not in used]
        text = f"{query} ({', '.join(dict.fromkeys(others))})" if others else query
        phrases = list(filter(plain_words, (*_QUOTED.findall(query), *_CODE.findall(query))))
        return cls(query, text, tuple(phrases[:_MAX_PHRASES]))

    def for_code(self) -> "ParsedQuery":
        is_word = self.asked.replace("_", "").isalnum()
        literal = "" if is_word else " ".join(self.asked.strip("`").split())
        return replace(self, names=names_asked(self.asked), literal=literal)

    def defined_in(self, words: str, text: str) -> float:
        """1 if a chunk defines a name that was asked for, and less if its case differs."""
        held = (name for term, name in self.names.items() if f" {term} " in f" {words} ")
        return max((1.0 if name in text else 0.7 for name in held), default=0.0)

    @cached_property
    def language(self) -> Language:
        return question_language(self.asked)

    @property
    def leans(self) -> bool:
        """Whether it would make little sense outside its conversation."""
        short = len(self.asked.split()) <= (2 if self.language is Language.KOREAN else 3)
        return short or bool(_LEANING.search(self.asked))

    def phrases_in(self, text: str) -> float:
        """The share of the quoted phrases that the text holds, spacing and punctuation aside."""
        if self.literal and self.literal in " ".join(text.split()):
            # Less than a definition, so that `Client.send` finds that before its mentions.
            return 0.6
        if not self.phrases:
            return 0.0
        words = plain_words(text)
        return sum(_holds(words, phrase) for phrase in self.phrases) / len(self.phrases)


def _holds(words: str, phrase: str) -> bool:
    letters = plain_words(phrase).replace(" ", "")
    before = "(?<![a-z0-9])" if letters[0].isascii() else ""
    after = "(?![a-z0-9])" if letters[-1].isascii() else ""
    return bool(re.search(before + " ?".join(map(re.escape, letters)) + after, words))


def _mentions(text: str, term: str) -> bool:
    # "PTO" is not in "laptop", but 연차 is in 연차는, and "연차 신청" in 연차신청.
    words = r"\s*".join(map(re.escape, term.split()))
    return bool(words and re.search(rf"(?<![a-z0-9]){words}s?(?![a-z0-9])", text))
