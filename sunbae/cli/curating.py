"""`curate`, `faq` and `handoff`, each a group of commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sunbae.cli.options import HomeOption, JsonOption, open_home
from sunbae.cli.terminal import local_time, one_line, show, show_json, show_table

if TYPE_CHECKING:
    from index.curation.marks import Mark
    from index.curation.verified import VerifiedAnswer
    from sunbae.learning.curators import Curator
    from sunbae.services import Services

curate = typer.Typer(
    name="curate",
    help="Pin, demote and supersede documents.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
faq = typer.Typer(
    name="faq", help="Keep verified answers.", no_args_is_help=True, rich_markup_mode=None
)
handoff = typer.Typer(
    name="handoff",
    help="Ask an expert, and keep the reply.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

LinkArgument = Annotated[str, typer.Argument(help="A document's link, id or path.")]
IdArgument = Annotated[str, typer.Argument(help="As `faq list` shows it.")]
ByOption = Annotated[
    str | None,
    typer.Option(
        "--by",
        metavar="WHO",
        help="The name to sign with. Give a Slack user id to be told when an answer goes stale.",
    ),
]
SourceOption = Annotated[
    list[str] | None,
    typer.Option("--source", metavar="URL", help="A document that it rests on. Can be repeated."),
]
AlsoOption = Annotated[
    list[str] | None,
    typer.Option(
        "--also", metavar="QUESTION", help="Another wording, or a translation. Can be repeated."
    ),
]
_STALE = {
    "changed": "a sentence that it rests on has changed",
    "removed": "a source is gone",
    "superseded": "a source is superseded",
    "expired": "it has no source, and is six months old",
}


@curate.command()
def pin(
    context: typer.Context,
    url: LinkArgument,
    question: Annotated[str, typer.Option("--for", metavar="QUESTION", help="What it answers.")],
    by: ByOption = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Put a document first for questions like this one."""
    from sunbae.learning import marks

    with _curating(context, home, by) as (services, curator):
        _show_mark(marks.pin(services, curator, url, question), "Pinned", json)
        services.searcher.matcher.load()


@curate.command()
def demote(
    context: typer.Context,
    url: LinkArgument,
    by: ByOption = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Rank a document below its rivals."""
    from sunbae.learning import marks

    with _curating(context, home, by) as (services, curator):
        _show_mark(marks.demote(services, curator, url), "Demoted", json)


@curate.command()
def supersede(
    context: typer.Context,
    old_url: LinkArgument,
    new_url: LinkArgument,
    by: ByOption = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Serve the new document in place of the old one."""
    from sunbae.learning import marks

    with _curating(context, home, by) as (services, curator):
        _show_mark(marks.supersede(services, curator, old_url, new_url), "Superseded", json)


@curate.command()
def clear(
    context: typer.Context, url: LinkArgument, json: JsonOption = False, home: HomeOption = None
) -> None:
    """Remove a document's marks."""
    from sunbae.learning import marks

    with _curating(context, home) as (services, curator):
        count = marks.clear(services, curator, url)
    if json:
        show_json({"cleared": count})
    else:
        show(f"Removed {count} mark{'s' * (count != 1)}.")


@curate.command("list")
def list_marks(context: typer.Context, json: JsonOption = False, home: HomeOption = None) -> None:
    """List the marks."""
    from sunbae.learning import marks

    with _curating(context, home) as (services, curator):
        found, timezone = marks.list_marks(services, curator), services.config.settings.timezone
    if json:
        show_json({"marks": [mark.to_json() for mark in found]})
    elif found:
        rows = [
            (m.mark, m.by, local_time(m.at, timezone)[:10], m.url, m.target_url or m.target)
            for m in found
        ]
        show_table(("mark", "by", "on", "link", "question or successor"), rows)
    else:
        show("Nothing is marked; see `sunbae curate --help`.")


@faq.command()
def add(
    context: typer.Context,
    question: Annotated[str, typer.Argument(help="In Korean or English.")],
    answer: Annotated[str, typer.Option("--answer", metavar="TEXT", help="In Markdown.")],
    source: SourceOption = None,
    also: AlsoOption = None,
    by: ByOption = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Give this answer whenever this question is asked, in any words."""
    from sunbae.learning.verified import add_answer

    with _curating(context, home, by) as (services, curator):
        added = add_answer(services, curator, question, answer, source or (), also=also or ())
        _show_verified(services, added, json)
        services.searcher.matcher.load()


@faq.command()
def confirm(
    context: typer.Context,
    id: IdArgument,
    answer: Annotated[str | None, typer.Option(metavar="TEXT", help="A new text.")] = None,
    source: SourceOption = None,
    also: AlsoOption = None,
    by: ByOption = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Say that an answer holds for its sources as they are now."""
    from sunbae.learning.verified import confirm_answer

    with _curating(context, home, by) as (services, curator):
        _show_verified(services, confirm_answer(services, curator, id, answer, source, also), json)
        services.searcher.matcher.load()


@faq.command()
def remove(
    context: typer.Context, id: IdArgument, json: JsonOption = False, home: HomeOption = None
) -> None:
    """Delete a verified answer."""
    from sunbae.learning.verified import remove_answer

    with _curating(context, home) as (services, curator):
        removed = remove_answer(services, curator, id)
    if json:
        show_json({"id": removed.id})
    else:
        show(f"Removed the answer to “{removed.question}”.")


@faq.command("list")
def list_answers(context: typer.Context, json: JsonOption = False, home: HomeOption = None) -> None:
    """List the verified answers, and say which are stale."""
    from sunbae.learning import verified

    with _curating(context, home) as (services, curator):
        found, timezone = (
            verified.list_answers(services, curator),
            services.config.settings.timezone,
        )
    if json:
        show_json({"answers": [listed.to_json() for listed in found]})
        return
    if not found:
        show("There is no verified answer; see `sunbae faq add --help`.")
    for listed in found:
        answer, day = listed.answer, local_time(listed.answer.verified_at, timezone)[:10]
        show(f"{answer.id}  {' | '.join(answer.wordings)}\n    {one_line(answer.answer)}")
        limit = ", only for the conversation that it came from" * answer.conversation.is_private
        show(f"    Verified by {answer.owner.name} on {day}{limit}.")
        for source in answer.sources:
            show(f"    {source.url}")
        if listed.stale:
            show(
                f"    Stale: {_STALE[listed.stale]}. Check it, then `faq confirm` or `faq remove`."
            )


@handoff.command()
def send(
    context: typer.Context,
    answer_id: Annotated[str, typer.Argument(help="Of a question that a Slack user asked.")],
    to: Annotated[
        str | None, typer.Option(metavar="SLACK_USER_ID", help="Default: the likeliest expert.")
    ] = None,
    text: Annotated[str | None, typer.Option(help="What to send. Default: the question.")] = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Send a question to an expert in Slack, on behalf of its asker."""
    from index.errors import UsageError
    from sunbae.bot.client import SlackClient
    from sunbae.bot.team.handoffs import HandoffMessenger
    from sunbae.learning.handoffs import likeliest_experts

    with open_home(context, home) as services:
        trace = services.journal.trace(answer_id) if answer_id else None
        if trace is None or not trace.summary.user:
            raise UsageError("No Slack user asked such a question; see `sunbae trace --list`.")
        expert = to or next((person.id for person in likeliest_experts(services, trace)), None)
        if expert is None:
            raise UsageError("The index shows nobody who knows this; name someone with --to.")
        messenger = HandoffMessenger(services, SlackClient(services.config))
        sent = messenger.send(trace, expert, text or trace.summary.question)
    if json:
        show_json({"id": sent.id})
    else:
        show(f"Sent {sent.id} to {sent.expert}. `sunbae serve` passes the reply on.")


@handoff.command("list")
def list_handoffs(
    context: typer.Context, json: JsonOption = False, home: HomeOption = None
) -> None:
    """List the questions that were handed to an expert, with the replies."""
    from sunbae.learning.handoffs import handoff_log

    with open_home(context, home) as services:
        found = handoff_log(services).all()
    if json:
        show_json({"handoffs": [one.to_json() for one in found]})
        return
    if not found:
        show("No question has been handed to an expert.")
    for one in found:
        show(f"{one.id}  {one.state}  {one.asker} → {one.expert}")
        for text in filter(None, (one.text, one.reply)):
            show(f"    {one_line(text)}")


@handoff.command()
def verify(
    context: typer.Context,
    id: Annotated[str, typer.Argument(help="Of a hand-off whose state is `offered`.")],
    by: ByOption = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Make an expert's reply a verified answer."""
    from sunbae.learning.handoffs import verify_reply

    with _curating(context, home, by) as (services, curator):
        _show_verified(services, verify_reply(services, curator, id), json)
        services.searcher.matcher.load()


@contextmanager
def _curating(
    context: typer.Context, home: Path | None, by: str | None = None
) -> Iterator[tuple["Services", "Curator"]]:
    from sunbae.learning.curators import Curator

    with open_home(context, home) as services:
        yield services, Curator.operator(services.index.catalog, by)


def _show_mark(mark: "Mark", done: str, json: bool) -> None:
    if json:
        show_json(mark.to_json())
    else:
        show(f"{done} {mark.url}" + (f" with {mark.target_url}" if mark.target_url else ""))


def _show_verified(services: "Services", answer: "VerifiedAnswer", json: bool) -> None:
    """Print the id, or what the answer rests on, so that a wrong source is noticed at once."""
    from index.viewer import Viewer

    if json:
        show_json({"id": answer.id})
        return
    when = "if any of this changes:" if answer.sources else "in six months."
    show(f"Verified {answer.id}. It goes stale {when}")
    for source in answer.sources:
        document = services.view(Viewer.operator()).document(source.document)
        for sentence in source.sentences_in(document) if document else ():
            show(f"    {one_line(sentence.text)}")
