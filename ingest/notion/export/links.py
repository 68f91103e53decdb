"""Finding and rewriting the links in an export's Markdown and property values."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from ingest.notion.export.names import decode_path

# A fenced code block or inline code.
CODE = r"(?P<code>^[ \t>]*(?P<fence>`{3,})[^`\n]*\n(?s:.*?)(?:^[ \t>]*(?P=fence)|\Z)|`[^`\n]+`)"
# Either code, which is skipped, or a link's `](` and what follows, up to a space or the next `](`.
_CODE_OR_LINK = re.compile(CODE + r"|\]\((?P<rest>(?:(?!\]\()\S)+)", re.MULTILINE)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:|www\.", re.IGNORECASE)
# The end of a relative link to a page's or database's file. The group is its id.
_PAGE = re.compile(r"(?<![^ /])([0-9a-f]{32})(?:_all)?\.(?:md|csv)(?:#[^/]*)?$", re.IGNORECASE)
# The URL of a page in Notion. The group is its id.
_LIVE_PAGE = re.compile(
    r"https://[\w.-]*notion\.(?:so|com|site)/[^?#\s]*([0-9a-f]{32})(?:[?#]\S*)?"
)
_FILE_EXTENSION = re.compile(r"\.\w{1,8}$")
# How many characters are searched for the parenthesis that ends a link's target.
_MAX_TARGET_LENGTH = 8000


@dataclass(frozen=True, slots=True)
class Link:
    """A Markdown link or image. `start` and `end` are its offsets in the text."""

    label: str
    target: str
    start: int
    end: int


def find_links(text: str) -> Iterator[Link]:
    """Yield the Markdown links and images that are outside code.

    A Markdown parser would miss some, because Notion leaves the parentheses in a target unescaped,
    even unpaired ones.
    """
    done = position = 0
    while found := _CODE_OR_LINK.search(text, position):
        position = found.end()
        if not found["rest"]:
            continue
        target = _find_target(found["rest"])
        opening = _find_opening_bracket(text, done, found.start())
        done = found.start() + 2
        if target is not None and opening is not None:
            done = position = found.start("rest") + len(target) + 1
            start = opening - (text[opening - 1 : opening] == "!")
            yield Link(text[opening + 1 : found.start()], target, start, done)


def replace_links(text: str, change: Callable[[Link], str | None]) -> str:
    """Return the text with each link replaced by `change(link)`, unless that is None."""
    pieces, done = [], 0
    for link in find_links(text):
        if (new := change(link)) is not None:
            pieces += [text[done : link.start], new]
            done = link.end
    return "".join((*pieces, text[done:]))


def linked_page(target: str) -> str | None:
    """Return the id of the page or database that a relative link leads to, or None."""
    found = None if _SCHEME.match(target) else _PAGE.search(decode_path(target))
    return found[1].lower() if found else None


def is_file(target: str) -> bool:
    """Whether a target looks like an attachment's path, whether or not the export has the file."""
    return (
        bool(_FILE_EXTENSION.search(target))
        and not _SCHEME.match(target)
        and not linked_page(target)
    )


def references(value: str) -> list[tuple[str, str]] | None:
    """Return a relation's names and ids, or None if the value is not a relation.

    The value is `Name (link), Name (link)` or, in an old export, bare links.
    """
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
            stem = PurePosixPath(decode_path(target.partition("?")[0])).name.rpartition(id)[0]
            found.append((" ".join(words) or stem.replace("-", " ").strip(), id))
            words = []
        else:
            words.append(word)
    return None if words else found


def property_files(value: str) -> list[str]:
    """Return a value's comma-separated paths if it looks like a files property, else no paths."""
    targets = value.split(", ")
    return targets if all(" " not in t and "@" not in t and is_file(t) for t in targets) else []


def _find_target(rest: str) -> str | None:
    """Return a link's target from the text after its `](`, or None if the link is not closed.

    A relative target may contain unpaired parentheses, so a `)` after a file extension is preferred
    as its end.
    """
    if rest.startswith("data:"):
        return rest.partition(")")[0] if ")" in rest else None
    depth, unpaired, first = 0, None, None
    for paren in re.finditer(r"[()]", rest[:_MAX_TARGET_LENGTH]):
        if paren[0] == "(":
            depth += 1
            continue
        depth -= 1
        target = rest[: paren.start()]
        if depth < 0 and first is None:
            first = target
        if _FILE_EXTENSION.search(target[-9:]):
            if depth < 0 and not _SCHEME.match(rest):
                return target
            unpaired = unpaired or target
    return first if _SCHEME.match(rest) else unpaired or first


def _find_opening_bracket(text: str, first: int, closing: int) -> int | None:
    """Return the offset of the `[` that matches the `]` at `closing`, not before `first`."""
    depth = 0
    for position in range(closing, first - 1, -1):
        depth += {"]": 1, "[": -1}.get(text[position], 0)
        if depth == 0:
            return position
    # The label has an unpaired `]`, so take the nearest `[`.
    return found if (found := text.rfind("[", first, closing)) >= 0 else None
