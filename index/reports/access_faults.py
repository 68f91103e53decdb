"""The limits that hide more than the operator meant, or that the settings have lost."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from index.store.catalog import Catalog
from index.viewer import BELOW_ROOT, RULE_APPLIES
from index.write.access_rules import Rule, RuleKey, read_rules, unmatched_roots


@dataclass(frozen=True, slots=True)
class AccessFault:
    """One thing that is wrong with a source's limits, as a sentence or two with the remedy."""

    source: str
    outcome: Literal["warning", "failed"]
    detail: str


def read_access_faults(catalog: Catalog) -> list[AccessFault]:
    """Return every fault of every limit."""
    return [*unresolved_limits(catalog), *unlisted_limits(catalog)]


def unlisted_limits(catalog: Catalog) -> Iterator[AccessFault]:
    """Yield a warning for each limit that holds although the settings no longer have it."""
    rules = read_rules(catalog).items()
    for source, link in dict.fromkeys((k.source, r.link) for k, r in rules if not r.is_listed):
        command = shlex.join(filter(None, ("sunbae", "lift", source, link)))
        yield AccessFault(
            source,
            "warning",
            f"The limit on {link or source} is no longer in the settings, but still holds; put "
            f"it back, or open it to everyone with `{command}`.",
        )


def unresolved_limits(catalog: Catalog) -> Iterator[AccessFault]:
    """Yield the readers and roots that match nothing, and the pages whose place is unknown."""
    rules, unmatched = read_rules(catalog), unmatched_roots(catalog)
    for key, rule in rules.items():
        if key.name and not rule.reader:
            detail = f"{key.name}, a reader of {rule.link or key.source}, fits nobody or several"
            yield AccessFault(key.source, "warning", f"{detail}; use an id.")
    for (source, root), link in _root_links(rules).items():
        if root in unmatched:
            yield _unmatched_root(source, link)
        elif root:
            yield from _unplaced_pages(catalog, source, root, link)


def failed_limits(catalog: Catalog, source: str) -> Iterator[AccessFault]:
    """Yield only a source's roots that match no page, without looking for unplaced pages."""
    unmatched = unmatched_roots(catalog)
    for (own, root), link in _root_links(read_rules(catalog)).items():
        if own == source and root in unmatched:
            yield _unmatched_root(source, link)


def _root_links(rules: Mapping[RuleKey, Rule]) -> dict[tuple[str, str], str]:
    """Return the link of each limit, by its source and root."""
    return {(key.source, key.root): rule.link for key, rule in rules.items()}


def _unmatched_root(source: str, link: str) -> AccessFault:
    return AccessFault(
        source,
        "failed",
        f"{link} in `root_readers` matches no page, so all of {source} is limited to its "
        "readers; correct the link, or share or export that page.",
    )


def _unplaced_pages(catalog: Catalog, source: str, root: str, link: str) -> Iterator[AccessFault]:
    """Yield a warning for each source with documents that a root covers only in case."""
    for holder, is_live, count, title in catalog.all(
        "SELECT documents.source, max(live), count(*), min(title) "
        "FROM (SELECT DISTINCT source, root FROM rules WHERE source = ? AND root = ?) AS rules "
        f"CROSS JOIN documents WHERE {RULE_APPLIES} AND NOT {BELOW_ROOT} GROUP BY documents.source",
        *(source, root),
    ):
        remedy = (
            "share the pages above them with the integration"
            if is_live
            else 'export that page with them, with "Create folders for subpages" on'
        )
        yield AccessFault(
            holder,
            "warning",
            f"Sunbae cannot tell whether {count:,} of {holder}'s documents, such as “{title}”, lie "
            f"below {link}, so they are limited to its readers; {remedy}.",
        )
