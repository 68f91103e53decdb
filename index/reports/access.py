"""Reports of who can see what: for the whole index, as a review before launch, or one document."""

from dataclasses import dataclass
from typing import Literal

from index.links import parse_id, person_id
from index.reports.access_faults import AccessFault, read_access_faults
from index.store.catalog import Catalog
from index.viewer import RULE_APPLIES, Viewer


@dataclass(frozen=True, slots=True)
class AccessRestriction:
    """A private channel, a source or a Notion page with all below it, and who may read it."""

    # "deletions" are documents that are hidden until the operator allows a large deletion.
    what: Literal["channel", "source", "page", "deletions"]
    name: str
    documents: int
    # The readers as the settings name them. For a channel, its own name, meaning its members.
    readers: tuple[str, ...]
    # The users that those readers resolve to, each as "Name (id)".
    people: tuple[str, ...]
    # The names that match no person or channel, and so admit nobody.
    unknown: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class AccessReport:
    """What everyone may read, and the restrictions on the rest."""

    # How many documents of each source everyone may read.
    everyone: dict[str, int]
    limits: tuple[AccessRestriction, ...]
    faults: tuple[AccessFault, ...]


def read_access(catalog: Catalog) -> AccessReport:
    """Return the access report for the whole index."""
    visible, parameters = Viewer().condition()
    sql = f"SELECT source, sum({visible}) FROM documents GROUP BY source"
    everyone, faults = dict(catalog.all(sql, *parameters)), tuple(read_access_faults(catalog))
    return AccessReport(everyone, read_restrictions(catalog), faults)


def read_restrictions(
    catalog: Catalog, document: str | None = None
) -> tuple[AccessRestriction, ...]:
    """Return all restrictions, or only those on the document with the given id."""
    condition, parameters = ("documents.id = ?", [document]) if document else ("1", [])
    channels = catalog.all(
        f"SELECT audience, '#' || coalesce(max(channel), ''), count(*) FROM documents "
        f"WHERE audience IS NOT NULL AND {condition} GROUP BY audience",
        *parameters,
    )
    restrictions = [
        AccessRestriction("channel", name, count, (name,), _resolve_people(catalog, [audience]))
        if parse_id(audience).channel
        else AccessRestriction("deletions", audience.partition(":")[2], count, (), ())
        for audience, name, count in channels
    ]
    for source, root, count in catalog.all(
        "SELECT source, root, "
        f"(SELECT count(*) FROM documents WHERE {condition} AND {RULE_APPLIES}) "
        "FROM rules GROUP BY source, root",
        *parameters,
    ):
        if count or not document:
            restrictions.append(_rule_restriction(catalog, source, root, count))
    return tuple(restrictions)


def _rule_restriction(catalog: Catalog, source: str, root: str, count: int) -> AccessRestriction:
    """Return the restriction on a source, or on the page `root`, that covers `count` documents."""
    sql = "SELECT name, reader FROM rules WHERE source = ? AND root = ? AND name <> ''"
    readers = dict(catalog.all(sql, source, root))
    return AccessRestriction(
        what="page" if root else "source",
        name=_title(catalog, root) or root or source,
        documents=count,
        readers=tuple(readers),
        people=_resolve_people(catalog, [reader for reader in readers.values() if reader]),
        unknown=tuple(name for name, reader in readers.items() if not reader),
    )


def _resolve_people(catalog: Catalog, readers: list[str]) -> tuple[str, ...]:
    """Return "Name (id)" for each user in `readers`, and each member of its channels."""
    ids = {reader for reader in readers if not parse_id(reader).channel}
    for reader in readers:
        ids.update(
            id for (id,) in catalog.all("SELECT member FROM members WHERE audience = ?", reader)
        )
    return tuple(sorted(f"{_title(catalog, person_id(id))} ({id})".lstrip() for id in ids))


def _title(catalog: Catalog, id: str) -> str:
    row = catalog.one("SELECT title FROM documents WHERE id = ?", id)
    return str(row[0]) if row else ""


def is_restricted(catalog: Catalog, source: str) -> bool:
    """Whether a `readers` setting restricts a whole source."""
    return bool(catalog.one("SELECT 1 FROM rules WHERE source = ? AND root = ''", source))
