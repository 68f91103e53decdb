"""What the benchmarks share: an index to fill, vectors that cost nothing, and the table."""

import resource
import sys
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.datasets import QuestionSet
from index.embedding.engines import Vectors
from index.settings import EmbeddingSettings
from index.store.index import Index
from ingest.source import Source
from ingest.sync.engine import Sync
from ingest.sync.kinds import open_source
from ingest.sync.report import SourceReport


class CheapEmbedder:
    """Vectors from a hash, in 32 latent dimensions as real ones roughly are."""

    name = "cheap"
    max_tokens = 512
    unrelated = 0.0

    def __init__(self) -> None:
        self._basis = np.random.default_rng(0).standard_normal((32, 384), np.float32)

    def count_tokens(self, text: str) -> int:
        return len(text) // 4 + 2

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return np.stack([self.embed_query(text) for text in texts])

    def embed_query(self, text: str) -> Vectors:
        latent = np.random.default_rng(zlib.crc32(text.encode())).standard_normal(32, np.float32)
        vector = latent @ self._basis
        return np.asarray(vector / np.linalg.norm(vector), np.float32)

    def mean_question(self, language: str) -> Vectors:
        return self.embed_query(language)


def open_index(folder: Path, cheap: bool = False) -> Index:
    folder.mkdir(parents=True, exist_ok=True)
    return Index(folder, CheapEmbedder() if cheap else EmbeddingSettings())


def sync_once(index: Index, name: str, source: Source) -> SourceReport:
    return Sync(index=index, sources={name: lambda: source}).run().sources[0]


def filled_index(scratch: Path, questions: QuestionSet) -> Index:
    """Open the index of a set's documents in `scratch`, after bringing it up to date."""
    index = open_index(scratch / "index" / questions.corpus)
    for name, settings in questions.sources.items():
        sync_once(index, name, open_source(name, settings, {}))
    return index


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def print_table(cells: Iterable[tuple[str, str, float]], digits: int) -> None:
    values = {(row, column): f"{value:,.{digits}f}" for row, column, value in cells}
    rows, columns = (list(dict.fromkeys(key[n] for key in values)) for n in (0, 1))
    lines = [["", *columns], ["---"] * (len(columns) + 1)]
    lines += [[row, *(values.get((row, column), "") for column in columns)] for row in rows]
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), end="\n\n", flush=True)
