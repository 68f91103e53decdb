"""Collapsing near-duplicates, such as a page and its copy, into the newest of them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from index.search.ranking import RankedChunk
from index.text.terms import plain_words

_MIN_SHARED = 0.9
_COPY_MARK = re.compile(r"\b(?:copy of|copy|사본|복사본|old|final|v?\d{1,2})\b")


@dataclass(frozen=True, slots=True)
class _Fingerprint:
    title: tuple[str, ...]
    words: frozenset[str]

    @classmethod
    def of(cls, ranked: RankedChunk) -> "_Fingerprint":
        candidate = ranked.candidate
        title = tuple(_COPY_MARK.sub("", plain_words(candidate.title)).split())
        # Rows and code are alike by design, and each of them counts.
        words = plain_words(candidate.text).split() if candidate.kind not in ("row", "code") else ()
        return cls(title, frozenset(words))

    def matches(self, other: "_Fingerprint") -> bool:
        """Another figure makes another claim, and another title may be another subject."""
        differing = self.words ^ other.words
        if self.title != other.title:
            return not differing and len(self.words) >= 20
        few = len(differing) <= (1 - _MIN_SHARED) * len(self.words | other.words)
        return bool(self.words) and few and not any(map(str.isdigit, "".join(differing)))


def without_duplicates(ranked: Iterable[RankedChunk], k: int) -> list[RankedChunk]:
    """The first `k` that differ. The newest copy takes the place and score of the best."""
    kept: list[tuple[_Fingerprint, RankedChunk]] = []
    for item in ranked:
        own = _Fingerprint.of(item)
        place = next((n for n, (other, _) in enumerate(kept) if own.matches(other)), None)
        if place is None:
            if len(kept) == k:
                break
            kept.append((own, item))
        elif item.candidate.last_edited_time > kept[place][1].candidate.last_edited_time:
            kept[place] = (own, replace(kept[place][1], candidate=item.candidate))
    return [item for _, item in kept]
