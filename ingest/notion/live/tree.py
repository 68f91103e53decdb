"""The workspace as a tree: where each page is, and which pages belong in the index."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from index.document import Kind, PropertyType
from index.links import notion_id, unknown_parent
from ingest.notion.records.parse_pages import fold_name
from ingest.notion.records.types import ObjectKind
from ingest.notion.settings import NotionSettings, linked_id

# Whether a node belongs in the index ("inside") or, if it does not, why. "outside" means below none
# of `roots`, and "unknown" that the node or its ancestors have yet to be looked up.
Scope = Literal["inside", "outside", "excluded", "trashed", "missing", "unknown"]


@dataclass(slots=True)
class PageNode:
    """What is remembered of a page, database or data source. Small, as all are held in memory."""

    id: str
    kind: ObjectKind = ""
    # "unseen" means that only its id is known. "missing" means that Notion does not show it.
    state: Literal["unseen", "live", "trashed", "missing"] = "unseen"
    title: str = ""
    # The parent's id. Empty at the top of the workspace, and None while the page that contains
    # `block` is not known.
    parent: str | None = ""
    # The id of the block that the node is inside, if any.
    block: str = ""
    edited: float = 0.0
    data_sources: tuple[str, ...] = ()
    # For a data source, the column id and result type of each formula and rollup.
    computed: tuple[tuple[str, PropertyType], ...] = ()
    # Digests of the entry that was listed last (`seen`) and of the one in the record (`kept`).
    # `kept` is 0 if there is no record.
    seen: int = 0
    kept: int = 0
    # Digests of what the body depends on, now (`version`) and when it was fetched (`read_version`).
    # `read_version` is 0 if the page was never fetched or has been expired.
    version: int = 0
    read_version: int = 0
    # When the page was last fetched or the database last looked up, by Notion's clock.
    read_at: float = 0.0
    # The number of requests that the last fetch took.
    cost: int = 0
    # Increases whenever the node's record is written.
    revision: int = 0
    # The ids in the record's `targets`, `users` and `synced`, copied here to avoid loading it.
    targets: tuple[str, ...] = ()
    users: tuple[str, ...] = ()
    synced: tuple[str, ...] = ()
    # The ids of the documents that were published for the node, to be removed with it.
    documents: tuple[str, ...] = ()

    @property
    def gone(self) -> bool:
        return self.state in ("trashed", "missing")


class PageTree:
    """The nodes of a workspace, with the `roots` and `exclude` settings that apply to them."""

    def __init__(
        self, nodes: dict[str, PageNode], settings: NotionSettings, forgotten: Mapping[str, bool]
    ) -> None:
        """`forgotten` is as `SourceState.forgotten` gives it."""
        self.nodes, self.forgotten = nodes, forgotten
        self.roots = frozenset(filter(None, map(linked_id, settings.roots)))
        self.excluded = frozenset(
            name
            for name in (linked_id(item) or fold_name(item) for item in settings.exclude)
            if name
        )

    def lineage(self, node: PageNode) -> Iterator[PageNode]:
        """Yield the node and then its known ancestors, nearest first."""
        visited = set()
        above: PageNode | None = node
        # Listings from before and after a move can combine into a cycle of parents.
        while above and above.id not in visited:
            visited.add(above.id)
            yield above
            above = self.parent(above)

    def parent(self, node: PageNode) -> PageNode | None:
        return self.nodes.get(node.parent or "")

    def ancestor_ids(self, node: PageNode) -> tuple[str, ...]:
        """Return `Document.above` for a node, with a mark if its line of parents breaks off."""
        lineage = list(self.lineage(node))
        ids = tuple(notion_id(above.id) for above in lineage)
        # A parent that Notion no longer shows may have moved, so what was above it is in doubt.
        gap = next((above for above in lineage if above.state in ("missing", "unseen")), None)
        top = lineage[-1]
        if gap is None and (top.parent != "" or top.block):
            gap = top
        return (*ids, unknown_parent(gap.id)) if gap else ids

    def is_part_of_forgotten(self, node: PageNode) -> bool:
        """Whether a node is in a forgotten database, or below a page that `--subpages` forgot."""
        is_part = True
        for above in list(self.lineage(node))[1:]:
            is_part = is_part and above.kind in ("database", "data_source")
            with_subpages = self.forgotten.get(notion_id(above.id))
            if with_subpages or (is_part and with_subpages is not None):
                return True
        return False

    def is_named_in_exclude(self, node: PageNode) -> bool:
        """Whether `exclude` names this node itself, by id or title. Ancestors do not count."""
        return bool(self.excluded) and not self.excluded.isdisjoint(
            (node.id, fold_name(node.title))
        )

    def scope(self, node: PageNode) -> Scope:
        """Return whether a node belongs in the index or, if it does not, why.

        If both a root and an excluded page are above the node, the nearer one decides.
        """
        if node.state == "missing":
            return "missing"
        under_root, ancestors_known = False, True
        for ancestor in self.lineage(node):
            if ancestor.state == "trashed":
                return "trashed"
            if not under_root and self.is_named_in_exclude(ancestor):
                return "excluded"
            under_root = under_root or ancestor.id in self.roots
            ancestors_known = (
                ancestors_known and ancestor.state != "unseen" and ancestor.parent is not None
            )
        undecided = not (ancestors_known or under_root) and bool(self.roots or self.excluded)
        if node.state == "unseen" or undecided:
            return "unknown"
        return "inside" if under_root or not self.roots else "outside"

    def title(self, node: PageNode) -> str:
        """Return the title to show for a node, which is empty if the node was forgotten.

        A database's only data source takes the database's title, which is the one that people know.
        """
        if notion_id(node.id) in self.forgotten:
            return ""
        database = self.parent(node)
        if node.kind != "data_source" or not database or database.state != "live":
            return node.title
        is_only_source = len(database.data_sources) == 1
        return (is_only_source and database.title) or node.title or database.title

    def path(self, node: PageNode) -> tuple[str, ...]:
        """Return the breadcrumb above a node, from the top root down, without excluded titles."""
        lineage = list(self.lineage(node))
        while self.roots and lineage and lineage[-1].id not in self.roots:
            lineage.pop()
        titles: list[str] = []
        excluded = False
        for above, below in pairwise(reversed(lineage)):
            excluded = self.is_named_in_exclude(above) or (excluded and above.id not in self.roots)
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
        """Return the id of a node's document.

        A database's first data source takes the database's id, since links and exports use that.
        """
        database = self.parent(node)
        first = database and database.data_sources[:1] == (node.id,)
        return notion_id(database.id if database and first else node.id)

    def parent_id(self, node: PageNode) -> str | None:
        """Return the id of the indexed document that contains a node, or None."""
        above = self.parent(node)
        if above and node.kind == "data_source":
            above = self.parent(above)
        return self.document_id(above) if above and self.scope(above) == "inside" else None
