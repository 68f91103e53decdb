"""An export's relative links: finding them, and leading them to the live pages."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from ingest.notion.export.names import spelled_out

CODE = r"(?P<code>^[ \t>]*(?P<fence>`{3,})[^`\n]*\n(?s:.*?)(?:^[ \t>]*(?P=fence)|\Z)|`[^`\n]+`)"
# Code, which holds no links, or the middle of a link up to the next one.
_CODE_OR_LINK = re.compile(CODE + r"|\]\((?P<rest>(?:(?!\]\()\S)+)", re.MULTILINE)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:|www\.", re.IGNORECASE)
_PAGE = re.compile(r"(?<![^ /])([0-9a-f]{32})(?:_all)?\.(?:md|csv)(?:#[^/]*)?$", re.IGNORECASE)
_LIVE_PAGE = re.compile(
    r"https://[\w.-]*notion\.(?:so|com|site)/[^?#\s]*([0-9a-f]{32})(?:[?#]\S*)?"
)
_FILE = re.compile(r"\.\w{1,8}$")
_MAX_TARGET = 8000


@dataclass(frozen=True, slots=True)
class Link:
    label: str
    target: str
    start: int
    end: int


def find_links(text: str) -> Iterator[Link]:
    """Markdown parsers lose these: Notion leaves parentheses in a target raw, even unpaired."""
    done = position = 0
    while found := _CODE_OR_LINK.search(text, position):
        position = found.end()
        if not found["rest"]:
            continue
        target = _target(found["rest"])
        opening = _opening(text, done, found.start())
        done = found.start() + 2
        if target is not None and opening is not None:
            done = position = found.start("rest") + len(target) + 1
            start = opening - (text[opening - 1 : opening] == "!")
            yield Link(text[opening + 1 : found.start()], target, start, done)


def replace_links(text: str, change: Callable[[Link], str | None]) -> str:
    pieces, done = [], 0
    for link in find_links(text):
        if (new := change(link)) is not None:
            pieces += [text[done : link.start], new]
            done = link.end
    return "".join((*pieces, text[done:]))


def linked_page(target: str) -> str | None:
    """The id of the page or database that a relative link leads to."""
    found = None if _SCHEME.match(target) else _PAGE.search(spelled_out(target))
    return found[1].lower() if found else None


def is_file(target: str) -> bool:
    """Whether a link is to an attachment, be that in the export or not."""
    return bool(_FILE.search(target)) and not _SCHEME.match(target) and not linked_page(target)


def references(value: str) -> list[tuple[str, str]] | None:
    """A relation's names and ids, from `Name (link), Name (link)` or an old export's bare links."""
    if ".md" not in value and "notion." not in value:
        return None
    found: list[tuple[str, str]] = []
    words: list[str] = []
    for word in value.split():
        target = word.removesuffix(",")
        wrapped = target.startswith("(") and target.endswith(")")
        target = target[1:-1] if wrapped else target
        live = _LIVE_PAGE.fullmatch(target)
        id = live[1] if live else linked_page(target)
        if id and (wrapped or not words):
            stem = PurePosixPath(spelled_out(target.partition("?")[0])).name.rpartition(id)[0]
            found.append((" ".join(words) or stem.replace("-", " ").strip(), id))
            words = []
        else:
            words.append(word)
    return None if words else found


def property_files(value: str) -> list[str]:
    """What may be the targets of a files property."""
    targets = value.split(", ")
    return targets if all(" " not in t and "@" not in t and is_file(t) for t in targets) else []


def _target(rest: str) -> str | None:
    if rest.startswith("data:"):
        return rest.partition(")")[0] if ")" in rest else None
    depth, unpaired, first = 0, None, None
    for mark in re.finditer(r"[()]", rest[:_MAX_TARGET]):
        if mark[0] == "(":
            depth += 1
            continue
        depth -= 1
        target = rest[: mark.start()]
        if depth < 0 and first is None:
            first = target
        if _FILE.search(target[-9:]):
            if depth < 0 and not _SCHEME.match(rest):
                return target
            unpaired = unpaired or target
    return first if _SCHEME.match(rest) else unpaired or first


def _opening(text: str, first: int, closing: int) -> int | None:
    depth = 0
    for position in range(closing, first - 1, -1):
        depth += {"]": 1, "[": -1}.get(text[position], 0)
        if depth == 0:
            return position
    # A title with a bracket that is never opened.
    return found if (found := text.rfind("[", first, closing)) >= 0 else None
