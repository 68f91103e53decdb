"""Comparing the sources, the catalog and Chroma."""

import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from index.store.documents import DocumentVersion, read_versions
from index.store.index import Index
from index.store.runs import Problem
from index.write.audit import Difference, audit_index, repair_index
from ingest.sync.engine import Sync
from ingest.sync.report import SourceReport

_Versions = dict[str, DocumentVersion]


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
        before = read_versions(index.catalog)
        repair_index(index, inner)
        reports, after = sync.run().sources, read_versions(index.catalog)
    else:
        with tempfile.TemporaryDirectory(dir=index.folder, prefix="verify-") as scratch:
            index.catalog.copy_to(Path(scratch, index.catalog.path.name))
            with closing(Index(Path(scratch), index.embedder, analyzer=index.analyzer)) as copy:
                before, trial = (
                    read_versions(copy.catalog),
                    replace(sync, index=copy, max_deleted_share=1),
                )
                reports = tuple(trial.read(name)[1] for name in sync.sources)
                after = read_versions(copy.catalog)
    repaired = repair and not any(audit_index(index))
    return VerifyReport((*_compare(before, after), *inner), tuple(_unread(reports)), repaired)


def _compare(held: _Versions, true: _Versions) -> Iterator[Difference]:
    for id in sorted(held.keys() | true.keys()):
        if id not in held:
            yield Difference("catalog", "missing", id, true[id].title, true[id].url)
        elif id not in true:
            yield Difference("catalog", "orphaned", id, held[id].title, held[id].url)
        elif held[id].fingerprint != true[id].fingerprint:
            yield Difference("catalog", "stale", id, true[id].title, true[id].url)


def _unread(reports: tuple[SourceReport, ...]) -> Iterator[Problem]:
    for report in reports:
        yield from (problem for problem in report.problems if problem.outcome == "failed")
        if report.error:
            yield Problem("", "failed", report.error, report.name)
