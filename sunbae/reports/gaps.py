"""Knowledge gaps: questions without a good answer, and old pages that are often cited."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np

from agent.journal.journal import Journal
from agent.journal.review import MissedQuestion, QuestionScope, misses
from agent.journal.usage import citations
from index.curation.verified import read_answers
from index.document import timestamp
from index.embedding.embedder import Embedder
from index.search.view import IndexView
from index.store.catalog import Catalog
from index.viewer import Viewer
from ingest.sync.access_rules import public_channels
from sunbae.services import Services

# The similarity at which two questions are grouped, on a scale where 0 is the embedding model's
# similarity of unrelated texts and 1 is identical.
_SAME_TOPIC_SIMILARITY = 0.5
# How many of the latest misses are compared with the verified answers.
_MAX_MATCHED = 100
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


def find_gaps(services: Services, viewer: Viewer) -> list[KnowledgeGap]:
    """Return the gaps that the operator or a curator may see, the most asked first.

    A verified answer closes the gap of the questions that it answers, if they came before it.
    """
    catalog, view = services.index.catalog, services.view(viewer)
    found = misses(services.journal, question_scope(catalog, viewer))
    if answers := read_answers(catalog, viewer, only_served=True):
        answer_to = cache(view.verified_answer)
        latest = answers[0].verified_at
        # Matching takes a model's time, so only the latest misses are tried.
        open_ones = [
            miss
            for miss in found[:_MAX_MATCHED]
            if miss.asked_at > latest
            or not (answer := answer_to(miss.question))
            or miss.asked_at > answer.verified_at
        ]
        found = [*open_ones, *found[_MAX_MATCHED:]]
    return group_misses(services.index.embedder, found)


def question_scope(catalog: Catalog, viewer: Viewer) -> QuestionScope:
    """Return the past questions that the operator or a curator may be shown."""
    if viewer.holds_files:
        return QuestionScope()
    return QuestionScope.of_curator(viewer.user, public_channels(catalog))


def group_misses(embedder: Embedder, found: Sequence[MissedQuestion]) -> list[KnowledgeGap]:
    """Group missed questions by meaning, and return the groups, the most asked first."""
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
    cited = citations(journal.store, datetime.fromtimestamp(0, UTC))
    often = ((id, count) for id, count in cited.items() if count >= _MIN_CITATIONS)
    return [
        OldPage(page.id, page.title, page.url, count, timestamp(page.last_edited_time))
        for id, count in often
        if (page := view.document(id)) and page.kind in ("page", "row", "file")
        if datetime.now(UTC) - page.last_edited_time > _OLD_AFTER
    ]
