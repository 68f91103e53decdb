"""The Chroma collection, used so that several processes cannot damage it.

Embedded Chroma loses vectors when two processes have it open, even if one only reads. So every
call, opening included, is made under one file lock. A writer first changes a generation mark
kept beside the lock, and whoever finds the mark changed closes and reopens before going on.
"""

import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import RLock
from typing import Any

from filelock import FileLock

from index.embedding.engines import Vectors
from index.errors import SunbaeError
from index.settings import ChromaSettings
from index.store.zero_memory import zeroed_allocations

_HNSW = {"space": "cosine", "ef_search": 200}
# Distributed Chroma's limit on the results of a read and the records of a write.
_MAX_RESULTS = 300
_EMBEDDED_PAGE = 20_000


class ChromaError(SunbaeError):
    """Chroma could not be used."""


class ChromaUnreachable(ChromaError):
    """A server failed, which says nothing of what it holds."""


@dataclass(frozen=True, slots=True)
class ChromaPoint:
    chunk: int
    vector: Vectors
    text: str
    metadata: Mapping[str, str]


class Chroma:
    def __init__(self, folder: Path, settings: ChromaSettings, key: str | None = None) -> None:
        self._folder, self._key = folder, key
        self._settings = settings
        self._mark = folder.with_suffix(".generation")
        self._threads = RLock()
        self._processes = FileLock(folder.with_suffix(".lock"), thread_local=False)
        self._generation: str | None = None
        self._client: Any = None
        self._collection: Any = None

    @property
    def embedded(self) -> bool:
        return self._settings.url is None

    def nearest(self, vector: Vectors, count: int) -> list[int]:
        """At most `count`, and from a server at most what distributed Chroma allows."""
        count = count if self.embedded else min(count, _MAX_RESULTS)
        with self._turn():
            found = self._open().query(query_embeddings=[vector], n_results=count, include=[])
        return [int(id) for id in found["ids"][0] if id.isdecimal()]

    def points(self, chunks: Sequence[int]) -> dict[int, ChromaPoint]:
        with self._turn():
            parts = ["embeddings", "documents", "metadatas"]
            found = self._open().get(ids=list(map(str, chunks)), include=parts)
        columns = zip(map(int, found["ids"]), *(found[part] for part in parts), strict=True)
        return {
            id: ChromaPoint(id, vector, text, about or {}) for id, vector, text, about in columns
        }

    def ids(self) -> list[str]:
        found: list[str] = []
        page = _EMBEDDED_PAGE if self.embedded else _MAX_RESULTS
        with self._turn():
            while more := self._open().get(limit=page, offset=len(found), include=[])["ids"]:
                found += more
        return found

    def count(self) -> int:
        with self._turn():
            return int(self._open().count())

    def write(self, points: Sequence[ChromaPoint], gone: Sequence[int | str]) -> None:
        with self._turn(writing=True):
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
        with self._turn(writing=True):
            if self.embedded:
                self._close()
                shutil.rmtree(self._folder, ignore_errors=True)
            else:
                self._open()
                self._client.delete_collection(self._settings.collection)
                self._close()

    def close(self) -> None:
        if self._client is not None:
            with self._threads, self._processes:
                self._close()

    @contextmanager
    def _turn(self, writing: bool = False) -> Iterator[None]:
        with self._threads, self._processes, zeroed_allocations():
            generation = self._mark.read_text() if self._mark.exists() else ""
            # A server's collection, too, is another one after a rebuild.
            if generation != self._generation or (self.embedded and not self._folder.exists()):
                self._close()
            if writing:
                # Random, not counted: a mark cut short by a crash cannot repeat an old value.
                generation = uuid.uuid4().hex
                self._mark.write_text(generation)
            self._generation = generation
            try:
                yield
            except (KeyboardInterrupt, SystemExit):
                raise
            except BaseException as error:  # A panic in Chroma's Rust core is no Exception.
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

            quiet = chromadb.config.Settings(anonymized_telemetry=False)
            if self._settings.url is None:
                self._client = chromadb.PersistentClient(self._folder, quiet)
            else:
                url = self._settings.url
                self._client = chromadb.HttpClient(
                    url,
                    ssl=url.startswith("https"),
                    headers={"X-Chroma-Token": self._key} if self._key else None,
                    settings=quiet,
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
