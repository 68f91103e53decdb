"""The manifest from which a company creates its own Slack app."""

from typing import Any

APP_NAME = "Sunbae"
SCOPES = (
    "canvases:read",
    "channels:history",
    "channels:read",
    "files:read",
    "groups:history",
    "groups:read",
    "users:read",
)


def manifest(*, join: bool = False) -> dict[str, Any]:
    """An app that can only read, and with `join` also add itself to public channels."""
    scopes = sorted((*SCOPES, "channels:join") if join else SCOPES)
    return {
        "display_information": {
            "name": APP_NAME,
            "description": "Answers from your Notion and Slack, with a link for every claim.",
        },
        "features": {"bot_user": {"display_name": APP_NAME, "always_online": False}},
        "oauth_config": {"scopes": {"bot": scopes}},
        "settings": {"org_deploy_enabled": False, "token_rotation_enabled": False},
    }
