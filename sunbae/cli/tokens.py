"""`token create`, `token list` and `token revoke`."""

from contextlib import closing
from dataclasses import asdict
from typing import Annotated

import typer

from sunbae.cli.options import HomeOption, JsonOption, home_of, open_home, viewer_of
from sunbae.cli.terminal import local_time, note, show, show_json, show_table

token = typer.Typer(
    name="token",
    help="Personal tokens for the API, MCP and the web page.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@token.command()
def create(
    context: typer.Context,
    user: Annotated[str, typer.Argument(metavar="SLACK_USER_ID", help="Whose token it is.")],
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Make a token that reads what this person sees in a direct message."""
    from sunbae.identity.credentials import CredentialStore

    with open_home(context, home) as services:
        viewer_of(services, user)
        with closing(CredentialStore(services.config.home)) as credentials:
            id, secret = credentials.create_token(user)
    if json:
        show_json({"id": id, "token": secret})
    else:
        note(f"This token is shown only now. `sunbae token revoke {id}` ends it.")
        show(secret)


@token.command("list")
def list_tokens(context: typer.Context, json: JsonOption = False, home: HomeOption = None) -> None:
    """List the tokens that have not been revoked."""
    from sunbae.identity.credentials import CredentialStore

    target = home_of(context, home)
    with closing(CredentialStore(target)) as credentials:
        tokens = credentials.tokens()
    if json:
        show_json({"tokens": list(map(asdict, tokens))})
    elif not tokens:
        show("There are no tokens; `sunbae token create SLACK_USER_ID` makes one.")
    else:
        zone = target.settings().timezone
        rows = [
            (own.id, own.user, *(local_time(time, zone) if time else "never" for time in times))
            for own in tokens
            for times in [(own.created_at, own.last_used_at)]
        ]
        show_table(("id", "user", "created", "last used"), rows)


@token.command()
def revoke(
    context: typer.Context,
    id: Annotated[str, typer.Argument(help="The token's id, from `token list`.")],
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """End a token at once, and the browser sessions that it opened."""
    from sunbae.identity.credentials import CredentialStore

    with closing(CredentialStore(home_of(context, home))) as credentials:
        credentials.revoke_token(id)
    if json:
        show_json({"id": id})
    else:
        show(f"Revoked {id}.")
