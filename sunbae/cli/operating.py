"""`serve`, `mcp`, `doctor`, `backup`, `restore`, `remove`, `forget` and `lift`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from sunbae.cli.options import AsOption, HomeOption, JsonOption, open_home, viewer_of
from sunbae.cli.syncing import show_scheduled, stop_on_signal
from sunbae.cli.terminal import note, show, show_json

_ERASING = "Deleting, and rewriting the files that held it."


def serve(
    context: typer.Context,
    host: Annotated[str | None, typer.Option(help="The address to listen on.")] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Default: 8765.")] = None,
    home: HomeOption = None,
) -> None:
    """Run the schedule, the Slack bot, the web page and the HTTP API."""
    with open_home(context, home) as services, stop_on_signal() as stop:
        from sunbae.serve import server

        settings = services.config.settings.serve
        server.serve(
            services,
            host or settings.host,
            settings.port if port is None else port,
            stop,
            show_scheduled,
        )


def mcp(context: typer.Context, as_user: AsOption = None, home: HomeOption = None) -> None:
    """Offer the tools to an editor or assistant, over standard input and output."""
    from sunbae.mcp.server import serve_mcp

    with open_home(context, home) as services:
        serve_mcp(services, viewer_of(services, as_user))


def doctor(
    context: typer.Context,
    live: Annotated[
        bool, typer.Option("--live", help="Try each service's calls, for a bug report.")
    ] = False,
    json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Check the tokens, scopes, models, disk and index."""
    from sunbae.admin.doctor import diagnose
    from sunbae.admin.live_check import check_live

    checks = []
    with open_home(context, home) as services:
        config, index = services.config, services.index
        found = check_live(config, index) if live else diagnose(config, index, services.journal)
        for check in found:
            checks.append(check)
            if not json:
                show(f"{check.outcome:8}{check.name}: {check.detail}")
    if json:
        show_json({"checks": list(map(asdict, checks))})
    raise typer.Exit(any(check.outcome == "failed" for check in checks))


def backup(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    home: HomeOption = None,
) -> None:
    """Copy the catalog, the journal and the settings, even during a sync."""
    from sunbae.admin.backup import back_up

    with open_home(context, home) as services:
        back_up(services.config.home, services.index.catalog, services.journal, folder)
    show(f"Backed up to {folder}, without the tokens.")


def restore(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="A folder that `backup` wrote.")],
    home: HomeOption = None,
) -> None:
    """Put a backup into a new home, and rebuild Chroma from it."""
    from sunbae.admin.backup import restore
    from sunbae.home import Home

    target = Home.at(home or context.obj)
    with stop_on_signal() as stop:
        restore(target, folder, stop)
    show(f"Restored into {target.folder}. Put the tokens back, and run `sunbae sync`.")


def remove(
    context: typer.Context,
    source: Annotated[str, typer.Argument(help="The source's name.")],
    home: HomeOption = None,
) -> None:
    """Delete a source from the settings, the index and the journal."""
    from index.reports.access_faults import unlisted_limits
    from sunbae.admin import erase
    from sunbae.learning.curators import Curator
    from sunbae.learning.verified import list_answers

    with open_home(context, home) as services:
        note(_ERASING)
        count = erase.remove(services, source)
        for fault in unlisted_limits(services.index.catalog):
            if fault.source == source:
                note(fault.detail)
        answers = list_answers(services, Curator.operator(services.index.catalog))
        if any(listed.stale == "removed" for listed in answers):
            note(
                "Verified answers that rest on it are kept, but not served; see `sunbae faq list`."
            )
    show(f"Removed {source} and its {count:,} document{'s' * (count != 1)}.")


def forget(
    context: typer.Context,
    url: Annotated[str, typer.Argument(help="A document's link or id.")],
    subpages: Annotated[bool, typer.Option("--subpages", help="Also all pages below it.")] = False,
    home: HomeOption = None,
) -> None:
    """Delete one document from the index and the journal, and keep it out for good."""
    from sunbae.admin import erase

    with open_home(context, home) as services:
        note(_ERASING)
        erase.forget(services, url, subpages)
    show("Forgotten. No sync will bring it back; backups made before now still hold it.")


def lift(
    context: typer.Context,
    source: Annotated[str, typer.Argument(help="The source's name.")],
    url: Annotated[str, typer.Argument(help="A page's link, for a limit in `root_readers`.")] = "",
    home: HomeOption = None,
) -> None:
    """End a limit that has been taken out of the settings."""
    from ingest.sync.access_rules import lift_limit

    with open_home(context, home) as services:
        lift_limit(services.index.catalog, services.config.settings.sources, source, url)
    show(f"Lifted the limit on {url or source}.")
