"""`init`: the guided set-up."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from index.deadline import DeadlineExceeded, call_within
from index.errors import SunbaeError
from sunbae.cli.options import HomeOption
from sunbae.cli.terminal import show

if TYPE_CHECKING:
    from ingest.source_kind import SourceKind
    from sunbae.home import Home

# How long `init` waits for a service to say what sort of token it has been given.
_CHECK_SECONDS = 10
_SIGN_IN_GUIDE = """
Sign in with Slack, for the web page (optional)
  1. Under [serve] in the settings, set url to the page's address: https://sunbae.acme.com
  2. Under the Slack app's OAuth & Permissions, add that address with /auth/slack/callback after it
     as a redirect URL.
  3. Its Client ID and Client Secret, under Basic Information, are SLACK_CLIENT_ID and
     SLACK_CLIENT_SECRET."""


def init(
    context: typer.Context,
    notion: Annotated[bool, typer.Option("--notion", help="Add Notion without asking.")] = False,
    slack: Annotated[bool, typer.Option("--slack", help="Add Slack without asking.")] = False,
    guests: Annotated[
        bool, typer.Option("--guests", help="Print a Slack manifest that guests can use.")
    ] = False,
    home: HomeOption = None,
) -> None:
    """Connect Notion and Slack, step by step. Settings that exist are kept."""
    from ingest.sync.kinds import KINDS
    from sunbae.home import Home

    target = Home.at(home or context.obj)
    target.create_settings()
    target.env_file.touch(mode=0o600)
    interactive = sys.stdin.isatty() and not (notion or slack)
    show(f"Settings: {target.settings_file}\nTokens:   {target.env_file}")
    flags = {"notion": notion, "slack": slack}
    for kind in KINDS:
        if kind.setup_guide:
            existing = [
                source for source in target.settings().sources.values() if source.kind == kind.name
            ]
            show(kind.setup_guide(existing, guests or target.settings().access.guests))
            required, *optional = kind.token_variables
            _add_live_source(target, kind.name, required, flags.get(kind.name, False), interactive)
            # A script that sets a home up for the first time may have no network yet.
            if interactive or existing:
                _check_tokens(target, kind)
            for variable in optional if interactive and required in target.environ() else ():
                _ask_token(target, variable)
    show(_SIGN_IN_GUIDE)
    show("\nThen run `sunbae doctor` to check it all, and keep `sunbae serve` running.")


def _check_tokens(home: "Home", kind: "SourceKind[Any]") -> None:
    """Print what is wrong with the token of each source of this kind."""
    environ = home.environ()
    for source in home.settings().sources.values():
        if source.kind == kind.name and source.token_variable in environ:
            try:
                call_within(_CHECK_SECONDS, partial(kind.check_token, source, environ))
            except SunbaeError as error:
                show(f"  {error}")
            except DeadlineExceeded:
                show(
                    f"  {source.token_variable} could not be checked; `sunbae doctor` tries again."
                )


def _ask_token(home: "Home", variable: str) -> None:
    """Ask for a token that is not set yet, and save it in the home's .env."""
    from dotenv import set_key

    if variable not in home.environ():
        question = f"  Paste {variable}, or press Enter to skip"
        if token := typer.prompt(question, default="", show_default=False, hide_input=True).strip():
            set_key(home.env_file, variable, token)


def _add_live_source(
    home: "Home", kind: str, variable: str, wanted: bool, interactive: bool
) -> None:
    """Add a source of this kind if there is none, and it is `wanted` or its token is set."""
    sources = home.settings().sources
    if interactive:
        _ask_token(home, variable)
    has_token = variable in home.environ()
    name = next((name for name, source in sources.items() if source.kind == kind), None)
    if name is None and (wanted or has_token):
        name = f"{kind}-live" if kind in sources else kind
        home.set_source(name, {"kind": kind})
    if name is None:
        show(f"  Not connected: put {variable}=… in the tokens file and run `sunbae init` again.")
    else:
        show(
            f"  Connected as the source {name}"
            + ("." if has_token else f", but {variable} is not set yet.")
        )
