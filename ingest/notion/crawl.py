"""One sync: survey the workspace, read what is stale, and publish what has changed."""

from collections.abc import Generator, Iterator

from index.links import notion_id, notion_url
from ingest.notion import reread
from ingest.notion.api import Api, Refused
from ingest.notion.flight import side_by_side
from ingest.notion.outline import Node
from ingest.notion.people import People
from ingest.notion.publisher import Publisher
from ingest.notion.reader import Reading, Shared, read_page
from ingest.notion.records import Block, Body, Record, plain, walk
from ingest.notion.settings import NotionSettings
from ingest.notion.store import Store
from ingest.notion.survey import SUBJECT, Survey
from ingest.source import Checkpoint, Event, Failed, Progress, Run, Settled, Skipped

_COMMENTS = "notion-comments"
_NOT_INDEXED = {
    "missing": "Notion does not show it to the integration; add that under the page's Connections.",
    "trashed": "It is in Notion's trash; restore it to have it indexed.",
    "excluded": "It is left out by `exclude` in the settings.",
    "outside": "It is outside the `roots` in the settings.",
    "unknown": "The pages above it could not be looked up; try again later.",
}


class Crawl:
    def __init__(
        self, name: str, settings: NotionSettings, run: Run, api: Api, store: Store
    ) -> None:
        self._settings, self._run, self._api, self._store = settings, run, api, store
        self._outline, self._nodes = store.outline, store.outline.nodes
        self._survey = Survey(api, store, run.stop, settings.comments)
        self._people = People(api, run)
        self._publisher = Publisher(name, store, run.ledger, self._people.names)
        self._shared = Shared(api, settings.comments)
        # Pages to read although they are not stale, and those that this sync has tried.
        self._due: set[str] = set()
        self._tried: set[str] = set()
        self._changed_originals: set[str] = set()

    def everything(self) -> Iterator[Event]:
        self._due.update(node.id for node in reread.overlap(self._read_pages()))
        if self._run.full:
            # Stored, so that the next sync finishes the job if this one is cut short.
            for node in self._nodes.values():
                self._expire(node)
            self._store.flush()
        yield from self._survey.search()
        for id in self._outline.roots:
            if not self._survey.knows(id):
                self._survey.doubt(id)
        yield from self._survey.review()
        yield from self._check_roots()
        yield from self._withdraw()
        now, last = self._api.began, self._run.ledger.cursor("reread")
        quiet = [node for node in self._read_pages() if not self._needs_reading(node)]
        chosen = reread.rolling(quiet, self._settings.reread_requests, now, last or now)
        self._due.update(node.id for node in chosen)
        while (yield from self._read()):
            yield from self._survey.review()
        yield from self._people.meet(
            id for node in self._nodes.values() for id in node.users if id not in self._people.names
        )
        yield from self._finish()
        self._prune()
        yield Checkpoint("reread", now)
        yield Settled(SUBJECT)

    def one(self, id: str) -> Iterator[Event]:
        """Read one page now, or the changed rows of one database."""
        node = self._survey.doubt(id)
        yield from self._survey.settle()
        self._expire(node)
        if node.kind != "page" or node.gone:
            yield from self._survey.review(within=id)
        scope = self._outline.scope(node)
        if scope != "inside" and not node.kept and id not in self._survey.failed:
            yield Skipped(SUBJECT, _NOT_INDEXED[scope], url=notion_url(id))
        yield from self._read(only=id if node.kind == "page" else "")
        yield from self._finish()

    def _read(self, only: str = "") -> Generator[Event, None, bool]:
        """Read the pages that need it, the changed and newest first. False if there were none."""
        pages: list[Node] = []
        heard = [node for node in self._nodes.values() if self._survey.knows(node.id)]
        # A database's record comes before its data sources', whose documents draw on it.
        for node in sorted(heard, key=lambda node: node.kind != "database"):
            if node.id in self._survey.failed or self._outline.scope(node) != "inside":
                continue
            if node.kind == "page" and self._needs_reading(node):
                pages += [node] if only in ("", node.id) else []
            elif node.id not in self._tried and (entry := self._store.fresh(node)):
                old = self._store.record(node)
                yield from self._keep(node, Record(entry, old.body if old else Body()))
        self._store.flush()
        pages.sort(key=lambda node: (reread.is_stale(node), node.edited), reverse=True)
        total = len(self._tried) + len(pages)
        for reading in side_by_side(map(self._job, pages), self._run.stop):
            yield from self._take(reading)
            yield Progress(len(self._tried), total, "pages")
        return bool(pages)

    def _needs_reading(self, node: Node) -> bool:
        wanted = reread.is_stale(node) or node.id in self._due
        return node.id not in self._tried and wanted

    def _job(self, node: Node) -> Iterator[Reading]:
        old = self._store.record(node)
        entry = self._store.fresh(node) or (old and old.entry)
        if not entry:
            self._tried.add(node.id)
            return iter(())
        body = old.body if old else Body()
        return read_page(self._shared, entry, body, reread.settled_before(node))

    def _take(self, reading: Reading) -> Iterator[Event]:
        node, body = self._nodes[reading.entry.id], reading.body
        self._tried.add(node.id)
        if body is None:
            self._expire(node)
            if isinstance(reading.error, Refused):
                self._survey.doubt(node.id, again=True)
                yield from self._survey.settle()
            if not node.gone:
                reason = f"The page could not be read ({reading.error}); the next sync asks again."
                yield Failed(notion_id(node.id), reason, node.title, reading.entry.url)
            return
        record, old = Record(reading.entry, body), Record(reading.entry, reading.previous)
        self._follow(node, body, reading.previous)
        self._spread(record, old)
        node.read_version = 0 if any(gap.failed for gap in body.gaps) else node.version
        node.read_at, node.cost = self._api.began, max(1, reading.requests)
        yield from self._keep(node, record)

    def _follow(self, node: Node, body: Body, previous: Body) -> None:
        """Learn from a page's blocks what has come, moved or gone beneath it."""
        now = dict(_subpages(body.blocks))
        for block, holder in now.items():
            child = self._survey.meet(block.id, block.type.removeprefix("child_"))
            if holder and (child.state == "unseen" or child.block):
                child.parent, child.block = node.id, holder
                self._store.touch(child)
            elif child.parent != node.id or child.title != self._store.clean(plain(block.text)):
                self._survey.doubt(child.id)
        left = {block.id for block, _ in _subpages(previous.blocks)} - {block.id for block in now}
        for id in left:
            child = self._survey.doubt(id)
            child.block = ""

    def _spread(self, record: Record, old: Record) -> None:
        """Editing a synced block changes every page that shows it, and stamps one at most."""
        before = old.synced
        changed = {id for id, shown in record.synced.items() if before.get(id, shown) != shown}
        if changed := changed - self._changed_originals:
            self._changed_originals |= changed
            for other in self._nodes.values():
                if other.id not in self._tried and not changed.isdisjoint(other.synced):
                    self._expire(other)

    def _keep(self, node: Node, record: Record) -> Iterator[Event]:
        """Store a record and publish it, once the names in it are known."""
        seen = node.seen
        for id in record.targets:
            if self._survey.meet(id).gone:
                self._survey.doubt(id)
        yield from self._survey.settle()
        yield from self._people.meet(record.users)
        node.kept = seen
        self._store.keep(node, record)
        if node.kind != "database" and self._outline.scope(node) == "inside":
            yield from self._publisher.publish(node, record)

    def _finish(self) -> Iterator[Event]:
        if not self._api.answered and self._survey.failed:
            raise self._api.outage("every request failed")
        yield from self._withdraw()
        # A rename or a move changes breadcrumbs and names in documents that were not read.
        for node in self._nodes.values():
            if node.kept and node.kind != "database" and self._outline.scope(node) == "inside":
                yield from self._publisher.publish(node)
        self._store.flush()
        if self._shared.may_comment is False:
            yield Skipped(
                _COMMENTS,
                "The integration may not read comments; turn on “Read comments” in its "
                "capabilities and run `sunbae sync --full`.",
            )
        elif self._shared.may_comment or self._settings.comments == "none":
            yield Settled(_COMMENTS)

    def _withdraw(self) -> Iterator[Event]:
        for node in self._nodes.values():
            if not (node.kept or node.id in self._tried):
                continue
            scope = self._outline.scope(node)
            # One that could not be looked up may have been moved away from what is gone.
            unsure = node.id in self._survey.failed and scope != "excluded"
            if scope not in ("inside", "unknown") and not unsure:
                yield from self._publisher.withdraw(node)

    def _check_roots(self) -> Iterator[Event]:
        for id in sorted(self._outline.roots):
            if (scope := self._outline.scope(self._nodes[id])) in ("missing", "trashed"):
                yield Failed(SUBJECT, _NOT_INDEXED[scope], "A page in `roots`", url=notion_url(id))

    def _prune(self) -> None:
        """Forget what is gone or out of reach, once nothing refers to it."""
        needed: set[str] = set()
        for node in self._nodes.values():
            if node.kept or self._survey.knows(node.id):
                for id in (node.id, *node.targets, *node.data_sources):
                    if id not in needed and id in self._nodes:
                        needed.update(above.id for above in self._outline.line(self._nodes[id]))
        for id in self._nodes.keys() - needed:
            self._store.forget(self._nodes[id])
        self._store.flush()

    def _read_pages(self) -> list[Node]:
        pages = (node for node in self._nodes.values() if node.read_version)
        return [node for node in pages if self._outline.scope(node) == "inside"]

    def _expire(self, node: Node) -> None:
        node.read_version = 0
        self._store.touch(node)


def _subpages(blocks: tuple[Block, ...]) -> Iterator[tuple[Block, str]]:
    """Each subpage and database, with the id of the block that it stands in, if any."""
    holders = {c.id: block.id for block in walk(blocks, copies=False) for c in block.children}
    for block in walk(blocks, copies=False):
        if block.type in ("child_page", "child_database"):
            yield block, holders.get(block.id, "")
