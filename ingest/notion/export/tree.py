"""The export's files as pages and databases, each with its parent and its attachments."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import PurePosixPath

from index.errors import SunbaeError
from ingest.archive import ArchiveEntry
from ingest.files import decode, readable
from ingest.notion.export.links import find_links, is_file, linked_page, property_files
from ingest.notion.export.names import file_name, parse_name, place, spelled_out
from ingest.notion.export.page import is_attachment, read_fields, split_title

_MAX_PATH = 30


@dataclass(slots=True, eq=False)
class ExportNode:
    """A page or, with a `table`, a database. Only the head of its text is kept in memory."""

    id: str
    title: str
    folder: PurePosixPath
    page: ArchiveEntry | None = None
    table: ArchiveEntry | None = None
    # Whether `table` is an `_all.csv`, and not one view's choice of rows and columns.
    whole: bool = False
    parent: "ExportNode | None" = None
    # The layout does not settle its parent, so a database may still claim it as a row.
    loose: bool = False
    # The opening paragraph, if it looks like property lines.
    head: str = ""
    # What it links to from lines of their own, as it does to its children.
    listed: list[str] = field(default_factory=list)
    files: list[ArchiveEntry] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    error: str | None = None


class ExportTree:
    def __init__(self, entries: list[ArchiveEntry]) -> None:
        self.nodes: dict[str, ExportNode] = {}
        # Files that belong to no page.
        self.strays: list[ArchiveEntry] = []
        self._owners: defaultdict[PurePosixPath, list[ExportNode]] = defaultdict(list)
        self._files: dict[str, ArchiveEntry] = {}
        self._linked: defaultdict[str, list[ExportNode]] = defaultdict(list)
        self._listers: defaultdict[str, list[ExportNode]] = defaultdict(list)
        # Oldest first, so that where a page is there twice its newer file stands.
        for entry in sorted(entries, key=lambda entry: entry.modified):
            self._add(entry)
        self.nodes = dict(sorted(self.nodes.items()))

    def survey(self, node: ExportNode) -> None:
        """Read a page's title and links. Call it for every node, and then `connect`."""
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
                self._attach(node, target)
        for link in find_links(body):
            alone = body[link.start - 1 : link.start].isspace() or link.start == 0
            if id := linked_page(link.target):
                if alone and body[link.end : link.end + 1] in ("", "\n"):
                    node.listed.append(id)
                    self._listers[id].append(node)
            elif is_file(link.target) and not self._attach(node, link.target):
                name = PurePosixPath(spelled_out(link.target)).name
                if readable(name) and is_attachment(link, body):
                    node.missing.append(name)

    def connect(self) -> None:
        for node in self.nodes.values():
            owners = self._owners_of(node.folder)
            node.parent = _choose(owners, self._listers[node.id])
            node.loose = not owners or sum(bool(owner.table) for owner in owners) > 1
        if not any(node.parent for node in self.nodes.values()):
            self._connect_flat()
        for key, entry in sorted(self._files.items()):
            linkers = self._linked[key]
            owner = _choose(self._owners_of(place(entry).parent), linkers)
            # The file of a row's property lies outside the row's folder.
            owner = linkers[0] if linkers and owner not in linkers else owner
            if owner:
                owner.files.append(entry)
            elif entry.path.name != "index.html":
                self.strays.append(entry)

    def path(self, node: ExportNode) -> tuple[str, ...]:
        above = list(islice(ancestors(node), _MAX_PATH))
        # Folders with an id stand for pages that were not exported; the others are wrappers.
        names = filter(None, map(parse_name, (above[-1] if above else node).folder.parts))
        return (*(name.title for name in names), *(page.title for page in reversed(above)))

    def _add(self, entry: ArchiveEntry) -> None:
        path = place(entry)
        name, ending = file_name(path), path.suffix.lower()
        if name is None or ending == ".html":
            self._files[spelled_out(str(path))] = entry
            return
        node = self.nodes.setdefault(
            name.id, ExportNode(name.id, name.title or "Untitled", path.parent)
        )
        if ending == ".md":
            node.page = entry
        elif name.all_rows or not node.whole:
            node.table, node.whole = entry, name.all_rows
        # Newer folders omit the id, or keep its ends where two titles are the same.
        for ending in ("", f" {name.id}", f" {name.id[:4]}-{name.id[-4:]}"):
            owners = self._owners[path.parent / _folder_name(name.title + ending)]
            if node not in owners[-1:]:
                owners.append(node)

    def _attach(self, node: ExportNode, target: str) -> bool:
        key = posixpath.normpath(spelled_out(f"{node.folder}/{target}"))
        if key in self._files:
            self._linked[key].append(node)
        return key in self._files

    def _owners_of(self, folder: PurePosixPath) -> list[ExportNode]:
        """The nearest page or database whose folder holds this one, with its namesakes."""
        for above in (folder, *folder.parents)[:-1]:
            names = (above.name, re.sub(r" \(\d+\)$", "", above.name))
            for name in map(_folder_name, names):
                if owners := self._owners.get(above.parent / name):
                    return owners
        return []

    def _connect_flat(self) -> None:
        # A link back to the home page looks like a child, so the longest lists claim theirs first.
        tops: dict[ExportNode, ExportNode] = {}
        for node in sorted(self.nodes.values(), key=lambda node: -len(node.listed)):
            top = node
            while top in tops:
                tops[node] = top = tops[top]
            for child in filter(None, map(self.nodes.get, node.listed)):
                if child.parent is None and child is not top:
                    child.parent, tops[child] = node, top


def _choose(owners: list[ExportNode], linkers: list[ExportNode]) -> ExportNode | None:
    # Of namesakes, a page links to its children and a database to none.
    linking = (node for node in linkers if node in owners)
    tables = (node for node in owners if node.table)
    return next(chain(linking, tables, owners), None)


def ancestors(node: ExportNode) -> Iterator[ExportNode]:
    while node.parent:
        node = node.parent
        yield node


def _folder_name(name: str) -> str:
    # Windows drops a folder's last dots and spaces.
    return name.strip().rstrip(". ").casefold() or "untitled"
