"""Turning the settings' `readers` into the rules that the index's viewer check applies."""

import re
from collections.abc import Iterator, Mapping

from index.filters import Filters
from index.links import link_ids, slack_id
from index.store.index import Index
from index.text.terms import fold
from index.viewer import Viewer
from ingest.masking import SecretMasker
from ingest.slack.records.directory import WorkspaceDirectory
from ingest.source_state import SourceState
from ingest.sync.kinds import AnySourceSettings

_USER, _CHANNEL = re.compile(r"[UW][A-Z0-9]+"), re.compile(r"[CG][A-Z0-9]+")

# Who a name stands for, if anyone, and whether that is a private channel.
_Reader = tuple[str | None, bool]


def apply_rules(index: Index, sources: Mapping[str, AnySourceSettings]) -> None:
    """A source that the settings no longer name keeps its rules while it keeps its documents."""
    rows = index.catalog.all("SELECT * FROM rules")
    held = {
        (source, root, name): (reader, bool(private))
        for source, root, name, reader, private in rows
    }
    wanted = {key: reader for key, reader in held.items() if key[0] not in sources}
    for source, settings in sources.items():
        for root, name in _named(settings):
            # Anyone can rename themselves, so a name stays with whom it first meant.
            known = held.get((source, root, name), (None, False))[0]
            wanted[source, root, name] = _resolve(index, (known or name).removeprefix("slack:"))
    if wanted != held:
        with index.catalog.transaction() as db:
            db.execute("DELETE FROM rules")
            rules = [(*key, *reader) for key, reader in wanted.items()]
            db.executemany("INSERT INTO rules VALUES (?, ?, ?, ?, ?)", rules)


def _named(settings: AnySourceSettings) -> Iterator[tuple[str, str]]:
    roots = getattr(settings, "root_readers", {}).items()
    for root, names in (("", settings.readers), *((link_ids(link)[0], n) for link, n in roots)):
        if names is not None:
            # An empty list is a rule too, and admits nobody.
            yield from ((root, name.strip()) for name in names or ("",))


def _resolve(index: Index, name: str) -> _Reader:
    if _USER.fullmatch(name):
        return name, False
    if name.startswith("#") or _CHANNEL.fullmatch(name):
        channels = WorkspaceDirectory(SourceState(index.catalog, "", SecretMasker())).channels()
        found = [(slack_id(c.id), c.private) for c in channels if c.is_called(name)]
    else:
        found = [
            (person.authors[0].id, False)
            for person in index.documents(Viewer.operator(), Filters(kinds=("person",)))
            for own in (
                person.title,
                *(f"@{p.text}" for p in person.properties if p.name == "Handle"),
            )
            if fold(own) == fold(name)
        ]
    return found[0] if len(found) == 1 else (None, False)
