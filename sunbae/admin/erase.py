"""`forget` and `remove`: deleting from the index, the journal and the settings together."""

from agent.journal.journal import Journal
from index.errors import require_known
from index.store.index import Index
from index.write.erase import overwrite_deleted
from ingest.sync.erase import forget_document, remove_source
from sunbae.configuration import Configuration
from sunbae.syncing import source_kinds


def forget(index: Index, journal: Journal, link: str) -> None:
    """Delete one document, and stop every later sync from indexing it again."""
    _erase_copies(index, journal, forget_document(index, link))


def remove(index: Index, journal: Journal, config: Configuration, source: str) -> int:
    """Delete a source. Returns how many documents it had."""
    require_known(source, source_kinds(index.catalog, config.settings), "source")
    ids = remove_source(index, source)
    config.home.set_source(source, None)
    _erase_copies(index, journal, ids)
    return len(ids)


def _erase_copies(index: Index, journal: Journal, ids: list[str]) -> None:
    """Erase deleted documents' text from the journal, unused SQLite pages and Chroma.

    The backups made before migrations hold the text too, so they are deleted.
    """
    journal.forget(ids)
    overwrite_deleted(index)
    for copy in index.folder.glob("*.sqlite.format-*.backup"):
        copy.unlink()
