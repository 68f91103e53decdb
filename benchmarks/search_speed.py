"""How fast whole commands are, each beside its peer in the same run."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.datasets import DATA
from index.embedding.embedder import SentenceEmbedder
from index.settings import EmbeddingSettings

Row = tuple[str, str, float]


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
