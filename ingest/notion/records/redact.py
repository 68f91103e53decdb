"""Keeping a forgotten page's or attachment's text out of Notion's records."""

from collections import defaultdict
from collections.abc import Collection, Container
from typing import Any

from index.document import Document
from index.links import id_prefix, notion_id, notion_url, parse_id
from index.write.source_tables import Records, StoredRecord
from ingest.record_policy import RecordPolicy
from ingest.source import FORGOTTEN

# The fields of an `Entry` that a forgotten page keeps. They place it in the tree and hold no text.
_KEPT_FIELDS = ("id", "kind", "edited", "parent", "parent_kind", "grandparent", "data_sources")


def _find_records(records: Records, ids: Collection[str]) -> list[StoredRecord]:
    """Return the tree nodes and the records of the pages that these documents belong to."""
    pages = {parse_id(id).container for id in ids}
    keys = [f"{kind}:{page}" for page in pages for kind in ("node", "record")]
    return records.find(id_prefix("notion"), keys)


def _related_ids(records: Records, id: str, document: Document | None, subpages: bool) -> set[str]:
    """Return the ids of a database's data sources and rows, or of all below a page, if asked.

    They come from the tree, which also has what is fetched but not indexed.
    """
    children, containers = defaultdict(list), set()
    for _, _, node in records.find_range(id_prefix("notion"), "node:", "node;"):
        children[notion_id(node.get("parent") or "")].append(notion_id(node["id"]))
        if subpages or node.get("kind") in ("database", "data_source"):
            containers.add(notion_id(node["id"]))
    found, waiting = {id}, [id]
    while waiting:
        if (parent := waiting.pop()) in containers:
            waiting += (child for child in children[parent] if child not in found)
            found.update(children[parent])
    return found


def _redact(scope: str, key: str, value: Any, forgotten: Container[str]) -> Any:
    """Return a stored value without the text of forgotten pages and attachments."""
    match key.split(":"):
        case ["node", id] if notion_id(id) in forgotten:
            return value | {"title": ""}
        case ["record", id] if notion_id(id) in forgotten:
            entry = {name: item for name, item in value["entry"].items() if name in _KEPT_FIELDS}
            return {"entry": entry | {"title": "", "url": notion_url(id)}}
        case ["record", id] if files := value.get("body", {}).get("attachments"):
            kept = [
                file | {"markdown": "", "unreadable": FORGOTTEN}
                if f"{notion_id(id)}:{file['key']}" in forgotten
                else file
                for file in files
            ]
            return value | {"body": value["body"] | {"attachments": kept}}
    return value


NOTION_RECORDS = RecordPolicy(
    service="notion",
    id_fields=frozenset(
        """id parent grandparent block key discussion target targets data_sources synced documents
        user users url""".split()
    ),
    # A whole id, an attachment's key, or the id at the end of a link.
    id_pattern=r"^(?:(?:notion:)?[0-9a-f]{32}(?:[:-][0-9a-f-]+)?|[0-9a-f]{1,14})$"
    r"|(?<=[/-])[0-9a-f]{32}$",
    find_records=_find_records,
    redact=_redact,
    related_ids=_related_ids,
)
