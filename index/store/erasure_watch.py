"""Noticing a `forget` or `remove` that overlaps a piece of work."""

import json
from collections.abc import Collection

from index.store.catalog import Catalog

_LAST_ERASURE = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'erasures'"


class ErasureWatch:
    """Tells whether text that was read since this was made may have been erased meanwhile."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        # An erasure that is still open counts as a later one.
        sql = f"SELECT coalesce((SELECT min(id) - 1 FROM erasures), ({_LAST_ERASURE}))"
        (self._last_finished,) = catalog.one(sql)

    def has_erasure(self) -> bool:
        """Whether anything at all has been erased."""
        return bool(self._catalog.one(_LAST_ERASURE)[0] > self._last_finished)

    def has_erased(self, ids: Collection[str]) -> bool:
        """Whether there has been an erasure, and one of these documents is gone."""
        sql = "SELECT 1 FROM json_each(?) WHERE value NOT IN (SELECT id FROM documents)"
        return self.has_erasure() and bool(self._catalog.one(sql, json.dumps(list(ids))))


def is_forgotten(catalog: Catalog, id: str) -> bool:
    """Whether `forget` keeps this id out of the index."""
    return bool(catalog.one("SELECT 1 FROM forgotten WHERE id = ?", id))
