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
BOT_SCOPES = ("app_mentions:read", "assistant:write", "chat:write", "im:history")
BOT_EVENTS = ("agent_session_stopped", "app_home_opened", "app_mention", "message.im")
_DESCRIPTION = "Answers from your Notion, Slack and code, with a link for every claim."


def manifest(*, join: bool = False) -> dict[str, Any]:
    """Return the app's manifest. With `join`, the app may add itself to public channels."""
    scopes = sorted((*SCOPES, *BOT_SCOPES, *(["channels:join"] if join else [])))
    return {
        "display_information": {"name": APP_NAME, "description": _DESCRIPTION},
        "features": {
            "agent_view": {"agent_description": _DESCRIPTION},
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
            "bot_user": {"display_name": APP_NAME, "always_online": False},
        },
        "oauth_config": {"scopes": {"bot": scopes}},
        "settings": {
            "event_subscriptions": {"bot_events": sorted((*EVENTS, *BOT_EVENTS))},
            "interactivity": {"is_enabled": True},
            "org_deploy_enabled": False,
            "socket_mode_enabled": True,
            "token_rotation_enabled": False,
        },
    }
