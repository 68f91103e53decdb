"""Collapsing near-duplicates, such as a page and its copy, into the newest of them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from index.search.ranking import RankedChunk
from index.text.terms import plain_words

# The share of their distinct words that two chunks with the same title must have in common.
_MIN_SHARED_WORDS = 0.9
# Chunks with different titles are duplicates only if they have the same words, at least this many.
_MIN_WORDS_ACROSS_TITLES = 20
# Words that people add to the title of a copy. They are ignored when titles are compared.
_COPY_LABEL = re.compile(r"\b(?:copy of|copy|사본|복사본|old|final|v?\d{1,2})\b")


@dataclass(frozen=True, slots=True)
class _Fingerprint:
    """The title and the set of words by which two chunks are compared."""

    title: tuple[str, ...]
    words: frozenset[str]

    @classmethod
    def of(cls, ranked: RankedChunk) -> "_Fingerprint":
        candidate = ranked.candidate
        title = tuple(_COPY_LABEL.sub("", plain_words(candidate.title)).split())
        # Distinct rows and code files often look alike, so give them no words: they never match.
        words = plain_words(candidate.text).split() if candidate.kind not in ("row", "code") else ()
        return cls(title, frozenset(words))

    def matches(self, other: "_Fingerprint") -> bool:
        """Whether two chunks are near-duplicates.

        Chunks that differ in a number never are, because they state different facts. A different
        title may mean a different subject, so then the words must be identical.
        """
        differing = self.words ^ other.words
        if self.title != other.title:
            return not differing and len(self.words) >= _MIN_WORDS_ACROSS_TITLES
        few_differ = len(differing) <= (1 - _MIN_SHARED_WORDS) * len(self.words | other.words)
        return bool(self.words) and few_differ and not any(map(str.isdigit, "".join(differing)))


def without_duplicates(ranked: Iterable[RankedChunk], k: int) -> list[RankedChunk]:
    """Return the first `k` distinct chunks.

    Of a set of duplicates the newest is kept, with the position and signals of the best-ranked.
    """
    kept: list[tuple[_Fingerprint, RankedChunk]] = []
    for item in ranked:
        fingerprint = _Fingerprint.of(item)
        place = next((n for n, (other, _) in enumerate(kept) if fingerprint.matches(other)), None)
        if place is None:
            if len(kept) == k:
                break
            kept.append((fingerprint, item))
        elif item.candidate.last_edited_time > kept[place][1].candidate.last_edited_time:
            kept[place] = (fingerprint, replace(kept[place][1], candidate=item.candidate))
    return [item for _, item in kept]
