"""`search` and `ask`."""

import json as jsonlib
import re
import sys
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from sunbae.cli.options import AsOption, HomeOption, JsonOption, open_home
from sunbae.cli.terminal import note, printable, show, show_json

if TYPE_CHECKING:
    from agent.answer import Answer, Step

_DAY = ["%Y-%m-%d"]


def search(
    context: typer.Context,
    query: Annotated[str, typer.Argument(help="What to look for; - reads one query a line.")],
    k: Annotated[int, typer.Option("-k", help="How many hits.")] = 5,
    source: Annotated[list[str] | None, typer.Option(help="Only this source; repeatable.")] = None,
    kind: Annotated[list[str] | None, typer.Option(help="Only this kind; repeatable.")] = None,
    channel: Annotated[str | None, typer.Option(help="Only this Slack channel.")] = None,
    author: Annotated[str | None, typer.Option(help="Only by this name or user id.")] = None,
    after: Annotated[datetime | None, typer.Option(formats=_DAY, help="From this day on.")] = None,
    before: Annotated[datetime | None, typer.Option(formats=_DAY, help="Before this day.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show each signal.")] = False,
    as_user: AsOption = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Find the best documents, with no model."""
    with open_home(context, home) as app:
        for line in _lines(query):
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
                show_json({"query": line, "hits": [hit.to_json(explain) for hit in hits]})
                continue
            if not hits:
                note("Nothing matches.")
            for number, hit in enumerate(hits, start=1):
                place = " > ".join((hit.source, *hit.path))
                show(f"{number}. {hit.title}  ({hit.score:.2f}, {place})")
                show(f"   {hit.url}\n   {hit.preview}")
                if explain:
                    show("   " + ", ".join(f"{n} {value:.3f}" for n, value in hit.signals))
                show()


def ask(
    context: typer.Context,
    question: Annotated[str, typer.Argument(help="In Korean or English; - reads one a line.")],
    model: Annotated[
        str | None, typer.Option(help="A model of your endpoint, or local, local:NAME or none.")
    ] = None,
    as_user: AsOption = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Answer a question, with a link for every claim."""
    with open_home(context, home) as app:
        for line in _lines(question):
            answer = app.ask(line, model=model, as_user=as_user, on_step=_show_step)
            if answer.notice:
                note(f"{answer.notice} Using quotes instead.")
            if json:
                show_json(answer.to_json())
            else:
                _show_answer(answer)


def _lines(argument: str) -> Iterator[str]:
    if argument != "-":
        return iter([argument])
    return filter(None, (line.lstrip("\ufeff").strip() for line in sys.stdin))


def _show_step(step: "Step") -> None:
    args = jsonlib.dumps(step.args, ensure_ascii=False)
    note(f"→ {step.tool} {args}\n  {step.observation.splitlines()[0]}")


def _show_answer(answer: "Answer") -> None:
    show()
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(printable(answer.answer)))
    else:
        show(re.sub(r"\\(?=[\[(<*])", "", answer.answer))
    if answer.sources:
        show()
    for number, hit in enumerate(answer.sources, start=1):
        show(f"[{number}] {hit.title}\n    {hit.url}")
    for hit in answer.nearest:
        show(f"Closest: {hit.title}\n    {hit.url}")
