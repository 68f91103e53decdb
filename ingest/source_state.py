"""What a source may look up in the catalog, and the records that it keeps between syncs."""

import re
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from typing import Any

from index.document import Document
from index.links import parse_id
from index.store.catalog import Catalog
from index.store.documents import (
    IndexedDocument,
    list_by_prefix,
    list_children,
    read_document,
    read_forgotten,
    source_of,
)
from index.viewer import Viewer
from index.write.access_rules import read_curators, read_rules
from index.write.erase import bar_ids
from index.write.holdings import add_holdings
from index.write.source_tables import Cursors, Records
from ingest.masking import SecretMasker
from ingest.record_policy import RecordPolicy


class SourceState:
    """One source's access to the catalog. Any thread may use it.

    Cursors belong to the source, which writes them by yielding a `Checkpoint`. Records are the
    service's own data, from which documents are derived. They are shared by scope, so that an
    export and the live service can build on each other. Read them from `records`, and store them
    with `keep`, which masks their secrets.
    """

    def __init__(
        self, catalog: Catalog, source: str, masker: SecretMasker, policies: Sequence[RecordPolicy]
    ) -> None:
        self.home = catalog.path.parent
        self.masker = masker
        self.records = Records(catalog)
        self._catalog, self._source = catalog, source
        self._cursors = Cursors(catalog, source)
        self._policies = {policy.service: policy for policy in policies}
        self._id_fields = frozenset(name for policy in policies for name in policy.id_fields)
        self._id_pattern = re.compile("|".join(policy.id_pattern for policy in policies))

    def cursor(self, key: str) -> Any:
        """Return a cursor's value, or None."""
        return self._cursors.get(key)

    def cursors(self, prefix: str = "") -> Iterator[tuple[str, Any]]:
        """Yield the cursors whose keys start with `prefix`, in key order."""
        return self._cursors.scan(prefix)

    def masked(self, value: Any, field: str = "") -> Any:
        """Return a JSON value with its secrets masked, as `keep` would store it.

        `field` is the key that holds the value. An id in a policy's `id_fields` is left unmasked.
        """
        if isinstance(value, str):
            if field in self._id_fields and (id := self._id_pattern.search(value)):
                return self.masker(value[: id.start()]) + id[0] + self.masker(value[id.end() :])
            return self.masker(value)
        if isinstance(value, Mapping):
            return {key: self.masked(item, key) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.masked(item, field) for item in value]
        return value

    def keep(self, scope: str, records: Mapping[str, Any]) -> None:
        """Mask and store JSON values by key, atomically. A value of None deletes its record."""
        masked = {key: self.masked(value) for key, value in records.items()}
        self.records.write(scope, self._source, masked, self._redact)

    def keep_ids(self, scope: str, records: Mapping[str, Any]) -> None:
        """Like `keep`, for values that hold only ids, which a masking pattern must not change."""
        self.records.write(scope, self._source, records, self._redact)

    def hold(self, ids: Collection[str]) -> None:
        """Record that this source gives these documents or messages, so that its limit covers them.

        Call it before storing a record from which another source could publish a document.
        """
        if ids:
            with self._catalog.transaction() as db:
                add_holdings(db, self._source, ids, "")

    def forgotten(self) -> dict[str, bool]:
        """Return each id that `forget` keeps out of the index, and whether its subpages go too."""
        return read_forgotten(self._catalog)

    def forget(self, ids: Collection[str]) -> None:
        """Keep these out of the index and the records, as parts of something that was forgotten."""
        if ids:
            with self._catalog.transaction() as db:
                bar_ids(db, ids)

    def readers(self) -> set[str]:
        """Return every entry of any `readers` or `curators`: its id once resolved, or its name."""
        curators = {reader or name for name, reader in read_curators(self._catalog).items()}
        return curators | {r.reader or key.name for key, r in read_rules(self._catalog).items()}

    def document(self, id: str) -> Document | None:
        """Return the indexed document with this id, whichever source holds it."""
        return read_document(self._catalog, id, Viewer.operator())

    def source_of(self, id: str) -> str | None:
        """Return the name of the source that holds this document, if it is indexed."""
        return source_of(self._catalog, id)

    def documents(self, prefix: str) -> list[IndexedDocument]:
        """List the documents of every source whose ids start with `prefix`, in id order."""
        return list_by_prefix(self._catalog, prefix)

    def children(self, parent: str) -> list[IndexedDocument]:
        """List the documents of every source that have this parent."""
        return list_children(self._catalog, parent)

    def _redact(self, scope: str, key: str, value: Any, forgotten: Container[str]) -> Any:
        """Remove forgotten documents' text from a record, by the policy of its scope's service."""
        service = parse_id(scope).service
        policy = self._policies.get(service) if service else None
        return policy.redact(scope, key, value, forgotten) if policy else value
