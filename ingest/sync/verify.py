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

# Starts the name of the folder in the home that holds the copy of the catalog.
SCRATCH_PREFIX = "verify-"
_Versions = dict[str, DocumentVersion]


@dataclass(frozen=True, slots=True)
class VerifyReport:
    """The differences that `verify` found, and whether it repaired them."""

    differences: tuple[Difference, ...]
    # What could not be read from its source, and so was not compared.
    unread: tuple[Problem, ...]
    repaired: bool

    @property
    def is_clean(self) -> bool:
        return not self.unread and (self.repaired or not self.differences)


def verify(sync: Sync, repair: bool) -> VerifyReport:
    """Compare the sources, the catalog and Chroma, and with `repair` correct the differences.

    A difference from a source is whatever a full sync would change, so a document counts as gone
    only if a sync would delete it. Without `repair`, that sync runs on a copy of the catalog.
    """
    index, sync = sync.index, replace(sync, full=True)
    index_differences = tuple(audit_index(index))
    if repair:
        before = read_versions(index.catalog)
        repair_index(index, index_differences)
        reports, after = sync.run().sources, read_versions(index.catalog)
    else:
        with tempfile.TemporaryDirectory(dir=index.folder, prefix=SCRATCH_PREFIX) as scratch:
            index.catalog.copy_to(Path(scratch, index.catalog.path.name))
            with closing(Index(Path(scratch), index.embedder, analyzer=index.analyzer)) as copy:
                before, trial = (
                    read_versions(copy.catalog),
                    replace(sync, index=copy, max_deleted_share=1),
                )
                reports = tuple(trial.read(name)[1] for name in sync.sources)
                after = read_versions(copy.catalog)
    repaired = repair and not any(audit_index(index))
    return VerifyReport(
        (*_compare(before, after), *index_differences), tuple(_read_failures(reports)), repaired
    )


def _compare(before: _Versions, after: _Versions) -> Iterator[Difference]:
    """Yield the differences between the catalog's documents before and after a full sync."""
    for id in sorted(before.keys() | after.keys()):
        if id not in before:
            yield Difference("catalog", "missing", id, after[id].title, after[id].url)
        elif id not in after:
            yield Difference("catalog", "orphaned", id, before[id].title, before[id].url)
        elif before[id].fingerprint != after[id].fingerprint:
            yield Difference("catalog", "stale", id, after[id].title, after[id].url)


def _read_failures(reports: tuple[SourceReport, ...]) -> Iterator[Problem]:
    for report in reports:
        yield from (problem for problem in report.problems if problem.outcome == "failed")
        if report.error:
            yield Problem("", "failed", report.error, report.name)
