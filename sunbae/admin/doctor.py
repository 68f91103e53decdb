"""Checks of everything that Sunbae depends on, each with its remedy."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from threading import Event
from typing import Literal

from agent.llm.chat import ChatModel, ModelError, ModelMessage, ModelRequest
from agent.llm.local import LocalModel
from index.errors import SunbaeError
from index.reports.access import read_access
from index.write.outbox import Outbox
from ingest.git.repository import Repository
from ingest.git.settings import GitSettings
from ingest.notion.api import client as notion
from ingest.notion.settings import NotionSettings
from ingest.slack.api import client as slack
from ingest.slack.manifest import BOT_SCOPES, SCOPES
from ingest.slack.settings import SlackSettings
from ingest.sync.kinds import AnySourceSettings, open_source
from sunbae.app import Sunbae
from sunbae.reports.coverage import troubled_sources

_LEAST_FREE = 2**30
_MODEL_SECONDS = 60

Outcome = Literal["ok", "warning", "failed"]
Finding = tuple[Outcome, str]


@dataclass(frozen=True, slots=True)
class Diagnosis:
    name: str
    outcome: Outcome
    detail: str


def diagnose(app: Sunbae) -> Iterator[Diagnosis]:
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        f"source {name}": partial(_source, app, name, settings)
        for name, settings in app.settings.sources.items()
    }
    own = {"bot": _bot, "chat model": _chat, "embedding model": _embedding}
    own |= {"disk": _disk, "index": _index, "access": _access}
    checks |= {name: partial(check, app) for name, check in own.items()}
    for name, check in checks.items():
        try:
            for outcome, detail in check():
                yield Diagnosis(name, outcome, detail)
        except (SunbaeError, OSError) as error:
            yield Diagnosis(name, "failed", app.masker()(str(error)))


def _source(app: Sunbae, name: str, settings: AnySourceSettings) -> Iterator[Finding]:
    open_source(name, settings, app.environ)
    if isinstance(settings, NotionSettings):
        yield from _notion(settings, app.environ[settings.token_env].strip())
    elif isinstance(settings, SlackSettings):
        yield from _slack(app, settings)
    elif isinstance(settings, GitSettings) and settings.url:
        Repository(app.home.folder, app.environ).reach(settings.url, settings.branch)
        yield "ok", "git can reach the remote."
    elif not (settings.path and settings.path.exists()):
        yield "failed", f"{settings.path} does not exist; correct its path, or `sunbae remove` it."
    else:
        if isinstance(settings, GitSettings):
            Repository(settings.path.resolve(), app.environ).resolve(settings.branch)
        yield "ok", f"{settings.path} is there."


def _notion(settings: NotionSettings, token: str) -> Iterator[Finding]:
    def is_forbidden(path: str, parameters: dict[str, str]) -> bool:
        try:
            next(api.pages("GET", path, parameters)) if parameters else api.get(path)
        except notion.NotionRequestError as refusal:
            return refusal.status == 403
        return False

    with closing(notion.NotionApi(settings, token)) as api:
        try:
            only_pages = {"page_size": 1, "filter": {"property": "object", "value": "page"}}
            pages = next(api.pages("POST", "search", only_pages))["results"]
            if not pages:
                yield (
                    "failed",
                    "Notion shows the integration no page; add it under a page's Connections.",
                )
                return
            yield "ok", "Notion takes the token."
            id, author = pages[0]["id"], pages[0].get("created_by", {}).get("id")
            lacking = {
                "Read content": is_forbidden(f"blocks/{id}/children", {"page_size": "1"}),
                "Read comments": settings.comments != "none"
                and is_forbidden("comments", {"block_id": id}),
                "Read user information": is_forbidden(f"users/{author}", {}),
            }
        except notion.NotionApiError as error:
            raise api.outage(error) from None
    for capability in (name for name, lacks in lacking.items() if lacks):
        outcome: Outcome = "failed" if capability == "Read content" else "warning"
        yield outcome, f"The integration lacks “{capability}”; turn it on in its capabilities."


def _slack(app: Sunbae, settings: SlackSettings) -> Iterator[Finding]:
    api = slack.SlackApi(settings, app.environ[settings.token_env].strip(), Event())
    api.call("auth.test")
    yield "ok", "Slack takes the token."
    needed = {*SCOPES, *(BOT_SCOPES if "SLACK_APP_TOKEN" in app.environ else ())}
    needed |= {"channels:join"} if settings.join else set()
    needed |= {"chat:write"} if app.settings.alerts.channel else set()
    if api.scopes is not None and (missing := sorted(needed - api.scopes)):
        remedy = "add them under OAuth & Permissions and reinstall the app"
        yield "failed", f"The app lacks the scopes {', '.join(missing)}; {remedy}."
    channels = api.objects("conversations.list", "channels", exclude_archived=True)
    if not (
        settings.join or settings.private_channels or any(c.get("is_member") for c in channels)
    ):
        yield "warning", "The app is in no channel; invite it with /invite @Sunbae."


def _bot(app: Sunbae) -> Iterator[Finding]:
    from sunbae.bot.client import workspace

    name, settings = workspace(app)
    if token := app.environ.get("SLACK_APP_TOKEN", "").strip():
        own = settings.model_copy(update={"token_env": "SLACK_APP_TOKEN"})
        try:
            slack.SlackApi(own, token, Event()).call("apps.connections.open")
        except SunbaeError:
            remedy = "create an app-level token with connections:write, and turn on Socket Mode"
            yield "failed", f"Slack opens no connection for SLACK_APP_TOKEN; {remedy}."
        else:
            yield "ok", "Slack takes SLACK_APP_TOKEN."
    elif name:
        yield "warning", "Nobody can ask in Slack; set SLACK_APP_TOKEN, as `sunbae init` explains."


def _chat(app: Sunbae) -> Iterator[Finding]:
    def reply(model: ChatModel) -> None:
        # Each retry drops the options that the endpoint has refused.
        for retries_left in (2, 1, 0):
            try:
                model.reply(
                    ModelRequest((ModelMessage("user", "Reply with the word OK."),)), _MODEL_SECONDS
                )
                return
            except ModelError as error:
                if not (error.retry and retries_left):
                    raise

    models = app.models()
    if models is None:
        yield "warning", "There is none, so answers are quotes; set [llm] or a provider's key."
    for model in dict.fromkeys((models.plan, models.step, models.answer) if models else ()):
        if isinstance(model, LocalModel):
            model.check_memory()
            yield "ok", f"{model.name} will run in the process."
        else:
            reply(model)
            yield "ok", f"{model.name} answers."


def _embedding(app: Sunbae) -> Iterator[Finding]:
    wanted, active = app.index.target_embedder, app.index.embedder
    yield "ok", f"{wanted.name} gives {len(wanted.embed_query('Hello'))} dimensions."
    if active is not wanted:
        yield "warning", f"The index still has {active.name}'s vectors; run `sunbae sync`."


def _disk(app: Sunbae) -> Iterator[Finding]:
    free = shutil.disk_usage(app.home.folder).free
    # A migration's backup, `forget` and `inspect --verify` each copy the catalog.
    needed = _LEAST_FREE + 2 * app.index.catalog.path.stat().st_size
    if free >= needed:
        yield "ok", f"{free / 1e9:,.1f} GB is free."
    else:
        outcome: Outcome = "failed" if free < _LEAST_FREE // 10 else "warning"
        yield outcome, f"Only {free / 1e9:.2f} GB is free; make it {needed / 1e9:.1f} GB."


def _index(app: Sunbae) -> Iterator[Finding]:
    for store in (app.index.catalog, app.journal.store):
        if not store.is_sound():
            yield (
                "failed",
                f"{store.path} is damaged; `sunbae restore` a backup, or sync a new home.",
            )
            return
    outbox = Outbox(app.index)
    if not app.index.sources():
        yield "warning", "It is empty; run `sunbae add PATH` or `sunbae sync`."
    elif not outbox.is_in_step():
        yield "failed", "Chroma does not match the catalog; run `sunbae sync` to rebuild it."
    elif outbox.pending():
        yield "warning", f"{outbox.pending():,} chunks are not in Chroma yet; run `sunbae sync`."
    else:
        yield "ok", "The catalog is sound, and Chroma matches it."
    for name in troubled_sources(app, datetime.now(UTC)):
        yield "warning", f"The sync of {name} has failed or is overdue; see `sunbae inspect`."


def _access(app: Sunbae) -> Iterator[Finding]:
    for limit in read_access(app.index.catalog).limits:
        for name in limit.unknown:
            yield "warning", f"{name}, a reader of {limit.name}, fits nobody or several; use an id."
        if not limit.documents:
            yield "warning", f"The limit on {limit.name} covers no document; check its link."
