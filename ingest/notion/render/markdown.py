"""Blocks as Markdown."""

import re
from collections.abc import Iterator, Sequence
from textwrap import indent

from index.links import notion_url
from ingest.notion.records.types import FILES, HEADINGS, LISTS, MEDIA, PAGES, Block, Text, plain
from ingest.notion.render.inline import Names, backticks, link, markdown

# Typed text that Markdown would take for a heading, its underline or a code fence.
_STRUCTURE = re.compile(r"^( {0,3})(#{1,6}(?:\s|$)|```|~~~|[=-]+ *$)", re.MULTILINE)


def rendered(blocks: Sequence[Block], names: Names) -> Iterator[tuple[Block, str]]:
    """Each block that shows anything, with its Markdown and its children's."""
    number = 0
    for block in blocks:
        number = number + 1 if block.type == "numbered_list_item" else 0
        if (text := _block(block, names, number)).strip():
            yield block, text


def prose(text: Text, names: Names) -> str:
    return _STRUCTURE.sub(r"\1\\\2", markdown(text, names))


def _block(block: Block, names: Names, number: int) -> str:
    if block.type == "table":
        return _table(block.children, names)
    own, inner = _own(block, names), _nested(block.children, names)
    if block.type in LISTS:
        tight = own and block.children and block.children[0].type in LISTS
        return _item(block, number, _join(own, inner, gap="\n" if tight else "\n\n"))
    if block.type in ("quote", "callout"):
        quoted = _join(_join(block.detail, own, gap=" "), inner)
        return "\n".join(f"> {line}".rstrip() for line in quoted.splitlines())
    return _join(own, inner)


def _own(block: Block, names: Names) -> str:
    """What a block shows apart from its children."""
    kind, caption = block.type, prose(block.caption, names)
    if kind in HEADINGS:
        title = " ".join(markdown(block.text, names).splitlines())
        return title and f"{'#' * int(kind[-1])} {title}"
    if kind in PAGES:
        if not block.target or block.target in (*names.hidden, *names.missing):
            return ""
        title = names.titles.get(block.target) or plain(block.text) or "Untitled"
        return link(title, notion_url(block.target))
    if kind in MEDIA or kind in FILES:
        label = "File" if kind in FILES else kind.capitalize()
        return _join(f"{label}: {link(block.detail, block.url)}", caption, gap="\n")
    match kind:
        case "code":
            code = plain(block.text)
            fence = backticks(code, 3)
            language = "" if block.detail == "plain text" else block.detail
            return _join(f"{fence}{language}\n{code}\n{fence}", caption)
        case "equation":
            return f"$$\n{plain(block.text)}\n$$" if block.text else ""
        case "divider":
            return "---"
        case "table_row":
            return _row(block.cells, len(block.cells), names)
    return _join(prose(block.text, names), block.url, caption, gap="\n")


def _nested(blocks: Sequence[Block], names: Names) -> str:
    pieces: list[str] = []
    listing = False
    for block, text in rendered(blocks, names):
        pieces += ["\n" if listing and block.type in LISTS else "\n\n", text]
        listing = block.type in LISTS
    return "".join(pieces[1:])


def _item(block: Block, number: int, text: str) -> str:
    if not text:
        return ""
    bullet = f"{number}. " if number else "- "
    box = ("[x] " if block.checked else "[ ] ") if block.type == "to_do" else ""
    return bullet + box + indent(text, " " * len(bullet)).lstrip(" ")


def _table(rows: Sequence[Block], names: Names) -> str:
    width = max((len(row.cells) for row in rows), default=0)
    if not width:
        return ""
    # Markdown needs a heading row, and a first row usually is one even where it is not marked.
    first, *rest = (_row(row.cells, width, names) for row in rows)
    return "\n".join([first, "|" + " --- |" * width, *rest])


def _row(cells: Sequence[Text], width: int, names: Names) -> str:
    texts = ["<br>".join(markdown(cell, names).replace("|", "\\|").splitlines()) for cell in cells]
    return f"| {' | '.join(texts + [''] * (width - len(texts)))} |"


def _join(*parts: str, gap: str = "\n\n") -> str:
    return gap.join(part for part in parts if part.strip())
