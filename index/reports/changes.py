"""The documents that have been added or edited since some time."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from index.document import Kind, timestamp
from index.store.catalog import Catalog
from index.viewer import Viewer

# A sync finds an edit hours after it was made. So an edit counts if it was indexed in the period,
# and made after its source's last sync before the period began. In an export that has no edit
# times, any change after the first import counts.
_CHANGED = """
    WITH starts AS (
        SELECT source, min(finished) AS first_sync,
            max(iif(finished < ?1, started, NULL)) AS last_sync
        FROM runs WHERE outcome = 'done' GROUP BY source
    ), changed AS (
        SELECT documents.*, first_sync, coalesce(last_sync, ?1) AS bound
        FROM documents LEFT JOIN starts USING (source)
        WHERE indexed_at >= ?1 AND kind <> 'person' AND fingerprint <> '' AND iif(
            last_day IS NULL, indexed_at > first_sync, last_edited_time >= coalesce(last_sync, ?1))
    )
    SELECT title, url, source, iif(
        added_at >= ?1 AND coalesce(
            strftime('%Y-%m-%dT%H:%M:%SZ', json_extract(json, '$.created_time')) >= bound,
            added_at > first_sync, true),
        'added', 'updated'
    ), kind, last_edited_time, part
    FROM changed AS documents JOIN contents ON contents.document = documents.id
    WHERE {visible} ORDER BY last_edited_time DESC, id
"""


@dataclass(frozen=True, slots=True)
class ChangedDocument:
    """One item of a digest."""

    title: str
    url: str
    source: str
    change: Literal["added", "updated"]
    kind: Kind
    last_edited_time: str
    # Its channel, database, top page or folder.
    part: str


def read_changes(catalog: Catalog, viewer: Viewer, since: datetime) -> list[ChangedDocument]:
    """Return the readable documents that changed, the latest first.

    Deleted ones are not listed, since nothing is left that says who may know of them.
    """
    visible, parameters = viewer.condition()
    rows = catalog.all(_CHANGED.format(visible=visible), timestamp(since), *parameters)
    return [ChangedDocument(*row) for row in rows]
