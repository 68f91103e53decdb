"""Storing one source's events in the catalog, and counting them for its report."""

import logging
import math
import shlex
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace

from index.document import Document
from index.errors import SunbaeError, UsageError
from index.store.documents import ids_of_source
from index.store.erasure_watch import is_forgotten
from index.store.index import Index
from index.store.runs import Problem, RunOutcome, read_problems
from index.write.holdings import set_exported_pages
from index.write.run_log import RunLog
from index.write.source_tables import Cursors
from index.write.writer import DocumentWriter
from ingest import source as events
from ingest.masking import SecretMasker
from ingest.sync.report import SourceReport

# `max_deleted_share` applies only to a source with at least this many documents. A smaller one is
# guarded only against a listing that has nothing at all, as an empty mount point gives.
LARGE_SOURCE = 200

log = logging.getLogger(__name__)


class EventWriter:
    """Stores one source's events during one sync, and records the run and its problems.

    In a large source, a removed document is first only withheld from viewers. It is deleted at the
    end, unless the sync would delete more than `max_deleted_share` of the source.
    """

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
        self._problems: dict[str, list[Problem]] = {}
        # The ids of the files that this sync has found to wait for OCR.
        self.scans: list[str] = []
        # The subjects that this sync has yielded. `ListingComplete` deletes all other documents.
        self._seen: set[str] = set()
        # The subjects that still have problems from earlier syncs.
        self._old_problem_subjects: set[str] = set()
        self.begin_pass()
        self._accepts_checkpoints = True
        # Whether the source has yielded a document, or said that one is unchanged.
        self._has_content = False
        self._ids_at_start = self._indexed_ids() if max_deleted_share < 1 else set()
        self._size = len(self._ids_at_start)
        is_guarded = self._size >= LARGE_SOURCE
        self._max_deletions = max_deleted_share * self._size if is_guarded else math.inf
        self._cursors, self._log = Cursors(index.catalog, name), RunLog(index.catalog, name)

    def begin_pass(self) -> None:
        """Start reading the source, perhaps again. A subject's new problems replace its old."""
        stored = read_problems(self._catalog, self._name)
        self._old_problem_subjects = {problem.subject for problem in stored}

    def record(self, event: events.Event, live: bool) -> None:
        """Store one event. `live` says whether it comes from a live source."""
        match event:
            case Document():
                self._has_content = True
                self._put(event, live)
            case events.Removed(id):
                self._mark_seen(id)
                if self._max_deletions == math.inf:
                    self._counts["deleted"] += self._writer.remove(id, self._name, live)
                else:
                    # Only hide it for now: the number of deletions is not known until the end.
                    self._writer.withhold(id, self._name, live)
            case events.Unchanged(subject):
                self._has_content |= subject in self._ids_at_start
                self._seen.add(subject)
            case events.ProblemsCleared(subject):
                self._mark_seen(subject)
            case events.Skipped(subject, reason, title, url, count, scan):
                self._add_problem(Problem(subject, "skipped", reason, title, url, count), scan)
            case events.Failed(subject, reason, title, url, count):
                self._add_problem(Problem(subject, "failed", reason, title, url, count))
            case events.Checkpoint(key, value) if self._accepts_checkpoints:
                self._cursors.set(key, value)
            case events.Audience(key, members):
                self._writer.set_audience(key, members)
            case events.ExportedPages(ids):
                set_exported_pages(self._catalog, self._name, ids)
            case events.ListingComplete():
                self._delete_unseen()
            case events.Progress():
                self._progress(event)

    @property
    def has_failures(self) -> bool:
        return any(problem.outcome == "failed" for problem in self._list_problems())

    def delete_withheld(self, live: bool) -> None:
        """Delete the documents withheld so far. Raises `SunbaeError` if they are too many."""
        self._delete(self._writer.withheld(self._name), live)

    def discard(self) -> None:
        """Take this run out of the history of runs. What it stored stays."""
        self._log.discard()

    def finish(self, requests: int, error: SunbaeError | None) -> SourceReport:
        """Return the source's report, and store `error` as a problem of the whole source."""
        reason = self.masker(str(error)) if error else None
        problems = self._list_problems()
        # The empty subject stands for the whole source.
        self._mark_seen("")
        if reason:
            self._add_problem(Problem("", "failed", reason))
        indexed = self._indexed_ids()
        return SourceReport(
            name=self._name,
            added=self._counts["added"],
            updated=self._counts["updated"],
            deleted=self._counts["deleted"],
            unchanged=len(indexed - self._changed),
            requests=requests,
            masked=self.masker.masked,
            problems=problems,
            error=reason,
            misconfigured=isinstance(error, UsageError),
        )

    def close(self, report: SourceReport, whole: bool) -> None:
        """Record the run's outcome. Call it once the source's chunks have been embedded.

        `whole` is False if the sync read only one document.
        """
        outcome: RunOutcome = "failed" if report.error else "done" if whole else "partial"
        self._log.finish(outcome, report.to_json())

    def _put(self, document: Document, live: bool) -> None:
        self._mark_seen(document.id)
        try:
            outcome = self._writer.put(document.map_text(self.masker), live)
        except SunbaeError:
            raise
        except Exception as error:
            log.debug("Could not index %s", document.id, exc_info=True)
            # Ignore all later checkpoints, or the next sync would take this document as done.
            self._accepts_checkpoints = False
            reason = f"It could not be indexed ({type(error).__name__}); please report this fault."
            self._add_problem(Problem(document.id, "failed", reason, document.title, document.url))
            return
        if outcome in ("added", "updated") and document.id not in self._changed:
            self._changed.add(document.id)
            self._counts[outcome] += 1
        elif outcome == "forgotten":
            self._add_problem(Problem(document.id, "skipped", events.FORGOTTEN))
        elif outcome == "outranked":
            reason = "Another source holds a live or newer copy of it, or saw it deleted."
            self._add_problem(Problem(document.id, "skipped", reason, document.title, document.url))

    def _mark_seen(self, subject: str) -> None:
        """Note that this sync has yielded a subject, and clear its problems from earlier syncs."""
        self._seen.add(subject)
        if subject in self._old_problem_subjects:
            self._old_problem_subjects.remove(subject)
            self._problems.pop(subject, None)
            self._log.clear_problems(subject)

    def _list_problems(self) -> tuple[Problem, ...]:
        return tuple(problem for problems in self._problems.values() for problem in problems)

    def _add_problem(self, problem: Problem, scan: str | None = None) -> None:
        self._mark_seen(problem.subject)
        if any(is_forgotten(self._catalog, id) for id in (problem.subject, scan) if id):
            problem, scan = replace(problem, reason=events.FORGOTTEN, title="", url=""), None
        if scan:
            self.scans.append(scan)
        reason, title, url = map(self.masker, (problem.reason, problem.title, problem.url))
        problem = replace(problem, reason=reason, title=title, url=url)
        self._problems.setdefault(problem.subject, []).append(problem)
        self._log.add_problem(problem, scan)

    def _delete_unseen(self) -> None:
        """Delete the documents, and clear the problems, that a complete listing did not mention."""
        if self._size and not self._has_content:
            self._max_deletions = 0
        self._delete(
            {*self._indexed_ids() - self._seen, *self._writer.withheld(self._name)}, live=False
        )
        for subject in self._old_problem_subjects - self._seen:
            self._mark_seen(subject)

    def _delete(self, ids: Collection[str], live: bool) -> None:
        if len(ids) > self._max_deletions:
            raise SunbaeError(
                f"This sync would delete {len(ids):,} of {self._size:,} documents, so it deleted "
                f"none; if that is meant, run `sunbae sync {shlex.quote(self._name)} "
                "--allow-deletions`."
            )
        for id in ids:
            self._counts["deleted"] += self._writer.remove(id, self._name, live)

    def _indexed_ids(self) -> set[str]:
        return ids_of_source(self._catalog, self._name)
