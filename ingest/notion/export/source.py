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
    Failed,
    Progress,
    Removed,
    Skipped,
    SyncContext,
    Unchanged,
    read_whole_export,
)
from ingest.source_state import SourceState

# Raise it when the same export would give other documents, so that it is read again.
_READER_VERSION = 2
_HOW_TO_EXPORT = 'in Notion choose Export, then "Markdown & CSV", and include subpages.'


class NotionExportSource:
    live = False
    requests = 0

    def __init__(
        self, name: str, settings: NotionExportSettings, environ: Mapping[str, str]
    ) -> None:
        self._name, self._path = name, settings.path

    def read(self, sync: SyncContext) -> Iterator[Event]:
        with open_archive(self._path) as entries:
            self._check(entries)
            version = f"{_READER_VERSION}:{fingerprint(entries)}"
            if sync.only:
                yield from self._read(entries, sync)
            elif sync.full or sync.state.cursor(CURSOR) != version:
                yield from read_whole_export(self._read(entries, sync), CURSOR, version)
            else:
                yield from self._outranked(sync.state)

    def _check(self, entries: list[ArchiveEntry]) -> None:
        endings = {entry.path.suffix.lower() for entry in entries if file_name(entry.path)}
        if ".html" in endings and ".md" not in endings:
            raise UsageError(f"{self._path} is an HTML export; {_HOW_TO_EXPORT}")
        if not endings:
            raise UsageError(f"{self._path} holds no Notion pages; {_HOW_TO_EXPORT}")

    def _read(self, entries: list[ArchiveEntry], sync: SyncContext) -> Iterator[Event]:
        tree = ExportTree(entries)
        total = len(tree.nodes)
        for done, node in enumerate(tree.nodes.values(), 1):
            tree.survey(node)
            yield Progress(done, total, "pages surveyed")
        tree.connect()
        done = 0
        for result in self._results(tree, sync):
            subject = result.id if isinstance(result, Document) else result.subject
            if sync.only not in (None, subject):
                continue
            yield result
            if isinstance(result, Failed):
                yield from (Unchanged(held.id) for held in sync.state.children(subject))
            done += isinstance(result, Document) and not _is_derived(result)
            yield Progress(done, total, "pages")
        yield Progress(total, total, "pages")

    def _results(self, tree: ExportTree, sync: SyncContext) -> Iterator[Result]:
        databases = DatabaseMatcher(tree)
        renderer = ExportRenderer(self._name, tree, databases.views)
        rows = {row.page for database in databases.found.values() for row in database.rows}
        for node in tree.nodes.values():
            if database := databases.found.get(node.id):
                results = renderer.database(database)
                yield next(results)
                ours = self._holds(sync.state, notion_id(node.id))
                yield from (result for result in results if ours or not _is_derived(result))
            elif node not in rows and (node.page or node.id not in databases.views):
                # Without its CSV a row would turn into a page, so the indexed one stays.
                cut_off = node.parent and node.parent.table and node.parent.error
                if not (cut_off and self._holds(sync.state, notion_id(node.id))):
                    yield renderer.page(node)
        # Attachments are slow to read, so every page is searchable before them.
        for node in tree.nodes.values():
            for id, name, entry in renderer.files(node):
                if sync.only in (None, id) and self._holds(sync.state, notion_id(node.id)):
                    yield from renderer.file(node, id, name, entry)
        for entry in tree.strays:
            reason = "It belongs to no page of the export; to index it, add its folder as a source."
            yield Skipped(f"file:{entry.path}", reason, str(entry.path))

    def _holds(self, state: SourceState, id: str) -> bool:
        return state.source_of(id) == self._name

    def _outranked(self, state: SourceState) -> Iterator[Removed]:
        """Files and rows whose ids only we know follow a parent that another source has taken."""
        mine = {
            held.id: held
            for held in state.documents(id_prefix("notion"))
            if held.source == self._name
        }
        for id, held in mine.items():
            if parse_id(id).item and held.parent not in mine:
                yield Removed(id)


def _is_derived(result: Result) -> bool:
    """Whether it is a file, or a row without a page, which has no id in Notion."""
    return isinstance(result, Document) and bool(parse_id(result.id).item)
