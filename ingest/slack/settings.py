"""The settings of the two Slack sources."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from ingest.source_settings import SourceSettings

# The variable that holds the app-level token, with which the bot connects over Socket Mode.
APP_TOKEN = "SLACK_APP_TOKEN"


def _web_address(text: str) -> str:
    text = text.strip()
    parts = urlsplit(text if "://" in text else f"https://{text}")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("write a web address, such as https://acme.slack.com")
    return parts.geturl()


WebAddress = Annotated[str, AfterValidator(_web_address)]


class ChannelSettings(SourceSettings):
    """Which channels to index, by name or id. `channels` and `exclude` also take globs."""

    channels: tuple[str, ...] = ("*",)
    exclude: tuple[str, ...] = ()
    private_channels: tuple[str, ...] = ()
    bots: bool = True


class SlackSettings(ChannelSettings):
    kind: Literal["slack"] = "slack"
    token_env: str = "SLACK_BOT_TOKEN"
    base_url: WebAddress = "https://slack.com/api/"
    # If set, the rate for every API method, in place of the limit of its tier.
    requests_per_minute: float | None = Field(default=None, gt=0)
    since: date | None = None
    # Whether the app joins the chosen public channels by itself.
    join: bool = False
    # The most threads that one sync reads again to find edited replies.
    reread: int = Field(default=200, ge=0)


class SlackExportSettings(ChannelSettings):
    kind: Literal["slack-export"] = "slack-export"
    path: Path
    workspace_url: WebAddress | None = None
