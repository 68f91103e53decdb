"""Choosing threads to read again in turn, since an edit to a reply does not show on its parent."""

import heapq
import math
from collections.abc import Iterator, Sequence

from ingest.slack.fields import SECOND
from ingest.slack.live.crawl import ChannelCrawl

_DAY = 86400 * SECOND
# Each sync reads one in this many threads again.
_ONE_IN = 10
# It reads at least this many, so that a small workspace need not wait ten syncs.
_MIN_THREADS = 5


def due_threads(
    crawls: Sequence[ChannelCrawl], budget: int, started: int
) -> list[tuple[ChannelCrawl, int]]:
    """Return at most `budget` threads to read again, each as its crawl and `ts`.

    Those read longest ago come first, weighted towards threads with recent activity. Threads read
    since `started` are left out.
    """
    total = 0

    def candidates() -> Iterator[tuple[float, int, int]]:
        nonlocal total
        for position, crawl in enumerate(crawls):
            for ts, read_state in crawl.publisher.store.read_states(crawl.oldest):
                total += 1
                if read_state.at < started:
                    quiet = max(started - max(read_state.latest_reply, ts), 0)
                    yield (started - read_state.at) / math.sqrt(quiet + _DAY), ts, position

    due = heapq.nlargest(budget, candidates())
    return [
        (crawls[position], ts) for _, ts, position in due[: max(_MIN_THREADS, total // _ONE_IN)]
    ]
