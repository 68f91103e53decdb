"""Which pages to read again although their edit time has not moved."""

from collections.abc import Sequence

from ingest.notion.live.tree import PageNode

_DAY = 24 * 3600
# Notion rounds edit times down to the minute. The rest allows for its servers' clocks.
_STAMP_SECONDS = 65
_MAX_OVERLAP = 20


def settled_before(node: PageNode) -> float:
    """The last reading saw every edit that is stamped earlier than this."""
    return node.read_at - _STAMP_SECONDS if node.read_version else 0.0


def is_stale(node: PageNode) -> bool:
    return node.version != node.read_version or node.edited >= settled_before(node)


def overlap(pages: Sequence[PageNode]) -> list[PageNode]:
    """The pages of the latest minute, in case the clock was wrong about its being over.

    A crowd of them is an import, not people typing.
    """
    latest = max((page.edited for page in pages), default=0.0)
    found = [page for page in pages if page.edited == latest]
    return found if len(found) <= _MAX_OVERLAP else []


def rolling(pages: Sequence[PageNode], nightly: int, now: float, last: float) -> list[PageNode]:
    """The most overdue pages that the budget pays for. It builds up over a day since `last`."""

    def overdue(page: PageNode) -> float:
        # What was edited this week comes round up to four times as often as what is years old.
        weeks = max(0.0, now - page.edited) / (7 * _DAY)
        return (now - page.read_at) * (1 + 3 / (1 + weeks))

    allowance = nightly * min(1.0, (now - last) / _DAY)
    chosen: list[PageNode] = []
    for page in sorted(pages, key=overdue, reverse=True) if nightly else ():
        allowance -= page.cost
        if chosen and allowance < 0:
            break
        chosen.append(page)
    return chosen
