"""The manifest from which a company creates its own Slack app."""

from typing import Any

from ingest.slack.changes import EVENTS

APP_NAME = "Sunbae"
# The scopes that syncing needs.
SCOPES = (
    "canvases:read",
    "channels:history",
    "channels:read",
    "files:read",
    "groups:history",
    "groups:read",
    "users:read",
)
# The further scopes and events that the bot needs to answer questions.
BOT_SCOPES = ("app_mentions:read", "chat:write", "im:history")
BOT_EVENTS = ("app_home_opened", "app_mention", "message.im")
# Opening a direct message: to hand a question to an expert, or to ask about a stale answer.
DIRECT_MESSAGE_SCOPE = "im:write"
# What the agent feature adds: a status, suggested questions and a Stop button.
AGENT_SCOPE, _AGENT_EVENT = "assistant:write", "agent_session_stopped"
_DESCRIPTION = "Answers from your Notion, Slack and code, with a link for every claim."


def manifest(*, join: bool = False, guests: bool = False) -> dict[str, Any]:
    """Return the app's manifest. With `join`, the app may add itself to public channels.

    With `guests` it lacks the agent feature, because guests cannot use an app that has it.
    """
    optional = [*["channels:join"] * join, *[AGENT_SCOPE] * (not guests)]
    scopes = [*SCOPES, *BOT_SCOPES, DIRECT_MESSAGE_SCOPE, *optional]
    events = [*EVENTS, *BOT_EVENTS, *[_AGENT_EVENT] * (not guests)]
    return {
        "display_information": {"name": APP_NAME, "description": _DESCRIPTION},
        "features": {
            **({} if guests else {"agent_view": {"agent_description": _DESCRIPTION}}),
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
            "bot_user": {"display_name": APP_NAME, "always_online": False},
        },
        "oauth_config": {"scopes": {"bot": sorted(scopes)}},
        "settings": {
            "event_subscriptions": {"bot_events": sorted(events)},
            "interactivity": {"is_enabled": True},
            "org_deploy_enabled": False,
            "socket_mode_enabled": True,
            "token_rotation_enabled": False,
        },
    }
