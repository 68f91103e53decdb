"""What masking, `forget` and `remove` must know about the records that one service keeps."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from index.document import Document
from index.links import Service
from index.write.source_tables import Records, Redact, StoredRecord


@dataclass(frozen=True, slots=True, kw_only=True)
class RecordPolicy:
    """How to mask, redact and delete one service's records.

    Only a source that stores records needs one. Its scopes must start with `service:`.
    """

    service: Service
    # In these fields, what `id_pattern` matches is never masked. Otherwise a company's own masking
    # pattern, such as any six digits, could destroy the ids that tie records together.
    id_fields: frozenset[str]
    id_pattern: str
    # Returns the records that may hold the text of the documents with these ids.
    find_records: Callable[[Records, Collection[str]], Iterable[StoredRecord]]
    # Removes forgotten documents' text from a record. The record itself must stay, or its source
    # would treat the document as new and fetch it again at every sync.
    redact: Redact
    # Returns the other ids to forget along with a document. Takes the records, the document's id,
    # the document itself if it is indexed, and whether its subpages go too.
    related_ids: Callable[[Records, str, Document | None, bool], set[str]]
    # Scopes that `remove` keeps as long as another source has documents from this service.
    shared_scopes: tuple[str, ...] = ()
