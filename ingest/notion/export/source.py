"""A Notion export as a source: read whole when it has changed, and otherwise not at all."""

import tempfile
from collections.abc import Generator, Iterator, Mapping
from pathlib import Path

from index.document import Document
from index.errors import UsageError
from index.links import id_prefix, notion_id, parse_id
from ingest.archive import ArchiveEntry, fingerprint, open_archive
from ingest.files import READER_VERSION
from ingest.notion.export.conversion import HtmlConverter, is_page_file, restore_ids
from ingest.notion.export.databases import DatabaseMatcher
from ingest.notion.export.documents import ExportRenderer, Result
from ingest.notion.export.names import CURSOR, has_pages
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
_HOW_TO_EXPORT = 'in Notion choose Export, then "Markdown & CSV" or HTML, and include subpages.'


class NotionExportSource:
    live = False
    requests = 0

    def __init__(
        self, name: str, settings: NotionExportSettings, environ: Mapping[str, str]
    ) -> None:
        self._name, self._path = name, settings.path

    def read(self, sync: SyncContext) -> Iterator[Event]:
        """Yield all the export's documents if it has changed, or the one that `sync.only` names."""
        with open_archive(self._path) as entries, tempfile.TemporaryDirectory() as scratch:
            if not has_pages(entries):
                raise UsageError(f"{self._path} holds no Notion pages; {_HOW_TO_EXPORT}")
            version = f"{_PARSER_VERSION}.{READER_VERSION}:{fingerprint(entries)}"
            events = self._read_export(entries, sync, Path(scratch))
            if sync.only or sync.files.scans:
                yield from events
            elif sync.full or sync.state.cursor(CURSOR) != version:
                yield from read_whole_export(events, CURSOR, version)
            else:
                yield from self._remove_orphans(sync.state)

    def _build_tree(
        self, entries: list[ArchiveEntry], sync: SyncContext, scratch: Path
    ) -> Generator[Event, None, ExportTree]:
        """Yield progress, and return the export's pages with their parents and files."""
        converter = HtmlConverter(entries, sync.files, scratch)
        converted: list[ArchiveEntry] = []
        for done, entry in enumerate(entries, 1):
            converted += converter.convert(entry)
            if entry.path.suffix == ".html":
                yield Progress(done, len(entries), "files converted")
        tree = yield from _survey(ExportTree(converted))
        if any(map(is_page_file, tree.strays)):
            renamed, links = restore_ids(converted, tree.strays, self._path, self._name)
            tree = yield from _survey(ExportTree(renamed, links))
        return tree

    def _read_export(
        self, entries: list[ArchiveEntry], sync: SyncContext, scratch: Path
    ) -> Iterator[Event]:
        tree = yield from self._build_tree(entries, sync, scratch)
        total = len(tree.nodes)
        sync.state.hold([notion_id(id) for id in tree.nodes])
        yield ExportedPages(tree.page_ids())
        done, last_id = 0, ""
        for result in self._render_all(tree, sync):
            subject = result.id if isinstance(result, Document) else result.subject
            if sync.only not in (None, subject):
                continue
            # A scan that waits for OCR has no text yet, so that of its earlier version goes.
            if isinstance(result, Skipped) and result.scan and result.scan != last_id:
                yield from [Removed(result.scan)] * self._is_own_document(sync.state, result.scan)
            last_id = result.id if isinstance(result, Document) else last_id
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
        for node in () if sync.files.scans else tree.nodes.values():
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
                is_due = sync.files.runs_ocr(id) if sync.files.scans else sync.only in (None, id)
                if is_due and self._is_own_document(sync.state, notion_id(node.id)):
                    yield from renderer.file(node, id, name, entry, sync.files)
        for entry in tree.strays:
            reason = "It belongs to no page of the export; to index it, add the file by itself."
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


def _survey(tree: ExportTree) -> Generator[Event, None, ExportTree]:
    for done, node in enumerate(tree.nodes.values(), 1):
        tree.scan_page(node)
        yield Progress(done, len(tree.nodes), "pages surveyed")
    tree.assign_parents()
    return tree


def _has_derived_id(result: Result) -> bool:
    """Whether a result is a file or a row without a page. Neither has a Notion id in an export."""
    return isinstance(result, Document) and bool(parse_id(result.id).item)
