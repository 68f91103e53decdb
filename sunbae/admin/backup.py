"""Copying a home's catalog, journal and settings, and putting such a copy back."""

import os
import shutil
from contextlib import closing
from pathlib import Path
from threading import Event

from agent.journal.journal import Journal
from index.errors import SunbaeError, UsageError
from index.store.catalog import Catalog
from index.write.outbox import Outbox
from sunbae.home import Home
from sunbae.services import Services

# The catalog is copied last, so a backup that has a catalog is complete.
_FILES = ("sunbae.toml", "journal.sqlite", "catalog.sqlite")
# The folder in the home where a backup is copied and checked.
_STAGING = "restoring.partial"


def back_up(home: Home, catalog: Catalog, journal: Journal, folder: Path) -> None:
    """Copy the settings, the journal and the catalog to a new or empty folder.

    Tokens are left out, and so is Chroma, which can be rebuilt from the catalog.
    """
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not empty; name a new folder for the backup.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if home.settings_file.exists():
        shutil.copyfile(home.settings_file, folder / _FILES[0])
    journal.store.copy_to(folder / _FILES[1])
    catalog.copy_to(folder / _FILES[2])


def restore(home: Home, folder: Path, stop: Event) -> None:
    """Copy a backup into a home that has no index, and rebuild Chroma from it.

    A damaged backup leaves the home as it was. A run that was killed can be repeated.
    """
    if not (folder / _FILES[2]).is_file():
        raise UsageError(
            f"{folder} holds no {_FILES[2]}; name a folder that `sunbae backup` wrote."
        )
    marker, origin = home.restore_marker, os.fsencode(folder.resolve())
    if not (home.folder / _FILES[2]).exists():
        marker.write_bytes(origin)
        try:
            _copy_into(home, folder)
        except SunbaeError:
            marker.unlink()
            raise
    elif not (marker.exists() and marker.read_bytes() == origin):
        raise UsageError(
            f"{home.folder} has an index already; move that folder away, or give --home a new one."
        )
    shutil.rmtree(home.folder / _STAGING, ignore_errors=True)
    with Services(home) as services:
        Outbox(services.index).refill(stop)
    marker.unlink()


def _copy_into(home: Home, backup: Path) -> None:
    """Put a backup's files into the home, each one only once it is whole, and the catalog last."""
    staging = home.folder / _STAGING
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        _copy_checked(backup, staging)
        # Files that the home has already are kept: its settings may be specific to this machine.
        for name in _FILES:
            if (backup / name).exists() and not (home.folder / name).exists():
                (staging / name).replace(home.folder / name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _copy_checked(backup: Path, staging: Path) -> None:
    """Copy a backup's files, and raise `SunbaeError` if the catalog or the journal is damaged."""
    for name in (name for name in _FILES if (backup / name).exists()):
        shutil.copyfile(backup / name, staging / name)
    with (
        closing(Journal(staging / _FILES[1])) as journal,
        closing(Catalog(staging / _FILES[2])) as catalog,
    ):
        for store in (journal.store, catalog):
            if not store.passes_integrity_check():
                file = backup / store.path.name
                raise SunbaeError(f"{file} is damaged; restore another backup.")
