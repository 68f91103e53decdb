"""`inspect` and `dump`."""

from dataclasses import asdict, replace
from datetime import tzinfo
from typing import TYPE_CHECKING, Annotated

import typer

from index.errors import UsageError
from sunbae.cli.options import DeletionsOption, HomeOption, JsonOption, SinceOption, open_home
from sunbae.cli.problems import problem_lines
from sunbae.cli.terminal import local_time, note, show, show_json, show_table

if TYPE_CHECKING:
    from index.document import Document
    from index.reports.breakdown import CoveragePart
    from index.reports.document_status import DocumentStatus
    from index.store.catalog import Catalog
    from sunbae.settings import Settings

_COUNTS = ("found", "documents", "skipped", "failed", "chunks")
_RUN_COUNTS = ("added", "updated", "deleted", "failed")
# Without --all, how many of a source's parts get a row of their own.
_SHOWN_PARTS = 15
# Without --all, how many of a source's latest syncs are listed.
_SHOWN_RUNS = 3


def inspect(
    context: typer.Context,
    url: Annotated[str | None, typer.Argument(help="A page's or a message's link.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="List every item left out.")] = False,
    verify: Annotated[bool, typer.Option("--verify", help="Compare sources and index.")] = False,
    repair: Annotated[bool, typer.Option("--repair", help="Compare, and mend.")] = False,
    allow_deletions: DeletionsOption = False,
    gaps: Annotated[bool, typer.Option("--gaps", help="Show what nobody has written.")] = False,
    access: Annotated[bool, typer.Option("--access", help="Show who can see what.")] = False,
    corrections: Annotated[
        bool, typer.Option("--corrections", help="Show answers that a change has outdated.")
    ] = False,
    conflicts: Annotated[
        bool, typer.Option("--conflicts", help="Show pages that disagree on a figure.")
    ] = False,
    usage: Annotated[bool, typer.Option("--usage", help="Count questions and votes.")] = False,
    since: SinceOption = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Show what is covered and what was left out, or what became of one link."""
    from index.reports.document_status import read_document_status
    from sunbae.cli import learning, reports

    if sum((url is not None, verify or repair, gaps, access, corrections, conflicts, usage)) > 1:
        raise UsageError(
            "Give only one of a link, --verify, --gaps, --access, --corrections, --conflicts and "
            "--usage."
        )
    if since and not usage:
        raise UsageError("--since limits the report of --usage; give both.")
    with open_home(context, home) as services:
        if verify or repair:
            reports.show_verification(services, repair, allow_deletions, json)
        elif gaps:
            reports.show_gaps(services, everything, json)
        elif access:
            reports.show_access(services, json)
        elif corrections:
            learning.show_corrections(services, json)
        elif conflicts:
            learning.show_conflicts(services, json)
        elif usage:
            learning.show_usage(services, since, json)
        elif url is None:
            _show_coverage(services.index.catalog, services.config.settings, everything, json)
        else:
            status = read_document_status(services.index.catalog, url)
            _show_status(status, services.config.settings.timezone, json)


def dump(context: typer.Context, json: JsonOption = True, home: HomeOption = None) -> None:
    """Print every document, as JSON Lines."""
    from index.store.documents import source_names
    from index.viewer import Viewer

    with open_home(context, home) as services:
        if not source_names(services.index.catalog):
            note("The index is empty; run `sunbae add PATH` or `sunbae sync` first.")
        for document in services.view(Viewer.operator()).documents():
            show_json(_document_summary(document) | {"text": document.text})


def _document_summary(document: "Document") -> dict[str, object]:
    from index.document import timestamp

    fields = {name: getattr(document, name) for name in ("id", "source", "kind", "title", "url")}
    return fields | {"last_edited_time": timestamp(document.last_edited_time)}


def _show_coverage(catalog: "Catalog", settings: "Settings", everything: bool, json: bool) -> None:
    from index.store.runs import read_problems
    from sunbae.reports.coverage import full_coverage

    sources = full_coverage(catalog, settings)
    if json:
        show_json({"sources": [source.to_json() for source in sources]})
        return
    if not sources:
        show("The index is empty; run `sunbae add PATH` or `sunbae init` first.")
        return

    def when(timestamp: str | None) -> str:
        return local_time(timestamp, settings.timezone) if timestamp else "never"

    rows = [
        (t.name, t.kind, *(getattr(t, count) for count in _COUNTS), when(t.last_success))
        for t in (source.totals for source in sources)
    ]
    show_table(("source", "kind", *_COUNTS, "last success"), rows)
    for source in sources:
        name = source.totals.name
        if source.parts:
            show()
            show_table((f"in {name}", *_COUNTS, "from", "to"), _part_rows(source.parts, everything))
        for line in problem_lines(name, read_problems(catalog, name), everything):
            show(line)
        if waiting := source.totals.unembedded:
            show(f"{name}: {waiting} chunks await the next sync's embedding.")
        for run in source.runs[: None if everything else _SHOWN_RUNS]:
            counts = (f"{run.counts[c]} {c}" for c in _RUN_COUNTS if run.counts.get(c))
            show(f"{name}: the sync of {when(run.started)}: {', '.join((run.outcome, *counts))}")


def _part_rows(parts: list["CoveragePart"], everything: bool) -> list[tuple[object, ...]]:
    """Return a row for each part. The smallest share one row, so that the columns still add up."""
    rest = parts[_SHOWN_PARTS:] if not everything and len(parts) > _SHOWN_PARTS + 1 else []
    rows: list[tuple[object, ...]] = [
        (part.name[:60], *(getattr(part, c) for c in _COUNTS), part.first or "", part.last or "")
        for part in parts[: len(parts) - len(rest)]
    ]
    if rest:
        sums = (sum(getattr(part, count) for part in rest) for count in _COUNTS)
        rows.append((f"({len(rest)} more; see --all)", *sums, "", ""))
    return rows


def _show_status(status: "DocumentStatus", timezone: tzinfo | None, json: bool) -> None:
    from sunbae.cli.reports import describe_readers

    document = status.document
    if json:
        fields = asdict(replace(status, document=None))
        show_json(fields | {"document": document and _document_summary(document)})
        return
    if document:
        show(f"{' > '.join((*document.path, document.title))}\n{document.url}")
        readers = " and ".join(f"the readers of {limit.name}" for limit in status.limits)
        indexed_at = status.indexed_at and local_time(status.indexed_at, timezone)
        show(
            f"Indexed from {document.source} at {indexed_at}, in {status.chunks} "
            f"chunk{'s' * (status.chunks != 1)}, visible to {readers or 'everyone'}."
        )
        for limit in status.limits:
            show(f"{limit.name} is only for {describe_readers(limit)}")
        for number, chunk in enumerate(status.passages, start=1):
            waiting = "" if chunk.embedded else " (not embedded yet)"
            show(f"  {number}. {chunk.header}{waiting}: {' '.join(chunk.start.split())}…")
    elif status.forgotten:
        show("Not indexed: it was forgotten with `sunbae forget`.")
        return
    elif status.deleted:
        show("Not indexed: it was deleted, unshared or excluded at its source.")
    elif not status.problems:
        show("Not indexed: no source has seen it; share it with the integration or app, and sync.")
    for problem in status.problems:
        show(f"{problem.outcome.capitalize()}: {problem.reason}")
