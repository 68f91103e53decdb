"""`add`: detecting which kind of source a path is, and choosing its name."""

import re
import zipfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from index.errors import UsageError
from index.filters import Filters
from index.store.catalog import Catalog
from index.store.documents import read_documents, source_names
from index.viewer import Viewer
from ingest.archive import ArchiveEntry, open_archive
from ingest.files import readable
from ingest.source_kind import AddTarget, Detection, SourceKind
from ingest.source_settings import SourceSettings
from ingest.sync.kinds import KINDS
from sunbae.settings import NAME_RULE, SOURCE_NAME


@dataclass(frozen=True, slots=True)
class NewSource:
    """A source that is about to be written into the settings."""

    name: str
    kind: SourceKind[Any]
    # A path, or a remote's URL.
    location: str

    def takes(self, key: str) -> bool:
        """Whether its kind has this settings key."""
        return key in self.kind.settings.model_fields


def plan_addition(
    catalog: Catalog, sources: Mapping[str, SourceSettings], typed: str, name: str | None
) -> NewSource:
    """Return the source to add for the path or URL that the user typed.

    A path that was added before, or a newer export of the same workspace, keeps its source's name.
    """
    kind, found = _detect_kind(typed)
    earlier = next(
        (
            known
            for known, source in sources.items()
            if source.kind == kind.name
            and (source.location == found.location or _supersedes(found, catalog, known))
        ),
        None,
    )
    if name is None:
        taken = {*sources, *source_names(catalog)}
        return NewSource(earlier or _unused_name(kind, found.location, taken), kind, found.location)
    if not re.fullmatch(SOURCE_NAME, name):
        raise UsageError(f"{name!r} cannot be the name: {NAME_RULE}.")
    # An export may take the name of another of its kind, and replaces it. Any other name in use is
    # refused, since that source would lose its documents.
    is_taken = name in sources and name != earlier
    if is_taken and not (kind.is_export and sources[name].kind == kind.name):
        raise UsageError(f"There is already a source {name}; choose another --name.")
    return NewSource(name, kind, found.location)


def _detect_kind(typed: str) -> tuple[SourceKind[Any], Detection]:
    """Return the first kind of source that recognises the path or URL, and what it found."""
    path = Path(typed).expanduser().resolve()

    @cache
    def entries() -> list[ArchiveEntry]:
        is_lone_file = path.is_file() and not _is_archive(path)
        return [] if is_lone_file else opened.enter_context(open_archive(path))

    with ExitStack() as opened:
        for kind in KINDS:
            if found := kind.detect(AddTarget(typed, path, entries)):
                return kind, found
    if _is_archive(path):
        raise UsageError(f"{path} is not a Notion or Slack export; unpack it and add the folder.")
    raise UsageError(f"{path} is not a file that can be read; add an export or a folder.")


def _is_archive(file: Path) -> bool:
    # A DOCX or XLSX is a ZIP too, but is read as one document.
    return file.suffix.lower() == ".zip" or (not readable(file.name) and zipfile.is_zipfile(file))


def _supersedes(export: Detection, catalog: Catalog, source: str) -> bool:
    """Whether an export has more than half of a source's pages, and so should replace it."""
    if not export.page_ids:
        return False
    pages = read_documents(catalog, Viewer.operator(), Filters(sources=(source,), kinds=("page",)))
    indexed = {page.id for page in pages}
    return len(indexed & export.page_ids) * 2 > len(indexed)


def _unused_name(kind: SourceKind[Any], location: str, taken: set[str]) -> str:
    """Return a name from the location, or the kind for an export, numbered if it is taken."""
    stem = re.sub(r"\W+", "-", Path(location.partition("?")[0]).stem).strip("-").lower()[:40]
    stem = kind.name if kind.is_export or not stem else stem
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if name not in taken)
