"""A query as search understands it: with the glossary's other names, and its quoted phrases."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from index.analysis import fold

_QUOTED = re.compile(r'["“]([^"“”]+)["”]')
_MAX_PHRASES = 8


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    phrases: tuple[str, ...]

    @classmethod
    def of(cls, query: str, glossary: Mapping[str, str | Sequence[str]]) -> "Question":
        folded = fold(query)
        others: list[str] = []
        for term, names in glossary.items():
            group = [term, *([names] if isinstance(names, str) else names)]
            used = [name for name in group if _mentions(folded, fold(name))]
            others += [name for name in group if used and name not in used]
        text = f"{query} ({', '.join(dict.fromkeys(others))})" if others else query
        phrases = [phrase for phrase in _QUOTED.findall(query) if squeeze(phrase)]
        return cls(text, tuple(phrases[:_MAX_PHRASES]))

    def phrases_in(self, text: str) -> float:
        """The share of the quoted phrases that the text holds, spacing and punctuation aside."""
        if not self.phrases:
            return 0.0
        squeezed = squeeze(text)
        return sum(squeeze(phrase) in squeezed for phrase in self.phrases) / len(self.phrases)


def squeeze(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text))


def _mentions(text: str, term: str) -> bool:
    # "PTO" is not in "laptop", but 연차 is in 연차는, and "연차 신청" in 연차신청.
    words = r"\s*".join(map(re.escape, term.split()))
    return bool(words and re.search(rf"(?<![a-z0-9]){words}s?(?![a-z0-9])", text))
