"""`inspect`'s reviews: who can see what, the gaps, and whether everything agrees."""

from dataclasses import asdict

import typer

from index.reports.access import AccessRestriction, read_access
from ingest.sync.verify import verify
from sunbae.app import Sunbae
from sunbae.cli.syncing import stop_on_signal
from sunbae.cli.terminal import note, show, show_json, show_table
from sunbae.reports.gaps import find_gaps, find_old_pages

_SHOWN = 20


def limit_line(limit: AccessRestriction) -> str:
    if limit.what == "deletions":
        return f"nobody, until `sunbae sync {limit.name} --allow-deletions` deletes it"
    named = "its members" if limit.what == "channel" else ", ".join(limit.readers) or "nobody"
    unknown = f" Nobody is called {', '.join(limit.unknown)}." if limit.unknown else ""
    return f"{named}: {', '.join(limit.people) or 'nobody'}.{unknown}"


def show_access(app: Sunbae, json: bool) -> None:
    access, own = read_access(app.index.catalog), app.settings.access
    if json:
        show_json(asdict(access) | own.model_dump())
        return
    show("Everyone in the workspace, and whoever can open the web page:")
    show_table(("source", "documents"), access.everyone.items())
    for limit in access.limits:
        show(f"\n{limit.what} {limit.name}, {limit.documents:,} documents")
        show(f"  Only {limit_line(limit)}")
    show(f"\nGuests get {'answers' if own.guests else 'no answers'}.")
    show(f"Externally shared channels get {'answers' if own.external_channels else 'no answers'}.")


def show_gaps(app: Sunbae, everything: bool, json: bool) -> None:
    gaps, old = find_gaps(app.index, app.journal), find_old_pages(app.index, app.journal)
    if json:
        show_json({"gaps": list(map(asdict, gaps)), "old_pages": list(map(asdict, old))})
        return
    show("Questions with no good answer:" if gaps else "No question has gone without an answer.")
    for gap in gaps[: None if everything else _SHOWN]:
        show(f"\n{gap.asked} asked, {gap.voted_down} voted down, last on {gap.last_asked[:10]}")
        for line in (*gap.questions[:5], *(f"Reason: {reason}" for reason in gap.reasons[:3])):
            show(f"    {' '.join(line.split())[:200]}")
    if old:
        show("\nOften cited, and not edited for a year:")
        rows = [(page.cited, page.last_edited_time[:10], page.title, page.url) for page in old]
        show_table(("cited", "edited", "title", "link"), rows)


def show_verification(app: Sunbae, repair: bool, allow_deletions: bool, json: bool) -> None:
    note("Reading every source again, which takes as long as a first sync.")
    with stop_on_signal() as stop:
        sync = app.planned_sync([], stop=stop, allow_deletions=allow_deletions)
        verdict = verify(sync, repair)
    if json:
        show_json(asdict(verdict))
    else:
        for found in verdict.differences:
            show(f"{found.what} in {found.where}: {found.title or found.id} {found.url}".rstrip())
        for problem in verdict.unread:
            show(f"not compared: {problem.title}: {problem.reason}")
        count = len(verdict.differences)
        if not count:
            show("All that could be read agrees.")
        else:
            remedy = "repaired" if verdict.repaired else "run `sunbae inspect --verify --repair`"
            show(f"{count:,} difference{'s' * (count > 1)}; {remedy}.")
    raise typer.Exit(not verdict.is_clean)
