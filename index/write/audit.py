"""Checking that chunks, keywords and Chroma agree with the catalog's documents."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from index.store.chroma import ChromaError, ChromaPoint
from index.store.index import Index
from index.write.outbox import Outbox
from index.write.writer import DocumentWriter

# How many chunks are read from Chroma at a time.
_BATCH = 256


@dataclass(frozen=True, slots=True)
class Difference:
    """One way in which a part of the index disagrees with the catalog's documents."""

    where: Literal["catalog", "keywords", "chroma"]
    what: Literal["missing", "stale", "orphaned", "damaged"]
    # The document's id. For an orphan in Chroma or the keyword index, the chunk's id.
    id: str
    title: str = ""
    url: str = ""


def audit_index(index: Index) -> Iterator[Difference]:
    """Yield each difference between the catalog's documents and the keyword index or Chroma."""
    for row in index.catalog.all(
        "SELECT id, title, url FROM documents "
        "WHERE NOT EXISTS (SELECT 1 FROM chunks WHERE document = documents.id) "
        "OR id IN (SELECT document FROM chunks WHERE id NOT IN (SELECT rowid FROM keywords))"
    ):
        yield Difference("keywords", "missing", *row)
    sql = "SELECT rowid FROM keywords WHERE rowid NOT IN (SELECT id FROM chunks)"
    yield from (Difference("keywords", "orphaned", str(id)) for (id,) in index.catalog.all(sql))
    try:
        yield from dict.fromkeys(_audit_chroma(index))
    except ChromaError as error:
        yield Difference("chroma", "damaged", "", str(error))


def repair_index(index: Index, differences: Sequence[Difference]) -> None:
    """Repair what `audit_index` found.

    Chunks that Chroma needs are only queued in the outbox, for a sync to deliver.
    """
    lacking = [d.id for d in differences if (d.where, d.what) == ("keywords", "missing")]
    with index.catalog.transaction() as db:
        db.execute("DELETE FROM keywords WHERE rowid NOT IN (SELECT id FROM chunks)")
    DocumentWriter(index).rechunk(lacking)
    in_chroma = [d for d in differences if d.where == "chroma"]
    if any(d.what == "damaged" for d in in_chroma):
        Outbox(index).rebuild()
        return
    if orphans := [d.id for d in in_chroma if d.what == "orphaned"]:
        index.chroma.write([], orphans)
    with index.catalog.transaction() as db:
        db.execute(
            "INSERT INTO outbox (chunk) SELECT id FROM chunks "
            "WHERE document IN (SELECT value FROM json_each(?))",
            (json.dumps([d.id for d in in_chroma]),),
        )


def _audit_chroma(index: Index) -> Iterator[Difference]:
    outbox = Outbox(index)
    # Hold the lock, so that no batch is delivered during the comparison.
    with outbox.lock:
        ids = [id for (id,) in index.catalog.all("SELECT id FROM chunks")]
        for start in range(0, len(ids), _BATCH):
            points = index.chroma.points(ids[start : start + _BATCH])
            for row in outbox.rows(ids[start : start + _BATCH]):
                point = points.get(row.chunk)
                if not (point and row.vector and _points_match(point, row.point(row.vector))):
                    what: Literal["stale", "missing"] = "stale" if point else "missing"
                    yield Difference("chroma", what, row.document, row.title, row.permalink)
        known = set(map(str, ids))
        yield from (
            Difference("chroma", "orphaned", id) for id in index.chroma.ids() if id not in known
        )


def _points_match(actual: ChromaPoint, expected: ChromaPoint) -> bool:
    if (actual.text, actual.vector.shape) != (expected.text, expected.vector.shape):
        return False
    same_metadata = all(
        actual.metadata.get(key) == value for key, value in expected.metadata.items()
    )
    return same_metadata and np.allclose(actual.vector, expected.vector, atol=1e-4)
