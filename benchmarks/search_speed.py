"""How fast syncing and searching are, each beside its peer in the same run."""

import multiprocessing
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.datasets import DATA
from benchmarks.harness import CheapEmbedder, open_index, sync_once
from index.access import Viewer
from index.document import Document, Section
from index.embedding import SentenceEmbedder, Vectors
from index.filters import Filters
from index.reader import Index
from index.settings import EmbeddingSettings
from ingest.source import Run

Row = tuple[str, str, float]
_SECTIONS, _QUERIES = 4, 200


def seconds(*arguments: object) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - started


def compared(name: str, ours: float, theirs: float) -> Iterator[Row]:
    yield from (
        (name, "Sunbae", ours),
        (name, "Peer", theirs),
        (name, "Peer ÷ Sunbae", theirs / ours),
    )


def whole_commands(scratch: Path) -> Iterator[Row]:
    folder, query = DATA / "handbooks" / "tts", "How do I get reimbursed for travel?"
    home, store = scratch / "home", scratch / "store"
    for old in (home, store):
        shutil.rmtree(old, ignore_errors=True)
    SentenceEmbedder(EmbeddingSettings().model).embed_query("Prepared before the clock starts.")
    ours, peer = ("sunbae", "--home", home), ("benchmarks.stock",)
    times = seconds(*ours, "add", folder), seconds(*peer, "sync", store, folder)
    yield from compared("First sync, s", *times)
    for name, text in (("Cold search, s", query), ("Cold search in Korean, s", "출장비 정산")):
        pairs = [
            (seconds(*ours, "search", text), seconds(*peer, "search", store, text))
            for _ in range(3)
        ]
        yield from compared(name, *map(median, zip(*pairs, strict=True)))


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

    def __init__(self, name: str, seed: int, chunks: int) -> None:
        self._name, self._texts, self._count = name, texts(seed, 160), chunks // _SECTIONS

    def read(self, run: Run) -> Iterator[Document]:
        for number in range(self._count):
            yield Document(
                id=f"file:{self._name}:{number}",
                source=self._name,
                kind="file",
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


def fill(folder: Path, chunks: int) -> None:
    index = open_index(folder, cheap=True)
    if index.count(Viewer(), Filters()) * _SECTIONS < chunks:
        for seed, name in enumerate(("a", "b")):
            sync_once(index, name, Generated(name, seed, chunks // 2))
    index.close()


def slow_end(search: Callable[[str], object]) -> float:
    """The 95th percentile in milliseconds, once warm."""
    times = []
    for query in islice(texts(9, 6), _QUERIES + 10):
        started = time.perf_counter()
        search(query)
        times.append(time.perf_counter() - started)
    return float(np.percentile(times[10:], 95)) * 1000


def query(folder: Path) -> tuple[float, float, float]:
    import chromadb

    index, cheap, half = Index(folder, Timed()), CheapEmbedder(), Filters(sources=("a",))
    index.analyzer.terms("한국어")
    ours = slow_end(lambda text: index.search(text, viewer=Viewer("U1"), k=10, filters=half))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    index.close()
    collection = chromadb.PersistentClient(folder / "chroma").get_collection("sunbae")
    theirs = slow_end(
        lambda text: collection.query([cheap.embed_query(text)], where={"source": "a"})
    )
    return ours, theirs, peak / (2**20 if sys.platform == "darwin" else 2**10)


def at_scale(scratch: Path, chunks: int) -> Iterator[Row]:
    folder = scratch / f"scale-{chunks}"
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        pool.submit(fill, folder, chunks).result()
        ours, theirs, megabytes = pool.submit(query, folder).result()
    yield from compared(f"Warm search of {chunks:,} chunks, 95th percentile, ms", ours, theirs)
    yield f"Peak memory at {chunks:,} chunks, MB", "Sunbae", megabytes
    for name, pattern in (("Catalog", "catalog.sqlite*"), ("Chroma", "chroma/**/*")):
        files = (file for file in folder.glob(pattern) if not file.name.endswith(".backup"))
        yield f"{name} on disk, MB", "Sunbae", sum(file.stat().st_size for file in files) / 2**20
