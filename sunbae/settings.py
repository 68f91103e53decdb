"""`sunbae.toml`: every package's settings together, and a plain sentence for a wrong one."""

import tomllib
from datetime import tzinfo
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails

from agent.settings import AgentSettings, LlmSettings
from index.errors import UsageError, suggestion
from index.settings import ChromaSettings, EmbeddingSettings, SearchSettings, StrictSettings
from ingest.slack.settings import SlackSettings
from ingest.sync.kinds import KINDS
from ingest.sync.settings import AnySourceSettings, MaskingSettings, SyncSettings
from scheduler import ScheduleSettings

# The variable that holds the token which the web page and the API ask for.
ACCESS_TOKEN = "SUNBAE_ACCESS_TOKEN"
SOURCE_NAME = r"^\w[\w .-]{0,63}$"
NAME_RULE = "a source's name takes up to 64 letters, digits, spaces, dots and dashes"


class AccessSettings(StrictSettings):
    guests: bool = False
    external_channels: bool = False


class ServeSettings(StrictSettings):
    host: str = "127.0.0.1"
    port: int = Field(default=8765, ge=0, le=65535)
    # Other names by which the page is reached, such as a proxy's.
    hosts: tuple[str, ...] = ()
    # How many questions are worked on at once.
    workers: int = Field(default=3, ge=1)
    questions_per_minute: int = Field(default=30, ge=1)


class BotSettings(StrictSettings):
    # Plan every question, and not only those that start with "plan:".
    plan: bool = False
    # The channel to suggest when nobody in particular knows.
    ask_in: str | None = None
    prompts: tuple[str, ...] = Field(default=(), max_length=4)


class AlertSettings(StrictSettings):
    channel: str | None = None
    # The variable that holds a webhook's address, which is a secret.
    webhook_env: str = "SUNBAE_ALERT_WEBHOOK"


class Settings(StrictSettings):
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

    @property
    def timezone(self) -> tzinfo | None:
        """The company's time zone, or None for this machine's."""
        return self.schedule.zone if self.schedule.timezone else None

    def workspace(self) -> tuple[str | None, SlackSettings]:
        """Return the first live Slack source's name and settings. The bot uses its token."""
        live = ((name, s) for name, s in self.sources.items() if isinstance(s, SlackSettings))
        return next(live, (None, SlackSettings()))

    def schedule_of(self, source: str) -> ScheduleSettings:
        """Return `[schedule]`, with the source's own cron line if it has one."""
        cron = self.sources[source].cron
        shared = self.schedule.model_dump(exclude_none=True)
        return ScheduleSettings(**shared | {"cron": cron}) if cron else self.schedule


def parse_settings(text: str, file: Path) -> Settings:
    """Paths in the text count from the file's folder."""
    try:
        raw = tomllib.loads(text)
        settings = Settings.model_validate(raw)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{file} is not valid TOML: {error}; correct that line.") from None
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling says more.
        first = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
        raise UsageError(f"{file}: {_explain(first)}") from None
    for name in settings.sources:
        try:
            settings.schedule_of(name)
        except ValidationError as error:
            cause = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise UsageError(f"{file}: sources.{name}.cron is wrong: {cause}.") from None
    sources = {name: source.relative_to(file.parent) for name, source in settings.sources.items()}
    return settings.model_copy(update={"sources": sources})


def _kinds() -> dict[str, type[BaseModel]]:
    return {kind.name: kind.settings for kind in KINDS}


def _explain(error: ErrorDetails) -> str:
    place = [str(part) for part in error["loc"]]
    model: Any = Settings
    if place[0] == "sources" and len(place) > 2:
        model = _kinds().get(place.pop(2))
    else:
        for table in place[:-1]:
            inner = getattr(model, "model_fields", {}).get(table)
            model = inner.annotation if inner else model
    key = ".".join(place)
    match error["type"]:
        case "extra_forbidden" if place[-1].endswith(("token", "key")):
            return f"{key} is not a setting; put secrets in the environment or in .env."
        case "extra_forbidden":
            return f"{key} is not a setting; {suggestion(place[-1], model.model_fields)}"
        case "union_tag_invalid":
            kind = str(error["ctx"]["tag"])
            return f"{key} has the unknown kind {kind}; {suggestion(kind, _kinds())}"
        case "union_tag_not_found":
            return f"{key} has no kind; set kind to one of {', '.join(_kinds())}."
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
