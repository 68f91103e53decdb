"""The Chroma collection of the chunks' vectors, texts and metadata."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

from index.deadline import CircuitBreaker, DeadlineExceeded, LockTimeout
from index.embedding.engines import Vectors
from index.errors import SunbaeError
from index.settings import ChromaSettings
from index.store.chroma_connections import ChromaServer, EmbeddedChroma

# Distributed Chroma's limit on the results of a read and the records of a write.
_MAX_RESULTS = 300
# How many ids are listed at a time from embedded Chroma, which has no such limit.
_EMBEDDED_PAGE = 20_000
# How long a search waits for Chroma before it does without.
_SEARCH_SECONDS = 5


class ChromaError(SunbaeError):
    """Chroma could not be used."""


class ChromaUnreachable(ChromaError):
    """Chroma is down or busy. Its data may be intact, so this is no reason to rebuild it."""


@dataclass(frozen=True, slots=True)
class ChromaPoint:
    """One chunk's record in Chroma."""

    chunk: int
    vector: Vectors
    text: str
    metadata: Mapping[str, str]


class Chroma:
    """The collection, embedded or on a server. It is opened at first use.

    Every method raises `ChromaError` if it fails.
    """

    def __init__(self, folder: Path, settings: ChromaSettings, key: str | None = None) -> None:
        self._key = key
        # Whether Chroma runs inside this process rather than on a server.
        self.embedded = settings.url is None
        self._connection = (
            EmbeddedChroma(folder, settings)
            if self.embedded
            else ChromaServer(folder, settings, key)
        )
        self._searches = CircuitBreaker((DeadlineExceeded, LockTimeout))

    @property
    def is_slow_to_open(self) -> bool:
        """Whether Chroma is embedded, and this process has yet to spend a second importing it."""
        return self.embedded and "chromadb" not in sys.modules

    def nearest(self, vector: Vectors, count: int) -> list[int]:
        """Return the ids of the `count` nearest chunks, or from a server `_MAX_RESULTS` at most."""
        # Import it here, so that the time this takes does not count towards the deadline.
        import chromadb  # noqa: F401

        count = count if self.embedded else min(count, _MAX_RESULTS)
        query = methodcaller("query", query_embeddings=[vector], n_results=count, include=[])
        with self._as_chroma_error():
            found = self._searches.call(
                partial(self._connection.call, query, False, _SEARCH_SECONDS)
            )
        return [int(id) for id in found["ids"][0] if id.isdecimal()]

    def points(self, chunks: Sequence[int]) -> dict[int, ChromaPoint]:
        """Return the stored records of these chunks by id, leaving out any that are missing."""
        parts = ["embeddings", "documents", "metadatas"]
        found = self._call(methodcaller("get", ids=list(map(str, chunks)), include=parts))
        columns = zip(map(int, found["ids"]), *(found[part] for part in parts), strict=True)
        return {
            id: ChromaPoint(id, vector, text, metadata or {})
            for id, vector, text, metadata in columns
        }

    def ids(self) -> list[str]:
        """Return the id of every record. Hold the outbox's lock, so that none changes meanwhile."""
        found: list[str] = []
        page = _EMBEDDED_PAGE if self.embedded else _MAX_RESULTS
        while True:
            more = self._call(methodcaller("get", limit=page, offset=len(found), include=[]))["ids"]
            if not more:
                return found
            found += more

    def count(self) -> int:
        return int(self._call(methodcaller("count")))

    def write(self, points: Sequence[ChromaPoint], gone: Sequence[int | str]) -> None:
        """Delete the records whose ids are in `gone`, and add or update `points`."""
        for start in range(0, len(gone), _MAX_RESULTS):
            ids = list(map(str, gone[start : start + _MAX_RESULTS]))
            self._call(methodcaller("delete", ids=ids), writing=True)
        if points:
            upsert = methodcaller(
                "upsert",
                ids=[str(point.chunk) for point in points],
                embeddings=[point.vector for point in points],
                documents=[point.text for point in points],
                metadatas=[dict(point.metadata) for point in points],
            )
            self._call(upsert, writing=True)

    def clear(self) -> None:
        """Delete the collection. The next call creates an empty one."""
        with self._as_chroma_error():
            self._connection.clear()

    def overwrite_deleted(self) -> None:
        """Remove the text of deleted records from embedded Chroma's files."""
        with self._as_chroma_error():
            self._connection.overwrite_deleted()

    def close(self) -> None:
        self._connection.close()

    def _call(self, work: Callable[[Any], Any], writing: bool = False) -> Any:
        with self._as_chroma_error():
            return self._connection.call(work, writing)

    @contextmanager
    def _as_chroma_error(self) -> Iterator[None]:
        try:
            yield
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic in Chroma's Rust core is not an Exception.
            if self.embedded and isinstance(error, LockTimeout | DeadlineExceeded):
                raise ChromaUnreachable(
                    "Chroma is busy; if that lasts, end the Sunbae process that is stuck."
                ) from error
            cause = " ".join(str(error).split())[:200]
            cause = cause.replace(self._key, "…") if self._key else cause
            remedy = (
                "run `sunbae sync` to rebuild it" if self.embedded else "check it, and [chroma]"
            )
            failure = ChromaError if self.embedded else ChromaUnreachable
            raise failure(f"Chroma cannot be used ({cause}); {remedy}.") from error
