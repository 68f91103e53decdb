"""Search, memory and the catalog in a large index of made-up words and synthetic vectors."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.harness import CheapEmbedder, open_index, peak_megabytes, sync_once
from index.document import Document, Kind, Section
from index.embedding.embedder import SentenceEmbedder
from index.embedding.engines import Vectors
from index.filters import Filters
from index.settings import EmbeddingSettings
from index.store.index import Index
from index.viewer import Viewer
from index.write.erase import overwrite_deleted
from ingest.source import SyncContext
from ingest.sync.erase import forget_document
from tests.views import view

_SECTIONS, _CODE_CHUNKS = 4, 400
# Fewer for the peer, which takes seconds for each in a large index.
_QUERIES, _PEER_QUERIES = 200, 60
_HALF, _CODE = Filters(sources=("a",), kinds=("file",)), Filters(kinds=("code",))

Figures = dict[str, float]


def texts(seed: int, words: int) -> Iterator[str]:
    """Made-up words with Zipf's frequencies, less the hundred that would be stop words."""
    rng = np.random.default_rng(0)
    vocabulary = np.array(["".join(rng.choice(list("bdgkmnprtaiou"), 6)) for _ in range(50_000)])
    shares = np.cumsum(1 / np.arange(101, 50_101))
    rng = np.random.default_rng(seed)
    while True:
        yield " ".join(vocabulary[np.searchsorted(shares, rng.random(words) * shares[-1])])


class Generated:
    live, requests = False, 0

    def __init__(self, name: str, seed: int, chunks: int, kind: Kind = "file") -> None:
        self._name, self._texts, self._count = name, texts(seed, 160), chunks // _SECTIONS
        self._kind = kind

    def read(self, run: SyncContext) -> Iterator[Document]:
        for number in range(self._count):
            yield Document(
                id=f"file:{self._name}:{number}",
                source=self._name,
                kind=self._kind,
                title=f"Page {number}",
                url=f"file:///{self._name}/{number}",
                last_edited_time=datetime(2026, 1, 1, tzinfo=UTC),
                sections=tuple(map(Section, islice(self._texts, _SECTIONS))),
            )


class Timed(CheapEmbedder):
    """Pays for the real model on every question, but answers in the synthetic space."""

    real = SentenceEmbedder(EmbeddingSettings().model)

    def embed_query(self, text: str) -> Vectors:
        self.real.embed_query(text)
        return super().embed_query(text)


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - started) * 1000


def slow_end(search: Callable[[str], object], count: int = _QUERIES) -> float:
    """The 95th percentile in milliseconds, once warm."""
    times = [milliseconds(search, query) for query in islice(texts(9, 6), count + 10)]
    return float(np.percentile(times[10:], 95))


def fill(folder: Path, chunks: int) -> None:
    with closing(open_index(folder, cheap=True)) as index:
        for seed, name in enumerate(("a", "b")):
            if view(index, Viewer()).count(Filters(sources=(name,))) * _SECTIONS < chunks // 2:
                sync_once(index, name, Generated(name, seed, chunks // 2))
        sync_once(index, "code", Generated("code", 2, _CODE_CHUNKS, "code"))


def searching(folder: Path) -> Figures:
    import chromadb

    cheap, embedder = CheapEmbedder(), Timed()
    with closing(Index(folder, embedder)) as index:

        def within(filters: Filters) -> Callable[[str], object]:
            return lambda text: view(index, Viewer("U1")).search(text, filters=filters)

        index.analyzer.terms("한국어")
        embedder.embed_query("Loaded before the clock starts.")
        figures = {
            "First search, which opens Chroma, ms": milliseconds(within(_HALF), "first"),
            "First search in the code, ms": milliseconds(within(_CODE), "first"),
            "Search in the code, ms": slow_end(within(_CODE)),
            "Search in half, ms": (ours := slow_end(within(_HALF))),
            "Peak memory, MB": peak_megabytes(),
        }
    collection = chromadb.PersistentClient(folder / "chroma").get_collection("sunbae")
    theirs = slow_end(
        lambda text: collection.query([cheap.embed_query(text)], where={"source": "a"}),
        _PEER_QUERIES,
    )
    return figures | {"Bare Chroma in half, ms": theirs, "Bare Chroma ÷ Sunbae": theirs / ours}


def keeping(folder: Path) -> Figures:
    def forget() -> None:
        forget_document(index, view(index).ids("file:b:")[0])
        overwrite_deleted(index)

    with closing(open_index(folder, cheap=True)) as index:
        edit = Generated("code", time.time_ns(), _SECTIONS, "code")
        return {
            "Sync of one edited file, ms": milliseconds(sync_once, index, "code", edit),
            "Forgetting one file, ms": milliseconds(forget),
        }


def at_scale(scratch: Path, chunks: int) -> Iterator[tuple[str, str, float]]:
    folder = scratch / f"scale-{chunks}"
    # A process for each, so that none is warmed by another or inherits its memory.
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        pool.submit(fill, folder, chunks).result()
        figures = pool.submit(searching, folder).result()
        # Before `forget` has compacted the files.
        for name, pattern in (("Catalog", "catalog.sqlite"), ("Chroma", "chroma/**/*")):
            size = sum(file.stat().st_size for file in folder.glob(pattern))
            figures[f"{name} on disk, MB"] = size / 2**20
        figures |= pool.submit(keeping, folder).result()
    return ((name, f"{chunks:,} chunks", value) for name, value in figures.items())
