"""`doctor`'s checks of a Slack app."""

from collections.abc import Iterator
from threading import Event

from index.errors import SunbaeError
from ingest.slack.api.client import SlackApi
from ingest.slack.manifest import AGENT_SCOPE, BOT_SCOPES, DIRECT_MESSAGE_SCOPE, SCOPES
from ingest.slack.settings import APP_TOKEN, SlackSettings
from ingest.source_kind import DoctorContext, Finding


def diagnose_app(settings: SlackSettings, context: DoctorContext) -> Iterator[Finding]:
    """Check the bot token, its scopes, and that the app is in a channel."""
    api = SlackApi(settings, context.environ[settings.token_env].strip(), Event())
    api.call("auth.test")
    yield "ok", "Slack takes the token."
    has_bot = APP_TOKEN in context.environ
    needed = {*SCOPES, *(BOT_SCOPES if has_bot else ())}
    needed |= {AGENT_SCOPE} if has_bot and not context.answers_guests else set()
    needed |= {"channels:join"} if settings.join else set()
    needed |= {"chat:write"} if context.posts_alerts else set()
    if api.scopes is not None and (missing := sorted(needed - api.scopes)):
        remedy = "add them under OAuth & Permissions and reinstall the app"
        yield "failed", f"The app lacks the scopes {', '.join(missing)}; {remedy}."
    if has_bot and api.scopes is not None and DIRECT_MESSAGE_SCOPE not in api.scopes:
        yield (
            "warning",
            f"The app lacks the scope {DIRECT_MESSAGE_SCOPE}, so it cannot ask an expert or a "
            "stale answer's owner; add it under OAuth & Permissions and reinstall the app.",
        )
    if context.answers_guests and AGENT_SCOPE in (api.scopes or ()):
        yield (
            "warning",
            "Guests cannot use an app with the agent feature; give it the manifest that "
            "`sunbae init --guests` prints.",
        )
    channels = api.objects("conversations.list", "channels", exclude_archived=True)
    if not (
        settings.join or settings.private_channels or any(c.get("is_member") for c in channels)
    ):
        yield "warning", "The app is in no channel; invite it with /invite @Sunbae."


def diagnose_app_token(settings: SlackSettings, token: str) -> Finding:
    """Check that the app-level token opens a Socket Mode connection."""
    app_settings = settings.model_copy(update={"token_env": APP_TOKEN})
    try:
        SlackApi(app_settings, token, Event()).call("apps.connections.open")
    except SunbaeError:
        remedy = "create an app-level token with connections:write, and turn on Socket Mode"
        return "failed", f"Slack opens no connection for {APP_TOKEN}; {remedy}."
    return "ok", f"Slack takes {APP_TOKEN}."
