"""`init`: the guided set-up."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from sunbae.cli.options import HomeOption
from sunbae.cli.terminal import show

if TYPE_CHECKING:
    from sunbae.home import Home

_NOTION = """
Notion
  1. Create an internal integration at https://www.notion.so/profile/integrations, with the
     capabilities Read content, Read comments and Read user information.
  2. Connect it to the top pages to index (a page's ··· menu, Connections).
  3. Its secret is NOTION_TOKEN."""

_SLACK = """
Slack
  1. At https://api.slack.com/apps choose Create New App, From a manifest, and paste this:

{manifest}

  2. Install the app, and invite it to the channels to index: /invite @Sunbae
  3. Its Bot User OAuth Token is SLACK_BOT_TOKEN.
  4. For the bot, create an app-level token with the scope connections:write, under Basic
     Information. That is SLACK_APP_TOKEN.
  Slack's rate limits make years of history take many hours. It is far quicker to export the
  workspace and `sunbae add` the export first; the live sync then fetches only what has changed."""


def init(
    context: typer.Context,
    notion: Annotated[bool, typer.Option("--notion", help="Add Notion without asking.")] = False,
    slack: Annotated[bool, typer.Option("--slack", help="Add Slack without asking.")] = False,
    home: HomeOption = None,
) -> None:
    """Connect Notion and Slack, step by step. Settings that exist are kept."""
    from ingest.slack.manifest import manifest
    from sunbae.home import Home

    place = Home.at(home or context.obj)
    place.create_settings()
    place.env_file.touch(mode=0o600)
    asking = sys.stdin.isatty() and not (notion or slack)
    show(f"Settings: {place.settings_file}\nTokens:   {place.env_file}")
    show(_NOTION)
    _connect(place, "notion", "NOTION_TOKEN", notion, asking)
    joins = any(getattr(source, "join", False) for source in place.settings().sources.values())
    show(_SLACK.format(manifest=json.dumps(manifest(join=joins), indent=2)))
    _connect(place, "slack", "SLACK_BOT_TOKEN", slack, asking)
    if asking and "SLACK_BOT_TOKEN" in place.environ():
        _ask_token(place, "SLACK_APP_TOKEN")
    show("\nThen run `sunbae doctor` to check it all, and keep `sunbae serve` running.")


def _ask_token(home: "Home", variable: str) -> None:
    from dotenv import set_key

    if variable not in home.environ():
        question = f"  Paste {variable}, or press Enter to skip"
        if token := typer.prompt(question, default="", show_default=False, hide_input=True).strip():
            set_key(home.env_file, variable, token)


def _connect(home: "Home", kind: str, variable: str, wanted: bool, asking: bool) -> None:
    sources = home.settings().sources
    if asking:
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
