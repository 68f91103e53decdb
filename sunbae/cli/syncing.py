"""`add`, `sync` and `schedule`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from threading import Event, Lock
from typing import TYPE_CHECKING, Annotated

import typer

from index.document import timestamp
from index.errors import UsageError
from sunbae.cli.options import DeletionsOption, HomeOption, JsonOption, open_home
from sunbae.cli.problems import problem_lines
from sunbae.cli.terminal import note, show, show_json, show_table

if TYPE_CHECKING:
    from ingest.sync.report import SyncReport
    from sunbae.services import Services

# How many coming runs of each source `schedule --next` lists.
_LISTED_RUNS = 5
_OUTPUT_LOCK = Lock()


def add(
    context: typer.Context,
    path: Annotated[
        str, typer.Argument(help="A Notion or Slack export, a folder, or a repository or its URL.")
    ],
    name: Annotated[str | None, typer.Option(help="The source's name.")] = None,
    workspace_url: Annotated[
        str | None, typer.Option(help="A Slack export's address, such as https://acme.slack.com.")
    ] = None,
    branch: Annotated[str | None, typer.Option(help="A repository's branch.")] = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Add an export, a folder or a repository as a source, and sync it."""
    from sunbae.admin.add_source import plan_addition

    with open_home(context, home) as services:
        new = plan_addition(services.index.catalog, services.config.settings.sources, path, name)
    target, earlier = services.config.home, services.config.settings.sources.get(new.name)
    before = target.source(new.name)
    values = {"kind": new.kind.name, "url" if "url" in (before or {}) else "path": new.location}
    if branch and not new.takes("branch"):
        raise UsageError("--branch is only for a git repository; leave it out.")
    values |= {"branch": branch} if branch else {}
    if new.takes("workspace_url"):
        address = workspace_url or getattr(earlier, "workspace_url", None) or _ask_workspace_url()
        values |= {"workspace_url": address} if address else {}
    elif workspace_url:
        note("--workspace-url is only for a Slack export, so it is ignored.")
    target.set_source(new.name, values)
    with open_home(context, home) as services, stop_on_signal() as stop:
        report = _sync_with_bars(services, [new.name], stop)
    if report.exit_status in (1, 2) and not stop.is_set():
        # Nothing could be read. Undo the change, so that no broken source fails at every scheduled
        # sync.
        target.set_source(new.name, before, replace=True)
    _report_and_exit(report, json)


def sync(
    context: typer.Context,
    sources: Annotated[
        list[str] | None, typer.Argument(help="Sources' names, or one link. Default: all.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Read everything again.")] = False,
    allow_deletions: DeletionsOption = False,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Bring the index up to date now."""
    with open_home(context, home) as services, stop_on_signal() as stop:
        report = _sync_with_bars(
            services, sources or [], stop, full=full, allow_deletions=allow_deletions
        )
    _report_and_exit(report, json)


def schedule(
    context: typer.Context,
    coming: Annotated[bool, typer.Option("--next", help="List the coming runs, and end.")] = False,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Sync on the schedule until stopped, and at once if a sync is overdue."""
    from sunbae.serve.scheduled_sync import ScheduledSync
    from sunbae.syncing import require_sources, scheduled_jobs

    with open_home(context, home) as services, stop_on_signal() as stop:
        require_sources(services.config.settings)
        if not coming:
            ScheduledSync(services, stop, show_scheduled).run()
            return
        runs, now = [], datetime.now(UTC)
        for job in scheduled_jobs(services.index.catalog, services.config.settings):
            time = job.settings.first_run_time(job.last_success, now)
            for _ in range(_LISTED_RUNS):
                runs.append((time.astimezone(job.settings.zone), job.name, time == now))
                time = job.settings.next_after(time)
    runs.sort(key=lambda run: run[0].timestamp())
    if json:
        listed = [{"source": n, "time": timestamp(t), "overdue": late} for t, n, late in runs]
        show_json({"runs": listed})
    else:
        rows = [("at start" if late else f"{t:%a %Y-%m-%d %H:%M %Z}", n) for t, n, late in runs]
        show_table(("when", "source"), rows)


def show_scheduled(report: "SyncReport") -> None:
    """Print the report of one scheduled sync."""
    # Sources sync in parallel, so lock to keep their tables from interleaving.
    with _OUTPUT_LOCK:
        show(
            f"Synced {report.sources[0].name} at {datetime.now().astimezone():%Y-%m-%d %H:%M:%S %Z}"
        )
        _show_report(report)


def _ask_workspace_url() -> str | None:
    if sys.stdin.isatty():
        question = "The workspace's address, for links (such as https://acme.slack.com)"
        if address := typer.prompt(question, default="", show_default=False, err=True).strip():
            return str(address)
    note(
        "Links will go through slack.com; add the export again with --workspace-url for exact ones."
    )
    return None


@contextmanager
def stop_on_signal() -> Iterator[Event]:
    """Yield an event that Ctrl-C or SIGTERM sets, so that work stops after its current batch.

    A second signal ends the process at once.
    """
    stop = Event()
    signals = (signal.SIGINT, signal.SIGTERM)

    def handle(*_: object) -> None:
        for number in signals:
            signal.signal(number, signal.SIG_DFL)
        stop.set()

    before = [signal.signal(number, handle) for number in signals]
    try:
        yield stop
    finally:
        for number, handler in zip(signals, before, strict=True):
            signal.signal(number, handler)


def _sync_with_bars(
    services: "Services",
    sources: list[str],
    stop: Event,
    full: bool = False,
    allow_deletions: bool = False,
) -> "SyncReport":
    from sunbae.app import Sunbae
    from sunbae.cli.progress import ProgressBars
    from sunbae.serve.upkeep import post_notices

    with ProgressBars() as bars:
        report = Sunbae(services).sync(
            *sources, full=full, allow_deletions=allow_deletions, stop=stop, progress=bars.advance
        )
    if not stop.is_set():
        post_notices(services)
    return report


def _report_and_exit(report: "SyncReport", json: bool) -> None:
    if json:
        show_json(report.to_json())
    _show_report(report, table=not json)
    raise typer.Exit(report.exit_status)


def _show_report(report: "SyncReport", table: bool = True) -> None:
    from ingest.sync.report import COUNTS

    if table and report.exit_status in (0, 3):
        rows = [(s.name, *(getattr(s, count) for count in COUNTS)) for s in report.sources]
        show_table(("source", *COUNTS), rows)
    for source in report.sources:
        for line in problem_lines(source.name, source.problems):
            note(line)
        if source.error:
            note(f"{source.name}: {source.error}")
