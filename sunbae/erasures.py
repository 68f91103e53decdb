"""Finishing what `forget` and `remove` began, in whichever process comes to it first."""

import logging
import shutil

from agent.journal.journal import Journal
from index.deadline import LockTimeout, file_lock
from index.errors import SunbaeError
from index.store.index import Index
from index.write.erase import (
    Erasure,
    close_erasures,
    drop_erased_ids,
    open_erasures,
    overwrite_deleted,
)
from ingest.sync.erase import erased_ids, remove_source_files
from ingest.sync.verify import SCRATCH_PREFIX
from sunbae.configuration import Configuration

# How long `forget` and `remove` wait for another process's erasure.
_WAIT_SECONDS = 3600

log = logging.getLogger(__name__)


def finish_erasures(
    index: Index, journal: Journal, config: Configuration, seconds: float = _WAIT_SECONDS
) -> list[Erasure]:
    """Erase deleted documents' text from every file of the home, and return the erasures.

    Each step can be repeated, so a killed run is simply run again.
    """
    with file_lock(index.folder / "erasure.lock", seconds):
        if not (erasures := open_erasures(index.catalog)):
            return []
        new = [erasure for erasure in erasures if erasure.ids is not None]
        for source in filter(None, (erasure.source for erasure in new)):
            config.home.set_source(source, None)
            remove_source_files(index, source)
            config.reload()
        journal.forget(erased_ids(index.catalog, new, journal.shown_documents()))
        drop_erased_ids(index.catalog, erasures[-1].id)
        _delete_copies(index)
        overwrite_deleted(index)
        close_erasures(index.catalog, erasures[-1].id)
        return erasures


def resume_erasures(index: Index, journal: Journal, config: Configuration) -> list[Erasure]:
    """Finish any erasure that was interrupted. A failure is only logged, so that work goes on."""
    try:
        return finish_erasures(index, journal, config, 0) if open_erasures(index.catalog) else []
    except LockTimeout:
        log.debug("Another process is erasing.")
    except (SunbaeError, OSError) as error:
        log.warning("A `forget` or `remove` is unfinished. %s", error)
    return []


def _delete_copies(index: Index) -> None:
    """Delete the copies of the SQLite files that a migration or a killed `--verify` has left."""
    for copy in index.folder.glob("*.sqlite.format-*.backup*"):
        copy.unlink(missing_ok=True)
    for folder in index.folder.glob(f"{SCRATCH_PREFIX}*"):
        if (folder / index.catalog.path.name).exists() or any(folder.glob("*.sqlite.partial")):
            shutil.rmtree(folder, ignore_errors=True)
