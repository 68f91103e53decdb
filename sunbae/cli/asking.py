"""`ask` and `chat`."""

import json as jsonlib
import re
import sys
import uuid
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from index.errors import SunbaeError, UsageError
from sunbae.cli.options import (
    AsOption,
    EffortOption,
    HomeOption,
    JsonOption,
    ModelOption,
    open_home,
    viewer_of,
)
from sunbae.cli.terminal import input_lines, note, printable, prompt_line, show, show_json

if TYPE_CHECKING:
    from agent.answer import Answer, Stage, Step

ThreadOption = Annotated[str | None, typer.Option(help="Go on with the conversation of this name.")]
PlanOption = Annotated[bool, typer.Option("--plan", help="Show a plan first, to approve or edit.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Approve every plan.")]


def ask(
    context: typer.Context,
    question: Annotated[
        str | None, typer.Argument(help="In Korean or English; - reads one a line.")
    ] = None,
    thread: ThreadOption = None,
    plan: PlanOption = False,
    yes: YesOption = False,
    plan_only: Annotated[
        bool, typer.Option("--plan-only", help="Print the plan as JSON, and run nothing.")
    ] = False,
    plan_file: Annotated[Path | None, typer.Option(help="Run the plan in this JSON file.")] = None,
    effort: EffortOption = None,
    model: ModelOption = None,
    as_user: AsOption = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Answer a question, with a link for every claim."""
    from sunbae.cli.plans import TerminalApproval, read_plan_file

    given = read_plan_file(plan_file) if plan_file else None
    question = question or (given or {}).get("question")
    if not isinstance(question, str):
        raise UsageError('There is no question; give one, as in `sunbae ask "Where do I park?"`.')
    if plan_only and given:
        raise UsageError("--plan-only writes a plan and --plan-file runs one; give one of them.")
    if question == "-" and (plan or given) and not (yes or plan_only):
        raise UsageError("Standard input holds the questions, so it cannot approve; add --yes.")
    with open_home(context, home) as services:
        if plan_only and services.config.models(model) is None:
            raise UsageError("A plan needs a chat model; set [llm], or give --model.")
        viewer = viewer_of(services, as_user)
        for line in input_lines(question):
            answer = services.ask(
                line,
                viewer=viewer,
                origin="python",
                model=model,
                on_step=(lambda step: None) if plan_only else _show_step,
                on_stage=_show_stage,
                thread=None if plan_only else thread,
                effort=effort,
                plan=given or plan or plan_only,
                approve=(lambda plan: False)
                if plan_only
                else TerminalApproval(services.agent, viewer, yes),
            )
            if not plan_only:
                _show_answer(answer, json)
            elif answer.plans:
                show_json({"question": line, **answer.plans[0].to_json()})
            else:
                raise SunbaeError(answer.notice)


def chat(
    context: typer.Context,
    thread: ThreadOption = None,
    plan: PlanOption = False,
    yes: YesOption = False,
    effort: EffortOption = None,
    model: ModelOption = None,
    as_user: AsOption = None,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Ask one question after another, in a conversation that is remembered."""
    from sunbae.cli.plans import TerminalApproval

    thread = thread or f"chat-{uuid.uuid4().hex[:8]}"
    with open_home(context, home) as services:
        # Fail now, and not at the first question, if the user, the index or the model is wrong.
        viewer = viewer_of(services, as_user)
        services.view(viewer).check_query("")
        services.config.models(model)
        note(f"End with Ctrl-D or /exit. To come back: sunbae chat --thread {thread}")
        while (line := prompt_line("\n> ")) not in (None, "/exit"):
            if not line:
                continue
            try:
                approve = TerminalApproval(services.agent, viewer, yes)
                answer = services.ask(
                    line,
                    on_step=_show_step,
                    on_stage=_show_stage,
                    thread=thread,
                    plan=plan,
                    approve=approve,
                    viewer=viewer,
                    origin="python",
                    model=model,
                    effort=effort,
                )
            except SunbaeError as error:
                note(str(error))
            else:
                _show_answer(answer, json)


def _show_step(step: "Step") -> None:
    args = jsonlib.dumps(step.args, ensure_ascii=False)
    note(f"→ {step.tool} {args}\n  {step.observation.splitlines()[0]}")


def _show_stage(stage: "Stage") -> None:
    # Searching is shown by its steps.
    if text := {"writing": "Writing…", "checking": "Checking it against the sources…"}.get(stage):
        note(text)


def _show_answer(answer: "Answer", json: bool) -> None:
    if answer.model_notice:
        note(f"{answer.model_notice} Using quotes instead.")
    if answer.is_unjudged:
        note("No model checked this answer. Only its figures, commands and links were checked.")
    if json:
        show_json(answer.to_json())
        return
    show()
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(printable(answer.answer)))
    else:
        show(re.sub(r"\\(?=[\[(<*:])", "", answer.answer))
    if answer.sources:
        show()
    for number, hit in enumerate(answer.sources, start=1):
        show(f"[{number}] {hit.title}\n    {hit.url}")
    if answer.people:
        show(f"You could ask: {', '.join(person.name for person in answer.people)}")
    for hit in answer.nearest:
        show(f"Closest: {hit.title}\n    {hit.url}")
