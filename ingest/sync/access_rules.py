"""Turning the names in the settings' `readers` into the rules that the index applies."""

import re
from collections.abc import Iterator, Mapping

from index.filters import Filters
from index.links import parse_id, slack_id
from index.profile import Profile
from index.store.catalog import Catalog
from index.store.documents import read_documents
from index.text.terms import fold
from index.viewer import Viewer
from index.write.access_rules import Reader, RuleKey, read_rules, replace_rules
from index.write.source_tables import Records
from ingest.slack.records.directory import known_channels
from ingest.source_settings import SourceSettings

# For every kind of source, `readers` names Slack users and channels. These match their ids.
_USER_ID = re.compile(r"[UW][A-Z0-9]+")
_CHANNEL_ID = re.compile(r"[CG][A-Z0-9]+")


def apply_rules(catalog: Catalog, sources: Mapping[str, SourceSettings]) -> None:
    """Resolve and store these sources' `readers`. Other sources' rules are left as they are."""
    stored = read_rules(catalog)
    wanted = {key: reader for key, reader in stored.items() if key.source not in sources}
    for key in _rule_keys(sources):
        # Anyone can rename themselves in Slack, so a name stays bound to the first id it matched.
        name = stored.get(key, Reader()).id or key.name
        wanted[key] = _resolve(catalog, parse_id(name).channel or name)
    if wanted != stored:
        replace_rules(catalog, wanted)


def _rule_keys(sources: Mapping[str, SourceSettings]) -> Iterator[RuleKey]:
    for source, settings in sources.items():
        for root, names in settings.restrictions():
            # An empty list becomes one rule with an empty name, which admits nobody.
            yield from (RuleKey(source, root, name.strip()) for name in names or ("",))


def _resolve(catalog: Catalog, name: str) -> Reader:
    """Return the person or channel that a name matches, or nobody if it matches none or several."""
    if _USER_ID.fullmatch(name):
        return Reader(name)
    if name.startswith("#") or _CHANNEL_ID.fullmatch(name):
        channels = known_channels(Records(catalog))
        found = [Reader(slack_id(c.id), c.private) for c in channels if c.is_called(name)]
    else:
        people = read_documents(catalog, Viewer.operator(), Filters(kinds=("person",)))
        found = [
            Reader(profile.user_id)
            for profile in map(Profile.of, people)
            for alias in (profile.name, profile.handle and f"@{profile.handle}")
            if alias and fold(alias) == fold(name)
        ]
    return found[0] if len(found) == 1 else Reader()
