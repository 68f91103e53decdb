"""The rolling re-read: an edited reply changes nothing on its parent, so threads take turns."""

import heapq
import math
from collections.abc import Iterator, Sequence

from ingest.slack.fields import SECOND
from ingest.slack.live.crawl import ChannelCrawl

_DAY = 86400 * SECOND
# A sync reads a tenth of the threads again, but a small workspace need not wait ten syncs.
_SHARE, _LEAST = 10, 5


def due_threads(
    crawls: Sequence[ChannelCrawl], budget: int, started: int
) -> list[tuple[ChannelCrawl, int]]:
    """The threads that have waited longest, where waiting counts for more in a recent thread."""
    total = 0

    def candidates() -> Iterator[tuple[float, int, int]]:
        nonlocal total
        for position, crawl in enumerate(crawls):
            for ts, reading in crawl.publisher.store.readings(crawl.oldest):
                total += 1
                if reading.at < started:
                    quiet = max(started - max(reading.latest_reply, ts), 0)
                    yield (started - reading.at) / math.sqrt(quiet + _DAY), ts, position

    due = heapq.nlargest(budget, candidates())
    return [(crawls[position], ts) for _, ts, position in due[: max(_LEAST, total // _SHARE)]]
