"""The pages that someone should write, and the ones that someone should look at again."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from agent.journal.journal import Journal
from agent.journal.review import MissedQuestion, citations, misses
from index.document import timestamp
from index.embedding.embedder import Embedder
from index.search.view import IndexView

# Two questions are about one thing from this meaning on, where 0 is unrelated and 1 the same.
_ALIKE = 0.5
_OFTEN, _OLD = 3, timedelta(days=365)


@dataclass(frozen=True, slots=True)
class KnowledgeGap:
    # The different wordings, the latest first.
    questions: tuple[str, ...]
    asked: int
    voted_down: int
    last_asked: str
    reasons: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class OldPage:
    id: str
    title: str
    url: str
    cited: int
    last_edited_time: str


def find_gaps(embedder: Embedder, journal: Journal) -> list[KnowledgeGap]:
    """The most asked first."""
    found = misses(journal)
    vectors = {text: embedder.embed_query(text) for text in {miss.question for miss in found}}
    groups: list[list[MissedQuestion]] = []
    for miss in found:
        nearness = [float(vectors[group[0].question] @ vectors[miss.question]) for group in groups]
        if max(nearness, default=-1) >= embedder.unrelated + _ALIKE * (1 - embedder.unrelated):
            groups[int(np.argmax(nearness))].append(miss)
        else:
            groups.append([miss])
    return [
        KnowledgeGap(
            questions=tuple(dict.fromkeys(miss.question for miss in group)),
            asked=len(group),
            voted_down=sum(miss.voted_down for miss in group),
            last_asked=group[0].asked_at,
            reasons=tuple(reason for miss in group for reason in miss.reasons),
        )
        for group in sorted(groups, key=len, reverse=True)
    ]


def find_old_pages(view: IndexView, journal: Journal) -> list[OldPage]:
    often = ((id, count) for id, count in citations(journal).items() if count >= _OFTEN)
    return [
        OldPage(page.id, page.title, page.url, count, timestamp(page.last_edited_time))
        for id, count in often
        if (page := view.document(id)) and page.kind in ("page", "row", "file")
        if datetime.now(UTC) - page.last_edited_time > _OLD
    ]
