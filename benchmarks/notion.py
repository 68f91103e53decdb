"""The cost of crawling a generated Notion workspace, and of one ten times its size.

    python -m benchmarks.notion [--size 2000] [--requests-per-minute 3000] [--cheap]

The stand-in runs in a process of its own, and so does each measurement, so that neither time nor
memory is mixed up with the server's.
"""

import argparse
import json
import multiprocessing
import random
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from multiprocessing.managers import BaseManager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any, TypeVar

from benchmarks.harness import open_index, peak_megabytes, sync_once
from index.store.index import Index
from index.write.outbox import Outbox
from ingest.notion.live.source import NotionSource
from ingest.notion.settings import NotionSettings
from ingest.sync.engine import Sync
from ingest.sync.report import SourceReport
from tests.standins.notion import Notion, block, table

T = TypeVar("T")
NAME = "wiki"
WORDS = (
    "budget release customer parking leave invoice deploy review contract office laptop meeting "
    "roadmap incident backup vendor training policy quarter approval 예산 배포 고객 주차 휴가 회의"
)


@dataclass(frozen=True)
class Setup:
    url: str
    token: str
    requests_per_minute: float
    cheap: bool

    def source(self) -> NotionSource:
        settings = NotionSettings(
            base_url=self.url, requests_per_minute=self.requests_per_minute, reread_requests=0
        )
        return NotionSource(NAME, settings, {"NOTION_TOKEN": self.token})


class Company(Notion):
    """Fiction: half pages in a tree, half rows in databases of about a hundred."""

    def build(self, size: int) -> tuple[str, str]:
        chance, words = random.Random(1), WORDS.split()

        def lines(count: int) -> list[str]:
            return [" ".join(chance.choices(words, k=18)).capitalize() + "." for _ in range(count)]

        people = [self.add_user(f"Person {n}") for n in range(40)]
        self.handbook = self.add_page("Handbook", *lines(120))
        pages = [self.handbook]
        for n in range(1, size // 2):
            self.advance(minutes=7)
            body = [block("heading_2", f"Topic {n}"), *lines(chance.randint(2, 10))]
            if n % 4 == 0:
                body.append(block("toggle", "Details", lines(2)))
            if n % 10 == 0:
                body.append(table(["Item", "Note"], *([str(i), *lines(1)] for i in range(4))))
            pages.append(self.add_page(f"Page {n}", *body, parent=chance.choice(pages)))
            if n % 8 == 0:
                self.comment(pages[-1], *lines(1), by=chance.choice(people))
        columns = {"Status": ("status", ["Open", "Done"]), "Owner": "people", "Spec": "relation"}
        databases = [
            self.add_database(f"Tasks {n}", columns, parent=chance.choice(pages))
            for n in range(max(1, size // 200))
        ]
        for n in range(size - len(pages)):
            self.advance(minutes=7)
            self.add_row(
                chance.choice(databases),
                f"Task {n}",
                *lines(n % 3),
                Status=chance.choice(["Open", "Done"]),
                Owner=[chance.choice(people)],
                Spec=[chance.choice(pages)],
            )
        self.advance(days=1)
        return self.__enter__().url, self.token

    def repeats(self) -> int:
        return len(self.log) - len(set(self.log))

    def edit_one_paragraph(self) -> None:
        self.edit(self.handbook, "The parking policy changed this quarter.", at=60)


class Server(BaseManager):
    pass


def checked(report: SourceReport) -> SourceReport:
    if report.failed:
        raise SystemExit(f"The sync failed: {report.error or report.problems[0].reason}")
    return report


def timed_sync(folder: Path, setup: Setup) -> tuple[SourceReport, float]:
    with closing(open_index(folder, setup.cheap)) as index:
        warm(index)
        start = time.perf_counter()
        report = checked(sync_once(index, NAME, setup.source()))
        return report, time.perf_counter() - start


def crawl_then_embed(folder: Path, setup: Setup) -> tuple[float, float, float]:
    """Peak memory before and after a crawl that never opens Chroma; seconds of embedding alone."""
    with closing(open_index(folder, setup.cheap)) as index:
        warm(index)
        before = peak_megabytes()
        checked(Sync(index=index, sources={NAME: setup.source}).read(NAME)[1])
        after, outbox, start = peak_megabytes(), Outbox(index), time.perf_counter()
        outbox.drain(Event())
        return before, after, time.perf_counter() - start


def warm(index: Index) -> None:
    """Loading the models is a fixed cost that would flatter the larger run."""
    index.embedder.embed_passages(["Warm up."])
    index.analyzer.terms("준비 운동")


def apart(function: Callable[[Path, Setup], T], folder: Path, setup: Setup) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, folder, setup).result()


def measure(size: int, rate: float, cheap: bool, latency: float) -> dict[str, Any]:
    Server.register("Company", Company)
    with (
        Server(ctx=multiprocessing.get_context("spawn")) as server,
        TemporaryDirectory() as scratch,
    ):
        company, folder = server.Company(rate, latency), Path(scratch)
        setup = Setup(*company.build(size), rate, cheap)
        first, seconds = apart(timed_sync, folder / "whole", setup)
        repeats = company.repeats()
        company.advance(days=1)
        quiet, _ = apart(timed_sync, folder / "whole", setup)
        company.edit_one_paragraph()
        edited, _ = apart(timed_sync, folder / "whole", setup)
        idle, peak, embedding = apart(crawl_then_embed, folder / "parts", setup)
    allowed = first.requests / rate * 60
    return {
        "size": size,
        "vectors": "cheap" if cheap else "real",
        "requests_per_minute": rate,
        "documents": first.added,
        "chunks": first.embedded,
        "requests": first.requests,
        "repeated_requests": repeats,
        "seconds": round(seconds, 2),
        "seconds_at_rate_limit": round(allowed, 2),
        "seconds_embedding_alone": round(embedding, 2),
        "times_the_longer": round(seconds / max(allowed, embedding), 3),
        "quiet_night_percent": round(100 * quiet.requests / first.requests, 2),
        "quiet_night_embedded": quiet.embedded,
        "one_edit_embedded": edited.embedded,
        "peak_mb_without_chroma": round(peak),
        "of_which_the_crawl_added": round(peak - idle),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=2000, help="pages and rows")
    parser.add_argument("--requests-per-minute", type=float, default=3000)
    parser.add_argument("--scaled-requests-per-minute", type=float, default=60_000)
    parser.add_argument("--latency", type=float, default=0.02, help="seconds for each answer")
    parser.add_argument("--cheap", action="store_true", help="no real model in the first run")
    parser.add_argument("--part", choices=["crawl", "scale"], help="run only one part")
    options = parser.parse_args()
    if options.part != "scale":
        result = measure(options.size, options.requests_per_minute, options.cheap, options.latency)
        print(json.dumps(result), flush=True)
    if options.part != "crawl":
        rate = options.scaled_requests_per_minute
        small, large = (measure(options.size * times, rate, True, 0) for times in (1, 10))
        ratios = {
            "time_per_page_ratio": large["seconds"] / 10 / small["seconds"],
            "memory_ratio": large["peak_mb_without_chroma"] / small["peak_mb_without_chroma"],
        }
        for result in (small, large, {key: round(value, 2) for key, value in ratios.items()}):
            print(json.dumps(result))


if __name__ == "__main__":
    main()
