"""The mean of an index's vectors. A chunk near it is near every query, so it says little."""

import numpy as np

from index.embedding.engines import Vectors
from index.store.catalog import Catalog

# How many vectors are averaged. They are the first by hash, which is an unbiased sample and the
# same one in indexes with the same content.
_SAMPLE = 1000
# Two ways to select the vectors of code, or of prose. They differ only in speed.
_FILTER_IF_COMMON = "EXISTS (SELECT 1 FROM chunks WHERE chunks.hash = vectors.hash AND code = ?)"
_FILTER_IF_RARE = """hash IN (SELECT hash FROM chunks WHERE document IN
    (SELECT id FROM documents WHERE (kind = 'code') = ?))"""


class MeanVector:
    """The mean vector of either code or prose, cached until the index changes."""

    def __init__(self, catalog: Catalog, model: str, code: bool) -> None:
        self._catalog, self._model, self._code = catalog, model, code
        self._cached: tuple[object, Vectors | None] = (None, None)

    def vector(self) -> Vectors | None:
        """Return the mean, or None while nothing is embedded."""
        state = self._catalog.one(
            "SELECT *, (SELECT max(rowid) FROM vectors) FROM totals WHERE code = ?", self._code
        )
        if state != self._cached[0]:
            of_type, total = self._catalog.one(
                "SELECT sum(chunks * (code = ?)), sum(chunks) FROM totals", self._code
            )
            # If few chunks are of this type, listing them all is quicker than scanning the vectors
            # in hash order until the sample is full.
            condition = (
                _FILTER_IF_RARE if of_type * of_type < _SAMPLE * total else _FILTER_IF_COMMON
            )
            rows = self._catalog.all(
                f"SELECT vector FROM vectors WHERE model = ? AND {condition} ORDER BY hash LIMIT ?",
                *(self._model, self._code, _SAMPLE),
            )
            sample = [np.frombuffer(row[0], np.float32) for row in rows]
            self._cached = (state, np.mean(sample, axis=0) if sample else None)
        return self._cached[1]
