"""`sunbae.toml`: the settings of all packages, and readable errors for invalid ones."""

import tomllib
from datetime import tzinfo
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError, field_validator
from pydantic_core import ErrorDetails

from agent.settings import AgentSettings, LlmSettings
from index.errors import UsageError, suggestion
from index.settings import ChromaSettings, EmbeddingSettings, SearchSettings, StrictSettings
from ingest.slack.settings import SlackSettings
from ingest.sync.kinds import KINDS
from ingest.sync.settings import AnySourceSettings, MaskingSettings, SyncSettings
from scheduler import ScheduleSettings, check_cron

# The environment variable that holds the access token for the web page and the API.
ACCESS_TOKEN = "SUNBAE_ACCESS_TOKEN"
# The Slack app's own credentials, with which people sign in on the page.
CLIENT_ID, CLIENT_SECRET = "SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET"
SOURCE_NAME = r"^\w[\w .-]{0,63}$"
NAME_RULE = "a source's name takes up to 64 letters, digits, spaces, dots and dashes"


class AccessSettings(StrictSettings):
    """Whether the bot answers guests, and in channels shared with other organisations."""

    guests: bool = False
    external_channels: bool = False


class ServeSettings(StrictSettings):
    """The web server's address, and the limits of the question queue."""

    host: str = "127.0.0.1"
    port: int = Field(default=8765, ge=0, le=65535)
    # The address at which colleagues open the page, and to which Slack sends them back.
    url: str | None = None
    # Other host names by which the page is reached, such as a proxy's.
    hosts: tuple[str, ...] = ()
    # How many questions are worked on at once.
    workers: int = Field(default=3, ge=1)
    # The limit for each Slack user, and for each web client's address.
    questions_per_minute: int = Field(default=30, ge=1)

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        is_plain = parts.hostname and parts.port != 0 and not set("?#@ ") & set(url or "")
        if url is not None and not (parts.scheme in ("http", "https") and is_plain):
            raise ValueError("write the page's address, such as https://sunbae.acme.com")
        return url and url.rstrip("/")

    @property
    def host_names(self) -> tuple[str, ...]:
        """The names in `hosts` and in `url`."""
        return tuple(filter(None, (*self.hosts, urlsplit(self.url or "").hostname)))


class BotSettings(StrictSettings):
    """How the Slack bot behaves."""

    # Plan every question, and not only those that start with "plan:".
    plan: bool = False
    # The channel to suggest when nothing was found and there is no person to suggest.
    ask_in: str | None = None
    # The questions that the app suggests to someone who opens it.
    prompts: tuple[str, ...] = Field(default=(), max_length=4)
    # The channels in which it answers without a mention, when it is sure.
    listen: tuple[str, ...] = ()
    # Post in a thread when a sync has outdated the answer there.
    corrections: bool = False
    corrections_per_day: int = Field(default=10, ge=0)
    # The people and channels that may mark documents and verify answers, written as `readers` are.
    curators: tuple[str, ...] = ()
    # How many questions a day can be handed to one expert.
    handoffs_per_day: int = Field(default=3, ge=0)


class DigestSettings(StrictSettings):
    """Where and when to post what has changed. Without a channel nothing is posted."""

    channel: str | None = None
    cron: str = "0 9 * * 1"

    @field_validator("cron")
    @classmethod
    def _check_cron(cls, cron: str) -> str:
        return check_cron(cron)


class AlertSettings(StrictSettings):
    """Where to report a sync that has failed or is overdue."""

    channel: str | None = None
    # The environment variable that holds the webhook's URL, since the URL is a secret.
    webhook_env: str = "SUNBAE_ALERT_WEBHOOK"


class Settings(StrictSettings):
    """The whole of `sunbae.toml`, with one field for each table."""

    sources: dict[Annotated[str, Field(pattern=SOURCE_NAME)], AnySourceSettings] = Field(default={})
    llm: LlmSettings = LlmSettings()
    agent: AgentSettings = AgentSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    embedding: EmbeddingSettings = EmbeddingSettings()
    search: SearchSettings = SearchSettings()
    chroma: ChromaSettings = ChromaSettings()
    masking: MaskingSettings = MaskingSettings()
    sync: SyncSettings = SyncSettings()
    access: AccessSettings = AccessSettings()
    serve: ServeSettings = ServeSettings()
    bot: BotSettings = BotSettings()
    alerts: AlertSettings = AlertSettings()
    digest: DigestSettings = DigestSettings()

    @property
    def timezone(self) -> tzinfo | None:
        """The company's time zone, or None for this machine's."""
        return self.schedule.zone if self.schedule.timezone else None

    def live_slack_source(self) -> tuple[str | None, SlackSettings]:
        """Return the first live Slack source's name and settings. The bot uses its token."""
        live = ((name, s) for name, s in self.sources.items() if isinstance(s, SlackSettings))
        return next(live, (None, SlackSettings()))

    def schedule_of(self, source: str) -> ScheduleSettings:
        """Return `[schedule]`, with the source's own cron line if it has one."""
        cron = self.sources[source].cron
        shared = self.schedule.model_dump(exclude_none=True)
        return ScheduleSettings(**shared | {"cron": cron}) if cron else self.schedule


def parse_settings(text: str, file: Path) -> Settings:
    """Parse and validate a settings file's text, resolving paths from the file's folder."""
    try:
        raw = tomllib.loads(text)
        settings = Settings.model_validate(raw)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{file} is not valid TOML: {error}; correct that line.") from None
    except ValidationError as error:
        # A misspelt key is reported as both unknown and missing. Prefer "unknown", which helps
        # more.
        first = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
        raise UsageError(f"{file}: {_explain_error(first)}") from None
    for name in settings.sources:
        try:
            settings.schedule_of(name)
        except ValidationError as error:
            cause = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise UsageError(f"{file}: sources.{name}.cron is wrong: {cause}.") from None
    sources = {name: source.relative_to(file.parent) for name, source in settings.sources.items()}
    return settings.model_copy(update={"sources": sources})


def _settings_by_kind() -> dict[str, type[BaseModel]]:
    return {kind.name: kind.settings for kind in KINDS}


def _explain_error(error: ErrorDetails) -> str:
    """Return one sentence that names the invalid setting and says how to correct it."""
    key_path = [str(part) for part in error["loc"]]
    model: Any = Settings
    if key_path[0] == "sources" and len(key_path) > 2:
        model = _settings_by_kind().get(key_path.pop(2))
    else:
        for table in key_path[:-1]:
            inner = getattr(model, "model_fields", {}).get(table)
            model = inner.annotation if inner else model
    key = ".".join(key_path)
    match error["type"]:
        case "extra_forbidden" if key_path[-1].endswith(("token", "key")):
            return f"{key} is not a setting; put secrets in the environment or in .env."
        case "extra_forbidden":
            return f"{key} is not a setting; {suggestion(key_path[-1], model.model_fields)}"
        case "union_tag_invalid":
            kind = str(error["ctx"]["tag"])
            return f"{key} has the unknown kind {kind}; {suggestion(kind, _settings_by_kind())}"
        case "union_tag_not_found":
            return f"{key} has no kind; set kind to one of {', '.join(_settings_by_kind())}."
        case "missing":
            return f"{key} is missing; add it."
        case "string_pattern_mismatch" if model is None:
            return f"{key} is wrong: {NAME_RULE}."
        case "string_pattern_mismatch":
            return f"{key} is wrong: write an address that starts with http:// or https://."
        case "tuple_type":
            return f'{key} is wrong: write a list, such as ["one", "two"].'
        case "model_type" | "model_attributes_type" | "dict_type":
            return f"{key} is wrong: write it as a table, under a heading such as [{key}]."
    message = error["msg"].removeprefix("Value error, ")
    return f"{key} is wrong: {message[0].lower()}{message[1:]}."
