"""Parsing an exported page's Markdown: its title, the property lines below that, and its body."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from ingest.notion.export.links import CODE, Link, is_file, linked_page, replace_links
from ingest.notion.export.names import decode_path
from ingest.notion.signed_urls import strip_signature

_TITLE = re.compile(r"\s*#(?:[ \t]([^\n]*)|$)", re.MULTILINE)
# The HTML that Notion writes for a callout and its icon. Code matches first, so that it is kept.
_CALLOUT_TAG = re.compile(
    CODE + r"|^[ \t]*</?aside>[ \t]*(?:\n|$)|<img src=\"[^<>\n]*/> ?", re.MULTILINE
)
# The default names of pasted images, which are not worth indexing.
_UNNAMED_IMAGE = re.compile(r"(?:Untitled|image)(?: \d+)?(?:\.\w+)?")
# How many characters of a line are searched for the colon that ends a property's name.
_MAX_NAME_LENGTH = 200


@dataclass(frozen=True, slots=True)
class PropertyLines:
    """The values of a row's property lines, and how many lines they take."""

    values: Mapping[str, str]
    lines: int


def split_title(text: str) -> tuple[str, str]:
    """Return a page's opening `#` heading, or an empty string, and the text after it."""
    if found := _TITLE.match(text):
        return " ".join((found[1] or "").split()), text[found.end() :].strip()
    return "", text.strip()


def read_fields(
    body: str, columns: Collection[str], row: Mapping[str, str] | None = None
) -> PropertyLines:
    """Parse the `Name: value` lines at the start of a body.

    They end at the first blank line. A value may itself contain blank lines, and is then read whole
    only if `row`, the page's row in the CSV, shows where it ends.
    """
    lines = body.split("\n")
    values: dict[str, list[str]] = {}
    position, name = 0, None
    while position < len(lines) and lines[position].strip():
        line, position = lines[position].rstrip(), position + 1
        if (key := _property_name(line, columns)) and key not in values:
            name = key
            values[name] = [line[len(name) + 1 :].strip()]
            continuation = (row or {}).get(name, "").split("\n")[1:]
            if _words(lines[position : position + len(continuation)]) == _words(continuation):
                values[name] += continuation
                position += len(continuation)
        elif name is None:
            break
        else:
            values[name].append(line)
    joined = {name: "\n".join(parts) for name, parts in values.items()}
    return PropertyLines(joined, position if values else 0)


def render_body(body: str, url: Callable[[str], str]) -> str:
    """Return a page's body as Markdown that does not refer to the export's files.

    Page links point to `url(id)`, and attachment links become their labels. Callout tags and URL
    signatures are removed.
    """

    def relink(link: Link) -> str | None:
        if id := linked_page(link.target):
            return f"[{link.label}]({url(id)})"
        if link.target.startswith("data:") or (is_file(link.target) and is_attachment(link, body)):
            label = decode_path(link.label)
            label = PurePosixPath(label).name if link.label == link.target else label
            return "" if _UNNAMED_IMAGE.fullmatch(label) else label
        return None

    return strip_signature(_CALLOUT_TAG.sub(r"\g<code>", replace_links(body, relink))).strip()


def is_attachment(link: Link, text: str) -> bool:
    """Whether a link in `text` is to a file, and not a bare host like `[our site](example.com)`."""
    extension = PurePosixPath(link.target).suffix
    named = link.label.endswith(extension) or text[link.start] == "!"
    return named or "/" in link.target or "%" in link.target


def _property_name(line: str, columns: Collection[str]) -> str | None:
    """Return the name in a `Name: value` line, or None if it is not such a line.

    A known column is preferred, since a name may contain a colon. An unknown name is rejected if
    the line starts with Markdown syntax or a space.
    """
    names = [line[: colon.start()] for colon in re.finditer(r":(?: |$)", line[:_MAX_NAME_LENGTH])]
    known = next((name for name in names if name in columns), None)
    if known or not names or re.match(r"[-*>#|<`!\s]|\d+\. ", line):
        return known
    return names[0]


def _words(lines: list[str]) -> list[str]:
    return " ".join(lines).split()
