"""Forgetting a document or removing a source, with everything that belongs to it."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack

from filelock import Timeout

from index.errors import SunbaeError, UsageError
from index.links import file_id, id_prefix, is_page_or_message_id, link_ids, parse_id
from index.store.catalog import Catalog
from index.store.documents import (
    find_document,
    ids_below,
    kind_of_document,
    list_by_prefix,
    list_children,
    read_document,
)
from index.store.index import Index
from index.viewer import Viewer
from index.write.erase import Erasure, delete_source, forget_ids
from index.write.holdings import documents_ever_at, is_held
from index.write.source_tables import Records, StoredRecord
from ingest.sync.engine import source_lock
from ingest.sync.kinds import KINDS, record_policies


def forget_document(index: Index, link: str, subpages: bool = False) -> None:
    """Forget a document with its attachments and rows, even if it is not indexed now."""
    catalog, records = index.catalog, Records(index.catalog)
    named = _named_ids(catalog, link)
    ids = set(named)
    document = read_document(catalog, named[0], Viewer.operator())
    policy = next((p for p in record_policies() if p.service == parse_id(named[0]).service), None)
    if policy:
        ids |= policy.related_ids(records, named[0], document, subpages)
    if subpages:
        ids |= ids_below(catalog, named[0])
    ids = _with_rows_and_files(catalog, ids)
    redacted: list[StoredRecord] = []
    if policy:
        redacted += (
            record._replace(value=value)
            for record in policy.find_records(records, ids)
            if (value := policy.redact(*record, ids)) != record.value
        )
    # A query of a database shows its rows' values under the database's own id.
    databases = [document.parent] if document and document.kind == "row" and document.parent else []
    forget_ids(catalog, ids, redacted, named if subpages else (), databases)


def remove_source(index: Index, name: str) -> int:
    """Delete a source's documents and records, and return how many documents it had."""
    catalog = index.catalog
    with ExitStack() as locks:
        try:
            locks.enter_context(source_lock(index, name))
        except Timeout:
            raise SunbaeError(f"A sync of {name} is running; stop it, or wait for it.") from None
        still_shared = [
            scope
            for policy in record_policies()
            if policy.shared_scopes
            and any(d.source != name for d in list_by_prefix(catalog, id_prefix(policy.service)))
            for scope in policy.shared_scopes
        ]
        # This source may have outranked an export's documents, so every export is read again.
        export_cursors = [kind.export_cursor for kind in KINDS if kind.export_cursor]
        return delete_source(catalog, name, still_shared, export_cursors)


def remove_source_files(index: Index, name: str) -> None:
    """Delete what a source keeps in the home, outside the catalog."""
    # Every kind is asked, since the settings may no longer say which one the source was.
    for kind in KINDS:
        kind.remove_files(index.folder, name)


def erased_ids(catalog: Catalog, erasures: Sequence[Erasure], shown: Collection[str]) -> set[str]:
    """Return the ids that these erasures cover, with any of `shown` that a removed source held.

    Catalog format 4 and earlier kept no list of deleted documents. So an id that no source is known
    to have held counts as a removed source's, if it could be one of its.
    """
    ids = {id for erasure in erasures for id in erasure.ids or ()}
    for erasure in (erasure for erasure in erasures if erasure.source):
        services = {parse_id(id).service for id in erasure.ids or ()} - {"file", "verified", None}
        prefixes = (file_id(erasure.source or "", ""), *(f"{service}:" for service in services))
        ids.update(id for id in shown if id.startswith(prefixes) and not is_held(catalog, id))
    return ids


def _named_ids(catalog: Catalog, link: str) -> list[str]:
    """Return the id of the document at a link, and of any copy of that file in another source."""
    document = find_document(catalog, link, Viewer.operator())
    links = (link.strip(), *link_ids(link))
    once = next(filter(None, (documents_ever_at(catalog, own) for own in links)), [])
    if document:
        return [document.id, *(id for id in once if parse_id(id).path)]
    if once:
        return once
    if is_page_or_message_id(links[-1]):
        return [links[-1]]
    if parse_id(links[0]).path and not links[0].startswith("file:/"):
        return [links[0]]
    raise UsageError("Nothing in the index has that link or id; take it from `sunbae search`.")


def _with_rows_and_files(catalog: Catalog, ids: set[str]) -> set[str]:
    """Return the ids with those of their rows, and of the attachments of both."""
    found, waiting = set(ids), list(ids)
    while waiting:
        id = waiting.pop()
        is_database = kind_of_document(catalog, id) == "database"
        for child in list_children(catalog, id):
            if (is_database or child.kind in ("file", "row")) and child.id not in found:
                found.add(child.id)
                waiting.append(child.id)
    return found
