"""A page's Markdown: its title, the property lines below that, and its body."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from ingest.notion.export.links import CODE, Link, is_file, linked_page, replace_links
from ingest.notion.export.names import spelled_out
from ingest.notion.signed_urls import strip_signature

_TITLE = re.compile(r"\s*#(?:[ \t]([^\n]*)|$)", re.MULTILINE)
_CALLOUT_TAG = re.compile(
    CODE + r"|^[ \t]*</?aside>[ \t]*(?:\n|$)|<img src=\"[^<>\n]*/> ?", re.MULTILINE
)
_UNNAMED_IMAGE = re.compile(r"(?:Untitled|image)(?: \d+)?(?:\.\w+)?")
_MAX_NAME = 200


@dataclass(frozen=True, slots=True)
class PropertyLines:
    """The values of a row's property lines, and how many lines they take."""

    values: Mapping[str, str]
    lines: int


def split_title(text: str) -> tuple[str, str]:
    if found := _TITLE.match(text):
        return " ".join((found[1] or "").split()), text[found.end() :].strip()
    return "", text.strip()


def read_fields(
    body: str, columns: Collection[str], row: Mapping[str, str] | None = None
) -> PropertyLines:
    """The `Name: value` lines that open a body. Only `row` can tell where a long value ends."""
    lines = body.split("\n")
    values: dict[str, list[str]] = {}
    at, name = 0, None
    while at < len(lines) and lines[at].strip():
        line, at = lines[at].rstrip(), at + 1
        if (key := _key(line, columns)) and key not in values:
            name = key
            values[name] = [line[len(name) + 1 :].strip()]
            more = (row or {}).get(name, "").split("\n")[1:]
            if _words(lines[at : at + len(more)]) == _words(more):
                values[name] += more
                at += len(more)
        elif name is None:
            break
        else:
            values[name].append(line)
    joined = {name: "\n".join(parts) for name, parts in values.items()}
    return PropertyLines(joined, at if values else 0)


def render_body(body: str, url: Callable[[str], str]) -> str:
    """Markdown that stands without the export. `url` gives the address of a page's id."""

    def relink(link: Link) -> str | None:
        if id := linked_page(link.target):
            return f"[{link.label}]({url(id)})"
        if link.target.startswith("data:") or (is_file(link.target) and is_attachment(link, body)):
            label = spelled_out(link.label)
            label = PurePosixPath(label).name if link.label == link.target else label
            return "" if _UNNAMED_IMAGE.fullmatch(label) else label
        return None

    return strip_signature(_CALLOUT_TAG.sub(r"\g<code>", replace_links(body, relink))).strip()


def is_attachment(link: Link, text: str) -> bool:
    """Tells a link to a file from one to a bare host, such as `[our site](example.com)`."""
    ending = PurePosixPath(link.target).suffix
    named = link.label.endswith(ending) or text[link.start] == "!"
    return named or "/" in link.target or "%" in link.target


def _key(line: str, columns: Collection[str]) -> str | None:
    names = [line[: colon.start()] for colon in re.finditer(r":(?: |$)", line[:_MAX_NAME])]
    known = next((name for name in names if name in columns), None)
    if known or not names or re.match(r"[-*>#|<`!\s]|\d+\. ", line):
        return known
    return names[0]


def _words(lines: list[str]) -> list[str]:
    return " ".join(lines).split()
