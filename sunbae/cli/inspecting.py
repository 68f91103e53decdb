"""`inspect` and `dump`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from sunbae.cli.options import HomeOption, JsonOption, open_home
from sunbae.cli.problems import problem_lines
from sunbae.cli.terminal import note, show, show_json, show_table

if TYPE_CHECKING:
    from index.coverage import Story
    from index.document import Document
    from sunbae.app import Sunbae

_COLUMNS = ("name", "kind", "documents", "chunks", "skipped", "failed")


def inspect(
    context: typer.Context,
    url: Annotated[str | None, typer.Argument(help="A page's or a message's link.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="List every item left out.")] = False,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Show what is covered and what was left out, or what became of one link."""
    with open_home(context, home) as app:
        if url is None:
            _show_coverage(app, everything, json)
        else:
            _show_story(app.index.story(url), json)


def dump(context: typer.Context, json: JsonOption = True, home: HomeOption = None) -> None:
    """Print every document, as JSON Lines."""
    from index.access import Viewer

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
    sources = app.coverage()
    problems = {source.name: app.index.problems(source.name) for source in sources}
    if json:
        listed = [asdict(s) | {"problems": list(map(asdict, problems[s.name]))} for s in sources]
        show_json({"sources": listed})
        return
    if not sources:
        show("The index is empty; run `sunbae add PATH` or `sunbae init` first.")
        return
    rows = [(*(getattr(s, name) for name in _COLUMNS), s.last_success or "never") for s in sources]
    show_table(("source", *_COLUMNS[1:], "last success"), rows)
    for source in sources:
        lines = list(problem_lines(source.name, problems[source.name], everything))
        if source.unembedded:
            lines.append(
                f"{source.name}: {source.unembedded} chunks await the next sync's embedding."
            )
        if lines:
            show("\n".join(("", *lines)))


def _show_story(story: "Story", json: bool) -> None:
    document = story.document
    if json:
        details = {name: getattr(story, name) for name in ("indexed_at", "chunks", "deleted")}
        problems = list(map(asdict, story.problems))
        show_json({"document": document and _summary(document), **details, "problems": problems})
        return
    if document:
        show(f"{' > '.join((*document.path, document.title))}\n{document.url}")
        readers = f"the members of {document.path[0]}" if document.audience else "everyone"
        show(
            f"Indexed from {document.source} at {story.indexed_at}, in {story.chunks} "
            f"chunk{'s' * (story.chunks != 1)}, visible to {readers}."
        )
    elif story.deleted:
        show("Not indexed: it was deleted, unshared or excluded at its source.")
    elif not story.problems:
        show("Not indexed: no source has seen it; share it with the integration or app, and sync.")
    for problem in story.problems:
        show(f"{problem.outcome.capitalize()}: {problem.reason}")
