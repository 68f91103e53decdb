"""The export's files as pages and databases, each with its parent and its attachments."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import PurePosixPath

from index.errors import SunbaeError
from index.links import notion_id, notion_url, unknown_parent
from ingest.archive import ArchiveEntry
from ingest.files import decode, readable
from ingest.notion.export.links import find_links, is_file, linked_page, property_files
from ingest.notion.export.names import decode_path, file_name, merged_path, parse_name
from ingest.notion.export.page import is_attachment, read_fields, split_title

# The most ancestor pages in a breadcrumb.
_MAX_BREADCRUMB_DEPTH = 30


@dataclass(slots=True, eq=False)
class ExportNode:
    """A page or, if it has a `table`, a database. Only the start of its text is kept in memory."""

    id: str
    title: str
    folder: PurePosixPath
    # Its Markdown file and its CSV file.
    page: ArchiveEntry | None = None
    table: ArchiveEntry | None = None
    # Whether `table` is an `_all.csv`, and not one view's choice of rows and columns.
    whole: bool = False
    parent: "ExportNode | None" = None
    # Whether the folders leave its parent uncertain, so that a database may still claim it as a
    # row.
    loose: bool = False
    # The opening paragraph, if it looks like property lines.
    head: str = ""
    # The ids of pages that it links to on a line of their own, which is how Notion lists subpages.
    listed: list[str] = field(default_factory=list)
    files: list[ArchiveEntry] = field(default_factory=list)
    # The names of attachments that it links to but the export lacks.
    missing: list[str] = field(default_factory=list)
    # Why its Markdown or CSV could not be read.
    error: str | None = None


class ExportTree:
    """An export's pages and databases. Call `scan_page` on each node, then `assign_parents`."""

    def __init__(
        self, entries: list[ArchiveEntry], file_links: dict[str, str] | None = None
    ) -> None:
        self.nodes: dict[str, ExportNode] = {}
        # Files that belong to no page.
        self.strays: list[ArchiveEntry] = []
        # Whether no page lies in another's folder, so that parents are guessed from links.
        self._is_flat = False
        # For each page whose id was made up, the link to its file.
        self._file_links = file_links or {}
        # For each folder, the nodes whose children it may hold. Nodes with the same title share
        # one.
        self._folder_owners: defaultdict[PurePosixPath, list[ExportNode]] = defaultdict(list)
        # Attachments by decoded path, and for each path the nodes that link to it.
        self._files: dict[str, ArchiveEntry] = {}
        self._file_linkers: defaultdict[str, list[ExportNode]] = defaultdict(list)
        # For each page id, the nodes that have it in `listed`.
        self._page_listers: defaultdict[str, list[ExportNode]] = defaultdict(list)
        # Oldest first, so that the newer file wins if a page is in the export twice.
        for entry in sorted(entries, key=lambda entry: entry.modified):
            self._add_entry(entry)
        self.nodes = dict(sorted(self.nodes.items()))

    def scan_page(self, node: ExportNode) -> None:
        """Read a page's title, property lines and links into its node."""
        if not node.page:
            return
        try:
            title, body = split_title(decode(node.page.read()))
        except SunbaeError as error:
            node.error = str(error)
            return
        node.title = title or node.title
        head = body.partition("\n\n")[0]
        node.head = head if ":" in head.partition("\n")[0] else ""
        for value in read_fields(node.head, ()).values.values():
            for target in property_files(value):
                self._record_file_link(node, target)
        for link in find_links(body):
            alone = body[link.start - 1 : link.start].isspace() or link.start == 0
            if id := linked_page(link.target):
                if alone and body[link.end : link.end + 1] in ("", "\n"):
                    node.listed.append(id)
                    self._page_listers[id].append(node)
            elif is_file(link.target) and not self._record_file_link(node, link.target):
                path = PurePosixPath(
                    posixpath.normpath(decode_path(f"{node.folder}/{link.target}"))
                )
                # A link to a page that has lost its id looks like one to a file.
                is_page = path.parent / _folder_name(path.stem) in self._folder_owners
                if readable(path.name) and is_attachment(link, body) and not is_page:
                    node.missing.append(path.name)

    def assign_parents(self) -> None:
        """Give each node its parent, and each attachment its page. Every page must be scanned."""
        for node in self.nodes.values():
            owners = self._owners_of(node.folder)
            node.parent = _choose_owner(owners, self._page_listers[node.id])
            node.loose = not owners or sum(bool(owner.table) for owner in owners) > 1
        self._is_flat = not any(node.parent for node in self.nodes.values())
        if self._is_flat:
            self._assign_flat_parents()
        for key, entry in sorted(self._files.items()):
            linkers = self._file_linkers[key]
            owner = _choose_owner(self._owners_of(merged_path(entry).parent), linkers)
            # A page that links to the file wins over the folder's owner, because a file in a row's
            # property is stored outside the row's folder.
            owner = linkers[0] if linkers and owner not in linkers else owner
            if owner:
                owner.files.append(entry)
            elif entry.path.name != "index.html":
                self.strays.append(entry)

    def link(self, id: str) -> str:
        """Return the link to a page in Notion, or to its file if its id is not known."""
        return self._file_links.get(id) or notion_url(id)

    def path(self, node: ExportNode) -> tuple[str, ...]:
        """Return the breadcrumb above a node, from the top down."""
        above = list(islice(ancestors(node), _MAX_BREADCRUMB_DEPTH))
        # Above the top page, a folder with an id stands for a page that was not exported. The other
        # folders are only wrappers.
        names = filter(None, map(parse_name, (above[-1] if above else node).folder.parts))
        return (*(name.title for name in names), *(page.title for page in reversed(above)))

    def page_ids(self) -> frozenset[str]:
        """Return the document ids of the nodes, and of the pages that folders' names stand for."""
        folders = {name for node in self.nodes.values() for name in node.folder.parts}
        named = (name.id for name in map(parse_name, folders) if name)
        return frozenset(map(notion_id, (*self.nodes, *named)))

    def ancestor_ids(self, node: ExportNode) -> tuple[str, ...]:
        """Return `Document.above` for a node: every page that is or may be above it.

        It has a mark if the folders do not show the node's place.
        """
        ids = [notion_id(above.id) for above in islice(ancestors(node), len(self.nodes))]
        gaps = [node.id] if self._is_flat and not self._has_page_folders else []
        for folder in (node.folder, *node.folder.parents)[:-1]:
            # Pages with the same title may share a folder, so each of them counts.
            owners = [owner.id for owner in self._owners_at(folder)]
            name = parse_name(folder.name)
            # A folder whose name fits no page may be that of any page beside it that has none.
            unsure = [] if owners or name else self._without_folder[folder.parent]
            ids += map(notion_id, (*owners, *([name.id] if name else ()), *unsure))
        return (*dict.fromkeys(ids), *map(unknown_parent, gaps))

    @cached_property
    def _has_page_folders(self) -> bool:
        """Whether a folder is named as a page is, which a flat export's never are."""
        folders = {node.folder for node in self.nodes.values()}
        return any(parse_name(name) for folder in folders for name in folder.parts)

    @cached_property
    def _without_folder(self) -> defaultdict[PurePosixPath, list[str]]:
        """For each folder, the ids of the pages in it that link to subpages but own no folder."""
        folders = {folder for n in self.nodes.values() for folder in (n.folder, *n.folder.parents)}
        owners = {owner for folder in folders for owner in self._owners_at(folder)}
        found = defaultdict(list)
        for node in self.nodes.values():
            if node not in owners and (node.listed or node.table):
                found[node.folder].append(node.id)
        return found

    def _add_entry(self, entry: ArchiveEntry) -> None:
        path = merged_path(entry)
        name, ending = file_name(path), path.suffix.lower()
        if name is None or ending == ".html":
            self._files[decode_path(str(path))] = entry
            return
        node = self.nodes.setdefault(
            name.id, ExportNode(name.id, name.title or "Untitled", path.parent)
        )
        if ending == ".md":
            node.page = entry
        elif name.all_rows or not node.whole:
            node.table, node.whole = entry, name.all_rows
        # Register each name that the node's folder may have. Newer exports omit the id, or keep its
        # first and last four digits where two titles are the same.
        for ending in ("", f" {name.id}", f" {name.id[:4]}-{name.id[-4:]}"):
            owners = self._folder_owners[path.parent / _folder_name(name.title + ending)]
            if node not in owners[-1:]:
                owners.append(node)

    def _record_file_link(self, node: ExportNode, target: str) -> bool:
        """Record that a node links to a file. Return whether the export has that file."""
        key = posixpath.normpath(decode_path(f"{node.folder}/{target}"))
        if key in self._files:
            self._file_linkers[key].append(node)
        return key in self._files

    def _owners_of(self, folder: PurePosixPath) -> list[ExportNode]:
        """Return the nodes that own this folder, or else the nearest owned folder above it.

        There are several if pages or databases have the same title.
        """
        return next(filter(None, map(self._owners_at, (folder, *folder.parents)[:-1])), [])

    def _owners_at(self, folder: PurePosixPath) -> list[ExportNode]:
        """Return the nodes that own this very folder."""
        names = map(_folder_name, (folder.name, re.sub(r" \(\d+\)$", "", folder.name)))
        return next(filter(None, (self._folder_owners.get(folder.parent / n) for n in names)), [])

    def _assign_flat_parents(self) -> None:
        """Infer parents from links, for an export that was made without folders for subpages."""
        # A link back to the home page looks like a link to a child, so the pages that list the most
        # claim their children first. `tops` leads to a node's top ancestor, to prevent cycles.
        tops: dict[ExportNode, ExportNode] = {}
        for node in sorted(self.nodes.values(), key=lambda node: -len(node.listed)):
            top = node
            while top in tops:
                tops[node] = top = tops[top]
            for child in filter(None, map(self.nodes.get, node.listed)):
                if child.parent is None and child is not top:
                    child.parent, tops[child] = node, top


def _choose_owner(owners: list[ExportNode], linkers: list[ExportNode]) -> ExportNode | None:
    """Return the folder's owner that links to the item, else a database, else the first."""
    # A page links to its children and a database does not, so an unlinked item is likely a row.
    linking = (node for node in linkers if node in owners)
    tables = (node for node in owners if node.table)
    return next(chain(linking, tables, owners), None)


def ancestors(node: ExportNode) -> Iterator[ExportNode]:
    """Yield a node's ancestors, nearest first."""
    while node.parent:
        node = node.parent
        yield node


def _folder_name(name: str) -> str:
    """Normalise a title or folder name, so that a page matches its folder."""
    # Windows drops the trailing dots and spaces of a folder's name.
    return name.strip().rstrip(". ").casefold() or "untitled"
