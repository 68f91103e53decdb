"""A Notion export as a source: read whole when it has changed, and otherwise not at all."""

from collections.abc import Iterator, Mapping

from index.document import Document
from index.errors import UsageError
from index.links import id_prefix, notion_id, parse_id
from ingest.archive import ArchiveEntry, fingerprint, open_archive
from ingest.notion.export.databases import DatabaseMatcher
from ingest.notion.export.documents import ExportRenderer, Result
from ingest.notion.export.names import CURSOR, file_name
from ingest.notion.export.tree import ExportTree
from ingest.notion.settings import NotionExportSettings
from ingest.source import (
    Event,
    ExportedPages,
    Failed,
    Progress,
    Removed,
    Skipped,
    SyncContext,
    Unchanged,
    read_whole_export,
)
from ingest.source_state import SourceState

# Increase this when the same export would give different documents, so that it is read again.
_PARSER_VERSION = 3
_HOW_TO_EXPORT = 'in Notion choose Export, then "Markdown & CSV", and include subpages.'


class NotionExportSource:
    live = False
    requests = 0

    def __init__(
        self, name: str, settings: NotionExportSettings, environ: Mapping[str, str]
    ) -> None:
        self._name, self._path = name, settings.path

    def read(self, sync: SyncContext) -> Iterator[Event]:
        """Yield all the export's documents if it has changed, or the one that `sync.only` names."""
        with open_archive(self._path) as entries:
            self._check_format(entries)
            version = f"{_PARSER_VERSION}:{fingerprint(entries)}"
            if sync.only:
                yield from self._read_export(entries, sync)
            elif sync.full or sync.state.cursor(CURSOR) != version:
                yield from read_whole_export(self._read_export(entries, sync), CURSOR, version)
            else:
                yield from self._remove_orphans(sync.state)

    def _check_format(self, entries: list[ArchiveEntry]) -> None:
        """Raise `UsageError` if the export is in HTML or has no Notion pages."""
        endings = {entry.path.suffix.lower() for entry in entries if file_name(entry.path)}
        if ".html" in endings and ".md" not in endings:
            raise UsageError(f"{self._path} is an HTML export; {_HOW_TO_EXPORT}")
        if not endings:
            raise UsageError(f"{self._path} holds no Notion pages; {_HOW_TO_EXPORT}")

    def _read_export(self, entries: list[ArchiveEntry], sync: SyncContext) -> Iterator[Event]:
        tree = ExportTree(entries)
        total = len(tree.nodes)
        for done, node in enumerate(tree.nodes.values(), 1):
            tree.scan_page(node)
            yield Progress(done, total, "pages surveyed")
        tree.assign_parents()
        sync.state.hold([notion_id(id) for id in tree.nodes])
        yield ExportedPages(tree.page_ids())
        done = 0
        for result in self._render_all(tree, sync):
            subject = result.id if isinstance(result, Document) else result.subject
            if sync.only not in (None, subject):
                continue
            yield result
            # Keep the indexed children of what failed, or the end of the listing would remove them.
            if isinstance(result, Failed):
                yield from (Unchanged(indexed.id) for indexed in sync.state.children(subject))
            done += isinstance(result, Document) and not _has_derived_id(result)
            yield Progress(done, total, "pages")
        yield Progress(total, total, "pages")

    def _render_all(self, tree: ExportTree, sync: SyncContext) -> Iterator[Result]:
        """Yield pages, databases and rows, then attachments, then the files of no page.

        Documents with derived ids are yielded only if this source holds their parent. It may not,
        as when a live source has the same page.
        """
        databases = DatabaseMatcher(tree)
        renderer = ExportRenderer(self._name, tree, databases.views)
        rows = {row.page for database in databases.found.values() for row in database.rows}
        for node in tree.nodes.values():
            if database := databases.found.get(node.id):
                results = renderer.database(database)
                yield next(results)
                ours = self._is_own_document(sync.state, notion_id(node.id))
                yield from (result for result in results if ours or not _has_derived_id(result))
            elif node not in rows and (node.page or node.id not in databases.views):
                # If its database's CSV could not be read, a row would be indexed as a plain page.
                # Keep the row that is already indexed instead.
                csv_failed = node.parent and node.parent.table and node.parent.error
                if not (csv_failed and self._is_own_document(sync.state, notion_id(node.id))):
                    yield renderer.page(node)
        # Attachments are slow to read, so they come after every page is searchable.
        for node in tree.nodes.values():
            for id, name, entry in renderer.files(node):
                if sync.only in (None, id) and self._is_own_document(
                    sync.state, notion_id(node.id)
                ):
                    yield from renderer.file(node, id, name, entry)
        for entry in tree.strays:
            reason = "It belongs to no page of the export; to index it, add its folder as a source."
            yield Skipped(f"file:{entry.path}", reason, str(entry.path))

    def _is_own_document(self, state: SourceState, id: str) -> bool:
        return state.source_of(id) == self._name

    def _remove_orphans(self, state: SourceState) -> Iterator[Removed]:
        """Remove the documents with derived ids whose parent this source no longer holds.

        When another source takes over a page or database, it cannot replace these files and rows,
        because only the export knows their ids.
        """
        mine = {
            indexed.id: indexed
            for indexed in state.documents(id_prefix("notion"))
            if indexed.source == self._name
        }
        for id, indexed in mine.items():
            if parse_id(id).item and indexed.parent not in mine:
                yield Removed(id)


def _has_derived_id(result: Result) -> bool:
    """Whether a result is a file or a row without a page. Neither has a Notion id in an export."""
    return isinstance(result, Document) and bool(parse_id(result.id).item)
