"""Keeping a forgotten pull request's or issue's text out of the records."""

from collections.abc import Collection, Container, Iterable
from typing import Any

from index.links import github_list_id, id_prefix, parse_id
from index.write.source_tables import Records, StoredRecord
from ingest.record_policy import RecordPolicy


def _find_records(records: Records, ids: Collection[str]) -> Iterable[StoredRecord]:
    return records.find(id_prefix("github"), list(ids))


def _redact(scope: str, key: str, value: Any, forgotten: Container[str]) -> Any:
    """Return an empty record in place of a forgotten discussion, and any other as it is."""
    if "item" not in value:
        return value
    database = github_list_id(parse_id(key).container, value["item"]["pull_request"] is not None)
    return {} if key in forgotten or database in forgotten else value


GITHUB_RECORDS = RecordPolicy(
    service="github",
    id_fields=frozenset(("anchor", "commit_ids")),
    id_pattern=r"^#[a-z_-]{1,30}\d+$|^commit:[0-9a-f]+$",
    find_records=_find_records,
    redact=_redact,
    related_ids=lambda records, id, document, subpages: set(),
)
