"""Comparing the sources, the catalog and Chroma."""

import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from index.reports.coverage import Problem
from index.store.index import Index
from index.write.audit import Difference, audit_index, repair_index
from ingest.sync.engine import Sync
from ingest.sync.report import SourceReport

_Held = dict[str, tuple[str, str, str]]


@dataclass(frozen=True, slots=True)
class VerifyReport:
    differences: tuple[Difference, ...]
    # What could not be compared, as it could not be read.
    unread: tuple[Problem, ...]
    repaired: bool

    @property
    def is_clean(self) -> bool:
        return not self.unread and (self.repaired or not self.differences)


def verify(sync: Sync, repair: bool) -> VerifyReport:
    """A difference from a source is what a full sync would change, so its rules of proof hold."""
    index, sync = sync.index, replace(sync, full=True)
    inner = tuple(audit_index(index))
    if repair:
        before = _held(index)
        repair_index(index, inner)
        reports, after = sync.run().sources, _held(index)
    else:
        with tempfile.TemporaryDirectory(dir=index.folder, prefix="verify-") as scratch:
            index.catalog.copy_to(Path(scratch, index.catalog.path.name))
            with closing(Index(Path(scratch), index.embedder, analyzer=index.analyzer)) as copy:
                before, trial = _held(copy), replace(sync, index=copy, max_deleted_share=1)
                reports = tuple(trial.read(name)[1] for name in sync.sources)
                after = _held(copy)
    repaired = repair and not any(audit_index(index))
    return VerifyReport((*_compare(before, after), *inner), tuple(_unread(reports)), repaired)


def _held(index: Index) -> _Held:
    rows = index.catalog.each("SELECT id, fingerprint, title, url FROM documents")
    return {id: (fingerprint, title, url) for id, fingerprint, title, url in rows}


def _compare(held: _Held, true: _Held) -> Iterator[Difference]:
    for id in sorted(held.keys() | true.keys()):
        if id not in held:
            yield Difference("catalog", "missing", id, *true[id][1:])
        elif id not in true:
            yield Difference("catalog", "orphaned", id, *held[id][1:])
        elif held[id][0] != true[id][0]:
            yield Difference("catalog", "stale", id, *true[id][1:])


def _unread(reports: tuple[SourceReport, ...]) -> Iterator[Problem]:
    for report in reports:
        yield from (problem for problem in report.problems if problem.outcome == "failed")
        if report.error:
            yield Problem("", "failed", report.error, report.name)
