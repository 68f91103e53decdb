"""What a sync left out, as far as one reader may know of it.

A problem's reason or title can name something that is not indexed, and so has no readers. It is
shown only where no limit could cover that.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

from index.links import parse_id, slack_id
from index.search.view import IndexView
from index.store.catalog import Catalog
from index.store.documents import source_of
from index.store.runs import Problem, ProblemOutcome, read_problems

# How many of the items with one reason are named.
_MAX_NAMED = 20
# A limit on a page of this source, or any limit of a source that reads the same things.
_PARTLY_LIMITED = """SELECT 1 FROM rules WHERE (source = ?1 AND root <> '')
    OR source IN (SELECT other FROM overlaps WHERE overlaps.source = ?1)"""
# The Slack channels that are public, or that a user is in.
_KNOWN_CHANNELS = """SELECT 'slack:' || key FROM records
        WHERE scope = 'slack:channels' AND json_extract(value, '$.private') IS NOT 1
    UNION SELECT audience FROM members WHERE member = ?"""


@dataclass(slots=True)
class ProblemGroup:
    """The items that were left out for one reason, which also says the remedy."""

    outcome: ProblemOutcome
    reason: str
    count: int = 0
    # The title and the link of some of them.
    items: list[dict[str, str]] = field(default_factory=list)


class ProblemReader:
    """Reads problems for one viewer. A curator also gets the names of what is not indexed."""

    def __init__(self, catalog: Catalog, view: IndexView, is_curator: bool) -> None:
        self._catalog, self._view, self._is_curator = catalog, view, is_curator
        self._channels = {id for (id,) in catalog.all(_KNOWN_CHANNELS, view.viewer.user)}
        self._has_page_limits = bool(catalog.one("SELECT 1 FROM rules WHERE root <> ''"))

    def groups(self, source: str) -> list[ProblemGroup]:
        """Return a visible source's problems by reason: failures first, then the most common."""
        groups: dict[tuple[str, str], ProblemGroup] = {}
        for problem, is_named in self.shown(source):
            key = problem.outcome, problem.reason
            group = groups.setdefault(key, ProblemGroup(*key))
            group.count += problem.count
            if is_named and (problem.title or problem.url) and len(group.items) < _MAX_NAMED:
                group.items.append({"title": problem.title or problem.url, "url": problem.url})
        return sorted(groups.values(), key=lambda group: (group.outcome, -group.count))

    def shown(self, source: str) -> list[tuple[Problem, bool]]:
        """Return a visible source's problems that may be shown, and whether with their names."""
        is_limited = bool(self._catalog.one(_PARTLY_LIMITED, source))
        shown = []
        for problem in read_problems(self._catalog, source):
            id = problem.subject.removeprefix("skipped:").removeprefix("left out:")
            if source_of(self._catalog, id):
                shown += [(problem, True)] if self._view.can_read([id]) else []
            elif not is_limited and self._is_open(id):
                shown.append((problem, self._is_curator))
        return shown

    def may_know_of(self, id: str, sources: Collection[str]) -> bool:
        """Whether the viewer, who sees these sources, may be told that a document has gone."""
        holders = self._catalog.all("SELECT source FROM holdings WHERE link = ?", id)
        return self._is_open(id) and all(
            name in sources and not self._catalog.one(_PARTLY_LIMITED, name) for (name,) in holders
        )

    def _is_open(self, id: str) -> bool:
        """Whether something that is not indexed would be open to the viewer."""
        subject = parse_id(id)
        if subject.service == "slack":
            return slack_id(subject.container) in self._channels
        if id.startswith("notion"):
            return not self._has_page_limits
        # What is no document, such as a whole source or repository, fails for its settings.
        return subject.service is not None or self._is_curator
