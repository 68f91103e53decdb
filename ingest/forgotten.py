"""Keeping a forgotten document's words out of the records that sources derive documents from.

A record is blanked and not deleted, or its source would take it for new and read it every night.
"""

from collections.abc import Container
from typing import Any

from index.links import notion_id, notion_url, slack_id
from ingest.slack.fields import as_ts
from ingest.slack.records.message import DELETED

REASON = "It was forgotten with `sunbae forget`."
FORGOTTEN_SUBTYPE = "message_forgotten"

_OF_A_MESSAGE = ("ts", "thread", "reply_count", "latest_reply", "export", "reading")
_OF_AN_ENTRY = ("id", "kind", "edited", "parent", "parent_kind", "grandparent", "data_sources")


def blanked(scope: str, key: str, value: Any, forgotten: Container[str]) -> Any:
    """The record as it may be kept."""
    service, _, place = scope.partition(":")
    match service, key.replace(":", "/").split("/"):
        case "notion", ["node", id] if notion_id(id) in forgotten:
            return value | {"title": ""}
        case "notion", ["record", id] if notion_id(id) in forgotten:
            entry = {name: item for name, item in value["entry"].items() if name in _OF_AN_ENTRY}
            return {"entry": entry | {"title": "", "url": notion_url(id)}}
        case "notion", ["record", id] if files := value.get("body", {}).get("attachments"):
            kept = [
                file | {"markdown": "", "unreadable": REASON}
                if f"{notion_id(id)}:{file['key']}" in forgotten
                else file
                for file in files
            ]
            return value | {"body": value["body"] | {"attachments": kept}}
        case "slack", ["m", thread, *_] if slack_id(place, as_ts(int(thread))) in forgotten:
            bare = {name: item for name, item in value.items() if name in _OF_A_MESSAGE}
            return (
                value if value.get("subtype") == DELETED else bare | {"subtype": FORGOTTEN_SUBTYPE}
            )
        case "slack", ["f", file, "text"] if slack_id(place, file) in forgotten:
            return {"file": value["file"] | {"preview": ""}, "problem": REASON}
    return value
