"""The options that several commands take."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from index.viewer import Viewer
    from sunbae.home import Home
    from sunbae.services import Services

HomeOption = Annotated[
    Path | None,
    typer.Option(
        "--home",
        metavar="DIR",
        help="The folder of the settings and the index. Default: SUNBAE_HOME, or your data folder.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AsOption = Annotated[
    str | None,
    typer.Option("--as", metavar="SLACK_USER_ID", help="See only what this person may see."),
]
DeletionsOption = Annotated[
    bool, typer.Option("--allow-deletions", help="Delete even much of a large source.")
]
ModelOption = Annotated[
    str | None, typer.Option(help="A model of your endpoint, or local, local:NAME or none.")
]
SinceOption = Annotated[
    datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DAY", help="From this day on.")
]
EffortOption = Annotated[
    Literal["low", "medium", "high"] | None, typer.Option(help="How much a question may spend.")
]


def home_of(context: typer.Context, home: Path | None) -> "Home":
    """Return the home that `--home` names, whether it comes before the command or after it."""
    from sunbae.home import Home

    return Home.at(home or context.obj)


def open_home(context: typer.Context, home: Path | None) -> "Services":
    from sunbae.services import Services

    return Services(home_of(context, home))


def viewer_of(services: "Services", as_user: str | None) -> "Viewer":
    """Return the viewer that `--as` names."""
    from sunbae.viewers import viewer_for

    return viewer_for(services.index.catalog, services.config.settings.access, as_user)
