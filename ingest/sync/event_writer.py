"""Storing one source's events in the catalog, and keeping the account of its run."""

import logging
import math
import shlex
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace

from index.document import Document
from index.errors import SunbaeError, UsageError
from index.store.documents import ids_of_source
from index.store.index import Index
from index.store.runs import Problem, RunOutcome, read_problems
from index.write.run_log import RunLog
from index.write.source_tables import Cursors
from index.write.writer import DocumentWriter
from ingest import source as events
from ingest.masking import SecretMasker
from ingest.sync.report import SourceReport

# From this many documents on, a sync may delete only a share of a source.
LARGE_SOURCE = 200

log = logging.getLogger(__name__)


class EventWriter:
    def __init__(
        self,
        index: Index,
        name: str,
        masker: SecretMasker,
        progress: Callable[[events.Progress], None],
        max_deleted_share: float = 1,
    ) -> None:
        self._catalog, self._writer = index.catalog, DocumentWriter(index)
        self._name, self.masker, self._progress = name, masker, progress
        self._counts: Counter[str] = Counter()
        self._changed: set[str] = set()
        self._problems: list[Problem] = []
        self._named: set[str] = set()
        self._troubled = {problem.subject for problem in read_problems(index.catalog, name)}
        self._cursors_hold = True
        self._size = len(self._held()) if max_deleted_share < 1 else 0
        is_guarded = self._size >= LARGE_SOURCE
        self._may_delete = max_deleted_share * self._size if is_guarded else math.inf
        self._cursors, self._log = Cursors(index.catalog, name), RunLog(index.catalog, name)

    def record(self, event: events.Event, live: bool) -> None:
        match event:
            case Document():
                self._put(event, live)
            case events.Removed(id):
                self._settle(id)
                if self._may_delete == math.inf:
                    self._counts["deleted"] += self._writer.remove(id, self._name, live)
                else:
                    # How many will go is known only at the end.
                    self._writer.withhold(id, self._name, live)
            case events.Unchanged(subject):
                self._named.add(subject)
            case events.ProblemsCleared(subject):
                self._settle(subject)
            case events.Skipped(subject, reason, title, url, count):
                self._note(Problem(subject, "skipped", reason, title, url, count))
            case events.Failed(subject, reason, title, url, count):
                self._note(Problem(subject, "failed", reason, title, url, count))
            case events.Checkpoint(key, value) if self._cursors_hold:
                self._cursors.set(key, value)
            case events.Audience(key, members):
                self._writer.set_audience(key, members)
            case events.ListingComplete():
                self._sweep()
            case events.Progress():
                self._progress(event)

    @property
    def has_failures(self) -> bool:
        return any(problem.outcome == "failed" for problem in self._problems)

    def delete_withheld(self, live: bool) -> None:
        self._delete(self._writer.withheld(self._name), live)

    def discard(self) -> None:
        """Keep what was stored, but no line in the history of runs."""
        self._log.discard()

    def finish(self, requests: int, error: SunbaeError | None) -> SourceReport:
        reason = self.masker(str(error)) if error else None
        problems = tuple(self._problems)
        self._settle("")
        if reason:
            self._note(Problem("", "failed", reason))
        held = self._held()
        return SourceReport(
            name=self._name,
            added=self._counts["added"],
            updated=self._counts["updated"],
            deleted=self._counts["deleted"],
            unchanged=len(held - self._changed),
            requests=requests,
            masked=self.masker.masked,
            problems=problems,
            error=reason,
            misconfigured=isinstance(error, UsageError),
        )

    def close(self, report: SourceReport, whole: bool) -> None:
        """Write the run's last line, once its chunks are embedded too."""
        outcome: RunOutcome = "failed" if report.error else "done" if whole else "partial"
        self._log.finish(outcome, report.to_json())

    def _put(self, document: Document, live: bool) -> None:
        self._settle(document.id)
        try:
            outcome = self._writer.put(document.map_text(self.masker), live)
        except SunbaeError:
            raise
        except Exception as error:
            log.debug("Could not index %s", document.id, exc_info=True)
            # No later checkpoint may claim this document as done.
            self._cursors_hold = False
            reason = f"It could not be indexed ({type(error).__name__}); please report this fault."
            self._note(Problem(document.id, "failed", reason, document.title, document.url))
            return
        if outcome in ("added", "updated") and document.id not in self._changed:
            self._changed.add(document.id)
            self._counts[outcome] += 1
        elif outcome == "forgotten":
            self._note(Problem(document.id, "skipped", events.FORGOTTEN))
        elif outcome == "outranked":
            reason = "Another source holds a live or newer copy of it, or saw it deleted."
            self._note(Problem(document.id, "skipped", reason, document.title, document.url))

    def _settle(self, subject: str) -> None:
        self._named.add(subject)
        if subject in self._troubled:
            self._troubled.remove(subject)
            self._log.clear_problems(subject)

    def _note(self, problem: Problem) -> None:
        self._settle(problem.subject)
        reason, title, url = map(self.masker, (problem.reason, problem.title, problem.url))
        self._problems.append(replace(problem, reason=reason, title=title, url=url))
        self._log.add_problem(self._problems[-1])

    def _sweep(self) -> None:
        self._delete({*self._held() - self._named, *self._writer.withheld(self._name)}, live=False)
        for subject in self._troubled - self._named:
            self._settle(subject)

    def _delete(self, ids: Collection[str], live: bool) -> None:
        if len(ids) > self._may_delete:
            raise SunbaeError(
                f"This sync would delete {len(ids):,} of {self._size:,} documents, so it deleted "
                f"none; if that is meant, run `sunbae sync {shlex.quote(self._name)} "
                "--allow-deletions`."
            )
        for id in ids:
            self._counts["deleted"] += self._writer.remove(id, self._name, live)

    def _held(self) -> set[str]:
        return ids_of_source(self._catalog, self._name)
