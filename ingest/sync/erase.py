"""Taking a document or a whole source out of the index, so that nothing of it stays on the disk."""

import json
import re
import shutil
from contextlib import ExitStack
from threading import Event

from filelock import Timeout

from index.errors import SunbaeError, UsageError
from index.links import link_ids, slack_id
from index.store.index import Index
from index.viewer import Viewer
from index.write.outbox import Outbox
from ingest.forgotten import blanked
from ingest.git.source import copy_folder
from ingest.slack.fields import as_ts
from ingest.sync.engine import source_lock

_PAGE_OR_MESSAGE = re.compile(r"notion:[0-9a-f]{32}|slack:\w+:\d+\.\d{6}")


def forget_document(index: Index, link: str) -> list[str]:
    """Forget it and its attachments for good, even if it is not indexed yet. Returns their ids."""
    document = index.document(link, Viewer.operator())
    id = document.id if document else link_ids(link)[-1]
    if not (document or _PAGE_OR_MESSAGE.fullmatch(id)):
        raise UsageError("Nothing in the index has that link or id; take it from `sunbae search`.")
    catalog, ids = index.catalog, {id}
    if document and id.startswith("slack:"):
        # Messages outside threads may be grouped anew, so each is forgotten by its own id.
        ids.update(link_ids(section.url)[-1] for section in document.sections)
    sql = "SELECT id FROM documents WHERE parent = ? AND kind = 'file'"
    ids.update(attachment for (attachment,) in catalog.all(sql, id))
    scope = id.rpartition(":")[0] if id.startswith("slack:") else ""
    records = catalog.all(
        "SELECT scope, key, value FROM records WHERE scope = ? "
        "OR (scope BETWEEN 'notion:' AND 'notion;' AND key IN (?, ?))",
        *(scope, *(f"{kind}:{id.split(':')[1]}" for kind in ("node", "record"))),
    )
    for _, key, text in records if scope else ():
        if key.startswith("m/") and f"{scope}:{as_ts(int(key.split('/')[1]))}" in ids:
            files = json.loads(text).get("files", ())
            ids.update(slack_id(scope.removeprefix("slack:"), file["id"]) for file in files)
    listed = json.dumps(sorted(ids))
    with catalog.transaction() as db:
        among = "IN (SELECT value FROM json_each(?))"
        db.execute("INSERT OR IGNORE INTO forgotten SELECT value FROM json_each(?)", (listed,))
        db.execute(f"DELETE FROM documents WHERE id {among}", (listed,))
        db.execute(f"DELETE FROM problems WHERE subject {among}", (listed,))
        for own, key, text in records:
            if (value := blanked(own, key, json.loads(text), ids)) != json.loads(text):
                row = (json.dumps(value, ensure_ascii=False), own, key)
                db.execute("UPDATE records SET value = ? WHERE scope = ? AND key = ?", row)
    return sorted(ids)


def remove_source(index: Index, name: str) -> list[str]:
    """Returns the ids of the documents that it held."""
    catalog = index.catalog
    with ExitStack() as locks:
        try:
            locks.enter_context(source_lock(index, name))
        except Timeout:
            raise SunbaeError(f"A sync of {name} is running; stop it, or wait for it.") from None
        ids = [id for (id,) in catalog.all("SELECT id FROM documents WHERE source = ?", name)]
        with catalog.transaction() as db:
            for table in ("documents", "tombstones", "cursors", "runs", "problems", "rules"):
                db.execute(f"DELETE FROM {table} WHERE source = ?", (name,))
            # Slack's people and channels are shared, and stay while any source has messages.
            db.execute(
                "DELETE FROM records WHERE source = ? AND (scope NOT IN "
                "('slack:users', 'slack:channels', 'slack:own') OR NOT EXISTS "
                "(SELECT 1 FROM documents WHERE id BETWEEN 'slack:' AND 'slack;'))",
                (name,),
            )
            # An export that this source outranked must be read again to fill the gap.
            db.execute("DELETE FROM cursors WHERE key IN ('export', 'read')")
        shutil.rmtree(copy_folder(index.folder, name), ignore_errors=True)
    return ids


def overwrite_deleted(index: Index) -> None:
    """Overwrite what deleting leaves behind: old keyword segments, free pages and Chroma's log."""
    outbox = Outbox(index)
    outbox.prune()
    with index.catalog.transaction() as db:
        db.execute("INSERT INTO keywords (keywords) VALUES ('optimize')")
    index.catalog.compact()
    outbox.refill(Event())
