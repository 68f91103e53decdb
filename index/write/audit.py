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

_BATCH = 256


@dataclass(frozen=True, slots=True)
class Difference:
    where: Literal["catalog", "keywords", "chroma"]
    what: Literal["missing", "stale", "orphaned", "damaged"]
    # A document's id; for an orphan in Chroma or the keywords, its chunk's.
    id: str
    title: str = ""
    url: str = ""


def audit_index(index: Index) -> Iterator[Difference]:
    for row in index.catalog.all(
        "SELECT id, title, url FROM documents "
        "WHERE NOT EXISTS (SELECT 1 FROM chunks WHERE document = documents.id) "
        "OR id IN (SELECT document FROM chunks WHERE id NOT IN (SELECT rowid FROM keywords))"
    ):
        yield Difference("keywords", "missing", *row)
    sql = "SELECT rowid FROM keywords WHERE rowid NOT IN (SELECT id FROM chunks)"
    yield from (Difference("keywords", "orphaned", str(id)) for (id,) in index.catalog.all(sql))
    try:
        yield from dict.fromkeys(_in_chroma(index))
    except ChromaError as error:
        yield Difference("chroma", "damaged", "", str(error))


def repair_index(index: Index, differences: Sequence[Difference]) -> None:
    """Leaves Chroma's part in the outbox, for a sync to deliver."""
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


def _in_chroma(index: Index) -> Iterator[Difference]:
    outbox = Outbox(index)
    # Held so that no batch moves meanwhile.
    with outbox.lock:
        ids = [id for (id,) in index.catalog.all("SELECT id FROM chunks")]
        for start in range(0, len(ids), _BATCH):
            held = index.chroma.points(ids[start : start + _BATCH])
            for row in outbox.rows(ids[start : start + _BATCH]):
                point = held.get(row.chunk)
                if not (point and row.vector and _agree(point, row.point(row.vector))):
                    what: Literal["stale", "missing"] = "stale" if point else "missing"
                    yield Difference("chroma", what, row.document, row.title, row.permalink)
        known = set(map(str, ids))
        yield from (
            Difference("chroma", "orphaned", id) for id in index.chroma.ids() if id not in known
        )


def _agree(held: ChromaPoint, true: ChromaPoint) -> bool:
    if (held.text, held.vector.shape) != (true.text, true.vector.shape):
        return False
    described = all(held.metadata.get(key) == value for key, value in true.metadata.items())
    return described and np.allclose(held.vector, true.vector, atol=1e-4)
