"""`forget` and `remove`: deleting from the index, the journal and the settings together."""

from index.errors import SunbaeError, require_known
from ingest.sync.erase import forget_document, remove_source
from sunbae.erasures import finish_erasures
from sunbae.services import Services
from sunbae.syncing import source_kinds


def forget(services: Services, link: str, subpages: bool = False) -> None:
    """Delete one document, and stop every later sync from indexing it again."""
    forget_document(services.index, link, subpages)
    _finish(services)


def remove(services: Services, source: str) -> int:
    """Delete a source. Returns how many documents it had."""
    # Opening the home may just have finished a run of this same command that was killed.
    for erasure in services.resumed_erasures:
        if erasure.source == source:
            return erasure.count
    require_known(source, source_kinds(services.index.catalog, services.config.settings), "source")
    count = remove_source(services.index, source)
    _finish(services)
    return count


def _finish(services: Services) -> None:
    try:
        finish_erasures(services.index, services.journal, services.config)
    except SunbaeError as error:
        raise SunbaeError(
            f"{error} It is out of the index, and the next command erases its last copies."
        ) from error
