"""Which documents name which people, kept in memory so that a question reads none of them again."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock

from pydantic import TypeAdapter

from index.document import Person, Property
from index.links import parse_id
from index.people.directory import Directory
from index.people.roles import OPENING_CHARACTERS, Role, read_roles
from index.profile import Profile
from index.store.catalog import Catalog
from index.store.documents import from_json
from index.text.terms import fold
from index.viewer import Viewer

# Every chunk that is written or removed takes a turn in the outbox, so this changes with any
# document, whichever process wrote it.
_VERSION = "SELECT seq FROM sqlite_sequence WHERE name = 'outbox'"
_FINGERPRINTS = "SELECT id, fingerprint FROM documents WHERE kind IN ('page', 'row', 'person')"
# SQLite picks out the properties and a page's opening, so that Python parses no body.
_DETAILS = f"""SELECT id, fingerprint, title, CASE kind WHEN 'person' THEN json END,
    json_extract(json, '$.properties'), CASE kind WHEN 'page'
    THEN substr(json_extract(json, '$.sections[0].text'), 1, {OPENING_CHARACTERS}) END
    FROM documents JOIN contents ON contents.document = documents.id
    WHERE id IN (SELECT value FROM json_each(?))"""
_AUTHORS = "SELECT id, name, min(document) FROM authors WHERE name <> '' GROUP BY id, name"
# How many directories are kept. Viewers who can see the same names share one.
_KEPT_DIRECTORIES = 8


@dataclass(frozen=True, slots=True)
class _Entry:
    """What one document says about people."""

    fingerprint: str
    folded_title: str = ""
    roles: tuple[Role, ...] = ()
    profile: Profile | None = None


@dataclass(frozen=True, slots=True)
class _Snapshot:
    """The names in one version of the catalog, whoever may read them."""

    version: object = ()
    entries: Mapping[str, _Entry] = field(default_factory=dict)
    # The profiles, by their documents' ids.
    profiles: Mapping[str, Profile] = field(default_factory=dict)
    # The ids of the documents that give each name a role.
    holders: Mapping[str, list[str]] = field(default_factory=dict)
    # The id of one document by each author.
    authors: Mapping[Person, str] = field(default_factory=dict)


class NameIndex:
    """The names in one catalog. Build it once: after the first use it reads only what has changed.

    What a viewer may read is never kept, but asked of the catalog at each call.
    """

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._lock = Lock()
        self._snapshot = _Snapshot()
        self._build_directory = lru_cache(_KEPT_DIRECTORIES)(Directory)

    def directory(self, viewer: Viewer) -> Directory:
        """Return the people who appear in the documents that the viewer may read."""
        now = self._current()
        # One readable document proves a name, and the first one nearly always does.
        firsts = (*now.profiles, *now.authors.values(), *(ids[0] for ids in now.holders.values()))
        readable = set(self._readable(viewer, firsts))
        authors = self._readable_authors(viewer, now, readable)
        others = (id for ids in now.holders.values() if ids[0] not in readable for id in ids)
        readable.update(self._readable(viewer, others))
        named = (Person(name) for name, ids in now.holders.items() if not readable.isdisjoint(ids))
        in_slack = {a for a in authors if a.id and parse_id(now.authors[a]).service == "slack"}
        return self._build_directory(
            tuple(profile for id, profile in now.profiles.items() if id in readable),
            # A bot's id starts with B.
            tuple(a for a in authors if a in in_slack and not a.id.startswith("B")),
            (*(a for a in authors if a not in in_slack), *named),
        )

    def documents_naming(self, viewer: Viewer, names: Collection[str]) -> list[str]:
        """Return the ids of the readable documents that give one of these names a role."""
        holders = self._current().holders
        return self._readable(viewer, (id for name in names for id in holders.get(name, ())))

    def documents_titled(self, viewer: Viewer, words: Collection[str]) -> list[str]:
        """Return the ids of the readable documents with a role and these words in the title."""
        entries = self._current().entries.items()
        titled = (id for id, e in entries if e.roles and all(w in e.folded_title for w in words))
        return self._readable(viewer, titled)

    def _readable(self, viewer: Viewer, ids: Iterable[str]) -> list[str]:
        """Return those of the ids that the viewer may read, the last edited first."""
        visible, parameters = viewer.condition()
        rows = self._catalog.all(
            f"SELECT id FROM documents WHERE id IN (SELECT value FROM json_each(?)) AND {visible} "
            "ORDER BY last_edited_time DESC, title, id",
            json.dumps(list(ids)),
            *parameters,
        )
        return [id for (id,) in rows]

    def _readable_authors(self, viewer: Viewer, now: _Snapshot, readable: set[str]) -> list[Person]:
        """Return the authors of any readable document. `readable` settles most of them."""
        proven = {author for author, id in now.authors.items() if id in readable}
        if unproven := [author.name for author in now.authors if author not in proven]:
            visible, parameters = viewer.condition()
            rows = self._catalog.all(
                "SELECT DISTINCT name, authors.id FROM authors CROSS JOIN documents "
                "ON documents.id = authors.document "
                f"WHERE name IN (SELECT value FROM json_each(?)) AND {visible}",
                json.dumps(unproven),
                *parameters,
            )
            proven.update(Person(*row) for row in rows)
        return [author for author in now.authors if author in proven]

    def _current(self) -> _Snapshot:
        with self._lock:
            version = self._catalog.one(_VERSION)
            if version != self._snapshot.version:
                self._snapshot = self._read_snapshot(version)
            return self._snapshot

    def _read_snapshot(self, version: object) -> _Snapshot:
        old, stored = self._snapshot.entries, dict(self._catalog.all(_FINGERPRINTS))
        entries = {id: entry for id, entry in old.items() if entry.fingerprint == stored.get(id)}
        entries |= self._read_entries([id for id in stored if id not in entries])
        holders = defaultdict[str, list[str]](list)
        for id, entry in entries.items():
            for name in dict.fromkeys(name for role in entry.roles for name in role.names):
                holders[name].append(id)
        return _Snapshot(
            version,
            entries,
            {id: entry.profile for id, entry in entries.items() if entry.profile},
            dict(sorted(holders.items())),
            {Person(name, id): document for id, name, document in self._catalog.all(_AUTHORS)},
        )

    def _read_entries(self, ids: list[str]) -> dict[str, _Entry]:
        parse_properties = TypeAdapter(tuple[Property, ...]).validate_json
        entries = {}
        rows = self._catalog.each(_DETAILS, json.dumps(ids))
        for id, fingerprint, title, person, properties, opening in rows:
            typed = parse_properties(properties) if '"people"' in (properties or "") else ()
            roles = read_roles(typed, opening or "")
            profile = Profile.of(from_json(person)) if person else None
            entries[id] = _Entry(fingerprint, fold(title) if roles else "", roles, profile)
        return entries
