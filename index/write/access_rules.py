"""The stored rules on who may read a source or a page, which `Viewer.condition` applies."""

import json
import sqlite3
from collections.abc import Mapping
from typing import NamedTuple

from index.store.catalog import Catalog
from index.viewer import ROOT_MATCHES_NOTHING


class RuleKey(NamedTuple):
    """One name in one `readers` list of the settings."""

    source: str
    # The id of the page that is restricted, with all below it. Empty for the whole source.
    root: str
    name: str


class Rule(NamedTuple):
    """The user or channel that a name in `readers` resolves to, and where the name stands."""

    # A Slack user id or a channel's audience key. None while the name matches nobody.
    reader: str | None = None
    is_private_channel: bool = False
    # The root's link, as the settings write it.
    link: str = ""
    # False once the settings no longer have this limit. It holds until it is lifted.
    is_listed: bool = True


def read_rules(catalog: Catalog) -> dict[RuleKey, Rule]:
    """Return every stored rule."""
    rows = catalog.all("SELECT source, root, name, reader, private, link, listed FROM rules")
    return {
        RuleKey(*key): Rule(reader, bool(private), link, bool(listed))
        for *key, reader, private, link, listed in rows
    }


def unmatched_roots(catalog: Catalog) -> set[str]:
    """Return the roots that no indexed document is or lies below."""
    sql = f"SELECT root FROM rules WHERE root <> '' AND {ROOT_MATCHES_NOTHING}"
    return {root for (root,) in catalog.all(sql)}


def replace_rules(db: sqlite3.Connection, rules: Mapping[RuleKey, Rule]) -> None:
    """Replace all rules, within the caller's transaction."""
    db.execute("DELETE FROM rules")
    rows = [(*key, *rule) for key, rule in rules.items()]
    db.executemany("INSERT INTO rules VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def delete_limit(catalog: Catalog, source: str, root: str) -> bool:
    """Delete the rules on a source, or on one of its roots. Return whether there were any."""
    with catalog.transaction() as db:
        sql = "DELETE FROM rules WHERE source = ? AND root = ?"
        return db.execute(sql, (source, root)).rowcount > 0


def read_curators(catalog: Catalog) -> dict[str, str | None]:
    """Return each name in `[bot] curators`, with its user id or audience key once it has one."""
    return dict(json.loads(catalog.meta("curators") or "{}"))


def store_curators(catalog: Catalog, curators: Mapping[str, str | None]) -> None:
    catalog.set_meta("curators", json.dumps(curators))


def members_of(catalog: Catalog, audience: str) -> list[str]:
    """Return the user ids in an audience, in order."""
    sql = "SELECT member FROM members WHERE audience = ? ORDER BY member"
    return [member for (member,) in catalog.all(sql, audience)]
