"""Applying a team's marks and verified answers to a search's hits, after all other ranking."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from index.curation.marks import SearchMarks
from index.curation.matching import MeaningMatcher
from index.curation.verified import read_answers, why_stale
from index.document import Kind
from index.filters import Filters
from index.search.hit import Hit
from index.search.scoring import CLEARLY_RELEVANT, FAR_BEHIND, NEAR
from index.store.catalog import Catalog
from index.viewer import Viewer

# Every hit that is worth a look is stronger than this, in whichever search it was found.
_BELOW_RIVALS = math.log(NEAR / (1 - NEAR)) - 0.01


@dataclass(frozen=True, slots=True)
class MarkApplier:
    """Applies the marks to one search."""

    catalog: Catalog
    marks: SearchMarks
    viewer: Viewer
    filters: Filters
    # Returns the hit for the best chunk of the document with this id and kind.
    look_up: Callable[[str, Kind], Hit | None]

    def apply(self, hits: Sequence[Hit], pinned: Iterable[str]) -> list[Hit]:
        """Return the hits with the `pinned` documents added, and each mark applied. Unsorted."""
        found = {hit.id: hit for hit in hits}
        strongest = max((hit.strength for hit in hits), default=0.0)
        for id in pinned:
            if hit := found.get(id) or self._find(id, self.filters):
                score = max(hit.score, CLEARLY_RELEVANT)
                strength = max(strongest, math.log(CLEARLY_RELEVANT / (1 - CLEARLY_RELEVANT)))
                found[id] = replace(hit, score=score, strength=strength, is_pinned=True)
        for old in [hit for hit in found.values() if hit.id in self.marks.successors]:
            self._supersede(old, found)
        return [
            _demoted(hit) if self.marks.lowers(hit.id) and not hit.is_pinned else hit
            for hit in found.values()
        ]

    def _supersede(self, old: Hit, found: dict[str, Hit]) -> None:
        """Give a hit's place to its latest successor. It stays if the viewer may read none."""
        successors = self.marks.successors_of(old.id)
        if not (id := next((id for id in successors if self._kind_of(id, Filters())), None)):
            return
        del found[old.id]
        # A page can supersede a thread, so the successor may be of any kind.
        if new := found.get(id) or self._find(id, replace(self.filters, kinds=(), services=())):
            found[id] = replace(
                new,
                score=max(old.score, new.score),
                strength=max(old.strength, new.strength),
                is_pinned=old.is_pinned or new.is_pinned,
            )

    def _find(self, id: str, filters: Filters) -> Hit | None:
        kind = self._kind_of(id, filters)
        return self.look_up(id, kind) if kind else None

    def _kind_of(self, id: str, filters: Filters) -> Kind | None:
        """Return a document's kind, if it is readable and matches the filters."""
        condition, parameters = filters.condition(self.viewer)
        sql = f"SELECT kind FROM documents WHERE id = ? AND {condition}"
        row = self.catalog.one(sql, id, *parameters)
        return row[0] if row else None


def check_answers(
    hits: Iterable[Hit], question: str, catalog: Catalog, matcher: MeaningMatcher
) -> Iterator[Hit]:
    """Yield the hits without stale verified answers, and with those to other questions lowered.

    A verified answer's title is a question, so it ranks high for any that is worded alike.
    """
    for hit in hits:
        if hit.kind != "answer":
            yield hit
            continue
        # A source can change long before the end of its sync, which withdraws the stale answers.
        for answer in read_answers(catalog, Viewer.operator(), hit.id):
            if not why_stale(catalog, answer):
                is_like = matcher.similar_questions(question, answer.wordings)
                yield hit if is_like else _demoted(replace(hit, score=min(hit.score, NEAR)))


def _demoted(hit: Hit) -> Hit:
    """Return the hit behind its rivals. It keeps its score, so it still answers if it has none."""
    return replace(hit, strength=min(hit.strength - FAR_BEHIND, _BELOW_RIVALS))
