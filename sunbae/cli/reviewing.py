"""`trace`, `feedback` and `eval`."""

from dataclasses import asdict
from datetime import tzinfo
from pathlib import Path
from textwrap import indent, shorten
from typing import TYPE_CHECKING, Annotated

import typer

from index.errors import SunbaeError, UsageError
from sunbae.cli.options import (
    AsOption,
    EffortOption,
    HomeOption,
    JsonOption,
    ModelOption,
    home_of,
    open_home,
    viewer_of,
)
from sunbae.cli.terminal import local_time, note, show, show_json, show_table

if TYPE_CHECKING:
    from agent.journal.traces import StoredTrace
    from sunbae.configuration import Configuration

# How many questions `trace --list` shows.
_LISTED_QUESTIONS = 20
# Without --full, how many lines are shown of each span's input, output and error.
_SHOWN_LINES = 6
# What `eval` prints for each check that fails.
_FAULTS = {
    "answered": "not answered",
    "declined": "not declined",
    "right_source": "wrong source",
    "has_words": "words missing",
}


def trace(
    context: typer.Context,
    which: Annotated[
        str | None,
        typer.Argument(help="An answer's id or its start, or its Slack link. Default: the latest."),
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the latest questions.")] = False,
    full: Annotated[bool, typer.Option("--full", help="Show prompts and whole results.")] = False,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Show how a question was answered."""
    with open_home(context, home) as services:
        recent = services.journal.recent(_LISTED_QUESTIONS)
        found = None if listing else services.journal.trace(which or "")
    timezone = services.config.settings.timezone
    if listing and json:
        show_json({"questions": list(map(asdict, recent))})
    elif listing:
        rows = [
            (q.id[:8], local_time(q.asked_at, timezone), q.status, _shorten(q.question))
            for q in recent
        ]
        show_table(("id", "asked", "status", "question"), rows)
    elif found is None:
        days = services.config.settings.agent.keep_days
        raise SunbaeError(
            f"There is no such trace from the last {days} days; see `sunbae trace --list`."
            if which
            else "There is no trace yet; ask a question first."
        )
    elif json:
        show_json(found.to_json())
    else:
        _show_trace(found, timezone, full)


def feedback(context: typer.Context, json: JsonOption = True, home: HomeOption = None) -> None:
    """Print the questions that were voted on, as JSON Lines for `eval`."""
    from agent.journal.review import feedback_cases

    with open_home(context, home) as services:
        for case in feedback_cases(services.journal):
            show_json(case)


def eval(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(help="JSON Lines of question, sources and words.")
    ] = None,
    claims: Annotated[
        Path | None, typer.Option(help="Check this file's answers against its evidence instead.")
    ] = None,
    plan: Annotated[bool, typer.Option("--plan", help="Plan and execute.")] = False,
    effort: EffortOption = None,
    model: ModelOption = None,
    as_user: AsOption = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Score retrieval and answers on a file of questions."""
    from sunbae.configuration import Configuration
    from sunbae.reports import evaluation

    if claims and not file:
        _eval_claims(claims, Configuration(home_of(context, home)), model, json)
        return
    if claims or not file:
        raise UsageError("Give a file of questions, or --claims with a file of answers.")
    cases, scores = evaluation.read_cases(file), []
    with open_home(context, home) as services:
        viewer = viewer_of(services, as_user)
        for number, case in enumerate(cases, start=1):
            answer = services.ask(
                case.question,
                viewer=viewer,
                origin="eval",
                model=model,
                effort=effort,
                plan=plan,
                history=case.history,
            )
            scores.append(score := evaluation.score(case, answer, services.view(viewer)))
            faults = [fault for name, fault in _FAULTS.items() if getattr(score, name) is False]
            note(f"{number}/{len(cases)} {', '.join(faults) or 'right'}: {_shorten(case.question)}")
            if answer.notice:
                note(f"    {answer.notice}")
    totals = evaluation.summary(scores)
    if json:
        show_json({"summary": totals, "questions": list(map(asdict, scores))})
        return
    rows = []
    for name in evaluation.CHECKS:
        if judged := [v for score in scores if (v := getattr(score, name)) is not None]:
            rows.append((name.replace("_", " "), f"{totals[name]:.0%}", sum(judged), len(judged)))
    show_table(("check", "share", "passed", "of"), rows)
    show("\nA question took " + ", ".join(f"{totals[n]:,.1f} {n}" for n in evaluation.COSTS) + ".")


def _eval_claims(file: Path, config: "Configuration", model: str | None, json: bool) -> None:
    from agent.llm.providers import choose_judge
    from sunbae.reports import claims

    cases, results = claims.read_claim_cases(file), []
    settings = config.settings
    judge_model = choose_judge(settings.llm, config.environ, model)
    judge = claims.judge_of(judge_model, settings.agent.max_seconds) if judge_model else None
    for case in cases:
        results.append(result := claims.check_case(case, judge))
        if json:
            show_json({"id": case.id, "delivered": result.delivered})
        else:
            outcome = {True: "right", False: "wrong", None: "checked"}[result.is_right]
            show(f"{case.id} {outcome}: {_shorten(result.delivered) or '(nothing)'}")
    for name, met, of in claims.summarize_claims(results):
        note(f"{name}: {met} of {of} ({met / of:.0%})")


def _show_trace(trace: "StoredTrace", timezone: tzinfo | None, full: bool) -> None:
    asked, usage = trace.summary, trace.usage
    about = (asked.id, local_time(asked.asked_at, timezone), asked.origin, asked.user, asked.thread)
    show(f"{asked.question}\n{'  '.join(filter(None, about))}")
    for span in trace.spans:
        details = ", ".join(f"{name} {value}" for name, value in span.details.items())
        show(f"\n{span.kind} {span.name}  {span.seconds:.2f} s  {details}".rstrip())
        texts = (span.input if full or span.kind != "model" else "", span.output, span.error)
        for mark, text in zip(("  > ", "  < ", "  ! "), texts, strict=True):
            lines = (text or "").splitlines()
            if not full and len(lines) > _SHOWN_LINES:
                lines[_SHOWN_LINES:] = [f"… {len(lines) - _SHOWN_LINES} more lines; see --full"]
            if lines:
                show(indent("\n".join(lines), mark))
    tokens = usage.prompt_tokens + usage.completion_tokens
    cost = f"{usage.calls} calls, {tokens:,} tokens, {usage.seconds} s"
    show(f"\n{asked.status} ({trace.mode}): {cost}")
    show("\n".join(filter(None, (trace.notice, trace.text))))
    for number, (title, url) in enumerate(trace.sources, start=1):
        show(f"[{number}] {title}  {url}")
    for vote in trace.feedback:
        show(f"{vote.user} voted {'up' if vote.good else 'down'}. {vote.reason}".rstrip())


def _shorten(text: str) -> str:
    return shorten(text, 70, placeholder="…")
