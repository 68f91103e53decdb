"""Reading the history of a source's syncs, and the problems that they left."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from index.store.catalog import Catalog

# A "partial" run read only one link. An "unfinished" one is still running, or was killed.
RunOutcome = Literal["done", "partial", "failed", "unfinished"]
ProblemOutcome = Literal["skipped", "failed"]
# How many runs `read_runs` returns.
_RECENT_RUNS = 10


@dataclass(frozen=True, slots=True)
class Problem:
    """Something that a sync skipped for a known reason, or failed to index.

    `subject` identifies it, and is empty for the source as a whole. `count` is how many items it
    stands for.
    """

    subject: str
    outcome: ProblemOutcome
    reason: str
    title: str = ""
    url: str = ""
    count: int = 1


@dataclass(frozen=True, slots=True)
class SyncRun:
    """One sync of one source."""

    started: str
    finished: str | None
    outcome: RunOutcome
    # The counts and the error of its report, by name. Empty until it has finished.
    counts: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        times = {"started": self.started, "finished": self.finished}
        return {**times, "outcome": self.outcome, **self.counts}


def count_problems(problems: Iterable[Problem], outcome: ProblemOutcome) -> int:
    """Count the items with this outcome. One problem can stand for many items."""
    return sum(problem.count for problem in problems if problem.outcome == outcome)


def read_problems(catalog: Catalog, source: str) -> list[Problem]:
    """Return a source's current problems, the failures first."""
    rows = catalog.all(
        "SELECT subject, outcome, reason, title, url, count FROM problems "
        "WHERE source = ? ORDER BY outcome, rowid",
        source,
    )
    return [Problem(*row) for row in rows]


def read_waiting_scans(catalog: Catalog, source: str) -> list[str]:
    """Return the ids of a source's files that wait for OCR, in the order that they were found."""
    sql = "SELECT scan FROM problems WHERE source = ? AND scan IS NOT NULL ORDER BY rowid"
    return list(dict.fromkeys(id for (id,) in catalog.all(sql, source)))


def read_runs(catalog: Catalog, source: str) -> list[SyncRun]:
    """Return a source's recent syncs, the latest first."""
    rows = catalog.all(
        "SELECT started, finished, coalesce(outcome, 'unfinished'), "
        "json_remove(coalesce(counts, '{}'), '$.name') FROM runs WHERE source = ? "
        "ORDER BY id DESC LIMIT ?",
        *(source, _RECENT_RUNS),
    )
    return [SyncRun(start, end, outcome, json.loads(text)) for start, end, outcome, text in rows]


def last_success(catalog: Catalog, source: str) -> str | None:
    """Return when a sync last read the source to its end, or None if none has."""
    sql = "SELECT max(finished) FROM runs WHERE source = ? AND outcome = 'done'"
    time: str | None = catalog.one(sql, source)[0]
    return time
