"""Each file's commits, and which of today's lines each of them shaped.

One pass over the log links every version of a file to the versions that it was made from, across
renames and merges. Comparing those versions then carries today's line numbers back in time.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing

from rapidfuzz.distance import Indel

from ingest.git.repository import FileChange, Repository, Version

# The most changes that are kept of one file.
MAX_CHANGES = 200

# The first and last of a run of today's lines. (n + 1, n) is the gap after line n.
Span = tuple[int, int]
# For each line of an old version, the lines that it has become, or None if it has left no trace.
_Trace = list[Span | None]


def find_changes(
    repository: Repository, head: str, files: Iterable[Version]
) -> dict[Version, list[FileChange]]:
    """Return each file's changes, the newest first, and the latest changed files first.

    A file gets one change more than `MAX_CHANGES` at most. The log is read only as far as needed.
    """
    # The versions whose making is yet to be found, each with the files that descend from it.
    wanted = defaultdict(set, {file: {file} for file in files})
    found: dict[Version, list[FileChange]] = {}
    with closing(repository.changes(head)) as changes:
        for change in changes if wanted else ():
            for file in wanted.pop(change.new, ()):
                own = found.setdefault(file, [])
                if len(own) <= MAX_CHANGES:
                    own.append(change)
                    for old in change.old:
                        wanted[old].add(file)
            if not wanted:
                break
    return found


def trace_lines(
    changes: Sequence[FileChange], contents: Mapping[str, bytes]
) -> Iterator[tuple[FileChange, list[Span]]]:
    """Yield each of one file's changes with the lines that it shaped, as they are numbered today.

    `contents` holds the versions by their blobs. Where one is missing, the changes from there on
    count for all the lines. A merge is yielded only if it wrote lines of its own.
    """
    today = changes[0].new
    count = len(_lines(contents[today.blob]))
    traces: dict[Version, _Trace] = {today: [(n, n) for n in range(1, count + 1)]}
    for change in changes:
        trace = traces.pop(change.new, None)
        if trace is None or not all(old.blob in contents for old in change.old):
            yield from () if change.is_merge else [(change, [(1, count)])]
            continue
        lines, own, gaps = _lines(contents[change.new.blob]), set(range(len(trace))), []
        for old in change.old:
            earlier, kept, deleted = _trace_back(_lines(contents[old.blob]), lines, trace, change)
            own -= kept
            gaps += deleted
            # Two branches have come from this version.
            other = traces.get(old, earlier)
            traces[old] = [
                a if a == b else _hull((a, b)) for a, b in zip(earlier, other, strict=True)
            ]
        spans = _join((*(trace[number] for number in own), *gaps))
        if spans or not change.is_merge:
            yield change, spans


def _trace_back(
    old: list[bytes], new: list[bytes], trace: _Trace, change: FileChange
) -> tuple[_Trace, set[int], list[Span]]:
    """Return the old version's trace, the new lines that it had too, and the gaps of deletions."""
    earlier: _Trace = []
    kept: set[int] = set()
    gaps: list[Span] = []
    new_end = 0
    # The last block is empty, and stands at the end of both.
    for block in Indel.editops(old, new).as_matching_blocks():
        removed, became = block.a - len(earlier), _hull(trace[new_end : block.b])
        if change.is_merge:
            # What differs from one parent came from another, which accounts for it.
            became = None
        elif removed and new_end == block.b:
            became = _gap(trace, block.b)
            gaps += [became] if became else []
        new_end = block.b + block.size
        earlier += [became] * removed + trace[block.b : new_end]
        kept.update(range(block.b, new_end))
    return earlier, kept, gaps


def _gap(trace: _Trace, position: int) -> Span | None:
    """Return where in today's file the place before a line is, or None if it is at an edge."""
    if not 0 < position < len(trace):
        return None
    before, after = trace[position - 1 : position + 1]
    if not (before and after):
        return None
    return before if before == after else (before[1] + 1, before[1])


def _hull(spans: Iterable[Span | None]) -> Span | None:
    known = list(filter(None, spans))
    return (min(first for first, _ in known), max(last for _, last in known)) if known else None


def _join(spans: Iterable[Span | None]) -> list[Span]:
    """Return the spans in order, with those that touch each other made into one."""
    joined: list[Span] = []
    for first, last in sorted(filter(None, spans)):
        if joined and first <= joined[-1][1] + 1:
            joined[-1] = (joined[-1][0], max(joined[-1][1], last))
        else:
            joined.append((first, last))
    return joined


def _lines(content: bytes) -> list[bytes]:
    """Return a file's lines without the space around them, so that indenting one is no change."""
    return [line.strip() for line in content.removesuffix(b"\n").split(b"\n")]
