"""Keeping a forgotten thread's or file's text out of Slack's records.

`ingest.slack.records.store` describes the keys.
"""

from collections.abc import Collection, Container, Iterator
from typing import Any

from index.document import Document
from index.links import link_ids, parse_id, slack_id
from index.write.source_tables import Records, StoredRecord
from ingest.record_policy import RecordPolicy
from ingest.slack.fields import as_ts, stamp
from ingest.slack.records.directory import SHARED_SCOPES
from ingest.slack.records.message import DELETED, FORGOTTEN_SUBTYPE
from ingest.source import FORGOTTEN

# The fields of a `Message` that a sync compares to notice changes. They hold no text.
_KEPT_FIELDS = ("ts", "thread", "reply_count", "latest_reply", "export", "reading")


def _find_records(records: Records, ids: Collection[str]) -> Iterator[StoredRecord]:
    """Yield the records of these threads, messages and files."""
    for id in ids:
        scope, item = parse_id(id).container_id, parse_id(id).item
        start = f"m/{ts:016}" if (ts := stamp({"ts": item}, "ts")) else f"f/{item}/"
        yield from (StoredRecord(scope, *row) for row in records.scan(scope, start, f"{start}~"))


def _related_ids(records: Records, id: str, document: Document | None, subpages: bool) -> set[str]:
    """Return the ids of a document's messages, and of the files that they share."""
    # Messages outside threads may be grouped differently later, so each is forgotten by its own id.
    ids = {id, *(link_ids(section.url)[-1] for section in (document.sections if document else ()))}
    channel = parse_id(id).container
    for _, key, value in list(_find_records(records, ids)):
        if key.startswith("m/"):
            ids.update(slack_id(channel, file["id"]) for file in value.get("files", ()))
    return ids


def _redact(scope: str, key: str, value: Any, forgotten: Container[str]) -> Any:
    """Return a record without its text if its thread or file is forgotten, else unchanged."""
    channel = parse_id(scope).container
    match key.split("/"):
        case ["m", thread, *_] if slack_id(channel, as_ts(int(thread))) in forgotten:
            if value.get("subtype") == DELETED:
                return value
            kept = {name: item for name, item in value.items() if name in _KEPT_FIELDS}
            return kept | {"subtype": FORGOTTEN_SUBTYPE}
        case ["f", file, "text"] if slack_id(channel, file) in forgotten:
            return {"file": value["file"] | {"preview": ""}, "problem": FORGOTTEN}
    return value


SLACK_RECORDS = RecordPolicy(
    service="slack",
    id_fields=frozenset(
        "id user user_id bot_id channel_id members team url permalink download".split()
    ),
    # Matches a whole Slack id, or a file's URL up to the file name.
    id_pattern=r"^[A-Z][A-Z0-9]{1,14}$|^https?://[\w.:-]+/files[\w./-]*/",
    find_records=_find_records,
    redact=_redact,
    related_ids=_related_ids,
    shared_scopes=SHARED_SCOPES,
)
