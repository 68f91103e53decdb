"""The two ways to reach Chroma: inside this process, and on a server.

Embedded Chroma loses vectors when two processes have it open, even if one only reads. So every
call, opening included, is made under one file lock. A writer first puts a new generation id in a
file beside the lock, and any process that finds the id changed reopens Chroma before going on.
"""

import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from index.deadline import LockTimeout, call_within, file_lock
from index.settings import ChromaSettings
from index.store.chroma_layout import create_compact, overwrite_deleted
from index.store.zero_memory import zeroed_allocations

T = TypeVar("T")

# `ef_search` is how many neighbours a query explores. More gives better recall but is slower.
_HNSW = {"space": "cosine", "ef_search": 200}
# The longest wait for another process to finish with embedded Chroma.
_LOCK_SECONDS = 600
# The deadline of one call to a server.
_SERVER_SECONDS = 20


class _Generation:
    """An id in a file, which changes whenever other processes must reopen the collection."""

    def __init__(self, folder: Path) -> None:
        self._file = folder.with_suffix(".generation")
        self._seen: str | None = None

    def has_changed(self) -> bool:
        """Whether another process has renewed it since the last call."""
        before, self._seen = self._seen, self._file.read_text() if self._file.exists() else ""
        return before != self._seen

    def renew(self) -> None:
        # Use a random id: a counter cut short by a crash could repeat an old value.
        self._seen = uuid.uuid4().hex
        self._file.write_text(self._seen)


class EmbeddedChroma:
    """Chroma inside this process, with its files in one folder."""

    def __init__(self, folder: Path, settings: ChromaSettings) -> None:
        self._folder, self._name = folder, settings.collection
        self._generation = _Generation(folder)
        # A file lock is polled, so this process's threads queue here first.
        self._thread_lock = Lock()
        self._client: Any = None
        self._collection: Any = None

    def call(self, work: Callable[[Any], T], writing: bool, seconds: float | None = None) -> T:
        """Give `work` the collection. Raises `LockTimeout` if others keep it for `seconds`."""
        with self._locked(writing, seconds):
            return work(self._open())

    def clear(self) -> None:
        with self._locked(writing=True):
            self._close()
            shutil.rmtree(self._folder, ignore_errors=True)

    def overwrite_deleted(self) -> None:
        with self._locked(writing=True):
            self._close()
            overwrite_deleted(self._folder)

    def close(self) -> None:
        if self._client is not None:
            with self._locked(writing=False):
                self._close()

    @contextmanager
    def _locked(self, writing: bool, seconds: float | None = None) -> Iterator[None]:
        """Hold the lock, and drop the client if another process has written since its last use."""
        seconds = seconds or _LOCK_SECONDS
        if not self._thread_lock.acquire(timeout=seconds):
            raise LockTimeout("Another thread is using Chroma.")
        try:
            with file_lock(self._folder.with_suffix(".lock"), seconds), zeroed_allocations():
                if self._generation.has_changed() or not self._folder.exists():
                    self._close()
                if writing:
                    self._generation.renew()
                try:
                    yield
                except BaseException:
                    self._close()
                    raise
        finally:
            self._thread_lock.release()

    def _open(self) -> Any:
        if self._collection is None:
            import chromadb

            connect: Any = partial(chromadb.PersistentClient, self._folder, _client_settings())
            create_compact(self._folder, lambda: connect().close())
            self._client = connect()
            self._collection = _collection_of(self._client, self._name)
        return self._collection

    def _close(self) -> None:
        client, self._client, self._collection = self._client, None, None
        if client is not None:
            client.close()


class ChromaServer:
    """Chroma on a server. Calls take no lock, so one that hangs holds up no other."""

    def __init__(self, folder: Path, settings: ChromaSettings, key: str | None) -> None:
        self._settings, self._key = settings, key
        # A rebuild replaces the collection, after which other processes must look it up again.
        self._generation = _Generation(folder)
        self._client: Any = None
        self._collection: Any = None

    def call(self, work: Callable[[Any], T], writing: bool, seconds: float | None = None) -> T:
        """Give `work` the collection. Raises `DeadlineExceeded` if it takes over `seconds`."""
        if self._generation.has_changed():
            self._collection = None
        try:
            return call_within(seconds or _SERVER_SECONDS, lambda: work(self._open()))
        except Exception:
            self._collection = None
            raise

    def clear(self) -> None:
        self.call(lambda _: self._client.delete_collection(self._settings.collection), True)
        self._collection = None
        self._generation.renew()

    def overwrite_deleted(self) -> None:
        """Do nothing, since a server's disk is out of reach."""

    def close(self) -> None:
        client, self._client, self._collection = self._client, None, None
        if client is not None:
            client.close()

    def _open(self) -> Any:
        import chromadb

        settings, collection = self._settings, self._collection
        if self._client is None:
            client: Any = chromadb.HttpClient(
                settings.url or "",
                ssl=str(settings.url).startswith("https"),
                headers={"X-Chroma-Token": self._key} if self._key else None,
                settings=_client_settings(),
                tenant=settings.tenant,
                database=settings.database,
            )
            # The client has no setting for this, and without it an abandoned call would never end.
            client._server._session.timeout = 2 * _SERVER_SECONDS
            self._client = client
        if collection is None:
            collection = self._collection = _collection_of(self._client, settings.collection)
        return collection


def _client_settings() -> Any:
    import chromadb

    return chromadb.config.Settings(anonymized_telemetry=False)


def _collection_of(client: Any, name: str) -> Any:
    return client.get_or_create_collection(
        name, configuration={"hnsw": _HNSW}, embedding_function=None
    )
