"""`rehearse`, `digest`, and the reports of `inspect --corrections`, `--conflicts` and `--usage`."""

from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import TYPE_CHECKING, Annotated

import typer

from sunbae.cli.options import (
    AsOption,
    HomeOption,
    JsonOption,
    ModelOption,
    SinceOption,
    open_home,
    viewer_of,
)
from sunbae.cli.terminal import local_time, note, one_line, show, show_json, show_table

if TYPE_CHECKING:
    from sunbae.learning.rehearsal import Rehearsal, RehearsedQuestion
    from sunbae.services import Services

# How many of the topics that lack a page are printed.
_SHOWN_TOPICS = 10


def rehearse(
    context: typer.Context,
    channel: Annotated[str, typer.Argument(help="An indexed channel, such as '#help'.")],
    last: Annotated[int, typer.Option(min=1, help="How many questions to answer.")] = 50,
    model: ModelOption = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Answer a channel's past questions from what was written before each. Posts nothing."""
    from sunbae.learning import rehearsal

    done = count(1)

    def report(question: "RehearsedQuestion", total: int) -> None:
        note(f"{next(done)}/{total} {question.answer.status}: {one_line(question.past.text, 70)}")
        if question.answer.notice:
            note(f"    {question.answer.notice}")

    with open_home(context, home) as services:
        result = rehearsal.rehearse(services, channel, last, model, report)
    if json:
        show_json(result.to_json())
    elif result.questions:
        _show_rehearsal(result)
        show(f"\n{rehearsal.NOTICE}")
    else:
        show(f"The index has no question from {channel}.")


def digest(
    context: typer.Context,
    since: SinceOption = None,
    as_user: AsOption = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """List what has been added or edited, by default in the last seven days."""
    from index.filters import parse_filters
    from index.reports.changes import read_changes

    with open_home(context, home) as services:
        timezone = services.config.settings.timezone
        start = parse_filters(timezone=timezone, after=since).after
        start = start or datetime.now(UTC) - timedelta(days=7)
        items = read_changes(services.index.catalog, viewer_of(services, as_user), start)
    if json:
        show_json({"items": list(map(asdict, items))})
    elif items:
        rows = [
            (
                local_time(i.last_edited_time, timezone)[:10],
                i.change,
                i.source,
                one_line(i.title, 60),
                i.url,
            )
            for i in items
        ]
        show_table(("edited", "change", "source", "title", "link"), rows)
    else:
        show(f"Nothing has changed since {start.astimezone(timezone):%Y-%m-%d}.")


def show_corrections(services: "Services", json: bool) -> None:
    """Print the recent answers that a source's change has outdated."""
    from index.viewer import Viewer
    from sunbae.learning.corrections import RECENT, find_corrections

    found = find_corrections(services, Viewer.operator())
    if json:
        show_json({"corrections": [correction.to_json() for correction in found]})
        return
    show(f"Outdated answers of the last {RECENT.days} days: {len(found) or 'none'}.")
    for correction in found:
        day = local_time(correction.asked_at, services.config.settings.timezone)[:10]
        show(f"\n{correction.id[:8]}  {day}  {one_line(correction.question)}\n    {correction.url}")
        show(f"    Was: {correction.was}\n    Now: {correction.now or '(removed)'}")


def show_conflicts(services: "Services", json: bool) -> None:
    """Print the pairs of sentences that disagree on a figure."""
    from index.viewer import Viewer
    from ingest.source import Progress
    from sunbae.cli.progress import ProgressBars
    from sunbae.learning.conflicts import find_conflicts

    with ProgressBars() as bars:

        def advance(done: int, total: int) -> None:
            bars.advance("conflicts", Progress(done=done, total=total, label="sentences"))

        found = find_conflicts(services.searcher, Viewer.operator(), advance)
    if json:
        show_json({"conflicts": [conflict.to_json() for conflict in found]})
        return
    show(f"Pairs of sentences that may disagree on a figure: {len(found) or 'none'}.")
    for conflict in found:
        show()
        for passage in conflict.passages:
            show(f"{passage.text}\n    {passage.title}  {passage.url}")
    if found:
        show("\nEdit a page, or run `sunbae curate supersede OLD_URL NEW_URL`.")


def show_usage(services: "Services", since: datetime | None, json: bool) -> None:
    """Print the counts of questions, outcomes, votes and tokens, and the most cited documents."""
    from index.viewer import Viewer
    from sunbae.reports.usage import read_usage

    usage = read_usage(services, Viewer.operator(), since)
    if json:
        show_json(usage.to_json())
        return
    rows = [(day, *asdict(counts).values()) for day, counts in usage.days.items()]
    headings = [name.replace("_", " ") for name in asdict(usage.totals)]
    show_table(("day", *headings), [*rows, ("all", *asdict(usage.totals).values())])
    if usage.most_cited:
        show()
        rows = [(page.cited, one_line(page.title, 60), page.url) for page in usage.most_cited]
        show_table(("cited", "title", "link"), rows)


def _show_rehearsal(result: "Rehearsal") -> None:
    from agent.tools.answerers import message_body

    for question in result.questions:
        answer, reply = question.answer, question.past.reply
        show(f"{one_line(question.past.text)}\n    {question.past.message.url}")
        text = one_line(answer.answer, 400) if answer.status == "answered" else "(not found)"
        show(f"    Sunbae: {text}")
        for number, hit in enumerate(answer.sources, start=1):
            show(f"        [{number}] {hit.url}")
        name = reply.author.name if reply and reply.author else "Colleagues"
        show(f"    {name}: {one_line(message_body(reply), 400) if reply else '(no reply)'}\n")
    answered, total = result.answered, len(result.questions)
    show(f"If mentioned, it would have answered {answered} of {total} ({answered / total:.0%}).")
    show(f"Listening, it would have taken on {result.sure} ({result.sure / total:.0%}).")
    if not result.sure:
        show("Without a mention it posts only verified answers, and a strong model's checked ones.")
    if result.topics:
        show("\nTopics that lack a page:")
        rows = [(t.asked, one_line(t.questions[0], 100)) for t in result.topics[:_SHOWN_TOPICS]]
        show_table(("asked", "such as"), rows)
