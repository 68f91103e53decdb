"""`inspect` and `dump`."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from index.errors import UsageError
from sunbae.cli.options import DeletionsOption, HomeOption, JsonOption, open_home
from sunbae.cli.problems import problem_lines
from sunbae.cli.terminal import note, show, show_json, show_table

if TYPE_CHECKING:
    from index.document import Document
    from index.reports.coverage import DocumentStatus
    from sunbae.app import Sunbae

_COUNTS = ("found", "documents", "skipped", "failed", "chunks")
_OF_A_RUN = ("added", "updated", "deleted", "failed")
_PARTS, _RUNS = 15, 3


def inspect(
    context: typer.Context,
    url: Annotated[str | None, typer.Argument(help="A page's or a message's link.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="List every item left out.")] = False,
    verify: Annotated[bool, typer.Option("--verify", help="Compare sources and index.")] = False,
    repair: Annotated[bool, typer.Option("--repair", help="Compare, and mend.")] = False,
    allow_deletions: DeletionsOption = False,
    gaps: Annotated[bool, typer.Option("--gaps", help="Show what nobody has written.")] = False,
    access: Annotated[bool, typer.Option("--access", help="Show who can see what.")] = False,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Show what is covered and what was left out, or what became of one link."""
    from sunbae.cli import reports

    if sum((url is not None, verify or repair, gaps, access)) > 1:
        raise UsageError("Give only one of a link, --verify, --gaps and --access.")
    with open_home(context, home) as app:
        if verify or repair:
            reports.show_verification(app, repair, allow_deletions, json)
        elif gaps:
            reports.show_gaps(app, everything, json)
        elif access:
            reports.show_access(app, json)
        elif url is None:
            _show_coverage(app, everything, json)
        else:
            _show_status(app.index.story(url), json)


def dump(context: typer.Context, json: JsonOption = True, home: HomeOption = None) -> None:
    """Print every document, as JSON Lines."""
    from index.viewer import Viewer

    with open_home(context, home) as app:
        if not app.index.sources():
            note("The index is empty; run `sunbae add PATH` or `sunbae sync` first.")
        for document in app.index.documents(Viewer.operator()):
            show_json(_summary(document) | {"text": document.text})


def _summary(document: "Document") -> dict[str, object]:
    from index.document import timestamp

    fields = {name: getattr(document, name) for name in ("id", "source", "kind", "title", "url")}
    return fields | {"last_edited_time": timestamp(document.last_edited_time)}


def _show_coverage(app: "Sunbae", everything: bool, json: bool) -> None:
    from sunbae.reports.coverage import whole_coverage

    coverage = whole_coverage(app)
    if json:
        show_json(coverage)
        return
    if not (sources := coverage["sources"]):
        show("The index is empty; run `sunbae add PATH` or `sunbae init` first.")
        return
    rows = [
        (s["name"], s["kind"], *(s[c] for c in _COUNTS), s["last_success"] or "never")
        for s in sources
    ]
    show_table(("source", "kind", *_COUNTS, "last success"), rows)
    for source in sources:
        name = source["name"]
        if source["parts"]:
            show()
            show_table(
                (f"in {name}", *_COUNTS, "from", "to"), _part_rows(source["parts"], everything)
            )
        for line in problem_lines(name, app.index.problems(name), everything):
            show(line)
        if source["unembedded"]:
            show(f"{name}: {source['unembedded']} chunks await the next sync's embedding.")
        for run in source["runs"][: None if everything else _RUNS]:
            counts = (f"{run[count]} {count}" for count in _OF_A_RUN if run.get(count))
            show(f"{name}: the sync of {run['started']}: {', '.join((run['outcome'], *counts))}")


def _part_rows(parts: list[dict[str, Any]], everything: bool) -> list[tuple[object, ...]]:
    """The smallest are shown as one, so that the columns still add up."""
    if not everything and len(rest := parts[_PARTS:]) > 1:
        sums = {count: sum(part[count] for part in rest) for count in _COUNTS}
        parts = [*parts[:_PARTS], {"name": f"({len(rest)} more; see --all)", **sums}]
    return [
        (
            part["name"][:60],
            *(part[c] for c in _COUNTS),
            part.get("first") or "",
            part.get("last") or "",
        )
        for part in parts
    ]


def _show_status(status: "DocumentStatus", json: bool) -> None:
    from sunbae.cli.reports import limit_line

    document = status.document
    if json:
        told = asdict(replace(status, document=None))
        passages = [
            dict(zip(("header", "start", "embedded"), p, strict=True)) for p in status.passages
        ]
        show_json(told | {"document": document and _summary(document), "passages": passages})
        return
    if document:
        show(f"{' > '.join((*document.path, document.title))}\n{document.url}")
        readers = " and ".join(f"the readers of {limit.name}" for limit in status.limits)
        show(
            f"Indexed from {document.source} at {status.indexed_at}, in {status.chunks} "
            f"chunk{'s' * (status.chunks != 1)}, visible to {readers or 'everyone'}."
        )
        for limit in status.limits:
            show(f"{limit.name} is only for {limit_line(limit)}")
        for number, (header, start, embedded) in enumerate(status.passages, start=1):
            waiting = "" if embedded else " (not embedded yet)"
            show(f"  {number}. {header}{waiting}: {' '.join(start.split())}…")
    elif status.forgotten:
        show("Not indexed: it was forgotten with `sunbae forget`.")
        return
    elif status.deleted:
        show("Not indexed: it was deleted, unshared or excluded at its source.")
    elif not status.problems:
        show("Not indexed: no source has seen it; share it with the integration or app, and sync.")
    for problem in status.problems:
        show(f"{problem.outcome.capitalize()}: {problem.reason}")
