"""Changing the embedding model while the old index goes on answering.

The new vectors are made first, beside the old ones, and are the record of how far that has come.
Only then does search change over, and Chroma is filled again.
"""

from collections.abc import Callable
from itertools import islice
from threading import Event

from index.store.documents import document_ids, read_document
from index.store.index import Index
from index.text.chunking import chunk_document
from index.viewer import Viewer
from index.write.outbox import Outbox
from index.write.writer import DocumentWriter

_GROUP = 32


def adopt_model(outbox: Outbox, index: Index, stop: Event, advance: Callable[[int], None]) -> bool:
    """Make the settings' model the index's own. False if it was stopped before that."""
    catalog, wanted = index.catalog, index.target_embedder
    stored = catalog.meta("model")
    if stored == wanted.name and not catalog.meta("rechunk"):
        return True
    if stored not in (None, wanted.name) and not _embed_ahead(outbox, index, stop, advance):
        return False
    with outbox.lock:
        if catalog.meta("model") != wanted.name:
            with catalog.transaction() as db:
                marks = {"model": wanted.name, "embedding": index.target_settings}
                marks |= {"rechunk": "1"} if stored else {}
                db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", marks.items())
        if catalog.meta("rechunk"):
            DocumentWriter(index).rechunk()
            outbox.rebuild()
            with catalog.transaction() as db:
                db.execute("DELETE FROM meta WHERE key = 'rechunk'")
    return True


def _embed_ahead(outbox: Outbox, index: Index, stop: Event, advance: Callable[[int], None]) -> bool:
    wanted, sql = index.target_embedder, "SELECT 1 FROM vectors WHERE hash = ? AND model = ?"
    operator = Viewer.operator()
    # One by one, since a snapshot held for hours would keep the log from being folded in.
    found = (
        read_document(index.catalog, id, operator) for id in document_ids(index.catalog, operator)
    )
    missing = (
        (document.source, chunk)
        for document in filter(None, found)
        for chunk in chunk_document(document, wanted)
        if not index.catalog.one(sql, chunk.hash, wanted.name)
    )
    while not stop.is_set():
        with outbox.lock:
            group = list(islice(missing, _GROUP))
            if not group:
                return True
            outbox.embed(wanted, {chunk.hash: (source, chunk.passage) for source, chunk in group})
        advance(len(group))
    return False
