"""Marks: a team's pins, demotions and successors, as the catalog holds them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from index.curation.matching import MeaningMatcher
from index.store.catalog import Catalog

MarkKind = Literal["pin", "demote", "supersede"]


@dataclass(frozen=True, slots=True)
class Mark:
    """One mark on one document. The fields are the columns of `marks`, in order."""

    document: str
    mark: MarkKind
    # A pin's question, or the id of the successor. Empty for a demotion.
    target: str
    url: str
    # The successor's link.
    target_url: str
    by: str
    at: str
    # Whether a pin's question is from a private conversation, and so shown to the operator alone.
    is_private: bool = False

    def to_json(self) -> dict[str, str | None]:
        return {
            "url": self.url,
            "mark": self.mark,
            "by": self.by,
            "at": self.at,
            "id": self.document,
            "question": (self.target or None) if self.mark == "pin" else None,
            "successor": self.target_url or None,
        }


@dataclass(frozen=True, slots=True)
class SearchMarks:
    """All marks, in the form in which a search applies them."""

    # The ids of the documents that are pinned for each question.
    pins: Mapping[str, list[str]]
    demoted: frozenset[str]
    successors: Mapping[str, str]

    def __bool__(self) -> bool:
        return bool(self.pins or self.demoted or self.successors)

    def lowers(self, document: str) -> bool:
        return document in self.demoted or document in self.successors

    def successors_of(self, document: str) -> list[str]:
        """Return the line of documents that have superseded this one, the latest first."""
        line = [document]
        while (following := self.successors.get(line[-1])) and following not in line:
            line.append(following)
        return line[:0:-1]

    def pinned_for(self, question: str, matcher: MeaningMatcher) -> list[str]:
        """Return the documents that are pinned for questions like this one."""
        like = matcher.similar_questions(question, list(self.pins))
        return list(dict.fromkeys(id for pinned in like for id in self.pins[pinned]))


def read_marks(catalog: Catalog) -> list[Mark]:
    """Return every mark, the latest first."""
    return [Mark(*row) for row in catalog.all("SELECT * FROM marks ORDER BY marked_at DESC")]


def read_search_marks(catalog: Catalog) -> SearchMarks:
    marks = read_marks(catalog)
    pins: dict[str, list[str]] = {}
    for mark in marks:
        if mark.mark == "pin":
            pins.setdefault(mark.target, []).append(mark.document)
    return SearchMarks(
        pins,
        frozenset(mark.document for mark in marks if mark.mark == "demote"),
        {mark.document: mark.target for mark in marks if mark.mark == "supersede"},
    )
