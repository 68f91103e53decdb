"""`trace`, `feedback` and `eval`."""

from dataclasses import asdict
from pathlib import Path
from textwrap import indent, shorten
from typing import Annotated, Any

import typer

from index.errors import SunbaeError
from sunbae.cli.options import (
    AsOption,
    EffortOption,
    HomeOption,
    JsonOption,
    ModelOption,
    open_home,
)
from sunbae.cli.terminal import note, show, show_json, show_table

_LISTED = 20
_SHOWN_LINES = 6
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
    with open_home(context, home) as app:
        recent = app.journal.recent(_LISTED)
        found = None if listing else app.journal.trace(which or "")
    if listing and json:
        show_json({"questions": recent})
    elif listing:
        rows = [(q["id"][:8], q["asked_at"], q["status"], _brief(q["question"])) for q in recent]
        show_table(("id", "asked", "status", "question"), rows)
    elif found is None:
        days = app.settings.agent.keep_days
        raise SunbaeError(
            f"There is no such trace from the last {days} days; see `sunbae trace --list`."
            if which
            else "There is no trace yet; ask a question first."
        )
    elif json:
        show_json(found)
    else:
        _show_trace(found, full)


def feedback(context: typer.Context, json: JsonOption = True, home: HomeOption = None) -> None:
    """Print the questions that were voted on, as JSON Lines for `eval`."""
    from agent.journal.review import feedback_cases

    with open_home(context, home) as app:
        for case in feedback_cases(app.journal):
            show_json(case)


def eval(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="JSON Lines of question, sources and words.")],
    plan: Annotated[bool, typer.Option("--plan", help="Plan and execute.")] = False,
    effort: EffortOption = None,
    model: ModelOption = None,
    as_user: AsOption = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Score retrieval and answers on a file of questions."""
    from agent.answering.agent import AskOptions
    from sunbae.reports import evaluation

    cases, scores = evaluation.read_cases(file), []
    with open_home(context, home) as app:
        who = app.viewer(as_user)
        for number, case in enumerate(cases, start=1):
            options = AskOptions(
                viewer=who,
                models=app.models(model),
                effort=effort,
                plan=plan,
                history=case.history,
                origin="eval",
            )
            answer = app.agent.ask(case.question, options)
            scores.append(score := evaluation.score(case, answer, app.index, who))
            faults = [fault for name, fault in _FAULTS.items() if getattr(score, name) is False]
            note(f"{number}/{len(cases)} {', '.join(faults) or 'right'}: {_brief(case.question)}")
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


def _show_trace(trace: dict[str, Any], full: bool) -> None:
    usage = trace["usage"]
    about = (trace[name] for name in ("id", "asked_at", "origin", "user", "thread"))
    show(f"{trace['question']}\n{'  '.join(filter(None, about))}")
    for span in trace["spans"]:
        details = ", ".join(f"{name} {value}" for name, value in span["details"].items())
        show(f"\n{span['kind']} {span['name']}  {span['seconds']:.2f} s  {details}".rstrip())
        texts = [span["input"] if full or span["kind"] != "model" else "", span["output"]]
        for mark, text in zip(("  > ", "  < ", "  ! "), (*texts, span["error"]), strict=True):
            lines = (text or "").splitlines()
            if not full and len(lines) > _SHOWN_LINES:
                lines[_SHOWN_LINES:] = [f"… {len(lines) - _SHOWN_LINES} more lines; see --full"]
            if lines:
                show(indent("\n".join(lines), mark))
    tokens = usage["prompt_tokens"] + usage["completion_tokens"]
    show(
        f"\n{trace['status']} ({trace['mode']}): {usage['calls']} calls, {tokens:,} tokens, "
        f"{usage['seconds']} s"
    )
    show("\n".join(filter(None, (trace["notice"], trace["answer"]))))
    for number, hit in enumerate(trace["sources"], start=1):
        show(f"[{number}] {hit['title']}  {hit['url']}")
    for vote in trace["feedback"]:
        show(f"{vote['user']} voted {'up' if vote['good'] else 'down'}. {vote['reason']}".rstrip())


def _brief(text: str) -> str:
    return shorten(text, 70, placeholder="…")
