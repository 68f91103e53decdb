"""Knowledge gaps: questions without a good answer, and old pages that are often cited."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from agent.journal.journal import Journal
from agent.journal.review import MissedQuestion, citations, misses
from index.document import timestamp
from index.embedding.embedder import Embedder
from index.search.view import IndexView

# The similarity at which two questions are grouped, on a scale where 0 is the embedding model's
# similarity of unrelated texts and 1 is identical.
_SAME_TOPIC_SIMILARITY = 0.5
# An old page is reported only if at least this many answers have cited it.
_MIN_CITATIONS = 3
# A page is old once it has gone this long without an edit.
_OLD_AFTER = timedelta(days=365)


@dataclass(frozen=True, slots=True)
class KnowledgeGap:
    """A group of similar questions that found nothing or were voted down."""

    # The different wordings, the latest first.
    questions: tuple[str, ...]
    asked: int
    voted_down: int
    last_asked: str
    reasons: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class OldPage:
    """A page that answers often cite, but that has not been edited for a long time."""

    id: str
    title: str
    url: str
    cited: int
    last_edited_time: str


def find_gaps(embedder: Embedder, journal: Journal) -> list[KnowledgeGap]:
    """Group the missed questions by meaning, and return the groups, the most asked first."""
    found = misses(journal)
    vectors = {text: embedder.embed_query(text) for text in {miss.question for miss in found}}
    groups: list[list[MissedQuestion]] = []
    for miss in found:
        similarities = [
            float(vectors[group[0].question] @ vectors[miss.question]) for group in groups
        ]
        if max(similarities, default=-1) >= embedder.unrelated + _SAME_TOPIC_SIMILARITY * (
            1 - embedder.unrelated
        ):
            groups[int(np.argmax(similarities))].append(miss)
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
    """Return the old pages that answers often cite, the most cited first."""
    often = ((id, count) for id, count in citations(journal).items() if count >= _MIN_CITATIONS)
    return [
        OldPage(page.id, page.title, page.url, count, timestamp(page.last_edited_time))
        for id, count in often
        if (page := view.document(id)) and page.kind in ("page", "row", "file")
        if datetime.now(UTC) - page.last_edited_time > _OLD_AFTER
    ]
