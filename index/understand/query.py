"""A query as it is searched: its words, glossary synonyms, exact phrases, ids and code names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from index.links import references_in
from index.text.code_terms import names_in_query
from index.text.language import Language, question_language
from index.text.terms import fold, plain_words
from index.understand.spelling import SpelledQuery, Spelling

_QUOTED = re.compile(r'["“]([^"“”]+)["”]')
# A ticket id such as APP-AUTH-7 or pp2334, or an error code such as ERR_TIMEOUT.
_ID = re.compile(
    r"(?<![\w-])(?:[A-Za-z][A-Za-z\d]{0,11}(?:[-_][A-Za-z\d]{1,12}){0,4}[-_]\d{1,12}(?:\.\d+)*"
    r"|[A-Za-z]{1,12}\d{3,12}|[A-Z][A-Z\d]*(?:_[A-Z\d]+)+)\b",
    re.ASCII,
)
# The end of a file's name, from its last space on.
_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]{1,100}\.[A-Za-z][A-Za-z\d]{1,4}(?![A-Za-z\d])")
# The most exact phrases that are taken from one query.
_MAX_PHRASES = 8
# The score for defining a name from the query in another case. The exact case scores 1.
_OTHER_CASE_SCORE = 0.7
# The score for code that contains the whole query. It is below a definition's, so that
# `Client.send` finds the definition before the places that mention it.
_LITERAL_SCORE = 0.6
# Matches a question that starts like a continuation, or refers back with a word such as "that".
_FOLLOW_UP = re.compile(
    r"^\W*(?:(?:and|but|also|so|then|what about|how about)\b|그럼|그러면|그리고|그런데|근데)"
    r"|\b(?:its?|that|this|those|these|they|them|their|he|she|his|her|him|one)\b"
    r"|(?<![가-힣])(?:[그이저][거건게걸것분]|거기|그때|그 )",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ParsedQuery:
    """A query, with the parts of it that are matched in special ways."""

    # The query as it was typed.
    typed: str
    # What it asks: the query with its spelling corrected, and without its courtesies.
    asked: str
    # The text to search for: `asked`, with its glossary synonyms appended.
    text: str
    # Quoted phrases and ids, which are matched exactly.
    phrases: tuple[str, ...]
    # The words that were replaced in `asked`, and further spellings of those that were not.
    corrections: tuple[Spelling, ...] = ()
    aliases: tuple[Spelling, ...] = ()
    # For a search of code: the names in the query, as `names_in_query` returns them.
    names: Mapping[str, str] = field(default_factory=dict)
    # For a search of code: the whole query, to match verbatim. Empty if it is a single word.
    literal: str = ""

    @classmethod
    def of(
        cls,
        typed: str,
        glossary: Mapping[str, str | Sequence[str]],
        spelled: SpelledQuery | None = None,
    ) -> "ParsedQuery":
        """Parse a query, and append the synonyms of each glossary term that it mentions."""
        spelled = spelled or SpelledQuery(typed)
        query = spelled.text
        folded = fold(" ".join((query, *(word for word, _ in spelled.corrections))))
        synonyms: list[str] = []
        for term, names in glossary.items():
            group = [term, *([names] if isinstance(names, str) else names)]
            used = [name for name in group if _mentions(folded, fold(name))]
            synonyms += [name for name in group if used and name not in used]
        text = f"{query} ({', '.join(dict.fromkeys(synonyms))})" if synonyms else query
        phrases = list(filter(plain_words, (*_QUOTED.findall(typed), *ids_in(typed))))
        exact = tuple(dict.fromkeys(phrases))[:_MAX_PHRASES]
        return cls(typed, query, text, exact, spelled.corrections, spelled.aliases)

    @property
    def ids(self) -> list[str]:
        return ids_in(self.typed)[:_MAX_PHRASES]

    @property
    def file_names(self) -> list[str]:
        return _FILE_NAME.findall(self.typed)[:_MAX_PHRASES]

    @property
    def references(self) -> list[str]:
        """The links in the query, and numbers such as "#123"."""
        return references_in(self.typed)[:_MAX_PHRASES]

    def for_code(self) -> "ParsedQuery":
        """Return a copy with `names` and `literal` filled in, for a search of code."""
        is_word = self.typed.replace("_", "").isalnum()
        literal = "" if is_word else " ".join(self.typed.strip("`").split())
        return replace(self, names=names_in_query(self.typed), literal=literal)

    def definition_score(self, words: str, text: str) -> float:
        """Return 1 if a chunk defines a name in the query, less if the case differs, else 0.

        `words` is the chunk's stored, space-separated terms.
        """
        defined = (name for term, name in self.names.items() if f" {term} " in f" {words} ")
        return max((1.0 if name in text else _OTHER_CASE_SCORE for name in defined), default=0.0)

    @cached_property
    def language(self) -> Language:
        return question_language(self.asked)

    @property
    def is_follow_up(self) -> bool:
        """Whether the query seems to depend on its conversation: it is short, or refers back."""
        short = len(self.asked.split()) <= (2 if self.language is Language.KOREAN else 3)
        return short or bool(_FOLLOW_UP.search(self.asked))

    def phrase_score(self, text: str) -> float:
        """Return the share of the exact phrases in a text, ignoring spacing and punctuation.

        A text that contains `literal` scores `_LITERAL_SCORE` instead.
        """
        if self.literal and self.literal in " ".join(text.split()):
            return _LITERAL_SCORE
        if not self.phrases:
            return 0.0
        words = plain_words(text)
        return sum(contains_phrase(words, phrase) for phrase in self.phrases) / len(self.phrases)


def ids_in(text: str) -> list[str]:
    """Return the ticket ids and error codes in a text."""
    return _ID.findall(text)


def is_exact(word: str) -> bool:
    """Whether a word holds an id, a reference or a file's name."""
    return bool(_ID.search(word) or _FILE_NAME.search(word) or references_in(word))


def contains_phrase(words: str, phrase: str) -> bool:
    """Whether `words` contains a phrase, however spaced, and not inside a longer ASCII word."""
    letters = plain_words(phrase).replace(" ", "")
    before = "(?<![a-z0-9])" if letters[0].isascii() else ""
    after = "(?![a-z0-9])" if letters[-1].isascii() else ""
    return bool(re.search(before + " ?".join(map(re.escape, letters)) + after, words))


def _mentions(text: str, term: str) -> bool:
    """Whether a text mentions a glossary term, or its English plural."""
    # Only ASCII letters and digits make a term part of a longer word: "PTO" does not match
    # "laptop", but 연차 matches 연차는. Spaces are optional, so "연차 신청" matches 연차신청.
    words = r"\s*".join(map(re.escape, term.split()))
    return bool(words and re.search(rf"(?<![a-z0-9]){words}s?(?![a-z0-9])", text))
