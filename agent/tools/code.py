"""Browsing and searching code. These read the index, so no path can lead outside it."""

import posixpath
import unicodedata
from collections import Counter
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from agent.evidence import Evidence
from agent.tools.observations import Observation
from agent.tools.tool import Count, Length, Tool, ToolContext
from index.code_links import lines_url
from index.document import Document
from index.errors import SunbaeError
from index.filters import Filters
from index.links import file_id, parse_id
from index.search.hit import Hit

CODE = Filters(kinds=("code",))
# The most files and folders that `list_directory` shows.
_MAX_ENTRIES = 120
# One `view_file` call stops after this many lines or characters, whichever comes first.
_MAX_LINES = 200
_MAX_CHARACTERS = 8000
# A longer line is cut to this length.
_MAX_LINE_CHARACTERS = 500
_NO_SUCH_PATH = "Nothing indexed is at {}; take a path from list_directory or search_code."

Depth = Annotated[int, Field(ge=1, le=10)]
Line = Annotated[int, Field(ge=1)]


class DirectoryObservation(Observation):
    """The files and folders below a path, drawn as a tree."""

    path: str
    count: int
    # The tree, as evidence that links to the folder.
    tree: Evidence

    def render(self) -> str:
        heading = f"{self.label} Found {self.count} results in {self.path}."
        return f"{heading}\n{self.tree.hit.passage}\n[{self.tree.key}]"


class FileObservation(Observation):
    """A range of a source file's lines."""

    name: str
    part: Evidence
    # The file's size and last change. The passage of `part` starts with the same text.
    about: str
    first: int
    last: int
    # The number of lines in the whole file.
    lines: int

    def render(self) -> str:
        more = f" Ask with start={self.last + 1} to read on." if self.last < self.lines else ""
        texts = self.part.hit.passage.split("\n")[self.about.count("\n") + 1 :]
        width = len(str(self.last))
        numbered = (f"{n:>{width}} | {text}".rstrip() for n, text in enumerate(texts, self.first))
        return "\n".join(
            (
                f"{self.label} {self.name}",
                self.about,
                f"[{self.part.key}] Lines {self.first} to {self.last} of {self.lines}.{more}",
                "---",
                *numbered,
            )
        )


def search_code(context: ToolContext) -> Tool:
    def run(query: str, k: Count = 5, preview_length: Length | None = None) -> Observation:
        """Search source code by file name, symbol, exact text or meaning."""
        return context.search("search_code", query, k, preview_length, CODE)

    return Tool("search_code", run, CODE)


def list_directory(context: ToolContext) -> Tool:
    def run(path: str = "/", depth: Depth = 1) -> Observation:
        """List the files and folders of the code at a path."""
        shown = _normalize_path(path)
        for source, inner in _resolve_path(context, shown):
            prefix = file_id(source, f"{inner}/" if inner else "")
            if ids := context.view.ids(prefix):
                return _list_tree(
                    context, shown, {id.removeprefix(prefix): id for id in ids}, depth
                )
        if shown != "/":
            raise SunbaeError(_NO_SUCH_PATH.format(shown))
        every = (id for s in context.view.sources(CODE) for id in context.view.ids(file_id(s, "")))
        return _list_tree(context, shown, {"/".join(parse_id(id)[1:]): id for id in every}, depth)

    return Tool("list_directory", run, CODE)


def view_file(context: ToolContext) -> Tool:
    def run(path: str, start: Line = 1, end: Line | None = None) -> Observation:
        """Read a source file's lines, by its path, id or evidence key."""
        return _read_lines(context, require_file(context, path), start, end)

    return Tool("view_file", run, CODE)


def require_file(context: ToolContext, path: str) -> Document:
    """Return the file with this path, id, link or evidence key, or raise `SunbaeError`."""
    ids = (file_id(*place) for place in _resolve_path(context, _normalize_path(path)))
    found = (context.document(reference) for reference in (*ids, path))
    document = next((d for d in found if d and parse_id(d.id).path), None)
    if document is None:
        raise SunbaeError(_NO_SUCH_PATH.format(_normalize_path(path)))
    return document


def _normalize_path(path: str) -> str:
    return posixpath.normpath("/" + unicodedata.normalize("NFC", path).strip().lstrip("/"))


def _resolve_path(context: ToolContext, path: str) -> list[tuple[str, str]]:
    """Return each (source, path within it) that a path may mean, the likeliest first.

    The path may leave out its source's name.
    """
    names, inner = context.view.sources(CODE), path[1:]
    first, _, rest = inner.partition("/")
    bare = [(name, inner) for name in names] if inner or len(names) == 1 else []
    named = [(first, rest)] if first in names else []
    return [*bare, *named] if len(names) == 1 else [*named, *bare]


def _list_tree(
    context: ToolContext, path: str, files: dict[str, str], depth: int
) -> DirectoryObservation:
    """Draw the tree below `path`. `files` maps each file's relative path to its document id."""
    file_counts: Counter[tuple[str, ...]] = Counter()
    for file in files:
        *folders, name = file.split("/")
        parts = (*(f"{folder}/" for folder in folders), name)
        file_counts.update(parts[:level] for level in range(1, min(depth, len(parts)) + 1))
    entries = sorted(file_counts, key=lambda parts: [(not p.endswith("/"), p) for p in parts])
    last_child = {parts[:-1]: parts for parts in entries}
    lines = []
    for parts in entries[:_MAX_ENTRIES]:
        above = (last_child[parts[: n - 1]] == parts[:n] for n in range(1, len(parts)))
        indent = "".join("    " if ended else "│   " for ended in above)
        count = file_counts[parts]
        size = f" ({count} file{'s' * (count > 1)})" if parts[-1].endswith("/") else ""
        lines.append(
            f"{indent}{'└' if last_child[parts[:-1]] == parts else '├'}── {parts[-1]}{size}"
        )
    if len(entries) > _MAX_ENTRIES:
        lines.append(f"… and {len(entries) - _MAX_ENTRIES} more; list a folder further in.")
    name = min(files, default="")
    sample = context.document(files[name]) if files else None
    if sample is None:
        raise SunbaeError(_NO_SUCH_PATH.format(path))
    # Make the folder's link by shortening a file's. GitHub and GitLab both show the folder when a
    # file link names one.
    levels = min(name.count("/"), len(sample.path)) + 1
    hit = Hit.of(sample, "\n".join(lines), sample.url.rsplit("/", levels)[0])
    tree = context.evidence_set.add(replace(hit, title=path, path=()))
    return DirectoryObservation(tool="list_directory", path=path, count=len(entries), tree=tree)


def _read_lines(
    context: ToolContext, document: Document, start: int, end: int | None
) -> FileObservation:
    """Return the lines from `start` to `end` that fit the limits, and add them as evidence."""
    lines: list[str] = []
    for section in document.sections:
        lines += [""] * (section.line - 1 - len(lines)) + section.text.split("\n")
    if start > max(len(lines), 1) or (end is not None and end < start):
        raise SunbaeError(f"The file has lines 1 to {len(lines)}; ask for a range of them.")
    texts: list[str] = []
    room = _MAX_CHARACTERS
    for line in lines[start - 1 : end][:_MAX_LINES]:
        texts.append(
            line if len(line) <= _MAX_LINE_CHARACTERS else f"{line[:_MAX_LINE_CHARACTERS]}…"
        )
        if (room := room - len(texts[-1])) < 0:
            break
    last, revision = start + len(texts) - 1, document.revision
    hit = Hit.of(document, "", lines_url(document.url, start, last) if revision else document.url)
    edited = hit.in_timezone(context.timezone).shown_edit_time
    about = f"Size: {revision.size if revision else len(document.body.encode()):,} bytes\n"
    if revision and revision.commit:
        about += f"Last commit: {revision.commit[:12]} by {document.authors[0].name}, {edited}"
    else:
        about += f"Last edited: {edited}"
    return FileObservation(
        tool="view_file",
        name=parse_id(document.id).item,
        part=context.evidence_set.add(replace(hit, passage="\n".join((about, *texts)))),
        about=about,
        first=start,
        last=last,
        lines=len(lines),
    )
