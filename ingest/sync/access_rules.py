"""Turning the names in the settings' `readers` into the rules that the index applies."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from index.errors import UsageError
from index.filters import Filters
from index.links import link_ids, parse_id, slack_id
from index.profile import Profile
from index.store.catalog import Catalog
from index.store.documents import read_documents
from index.text.terms import fold
from index.viewer import Viewer
from index.write.access_rules import (
    Rule,
    RuleKey,
    delete_limit,
    read_curators,
    read_rules,
    replace_rules,
    store_curators,
    unmatched_roots,
)
from index.write.source_tables import Records
from ingest.slack.records.directory import known_channels
from ingest.source_settings import SourceSettings

# For every kind of source, `readers` names Slack users and channels. These match their ids.
_USER_ID = re.compile(r"[UW][A-Z0-9]+")
_CHANNEL_ID = re.compile(r"[CG][A-Z0-9]+")


def apply_rules(catalog: Catalog, sources: Callable[[], Mapping[str, SourceSettings]]) -> None:
    """Resolve and store the `readers` of the sources. A limit that they lack stays, as unlisted.

    `sources` reads the settings. It is called again under the catalog's write lock, so that a
    process with older settings cannot undo a newer one's.
    """
    if _wanted_rules(catalog, sources()) != read_rules(catalog):
        with catalog.transaction() as db:
            replace_rules(db, _wanted_rules(catalog, sources()))


def apply_curators(catalog: Catalog, names: Sequence[str]) -> None:
    """Resolve and store the curators. As in `readers`, a name keeps the first id it matched."""
    stored = read_curators(catalog)
    wanted = {n: stored.get(n) or resolve_reader(catalog, n.strip()).reader for n in names}
    if wanted != stored:
        store_curators(catalog, wanted)


def find_channel(catalog: Catalog, name: str) -> str | None:
    """Return Slack's id of the channel that a setting names, by its id or as the index knows it."""
    known = parse_id(resolve_reader(catalog, f"#{name.strip().removeprefix('#')}").reader or "")
    return known.channel or (name if _CHANNEL_ID.fullmatch(name) else None)


def public_channels(catalog: Catalog) -> list[str]:
    """Return Slack's ids of the channels that are known to be public."""
    return [c.id for c in known_channels(Records(catalog)) if not (c.private or c.hidden)]


def lift_limit(
    catalog: Catalog, sources: Mapping[str, SourceSettings], source: str, link: str
) -> None:
    """Delete the limit on a source, or on its page at `link`. The settings must not have it."""
    root = _root_of(link)
    if any((key.source, key.root) == (source, root) for key, _ in _rule_keys(sources)):
        line = "its line of `root_readers`" if link else "`readers`"
        raise UsageError(f"The settings still have this limit; delete {line} from {source} first.")
    if not delete_limit(catalog, source, root):
        raise UsageError(f"{link or source} has no such limit; see `sunbae inspect --access`.")


def _wanted_rules(catalog: Catalog, sources: Mapping[str, SourceSettings]) -> dict[RuleKey, Rule]:
    stored, wanted = read_rules(catalog), {}
    for key, link in _rule_keys(sources):
        # Anyone can rename themselves in Slack, so a name stays bound to the first id it matched.
        name = stored.get(key, Rule()).reader or key.name
        wanted[key] = resolve_reader(catalog, parse_id(name).channel or name)._replace(link=link)
    listed = {key[:2] for key in wanted}
    # A root that matches nothing is a mistyped link, and another root in its place corrects it.
    new = listed - {key[:2] for key, rule in stored.items() if rule.is_listed}
    corrected = {source for source, root in new if root}
    mistyped = unmatched_roots(catalog) if corrected else set()
    for key, rule in stored.items():
        if key[:2] not in listed and not (key.source in corrected and key.root in mistyped):
            wanted[key] = rule._replace(is_listed=False)
    return wanted


def _root_of(link: str) -> str:
    return link_ids(link)[0] if link else ""


def _rule_keys(sources: Mapping[str, SourceSettings]) -> Iterator[tuple[RuleKey, str]]:
    """Yield each name of each limit in the settings, with the link of the limit's root."""
    for source, settings in sources.items():
        for link, names in settings.restrictions():
            # An empty list becomes one rule with an empty name, which admits nobody.
            for name in names or ("",):
                yield RuleKey(source, _root_of(link), name.strip()), link


def resolve_reader(catalog: Catalog, name: str) -> Rule:
    """Return the person or channel that a name matches, or nobody if it matches none or several."""
    if _USER_ID.fullmatch(name):
        return Rule(name)
    if name.startswith("#") or _CHANNEL_ID.fullmatch(name):
        channels = known_channels(Records(catalog))
        found = [Rule(slack_id(c.id), c.private) for c in channels if c.is_called(name)]
    else:
        people = read_documents(catalog, Viewer.operator(), Filters(kinds=("person",)))
        found = [
            Rule(profile.user_id)
            for profile in map(Profile.of, people)
            for alias in (profile.name, profile.handle and f"@{profile.handle}")
            if alias and fold(alias) == fold(name)
        ]
    return found[0] if len(found) == 1 else Rule()
