"""From the settings to a sync: which sources it reads, and when each one is due."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from threading import Event

from index.curation.matching import has_questions
from index.errors import SunbaeError, UsageError, require_known
from index.links import link_ids, parse_id
from index.reports.access_faults import unresolved_limits
from index.store.catalog import Catalog
from index.store.documents import find_document, source_names
from index.store.index import Index
from index.store.runs import last_success
from index.viewer import Viewer
from index.write.curation import refresh_curation
from index.write.outbox import Outbox
from ingest.files.reader import load_ocr
from ingest.source import Progress
from ingest.sync.access_rules import apply_curators, apply_rules
from ingest.sync.engine import Sync
from ingest.sync.kinds import KINDS, kind_of, open_source
from ingest.sync.ocr_budget import OcrBudget
from ingest.sync.report import SyncReport
from scheduler import Job
from sunbae.configuration import Configuration
from sunbae.home import Home
from sunbae.settings import Settings

# As many as are embedded in a few seconds.
_FEW_CHUNKS = 32

log = logging.getLogger(__name__)


def require_sources(settings: Settings) -> None:
    """Raise `UsageError` if the settings list no source."""
    if not settings.sources:
        raise UsageError("There are no sources; run `sunbae add PATH` or `sunbae init` first.")


def source_kinds(catalog: Catalog, settings: Settings) -> dict[str, str]:
    """Return each source's kind. One that is indexed but not in the settings is "unlisted"."""
    kinds = {name: source.kind for name, source in settings.sources.items()}
    return kinds | {name: "unlisted" for name in source_names(catalog) if name not in kinds}


def plan_sync(
    index: Index,
    config: Configuration,
    targets: Sequence[str] = (),
    *,
    stop: Event,
    full: bool = False,
    allow_deletions: bool = False,
    progress: Callable[[str, Progress], None] = lambda name, progress: None,
) -> Sync:
    """Return a sync of the named sources, of all if none is named, or of the one link given."""
    settings = config.settings
    names, only = _resolve_targets(index.catalog, settings, targets)
    return Sync(
        index=index,
        sources={n: partial(open_source, n, settings.sources[n], config.environ) for n in names},
        full=full,
        only=only,
        stop=stop,
        progress=progress,
        masker=config.masker,
        max_deleted_share=1 if allow_deletions else settings.sync.max_deleted_share,
        ocr=OcrBudget(settings.sync.ocr_pages, partial(load_ocr, config.environ)),
    )


def run_sync(sync: Sync, home: Home) -> SyncReport:
    """Run a sync, update the access rules even if it failed, and warn of unresolved limits."""
    try:
        return sync.run()
    finally:
        resolve_readers(sync.index.catalog, home)
        review_curation(sync.index)
        for fault in unresolved_limits(sync.index.catalog):
            # A failure is already in its source's report.
            if fault.outcome == "warning" and fault.source in sync.sources:
                log.warning("%s", fault.detail)


def resolve_readers(catalog: Catalog, home: Home) -> None:
    """Resolve the names in `readers` again, since a sync may have indexed new people."""
    with suppress(SunbaeError):
        apply_limits(catalog, home)


def review_curation(index: Index) -> None:
    """Withdraw the verified answers that have gone stale, and restore any that hold again."""
    try:
        for answer in refresh_curation(index):
            log.warning("The verified answer %s has gone stale; see `sunbae faq list`.", answer.id)
        # A longer queue belongs to a running or stopped sync, which delivers these chunks too.
        if has_questions(index.catalog) and 0 < (outbox := Outbox(index)).pending() <= _FEW_CHUNKS:
            outbox.drain(Event())
    except SunbaeError as error:
        log.warning("The next sync will index the verified answers. %s", error)


def apply_limits(catalog: Catalog, home: Home) -> None:
    """Store the limits that the settings file has now, which may be newer than any copy of it."""
    apply_rules(catalog, lambda: home.settings().sources)
    apply_curators(catalog, home.settings().bot.curators)


def scheduled_jobs(catalog: Catalog, settings: Settings) -> list[Job]:
    """Return the scheduler's job for each source."""

    def job(name: str) -> Job:
        time = last_success(catalog, name)
        return Job(name, settings.schedule_of(name), datetime.fromisoformat(time) if time else None)

    return [job(name) for name in settings.sources]


def is_overdue(job: Job, since: datetime, now: datetime) -> bool:
    """Whether the job is more than `overdue_hours` past its due time.

    A source that has never been synced counts as due at `since`.
    """
    due = job.settings.next_after(job.last_success) if job.last_success else since
    return now > due + timedelta(hours=job.settings.overdue_hours)


def _resolve_targets(
    catalog: Catalog, settings: Settings, targets: Sequence[str]
) -> tuple[tuple[str, ...], str | None]:
    """Return the sources to read, and the id of the one document to read if a link was given."""
    sources = settings.sources
    # A link to a reply gives the reply's id and then its thread's, which is the document.
    ids = link_ids(targets[0]) if len(targets) == 1 else ("",)
    id = ids[-1] if parse_id(ids[0]).channel else ids[0]
    service = parse_id(id).service
    if service is None or all(kind.live_service != service for kind in KINDS):
        return require_known(targets, sources, "source") or tuple(sources), None
    live = tuple(
        name for name, source in sources.items() if kind_of(source).live_service == service
    )
    if not live:
        raise UsageError(f"Reading one link needs a live {service} source; run `sunbae init`.")
    indexed = find_document(catalog, id, Viewer.operator())
    return ((indexed.source,) if indexed and indexed.source in live else live), id
