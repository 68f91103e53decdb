"""Each source's coverage: in full for the operator, and without restricted names for the web."""

from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import Any

from index.reports.access import is_restricted
from index.reports.breakdown import CoveragePart, read_parts
from index.reports.coverage import Coverage, read_coverage
from index.store.catalog import Catalog
from index.store.runs import SyncRun, read_runs
from index.viewer import Viewer
from sunbae.settings import Settings
from sunbae.syncing import is_overdue, scheduled_jobs, source_kinds

# The fields that the web page may show. It gets only counts of problems, because a problem's title
# or reason, or a run's error, may name something restricted.
_PUBLIC_TOTALS = ("name", "kind", "skipped", "failed", "documents", "chunks", "last_success")
_PUBLIC_PART = ("name", "documents", "chunks", "first", "last")
_PUBLIC_RUN = ("started", "finished", "outcome", "added", "updated", "deleted", "failed")


@dataclass(frozen=True, slots=True)
class SourceCoverage:
    """One source's totals, its parts with the largest first, and its recent syncs."""

    totals: Coverage
    parts: list[CoveragePart]
    runs: list[SyncRun]

    def to_json(self) -> dict[str, Any]:
        return asdict(self.totals) | {
            "found": self.totals.found,
            "parts": [part.to_json() for part in self.parts],
            "problems": [asdict(p) | {"part": at.name} for at in self.parts for p in at.problems],
            "runs": [run.to_json() for run in self.runs],
        }

    def to_public_json(self) -> dict[str, Any]:
        """Return only the fields that the web page may show."""
        return {name: getattr(self.totals, name) for name in _PUBLIC_TOTALS} | {
            "parts": [{name: getattr(part, name) for name in _PUBLIC_PART} for part in self.parts],
            "runs": [{name: run.to_json().get(name) for name in _PUBLIC_RUN} for run in self.runs],
        }


def full_coverage(catalog: Catalog, settings: Settings) -> list[SourceCoverage]:
    """Return every source's coverage, with its problems."""
    kinds = source_kinds(catalog, settings)
    return [
        _read_source_coverage(catalog, name, kind, Viewer.operator())
        for name, kind in kinds.items()
    ]


def visible_coverage(catalog: Catalog, settings: Settings, viewer: Viewer) -> list[SourceCoverage]:
    """Return the coverage of the viewer's sources, counting only what the viewer may read."""

    def with_visible_totals(source: SourceCoverage) -> SourceCoverage:
        documents = sum(part.documents for part in source.parts)
        chunks = sum(part.chunks for part in source.parts)
        return replace(source, totals=replace(source.totals, documents=documents, chunks=chunks))

    kinds = visible_sources(catalog, settings, viewer)
    return [
        with_visible_totals(_read_source_coverage(catalog, name, kind, viewer))
        for name, kind in kinds.items()
    ]


def visible_sources(catalog: Catalog, settings: Settings, viewer: Viewer) -> dict[str, str]:
    """Return the kind of each source that is open to everyone, or of which the viewer reads any."""

    def is_visible(name: str) -> bool:
        return not is_restricted(catalog, name) or bool(read_parts(catalog, name, viewer))

    return {
        name: kind for name, kind in source_kinds(catalog, settings).items() if is_visible(name)
    }


def troubled_sources(catalog: Catalog, settings: Settings, since: datetime) -> list[str]:
    """Return the sources whose last finished sync failed, or that are overdue.

    A source that has never been synced counts as due at `since`.
    """

    def failed(name: str) -> bool:
        outcomes = (run.outcome for run in read_runs(catalog, name))
        return next((o for o in outcomes if o in ("done", "failed")), None) == "failed"

    now, jobs = datetime.now(UTC), scheduled_jobs(catalog, settings)
    return [job.name for job in jobs if failed(job.name) or is_overdue(job, since, now)]


def _read_source_coverage(catalog: Catalog, name: str, kind: str, viewer: Viewer) -> SourceCoverage:
    totals = read_coverage(catalog, name, kind)
    return SourceCoverage(totals, read_parts(catalog, name, viewer), read_runs(catalog, name))
