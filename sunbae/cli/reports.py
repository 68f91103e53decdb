"""The reports of `inspect --access`, `--gaps` and `--verify`."""

from dataclasses import asdict

import typer

from index.reports.access import AccessRestriction, read_access
from index.viewer import Viewer
from ingest.sync.verify import verify
from sunbae.cli.syncing import stop_on_signal
from sunbae.cli.terminal import local_time, note, show, show_json, show_table
from sunbae.reports.gaps import find_gaps, find_old_pages
from sunbae.services import Services
from sunbae.syncing import plan_sync

# Without --all, how many gaps are listed.
_SHOWN_GAPS = 20


def describe_readers(limit: AccessRestriction) -> str:
    """Return who may read under a restriction, as the end of a sentence that starts "Only"."""
    if limit.what == "deletions":
        return f"nobody, until `sunbae sync {limit.name} --allow-deletions` deletes it"
    named = "its members" if limit.what == "channel" else ", ".join(limit.readers) or "nobody"
    unknown = f" Nobody is called {', '.join(limit.unknown)}." if limit.unknown else ""
    return f"{named}: {', '.join(limit.people) or 'nobody'}.{unknown}"


def show_access(services: Services, json: bool) -> None:
    """Print what everyone may read, and who may read each restricted part."""
    access, config = read_access(services.index.catalog), services.config.settings.access
    if json:
        show_json(asdict(access) | config.model_dump())
        return
    show("Everyone in the workspace, and whoever can open the web page:")
    show_table(("source", "documents"), access.everyone.items())
    for limit in access.limits:
        show(f"\n{limit.what} {limit.name}, {limit.documents:,} documents")
        show(f"  Only {describe_readers(limit)}")
    for fault in access.faults:
        show(f"\n{fault.detail}")
    show(f"\nGuests get {'answers' if config.guests else 'no answers'}.")
    show(
        f"Externally shared channels get {'answers' if config.external_channels else 'no answers'}."
    )


def show_gaps(services: Services, everything: bool, json: bool) -> None:
    """Print the questions that had no good answer, and the old pages that are often cited."""
    gaps, old = (
        find_gaps(services, Viewer.operator()),
        find_old_pages(services.view(Viewer.operator()), services.journal),
    )
    if json:
        show_json({"gaps": list(map(asdict, gaps)), "old_pages": list(map(asdict, old))})
        return

    def day(timestamp: str) -> str:
        return local_time(timestamp, services.config.settings.timezone)[:10]

    show("Questions with no good answer:" if gaps else "No question has gone without an answer.")
    for gap in gaps[: None if everything else _SHOWN_GAPS]:
        show(f"\n{gap.asked} asked, {gap.voted_down} voted down, last on {day(gap.last_asked)}")
        for line in (*gap.questions[:5], *(f"Reason: {reason}" for reason in gap.reasons[:3])):
            show(f"    {' '.join(line.split())[:200]}")
    if old:
        show("\nOften cited, and not edited for a year:")
        rows = [(page.cited, day(page.last_edited_time), page.title, page.url) for page in old]
        show_table(("cited", "edited", "title", "link"), rows)


def show_verification(services: Services, repair: bool, allow_deletions: bool, json: bool) -> None:
    """Compare the sources with the index, print the differences, and exit with the verdict."""
    note("Reading every source again, which takes as long as a first sync.")
    with stop_on_signal() as stop:
        sync = plan_sync(
            services.index, services.config, stop=stop, allow_deletions=allow_deletions
        )
        report = verify(sync, repair)
    if json:
        show_json(asdict(report))
    else:
        for found in report.differences:
            show(f"{found.what} in {found.where}: {found.title or found.id} {found.url}".rstrip())
        for problem in report.unread:
            show(f"not compared: {problem.title}: {problem.reason}")
        count = len(report.differences)
        if not count:
            show("All that could be read agrees.")
        else:
            remedy = "repaired" if report.repaired else "run `sunbae inspect --verify --repair`"
            show(f"{count:,} difference{'s' * (count > 1)}; {remedy}.")
    raise typer.Exit(not report.is_clean)
