"""Forgetting a document or removing a source, with everything that belongs to it."""

from contextlib import ExitStack

from filelock import Timeout

from index.errors import SunbaeError, UsageError
from index.links import id_prefix, is_page_or_message_id, link_ids, parse_id
from index.store.documents import find_document, ids_of_source, list_by_prefix, list_children
from index.store.index import Index
from index.viewer import Viewer
from index.write.erase import delete_source, forget_ids
from index.write.source_tables import Records
from ingest.sync.engine import source_lock
from ingest.sync.kinds import KINDS, record_policies


def forget_document(index: Index, link: str) -> list[str]:
    """Forget a document and its attachments, even if it is not indexed yet. Return their ids."""
    catalog = index.catalog
    document = find_document(catalog, link, Viewer.operator())
    id = document.id if document else link_ids(link)[-1]
    if not (document or is_page_or_message_id(id)):
        raise UsageError("Nothing in the index has that link or id; take it from `sunbae search`.")
    ids = {id, *(child.id for child in list_children(catalog, id) if child.kind == "file")}
    redacted = []
    for policy in record_policies():
        if policy.service == parse_id(id).service:
            records = policy.find_records(Records(catalog), id)
            ids |= policy.related_ids(id, document, records)
            redacted += [
                record._replace(value=value)
                for record in records
                if (value := policy.redact(*record, ids)) != record.value
            ]
    forget_ids(catalog, ids, redacted)
    return sorted(ids)


def remove_source(index: Index, name: str) -> list[str]:
    """Delete a source's documents, records and files, and return the documents' ids."""
    catalog = index.catalog
    with ExitStack() as locks:
        try:
            locks.enter_context(source_lock(index, name))
        except Timeout:
            raise SunbaeError(f"A sync of {name} is running; stop it, or wait for it.") from None
        ids = sorted(ids_of_source(catalog, name))
        still_shared = [
            scope
            for policy in record_policies()
            if policy.shared_scopes
            and any(d.source != name for d in list_by_prefix(catalog, id_prefix(policy.service)))
            for scope in policy.shared_scopes
        ]
        # This source may have outranked an export's documents, so every export is read again.
        export_cursors = [kind.export_cursor for kind in KINDS if kind.export_cursor]
        delete_source(catalog, name, still_shared, export_cursors)
        # Every kind is asked, since the settings may no longer say which one the source was.
        for kind in KINDS:
            kind.remove_files(index.folder, name)
    return ids
