"""Answers from a company's Notion, Slack and code, with a link for every claim."""

import os
from typing import TYPE_CHECKING

from index.errors import SunbaeError, UsageError

if TYPE_CHECKING:
    from sunbae.app import Sunbae

__all__ = ["SunbaeError", "UsageError", "open"]


def open(home: str | os.PathLike[str] | None = None) -> "Sunbae":
    """Open a home: by default `SUNBAE_HOME`, or else the one in the user's data directory."""
    from index.embedding.model_cache import turn_off_telemetry
    from sunbae.app import Sunbae
    from sunbae.home import Home
    from sunbae.services import Services

    turn_off_telemetry()
    return Sunbae(Services(Home.at(home)))
