"""How much Sunbae is used, and how well it does."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime
from itertools import groupby, islice

from agent.journal.usage import CountedQuestion, citations, counted_questions
from index.filters import parse_filters
from index.viewer import Viewer
from sunbae.services import Services

_MOST_CITED = 10


@dataclass(frozen=True, slots=True)
class UsageCounts:
    """The counts of some questions. The four outcomes add up to `questions`."""

    questions: int
    # The Slack users who asked. Questions with no sign-in have no asker.
    askers: int
    answered: int
    not_found: int
    # Overheard in a channel, and not answered for doubt.
    unsent: int
    # Stopped, or ended by an error.
    failed: int
    # Those of `answered` that got a verified answer.
    verified: int
    votes_up: int
    votes_down: int
    handoffs: int
    tokens: int

    @classmethod
    def of(cls, questions: Sequence[CountedQuestion]) -> "UsageCounts":
        statuses = Counter(question.status for question in questions)
        return cls(
            questions=len(questions),
            askers=len({question.user for question in questions} - {None}),
            answered=statuses["answered"],
            not_found=statuses["not_found"],
            unsent=statuses["unsent"],
            failed=statuses["failed"] + statuses["cancelled"],
            verified=sum(question.mode == "verified" for question in questions),
            votes_up=sum(question.votes_up for question in questions),
            votes_down=sum(question.votes_down for question in questions),
            handoffs=sum(question.handoffs for question in questions),
            tokens=sum(question.tokens for question in questions),
        )


@dataclass(frozen=True, slots=True)
class CitedDocument:
    title: str
    url: str
    cited: int


@dataclass(frozen=True, slots=True)
class UsageReport:
    """The totals of a period, the same by day and by door, and the most cited documents."""

    totals: UsageCounts
    # By YYYY-MM-DD in the company's time zone. A day with no question is left out.
    days: dict[str, UsageCounts]
    origins: dict[str, int]
    most_cited: tuple[CitedDocument, ...]

    def to_json(self) -> dict[str, object]:
        return asdict(self.totals) | {
            "days": [{"day": day, **asdict(counts)} for day, counts in self.days.items()],
            "origins": self.origins,
            "most_cited": [asdict(document) for document in self.most_cited],
        }


def read_usage(services: Services, viewer: Viewer, since: date | None = None) -> UsageReport:
    """Report on the questions since a day, or on all that the journal has kept.

    Every question is counted, but only documents that the viewer may read are named.
    """
    timezone, store = services.config.settings.timezone, services.journal.store
    start = parse_filters(timezone=timezone, after=since or date.min).after
    assert start is not None
    questions, view = counted_questions(store, start), services.view(viewer)

    def day_of(question: CountedQuestion) -> str:
        return datetime.fromisoformat(question.asked_at).astimezone(timezone).date().isoformat()

    cited = (
        CitedDocument(document.title, document.url, count)
        for id, count in citations(store, start).items()
        if (document := view.document(id))
    )
    return UsageReport(
        UsageCounts.of(questions),
        {day: UsageCounts.of(list(own)) for day, own in groupby(questions, day_of)},
        dict(Counter(question.origin for question in questions)),
        tuple(islice(cited, _MOST_CITED)),
    )
