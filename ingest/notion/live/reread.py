"""Choosing which pages to read again, including those whose edit time has not changed."""

from collections.abc import Sequence

from ingest.notion.live.tree import PageNode

_DAY = 24 * 3600
# How much later than its recorded time an edit may have happened: 60 seconds because Notion rounds
# edit times down to the minute, and 5 for differences between its servers' clocks.
_EDIT_TIME_MARGIN_SECONDS = 65
# If more pages than this share the newest edit time, they are taken for a bulk import.
_MAX_LATEST_MINUTE_PAGES = 20
# The extra priority of a page that was just edited. It halves after a week and then fades, so such
# a page is read up to four times as often as one that is years old.
_RECENT_EDIT_BOOST = 3


def settled_before(node: PageNode) -> float:
    """Return a time such that the page's last fetch saw every edit with an earlier edit time.

    It is 0 if the page was never fetched or has been expired.
    """
    return node.read_at - _EDIT_TIME_MARGIN_SECONDS if node.read_version else 0.0


def is_stale(node: PageNode) -> bool:
    """Whether a page has changed since it was fetched, or was fetched too soon after an edit."""
    return node.version != node.read_version or node.edited >= settled_before(node)


def latest_minute_pages(pages: Sequence[PageNode]) -> list[PageNode]:
    """Return the pages that share the newest edit time, to be read again.

    Notion rounds edit times to the minute, so these pages may have changed after we read them, even
    if the clock said that the minute was over. Return none if there are more than
    `_MAX_LATEST_MINUTE_PAGES`, which suggests a bulk import.
    """
    latest = max((page.edited for page in pages), default=0.0)
    found = [page for page in pages if page.edited == latest]
    return found if len(found) <= _MAX_LATEST_MINUTE_PAGES else []


def overdue_pages(
    pages: Sequence[PageNode], daily_requests: int, now: float, last_sync: float
) -> list[PageNode]:
    """Return the pages that are most overdue for a re-read, as many as the budget covers.

    The budget grows with the time since `last_sync`, and reaches `daily_requests` after a day. The
    most overdue page is chosen even if it costs more, unless `daily_requests` is 0.
    """

    def priority(page: PageNode) -> float:
        weeks = max(0.0, now - page.edited) / (7 * _DAY)
        return (now - page.read_at) * (1 + _RECENT_EDIT_BOOST / (1 + weeks))

    allowance = daily_requests * min(1.0, (now - last_sync) / _DAY)
    chosen: list[PageNode] = []
    for page in sorted(pages, key=priority, reverse=True) if daily_requests else ():
        allowance -= page.cost
        if chosen and allowance < 0:
            break
        chosen.append(page)
    return chosen
