"""`search`."""

from datetime import datetime
from typing import Annotated

import typer

from sunbae.cli.options import AsOption, HomeOption, JsonOption, open_home
from sunbae.cli.terminal import input_lines, note, show, show_json

_DATE_FORMAT = ["%Y-%m-%d"]


def search(
    context: typer.Context,
    query: Annotated[str, typer.Argument(help="What to look for; - reads one query a line.")],
    k: Annotated[int, typer.Option("-k", help="How many hits.")] = 5,
    source: Annotated[list[str] | None, typer.Option(help="Only this source; repeatable.")] = None,
    kind: Annotated[list[str] | None, typer.Option(help="Only this kind; repeatable.")] = None,
    channel: Annotated[str | None, typer.Option(help="Only this Slack channel.")] = None,
    author: Annotated[str | None, typer.Option(help="Only by this person or user id.")] = None,
    after: Annotated[
        datetime | None, typer.Option(formats=_DATE_FORMAT, help="From this day on.")
    ] = None,
    before: Annotated[
        datetime | None, typer.Option(formats=_DATE_FORMAT, help="Before this day.")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show each signal.")] = False,
    as_user: AsOption = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Find the best documents, with no model."""
    from sunbae.app import Sunbae

    with Sunbae(open_home(context, home)) as app:
        for line in input_lines(query):
            hits = app.search(
                line,
                k,
                source=source or (),
                kind=kind or (),
                channel=channel,
                author=author,
                after=after,
                before=before,
                as_user=as_user,
            )
            if json:
                found = [hit.to_json(explain) for hit in hits]
                show_json({"query": line, "hits": found, "notice": hits.notice})
                continue
            if not hits:
                note("Nothing matches.")
            for typed, indexed in hits[0].corrections if hits else ():
                note(f"Searched for “{indexed}” in place of “{typed}”.")
            for number, hit in enumerate(hits, start=1):
                place = " > ".join((hit.source, *hit.path))
                show(f"{number}. {hit.title}  ({hit.score:.2f}, {place})")
                show(f"   {hit.url}\n   {hit.preview}")
                if explain:
                    show("   " + ", ".join(f"{n} {value:.3f}" for n, value in hit.signals))
                show()
