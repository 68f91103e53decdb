"""Changing the embedding model while searches go on using the old one.

The new vectors are made first and stored beside the old ones, so an interrupted change resumes with
those that are missing. Only then does search switch to the new model, and Chroma is refilled.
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

# How many chunks are embedded and saved at a time.
_EMBED_BATCH = 32


def switch_embedding_model(
    outbox: Outbox, index: Index, stop: Event, advance: Callable[[int], None]
) -> bool:
    """Switch the index to the configured model. Return False if `stop` was set before the switch.

    `advance` is called with the number of chunks in each batch that has been embedded.
    """
    catalog, wanted = index.catalog, index.target_embedder
    stored = catalog.meta("model")
    if stored == wanted.name and not catalog.meta("rechunk"):
        return True
    if stored not in (None, wanted.name) and not _embed_for_target(outbox, index, stop, advance):
        return False
    with outbox.lock:
        if catalog.meta("model") != wanted.name:
            with catalog.transaction() as db:
                meta = {"model": wanted.name, "embedding": index.target_settings}
                meta |= {"rechunk": "1"} if stored else {}
                db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", meta.items())
        if catalog.meta("rechunk"):
            DocumentWriter(index).rechunk()
            outbox.rebuild()
            with catalog.transaction() as db:
                db.execute("DELETE FROM meta WHERE key = 'rechunk'")
    return True


def _embed_for_target(
    outbox: Outbox, index: Index, stop: Event, advance: Callable[[int], None]
) -> bool:
    """Embed every document with the target model. Return False if stopped before the end."""
    wanted, sql = index.target_embedder, "SELECT 1 FROM vectors WHERE hash = ? AND model = ?"
    operator = Viewer.operator()
    # Read the documents one by one: a snapshot held for hours would keep SQLite from checkpointing
    # its write-ahead log.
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
            group = list(islice(missing, _EMBED_BATCH))
            if not group:
                return True
            outbox.embed(wanted, {chunk.hash: (source, chunk.passage) for source, chunk in group})
        advance(len(group))
    return False
