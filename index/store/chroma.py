"""The Chroma collection, with locking so that several processes cannot damage it.

Embedded Chroma loses vectors when two processes have it open, even if one only reads. So every
call, opening included, is made under one file lock. A writer first puts a new generation id in a
file beside the lock, and any process that finds the id changed reopens Chroma before going on.
"""

import shutil
import sys
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import RLock
from typing import Any

from filelock import FileLock

from index.embedding.engines import Vectors
from index.errors import SunbaeError
from index.settings import ChromaSettings
from index.store.chroma_layout import create_compact
from index.store.zero_memory import zeroed_allocations

# `ef_search` is how many neighbours a query explores. More gives better recall but is slower.
_HNSW = {"space": "cosine", "ef_search": 200}
# Distributed Chroma's limit on the results of a read and the records of a write.
_MAX_RESULTS = 300
# How many ids are listed at a time from embedded Chroma, which has no such limit.
_EMBEDDED_PAGE = 20_000


class ChromaError(SunbaeError):
    """Chroma could not be used."""


class ChromaUnreachable(ChromaError):
    """A Chroma server failed. Its data may be intact, so this is no reason to rebuild it."""


@dataclass(frozen=True, slots=True)
class ChromaPoint:
    """One chunk's record in Chroma."""

    chunk: int
    vector: Vectors
    text: str
    metadata: Mapping[str, str]


class Chroma:
    """The collection of chunk vectors, embedded or on a server. It is opened at first use."""

    def __init__(self, folder: Path, settings: ChromaSettings, key: str | None = None) -> None:
        self._folder, self._key = folder, key
        self._settings = settings
        self._generation_file = folder.with_suffix(".generation")
        self._thread_lock = RLock()
        self._process_lock = FileLock(folder.with_suffix(".lock"), thread_local=False)
        self._generation: str | None = None
        self._client: Any = None
        self._collection: Any = None

    @property
    def embedded(self) -> bool:
        """Whether Chroma runs inside this process rather than on a server."""
        return self._settings.url is None

    @property
    def is_slow_to_open(self) -> bool:
        """Whether Chroma is embedded, and this process has yet to spend a second importing it."""
        return self.embedded and "chromadb" not in sys.modules

    def nearest(self, vector: Vectors, count: int) -> list[int]:
        """Return the ids of the `count` nearest chunks, or from a server `_MAX_RESULTS` at most."""
        count = count if self.embedded else min(count, _MAX_RESULTS)
        with self._locked():
            found = self._open().query(query_embeddings=[vector], n_results=count, include=[])
        return [int(id) for id in found["ids"][0] if id.isdecimal()]

    def points(self, chunks: Sequence[int]) -> dict[int, ChromaPoint]:
        """Return the stored records of these chunks by id, leaving out any that are missing."""
        with self._locked():
            parts = ["embeddings", "documents", "metadatas"]
            found = self._open().get(ids=list(map(str, chunks)), include=parts)
        columns = zip(map(int, found["ids"]), *(found[part] for part in parts), strict=True)
        return {
            id: ChromaPoint(id, vector, text, metadata or {})
            for id, vector, text, metadata in columns
        }

    def ids(self) -> list[str]:
        """Return the id of every record in the collection."""
        found: list[str] = []
        page = _EMBEDDED_PAGE if self.embedded else _MAX_RESULTS
        with self._locked():
            while more := self._open().get(limit=page, offset=len(found), include=[])["ids"]:
                found += more
        return found

    def count(self) -> int:
        with self._locked():
            return int(self._open().count())

    def write(self, points: Sequence[ChromaPoint], gone: Sequence[int | str]) -> None:
        """Delete the records whose ids are in `gone`, and add or update `points`."""
        with self._locked(writing=True):
            collection = self._open()
            for start in range(0, len(gone), _MAX_RESULTS):
                collection.delete(ids=list(map(str, gone[start : start + _MAX_RESULTS])))
            if points:
                collection.upsert(
                    ids=[str(point.chunk) for point in points],
                    embeddings=[point.vector for point in points],
                    documents=[point.text for point in points],
                    metadatas=[dict(point.metadata) for point in points],
                )

    def clear(self) -> None:
        """Delete the collection. The next call creates an empty one."""
        with self._locked(writing=True):
            if self.embedded:
                self._close()
                shutil.rmtree(self._folder, ignore_errors=True)
            else:
                self._open()
                self._client.delete_collection(self._settings.collection)
                self._close()

    def close(self) -> None:
        if self._client is not None:
            with self._thread_lock, self._process_lock:
                self._close()

    @contextmanager
    def _locked(self, writing: bool = False) -> Iterator[None]:
        """Hold both locks, and drop the client if another process has written since its last use.

        Any failure inside the block is raised as a `ChromaError`.
        """
        with self._thread_lock, self._process_lock, zeroed_allocations():
            generation = self._generation_file.read_text() if self._generation_file.exists() else ""
            # This applies to a server too, where a rebuild replaces the collection.
            if generation != self._generation or (self.embedded and not self._folder.exists()):
                self._close()
            if writing:
                # Use a random id: a counter cut short by a crash could repeat an old value.
                generation = uuid.uuid4().hex
                self._generation_file.write_text(generation)
            self._generation = generation
            try:
                yield
            except (KeyboardInterrupt, SystemExit):
                raise
            except BaseException as error:  # A panic in Chroma's Rust core is not an Exception.
                self._close()
                remedy = (
                    "run `sunbae sync` to rebuild it" if self.embedded else "check it, and [chroma]"
                )
                cause = " ".join(str(error).split())[:200]
                cause = cause.replace(self._key, "…") if self._key else cause
                failure = ChromaError if self.embedded else ChromaUnreachable
                raise failure(f"Chroma cannot be used ({cause}); {remedy}.") from error

    def _open(self) -> Any:
        if self._collection is None:
            import chromadb

            no_telemetry = chromadb.config.Settings(anonymized_telemetry=False)
            if self._settings.url is None:
                connect: Any = partial(chromadb.PersistentClient, self._folder, no_telemetry)
                create_compact(self._folder, lambda: connect().close())
                self._client = connect()
            else:
                url = self._settings.url
                self._client = chromadb.HttpClient(
                    url,
                    ssl=url.startswith("https"),
                    headers={"X-Chroma-Token": self._key} if self._key else None,
                    settings=no_telemetry,
                    tenant=self._settings.tenant,
                    database=self._settings.database,
                )
            self._collection = self._client.get_or_create_collection(
                self._settings.collection, configuration={"hnsw": _HNSW}, embedding_function=None
            )
        return self._collection

    def _close(self) -> None:
        client, self._client, self._collection = self._client, None, None
        if client is not None:
            client.close()
