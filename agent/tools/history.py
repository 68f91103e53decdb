"""Why code is as it is: its commits, and the pull requests that brought them."""

import re
from dataclasses import replace

from agent.evidence import Evidence
from agent.tools.code import CODE, Line, require_file
from agent.tools.documents import require_page
from agent.tools.observations import Observation, link
from agent.tools.tool import Page, Tool, ToolContext
from index.document import Change, Document, Section, timestamp
from index.errors import SunbaeError
from index.links import commit_id, parse_id
from index.search.hit import Hit

_COMMITS_PER_PAGE = 8
# How much is shown of a pull request's description, and of its review of the file.
_DESCRIPTION_CHARACTERS, _REVIEW_CHARACTERS = 600, 1200
# How many search hits are looked through for a symbol's definition.
_MAX_FILES = 10


class HistoryObservation(Observation):
    """One page of the commits of a file or of some of its lines."""

    # What was looked up and how many commits it has, as evidence that links to the code.
    summary: Evidence
    # The commits, each followed by what its pull requests say, if that was not shown before.
    parts: tuple[Evidence, ...]
    page: int
    pages: int

    def render(self) -> str:
        more = f" For older ones, ask for page {self.page + 1}." if self.page < self.pages else ""
        heading = f"{self.label}: {self.summary.hit.passage} [{self.summary.key}]{more}"
        parts = (f"\n[{e.key}] {link(e.hit)}\n{e.hit.local_passage}" for e in self.parts)
        return "\n".join((heading, *parts))


def get_code_history(context: ToolContext) -> Tool:
    def run(
        path: str | None = None,
        symbol: str | None = None,
        start: Line | None = None,
        end: Line | None = None,
        page: Page = 1,
    ) -> Observation:
        """Find why and when code was written: its commits, newest first, with the pull requests
        and reviews behind them. Give a file's path, a symbol's name or both, or a path with
        lines."""
        if symbol and (start or end):
            raise SunbaeError("Give a symbol or lines, not both.")
        file = require_file(context, path) if path else _file_defining(context, symbol)
        if not (file.revision and file.revision.history):
            raise SunbaeError("No history of that file is indexed; only a git source has one.")
        spans = _symbol_lines(file, symbol) if symbol else _asked_lines(file, start, end)
        changes = [
            c for c in file.revision.history if not spans or any(c.shaped(*s) for s in spans)
        ]
        pages = max(-(-len(changes) // _COMMITS_PER_PAGE), 1)
        require_page(page, pages)
        shown = changes[(page - 1) * _COMMITS_PER_PAGE : page * _COMMITS_PER_PAGE]
        lines = ", ".join(f"{first} to {last}" for first, last in spans)
        what = parse_id(file.id).item + (f", lines {lines}" if spans else "")
        cut = " Older ones may exist, but are not kept." if file.revision.is_history_cut else ""
        add = context.evidence_set.add
        return HistoryObservation(
            tool="get_code_history",
            status="ok" if changes else "empty",
            summary=add(Hit.of(file, f"Found {len(changes)} commits of {what}.{cut}")),
            parts=tuple(map(add, _explain(context, file, shown))),
            page=page,
            pages=pages,
        )

    return Tool("get_code_history", run, CODE)


def _file_defining(context: ToolContext, symbol: str | None) -> Document:
    """Return the one file that defines a symbol. Raises if there is none, or there are several."""
    if not symbol:
        raise SunbaeError("Give a path or a symbol.")
    hits = context.view.search(symbol, k=_MAX_FILES, filters=CODE)
    files = [f for f in (context.document(hit.id) for hit in hits) if f and _names_of(f, symbol)]
    if len(files) > 1:
        paths = ", ".join("/".join(parse_id(file.id)[1:]) for file in files)
        raise SunbaeError(f"Several files define {symbol}; give one as the path: {paths}.")
    if not files:
        raise SunbaeError(f"No definition of {symbol} is known; find its lines with search_code.")
    return files[0]


def _names_of(file: Document, symbol: str) -> list[str]:
    """Return the qualified names in a file that a symbol stands for: `send` for `Mailer.send`."""
    wanted = re.sub("::|#", ".", symbol.strip("`() "))
    defined = [name for section in file.sections for name in section.defines if name[0] != "/"]
    return [n for n in defined if n == wanted] or [n for n in defined if n.endswith(f".{wanted}")]


def _symbol_lines(file: Document, symbol: str) -> list[tuple[int, int]]:
    """Return the first and last line of each definition of a symbol in a file."""
    spans = []
    for name in dict.fromkeys(_names_of(file, symbol)):
        own = [s for s in file.sections if f"{s.name}.".startswith(f"{name}.")]
        if own:
            spans.append((own[0].line, _last_line(own[-1])))
        else:
            spans += (_constant_lines(s, name) for s in file.sections if name in s.defines)
    if not spans:
        raise SunbaeError(f"{file.title} has no known definition of {symbol}; give its lines.")
    return spans


def _constant_lines(section: Section, name: str) -> tuple[int, int]:
    """Return the lines of a name that shares its section: its own, and those indented below it."""
    lines = section.text.split("\n")
    word = re.compile(rf"(?<![\w$]){re.escape(name.rpartition('.')[2])}(?![\w$])")
    naming = [n for n, line in enumerate(lines) if word.search(line)]
    first = next((n for n in naming if "=" in lines[n]), naming[0] if naming else 0)
    depth = [len(line) - len(line.lstrip()) for line in lines]
    end = next((n for n in range(first + 1, len(lines)) if depth[n] <= depth[first]), len(lines))
    return section.line + first, section.line + end - 1


def _asked_lines(file: Document, start: int | None, end: int | None) -> list[tuple[int, int]]:
    """Return the range asked for, or none for the whole file. `start` alone is a line."""
    if not (start or end):
        return []
    count = _last_line(file.sections[-1]) if file.sections else 0
    first, last = start or 1, min(end or start or 1, count)
    if first > last:
        raise SunbaeError(f"The file has lines 1 to {count}; ask for a range of them.")
    return [(first, last)]


def _last_line(section: Section) -> int:
    return section.line + section.text.count("\n")


def _explain(context: ToolContext, file: Document, changes: list[Change]) -> list[Hit]:
    """Return a hit for each commit, and hits for each pull request after its first commit."""
    hits, explained = [], set[str]()
    for change in changes:
        pulls = _pull_requests(context, change)
        day = change.time.astimezone(context.timezone).date()
        lines = [f"Commit {change.commit[:12]} by {change.author}, {day}", change.message]
        lines += [f"Pull request: {pull.title}" for pull in pulls]
        hit = Hit.of(file, "\n".join(lines), change.url)
        title = f"{file.title} at {change.commit[:7]}"
        hits.append(replace(hit, title=title, last_edited_time=timestamp(change.time)))
        for pull in (pull for pull in pulls if pull.id not in explained):
            explained.add(pull.id)
            hits += _pull_request_parts(pull, change.path or parse_id(file.id).item)
    return hits


def _pull_requests(context: ToolContext, change: Change) -> list[Document]:
    """Return the readable pull requests that merged a commit, the earliest first."""
    aliases = (commit_id(change.commit), change.rebased_id)
    found = {pull.id: pull for alias in aliases for pull in context.view.documents_at(alias)}
    return sorted(found.values(), key=lambda pull: pull.created_time or pull.last_edited_time)


def _pull_request_parts(pull: Document, path: str) -> list[Hit]:
    """Return the start of a pull request, and its review threads on one file."""
    cells = "; ".join(f"{p.name}: {p.text}" for p in pull.properties if p.type != "text")
    description = "".join(s.text for s in pull.sections[:1] if s.url == pull.url)
    more = "\nread_document has its whole discussion." if len(pull.sections) > 1 else ""
    hits = [Hit.of(pull, f"{cells}\n{_shorten(description, _DESCRIPTION_CHARACTERS)}{more}")]
    room = _REVIEW_CHARACTERS
    for section in (s for s in pull.sections if s.name == path):
        if room > 0:
            hits.append(Hit.of(pull, _shorten(section.text, _REVIEW_CHARACTERS), section.url))
        room -= len(section.text)
    return hits


def _shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length].rstrip()}…"
