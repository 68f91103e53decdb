"""What masking, `forget` and `remove` must know about the records that one service keeps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from index.document import Document
from index.links import Service
from index.write.source_tables import Records, Redact, StoredRecord


@dataclass(frozen=True, slots=True, kw_only=True)
class RecordPolicy:
    """Needed only by a source that stores records, in scopes that start with `service:`."""

    service: Service
    # In these fields, what `id_pattern` matches is never masked. Otherwise a company's own masking
    # pattern, such as any six digits, could destroy the ids that tie records together.
    id_fields: frozenset[str]
    id_pattern: str
    # Returns the records that may hold the text of the document with this id.
    find_records: Callable[[Records, str], Sequence[StoredRecord]]
    # Takes forgotten documents' text out of a record. The record itself must stay, or its source
    # would take the document for new and fetch it every night.
    redact: Redact
    # Given a document's id, the document if it is indexed, and its records, returns the further
    # ids to forget with it.
    related_ids: Callable[[str, Document | None, Sequence[StoredRecord]], set[str]] = (
        lambda id, document, records: set()
    )
    # Scopes that outlast the source that wrote them, while another has documents of the service.
    shared_scopes: tuple[str, ...] = ()
