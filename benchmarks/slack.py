"""Requests, time and memory of a Slack crawl, on generated workspaces of two sizes.

    python -m benchmarks.slack [--messages 20000] [--scale 10] [--no-peer]

The peer is llama-index-readers-slack. Both talk to the loopback stand-in, without rate limits,
and vectors are cheap. The exit status is 1 if a target is missed.
"""

import argparse
import multiprocessing
import random
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest.mock import patch

import slack_sdk

from benchmarks.harness import open_index, peak_megabytes, sync_once
from ingest.slack.live.source import SlackSource
from ingest.slack.settings import SlackSettings
from ingest.sync.engine import Sync
from ingest.sync.report import SourceReport
from tests.standins.slack import Slack

CHANNELS, USERS = 20, 100
MAX_REQUEST_SHARE, MAX_GROWTH = 0.2, 1.3


@dataclass(frozen=True)
class Measured:
    report: SourceReport
    seconds: float
    peak_megabytes: float


def generate(slack: Slack, messages: int) -> None:
    """Fiction: random words, in bursts, with replies under a tenth of the top-level messages."""
    rng = random.Random(0)
    words = ["".join(rng.choices("aeioubdgklmnprst", k=rng.randint(3, 9))) for _ in range(5000)]
    users = [slack.add_user(f"Person {n}") for n in range(USERS)]
    channels = [slack.add_channel(f"channel-{n}") for n in range(CHANNELS)]

    def speech() -> tuple[str, str]:
        return rng.choice(users), " ".join(rng.choices(words, k=rng.randint(4, 30)))

    channel, top_level = channels[0], 0
    while messages:
        if rng.random() < 0.2:
            channel = rng.choice(channels)
            slack.wait(rng.randrange(1800))
        ts = slack.post(channel, *speech())
        top_level += 1
        replies = min(rng.randint(1, 7), messages - 1) if top_level % 10 == 0 else 0
        for _ in range(replies):
            slack.reply(channel, ts, *speech())
        messages -= 1 + replies


def measure(folder: Path, base_url: str, token: str, *, chroma: bool) -> Measured:
    """One sync. Without `chroma` it stops at the catalog, and its chunks wait for the next."""
    settings = SlackSettings(base_url=base_url, requests_per_minute=10**9)
    source = SlackSource("chat", settings, {settings.token_env: token})
    index = open_index(folder, cheap=True)
    started = time.perf_counter()
    if chroma:
        report = sync_once(index, "chat", source)
    else:
        report = Sync(index=index, sources={"chat": lambda: source}).read("chat")[1]
    seconds = time.perf_counter() - started
    index.close()
    if report.failed:
        raise RuntimeError(report.error or report.problems)
    return Measured(report, seconds, peak_megabytes())


def peer_requests(slack: Slack) -> int:
    from llama_index.readers.slack import SlackReader

    slack.log.clear()
    # The reader has no setting for the address, and calls the API as soon as it is made.
    with patch("slack_sdk.WebClient", partial(slack_sdk.WebClient, base_url=slack.base_url)):
        SlackReader(slack_token=slack.token).load_data(channel_ids=list(slack.channels))
    return len(slack.log)


def check(label: str, value: float, limit: float) -> bool:
    print(f"  {label}: {value:.4g} (at most {limit}: {'met' if value <= limit else 'MISSED'})")
    return value <= limit


def run(pool: ProcessPoolExecutor, messages: int, peer: bool) -> tuple[float, float, bool]:
    """Seconds per message, peak memory apart from Chroma's, and whether the targets were met."""
    with Slack() as slack, tempfile.TemporaryDirectory() as scratch:
        generate(slack, messages)

        def sync(name: str, chroma: bool) -> Measured:
            slack.log.clear()
            arguments = (Path(scratch, name), slack.base_url, slack.token)
            return pool.submit(measure, *arguments, chroma=chroma).result()

        crawl, first, night = sync("catalog", False), sync("whole", True), sync("whole", True)
        replies = len(slack.calls("conversations.replies"))
        print(
            f"{messages:,} messages, {first.report.added:,} documents, "
            f"{first.report.embedded:,} chunks\n"
            f"  first sync: {first.report.requests:,} requests, {first.seconds:.1f} s\n"
            f"  without Chroma: {crawl.seconds:.1f} s, peak {crawl.peak_megabytes:.0f} MB\n"
            f"  night with no change: {night.report.requests:,} requests, {night.seconds:.1f} s"
        )
        met = check("threads fetched that night", replies, SlackSettings().reread)
        met &= check("chunks embedded that night", night.report.embedded, 0)
        if peer:
            theirs = peer_requests(slack)
            label = f"share of the peer's {theirs:,} requests"
            met &= check(label, first.report.requests / theirs, MAX_REQUEST_SHARE)
        return first.seconds / messages, crawl.peak_megabytes, met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--messages", type=int, default=20_000)
    parser.add_argument("--scale", type=int, default=10)
    parser.add_argument("--peer", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    # Each sync gets a new process from a small server, so that its peak memory is its own.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([])
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        pace, peak, small_met = run(pool, options.messages, options.peer)
        large_pace, large_peak, met = run(pool, options.messages * options.scale, peer=False)
    print(f"At {options.scale} times the size")
    met &= check("time per message", large_pace / pace, MAX_GROWTH)
    met &= check("peak memory apart from Chroma's", large_peak / peak, MAX_GROWTH)
    return 0 if met and small_met else 1


if __name__ == "__main__":
    sys.exit(main())
