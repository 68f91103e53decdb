"""Coverage within a source, by channel, database, top-level page or folder, and over time."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from index.links import parse_id
from index.store.catalog import Catalog
from index.store.runs import Problem, count_problems, read_problems
from index.viewer import Viewer

_ELSEWHERE = "(elsewhere)"


@dataclass(slots=True)
class CoveragePart:
    """The coverage of one part of a source: a channel, database, top-level page or folder."""

    name: str
    documents: int = 0
    chunks: int = 0
    # The days of its oldest and newest content, where they are known.
    first: str | None = None
    last: str | None = None
    problems: list[Problem] = field(default_factory=list)

    @property
    def skipped(self) -> int:
        return count_problems(self.problems, "skipped")

    @property
    def failed(self) -> int:
        return count_problems(self.problems, "failed")

    @property
    def found(self) -> int:
        """How many items were seen, whether they were indexed, skipped or failed."""
        return self.documents + self.skipped + self.failed

    def to_json(self) -> dict[str, Any]:
        names = ("name", "found", "documents", "chunks", "first", "last", "skipped", "failed")
        return {name: getattr(self, name) for name in names}


def read_parts(catalog: Catalog, source: str, viewer: Viewer) -> list[CoveragePart]:
    """Return a source's parts, those with the most documents first.

    Only the operator gets the problems, since their titles and reasons may name restricted things.
    """
    visible, parameters = viewer.condition()
    rows = catalog.all(
        "SELECT part, count(*), sum(chunk_count), min(first_day), max(last_day) "
        f"FROM documents WHERE source = ? AND {visible} GROUP BY part ORDER BY 2 DESC, part",
        *(source, *parameters),
    )
    parts = {row[0]: CoveragePart(*row) for row in rows}
    for problem in read_problems(catalog, source) if viewer.holds_files else ():
        name = _part_of(catalog, problem)
        parts.setdefault(name, CoveragePart(name)).problems.append(problem)
    return list(parts.values())


def read_months(catalog: Catalog, viewer: Viewer) -> dict[str, dict[str, int]]:
    """Count each channel's threads and conversations by the month of their last message."""
    visible, parameters = viewer.condition()
    months: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for channel, month, count in catalog.all(
        "SELECT channel, substr(last_edited_time, 1, 7) AS month, count(*) FROM documents "
        f"WHERE kind IN ('thread', 'conversation') AND {visible} GROUP BY channel, month",
        *parameters,
    ):
        months[f"#{channel}"][month] = count
    return dict(months)


def _part_of(catalog: Catalog, problem: Problem) -> str:
    """Return the name of the part that a problem's subject belongs to."""
    subject = parse_id(problem.subject.removeprefix("skipped:").removeprefix("left out:"))
    if subject.path is not None:
        top, slash, _ = subject.path.partition("/")
        return f"{top}/" if slash or problem.count > 1 else "./"
    # A channel has no document of its own, so any document in it stands for it.
    column, id = "parent" if subject.channel else "id", subject.container_id
    row = catalog.one(f"SELECT part FROM documents WHERE {column} = ? LIMIT 1", id)
    return str(row[0]) if row else problem.title if problem.title.startswith("#") else _ELSEWHERE
