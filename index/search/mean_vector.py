"""The middle of an index's vectors. A chunk near it is near every question, and so says little."""

import numpy as np

from index.embedding.engines import Vectors
from index.store.catalog import Catalog

# Hashes are in no order, so the first ones are a fair sample, and the same in equal indexes.
_SAMPLE = 1000
_COMMON = "EXISTS (SELECT 1 FROM chunks WHERE chunks.hash = vectors.hash AND code = ?)"
_RARE = """hash IN (SELECT hash FROM chunks WHERE document IN
    (SELECT id FROM documents WHERE (kind = 'code') = ?))"""


class MeanVector:
    def __init__(self, catalog: Catalog, model: str, code: bool) -> None:
        self._catalog, self._model, self._code = catalog, model, code
        self._known: tuple[object, Vectors | None] = (None, None)

    def vector(self) -> Vectors | None:
        """None while nothing is embedded."""
        state = self._catalog.one(
            "SELECT *, (SELECT max(rowid) FROM vectors) FROM totals WHERE code = ?", self._code
        )
        if state != self._known[0]:
            own, whole = self._catalog.one(
                "SELECT sum(chunks * (code = ?)), sum(chunks) FROM totals", self._code
            )
            # Where they are few, listing them all is quicker than walking the hashes to meet them.
            wanted = _RARE if own * own < _SAMPLE * whole else _COMMON
            rows = self._catalog.all(
                f"SELECT vector FROM vectors WHERE model = ? AND {wanted} ORDER BY hash LIMIT ?",
                *(self._model, self._code, _SAMPLE),
            )
            sample = [np.frombuffer(row[0], np.float32) for row in rows]
            self._known = (state, np.mean(sample, axis=0) if sample else None)
        return self._known[1]
