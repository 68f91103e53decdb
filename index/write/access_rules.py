"""The stored rules on who may read a source or a page, which `Viewer.condition` applies."""

from collections.abc import Mapping
from typing import NamedTuple

from index.store.catalog import Catalog


class RuleKey(NamedTuple):
    """One name in one `readers` list of the settings."""

    source: str
    # The id of the page that is restricted, with all below it. Empty for the whole source.
    root: str
    name: str


class Reader(NamedTuple):
    """The user or channel that a name in `readers` resolves to."""

    # A Slack user id or a channel's audience key. None while the name matches nobody.
    id: str | None = None
    is_private_channel: bool = False


def read_rules(catalog: Catalog) -> dict[RuleKey, Reader]:
    """Return every stored rule, with the reader that its name resolves to."""
    rows = catalog.all("SELECT source, root, name, reader, private FROM rules")
    return {RuleKey(*key): Reader(reader, bool(private)) for *key, reader, private in rows}


def replace_rules(catalog: Catalog, rules: Mapping[RuleKey, Reader]) -> None:
    """Replace all rules in one transaction."""
    with catalog.transaction() as db:
        db.execute("DELETE FROM rules")
        rows = [(*key, *reader) for key, reader in rules.items()]
        db.executemany("INSERT INTO rules VALUES (?, ?, ?, ?, ?)", rows)
