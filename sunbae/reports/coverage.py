"""Coverage as JSON: whole for the operator, and for the shared page without a restricted name."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from index.reports.breakdown import read_months, read_parts, read_runs
from index.reports.coverage import Coverage
from index.viewer import Viewer
from sunbae.app import Sunbae
from sunbae.serve.scheduled_sync import is_overdue, scheduled_jobs

_OF_A_RUN = ("started", "finished", "outcome", "added", "updated", "deleted", "failed")


def whole_coverage(app: Sunbae) -> dict[str, Any]:
    def source(coverage: Coverage) -> dict[str, Any]:
        parts = read_parts(app.index.catalog, coverage.name, Viewer.operator())
        return asdict(coverage) | {
            "found": coverage.found,
            "parts": [part.to_json() for part in parts],
            "problems": [asdict(p) | {"part": part.name} for part in parts for p in part.problems],
            "runs": read_runs(app.index.catalog, coverage.name),
        }

    return {"sources": list(map(source, app.coverage()))}


def shared_coverage(app: Sunbae) -> dict[str, Any]:
    """Problems are only counted, since their titles and reasons may name what is restricted."""
    catalog, everyone = app.index.catalog, Viewer()
    sources = []
    for coverage in app.coverage():
        if app.index.is_limited(coverage.name):
            continue
        parts = [part.to_json() for part in read_parts(catalog, coverage.name, everyone)]
        runs = read_runs(catalog, coverage.name)
        sources.append(
            {name: getattr(coverage, name) for name in ("name", "kind", "skipped", "failed")}
            | {name: sum(part[name] for part in parts) for name in ("documents", "chunks")}
            | {
                "last_success": coverage.last_success,
                "parts": [
                    {k: v for k, v in part.items() if k not in ("found", "skipped", "failed")}
                    for part in parts
                ],
                "runs": [{name: run.get(name) for name in _OF_A_RUN} for run in runs],
            }
        )
    return {"sources": sources, "months": read_months(catalog, everyone)}


def troubled_sources(app: Sunbae, since: datetime) -> list[str]:
    """Those whose last finished sync failed, or that are overdue."""

    def failed(name: str) -> bool:
        outcomes = (run["outcome"] for run in read_runs(app.index.catalog, name))
        return next((o for o in outcomes if o in ("done", "failed")), None) == "failed"

    now = datetime.now(UTC)
    return [j.name for j in scheduled_jobs(app) if failed(j.name) or is_overdue(j, since, now)]
