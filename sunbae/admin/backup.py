"""Copying a home's catalog, journal and settings, and putting such a copy back."""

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

    If the backup proves to be damaged, the copied files are removed again.
    """
    if not (folder / _FILES[2]).is_file():
        raise UsageError(
            f"{folder} holds no {_FILES[2]}; name a folder that `sunbae backup` wrote."
        )
    if (home.folder / _FILES[2]).exists():
        raise UsageError(
            f"{home.folder} has an index already; move that folder away, or give --home a new one."
        )
    # Files that the home has already are kept: its settings may be specific to this machine.
    copied = [
        name for name in _FILES if (folder / name).exists() and not (home.folder / name).exists()
    ]
    try:
        for name in copied:
            shutil.copyfile(folder / name, home.folder / name)
        with closing(Catalog(home.folder / _FILES[2])) as catalog:
            if not catalog.passes_integrity_check():
                raise SunbaeError(f"The catalog in {folder} is damaged; restore another backup.")
        with closing(Journal(home.folder / _FILES[1])) as journal:
            # Any query opens the journal, which raises if the file cannot be used.
            journal.spent_today()
    except BaseException:
        for name in copied:
            (home.folder / name).unlink(missing_ok=True)
        raise
    with Services(home) as services:
        Outbox(services.index).refill(stop)
