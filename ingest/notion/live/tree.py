"""The workspace as a tree: what stands where, and which parts of it belong in the index."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from index.document import Kind, PropertyType
from index.links import notion_id
from ingest.notion.records.parse_pages import folded
from ingest.notion.records.types import ObjectKind
from ingest.notion.settings import NotionSettings, linked_id

Scope = Literal["inside", "outside", "excluded", "trashed", "missing", "unknown"]


@dataclass(slots=True)
class PageNode:
    """What is remembered of a page, database or data source. All of them fit in memory."""

    id: str
    kind: ObjectKind = ""
    state: Literal["unseen", "live", "trashed", "missing"] = "unseen"
    title: str = ""
    # Empty at the top of the workspace. None while the page around `block` is not known.
    parent: str | None = ""
    block: str = ""
    edited: float = 0.0
    data_sources: tuple[str, ...] = ()
    computed: tuple[tuple[str, PropertyType], ...] = ()
    # Digests of the latest entry and of the one in the record.
    seen: int = 0
    kept: int = 0
    # Digests of what the body depends on, now and when it was read.
    version: int = 0
    read_version: int = 0
    read_at: float = 0.0
    # The requests that reading it took.
    cost: int = 0
    # Rises whenever its record is written.
    revision: int = 0
    targets: tuple[str, ...] = ()
    users: tuple[str, ...] = ()
    synced: tuple[str, ...] = ()
    documents: tuple[str, ...] = ()

    @property
    def gone(self) -> bool:
        return self.state in ("trashed", "missing")


class PageTree:
    def __init__(
        self, nodes: dict[str, PageNode], settings: NotionSettings, forgotten: Container[str] = ()
    ) -> None:
        self.nodes, self._forgotten = nodes, forgotten
        self._has_limits = bool(settings.root_readers)
        self.roots = frozenset(filter(None, map(linked_id, settings.roots)))
        self.excluded = frozenset(
            name for name in (linked_id(item) or folded(item) for item in settings.exclude) if name
        )

    def line(self, node: PageNode) -> Iterator[PageNode]:
        """The node and its known ancestors, nearest first."""
        passed = set()
        above: PageNode | None = node
        # Listings from either side of a move can form a loop.
        while above and above.id not in passed:
            passed.add(above.id)
            yield above
            above = self.parent(above)

    def parent(self, node: PageNode) -> PageNode | None:
        return self.nodes.get(node.parent or "")

    def is_named(self, node: PageNode) -> bool:
        """Whether `exclude` names this very node."""
        return bool(self.excluded) and not self.excluded.isdisjoint((node.id, folded(node.title)))

    def scope(self, node: PageNode) -> Scope:
        """Of a root and an exclusion above a node, the nearer one decides."""
        if node.state == "missing":
            return "missing"
        rooted, whole = False, True
        for above in self.line(node):
            if above.state == "trashed":
                return "trashed"
            if not rooted and self.is_named(above):
                return "excluded"
            rooted = rooted or above.id in self.roots
            whole = whole and above.state != "unseen" and above.parent is not None
        undecided = not (whole or rooted) and bool(self.roots or self.excluded)
        # Until its place is known, a page may be below one that is limited to some readers.
        undecided = undecided or (self._has_limits and not whole)
        if node.state == "unseen" or undecided:
            return "unknown"
        return "inside" if rooted or not self.roots else "outside"

    def title(self, node: PageNode) -> str:
        """People know a database's only data source by the database's name."""
        if notion_id(node.id) in self._forgotten:
            return ""
        database = self.parent(node)
        if node.kind != "data_source" or not database or database.state != "live":
            return node.title
        only = len(database.data_sources) == 1
        return (only and database.title) or node.title or database.title

    def path(self, node: PageNode) -> tuple[str, ...]:
        """The breadcrumb above a node, from the highest root down."""
        line = list(self.line(node))
        while self.roots and line and line[-1].id not in self.roots:
            line.pop()
        titles: list[str] = []
        excluded = False
        for above, below in pairwise(reversed(line)):
            excluded = self.is_named(above) or (excluded and above.id not in self.roots)
            repeated = below.kind == "data_source" and self.title(below) == above.title
            if above.state == "live" and not (excluded or repeated):
                titles.append(self.title(above) or "Untitled")
        return tuple(titles)

    def document_kind(self, node: PageNode) -> Kind:
        if node.kind == "data_source":
            return "database"
        above = self.parent(node)
        return "row" if above and above.kind in ("data_source", "database") else "page"

    def document_id(self, node: PageNode) -> str:
        """Links and exports know a database's id, so its first data source takes that."""
        database = self.parent(node)
        first = database and database.data_sources[:1] == (node.id,)
        return notion_id(database.id if database and first else node.id)

    def parent_id(self, node: PageNode) -> str | None:
        """The id of the indexed document that holds a node."""
        above = self.parent(node)
        if above and node.kind == "data_source":
            above = self.parent(above)
        return self.document_id(above) if above and self.scope(above) == "inside" else None
