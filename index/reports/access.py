"""Who can see what: the review before a launch, and the same for one document."""

from dataclasses import dataclass
from typing import Literal

from index.links import parse_id, person_id
from index.store.catalog import Catalog
from index.viewer import COVERS, Viewer


@dataclass(frozen=True, slots=True)
class AccessRestriction:
    """A private channel, a source or a Notion page with all below it, and who may read it."""

    # "deletions" are documents that are hidden until a large deletion has been allowed.
    what: Literal["channel", "source", "page", "deletions"]
    name: str
    documents: int
    # As the settings name them; for a channel, its members.
    readers: tuple[str, ...]
    people: tuple[str, ...]
    # The names that fit no person or channel, and so admit nobody.
    unknown: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class AccessReport:
    # How many documents of each source everyone may read.
    everyone: dict[str, int]
    limits: tuple[AccessRestriction, ...]


def read_access(catalog: Catalog) -> AccessReport:
    visible, parameters = Viewer().condition()
    sql = f"SELECT source, sum({visible}) FROM documents GROUP BY source"
    return AccessReport(dict(catalog.all(sql, *parameters)), read_restrictions(catalog))


def read_restrictions(
    catalog: Catalog, document: str | None = None
) -> tuple[AccessRestriction, ...]:
    """All limits, or those on one document."""
    which, named = ("documents.id = ?", [document]) if document else ("1", [])
    channels = catalog.all(
        f"SELECT audience, '#' || coalesce(max(channel), ''), count(*) FROM documents "
        f"WHERE audience IS NOT NULL AND {which} GROUP BY audience",
        *named,
    )
    limits = [
        AccessRestriction("channel", name, count, (name,), _people(catalog, [audience]))
        if parse_id(audience).channel
        else AccessRestriction("deletions", audience.partition(":")[2], count, (), ())
        for audience, name, count in channels
    ]
    for source, root, count in catalog.all(
        f"SELECT source, root, (SELECT count(*) FROM documents WHERE {which} AND {COVERS}) "
        "FROM rules GROUP BY source, root",
        *named,
    ):
        if count or not document:
            limits.append(_rule(catalog, source, root, count))
    return tuple(limits)


def _rule(catalog: Catalog, source: str, root: str, count: int) -> AccessRestriction:
    sql = "SELECT name, reader FROM rules WHERE source = ? AND root = ? AND name <> ''"
    readers = dict(catalog.all(sql, source, root))
    return AccessRestriction(
        what="page" if root else "source",
        name=_title(catalog, root) or root or source,
        documents=count,
        readers=tuple(readers),
        people=_people(catalog, [reader for reader in readers.values() if reader]),
        unknown=tuple(name for name, reader in readers.items() if not reader),
    )


def _people(catalog: Catalog, readers: list[str]) -> tuple[str, ...]:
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
    """Whether `readers` limits a whole source."""
    return bool(catalog.one("SELECT 1 FROM rules WHERE source = ? AND root = ''", source))
