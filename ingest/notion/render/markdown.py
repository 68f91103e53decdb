"""Blocks as Markdown."""

import re
from collections.abc import Iterator, Sequence
from textwrap import indent

from index.links import notion_url
from ingest.notion.records.types import FILES, HEADINGS, LISTS, MEDIA, PAGES, Block, Text, plain
from ingest.notion.render.inline import Names, code_fence, link, markdown

# The start of a line of ordinary text that Markdown would take for a heading, a heading's underline
# or a code fence.
_STRUCTURE = re.compile(r"^( {0,3})(#{1,6}(?:\s|$)|```|~~~|[=-]+ *$)", re.MULTILINE)


def render_blocks(blocks: Sequence[Block], names: Names) -> Iterator[tuple[Block, str]]:
    """Yield each block that is not blank, with its Markdown, which includes its children."""
    number = 0
    for block in blocks:
        number = number + 1 if block.type == "numbered_list_item" else 0
        if (text := _render_block(block, names, number)).strip():
            yield block, text


def prose(text: Text, names: Names) -> str:
    """Return rich text as Markdown, escaping lines that would read as headings or code fences."""
    return _STRUCTURE.sub(r"\1\\\2", markdown(text, names))


def _render_block(block: Block, names: Names, number: int) -> str:
    """Render a block and its children. `number` is its place in a numbered list, or else 0."""
    if block.type == "table":
        return _render_table(block.children, names)
    own, inner = _render_own_content(block, names), _render_children(block.children, names)
    if block.type in LISTS:
        tight = own and block.children and block.children[0].type in LISTS
        return _render_list_item(
            block, number, _join(own, inner, separator="\n" if tight else "\n\n")
        )
    if block.type in ("quote", "callout"):
        quoted = _join(_join(block.detail, own, separator=" "), inner)
        return "\n".join(f"> {line}".rstrip() for line in quoted.splitlines())
    return _join(own, inner)


def _render_own_content(block: Block, names: Names) -> str:
    """Render a block without its children."""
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
        return _join(f"{label}: {link(block.detail, block.url)}", caption, separator="\n")
    match kind:
        case "code":
            code = plain(block.text)
            fence = code_fence(code, 3)
            language = "" if block.detail == "plain text" else block.detail
            return _join(f"{fence}{language}\n{code}\n{fence}", caption)
        case "equation":
            return f"$$\n{plain(block.text)}\n$$" if block.text else ""
        case "divider":
            return "---"
        case "table_row":
            return _render_row(block.cells, len(block.cells), names)
    return _join(prose(block.text, names), block.url, caption, separator="\n")


def _render_children(blocks: Sequence[Block], names: Names) -> str:
    """Render blocks with a blank line between them, except between consecutive list items."""
    pieces: list[str] = []
    after_list_item = False
    for block, text in render_blocks(blocks, names):
        pieces += ["\n" if after_list_item and block.type in LISTS else "\n\n", text]
        after_list_item = block.type in LISTS
    return "".join(pieces[1:])


def _render_list_item(block: Block, number: int, text: str) -> str:
    if not text:
        return ""
    bullet = f"{number}. " if number else "- "
    box = ("[x] " if block.checked else "[ ] ") if block.type == "to_do" else ""
    return bullet + box + indent(text, " " * len(bullet)).lstrip(" ")


def _render_table(rows: Sequence[Block], names: Names) -> str:
    width = max((len(row.cells) for row in rows), default=0)
    if not width:
        return ""
    # Markdown requires a heading row. Use the first row, which usually is one even if Notion does
    # not flag it.
    first, *rest = (_render_row(row.cells, width, names) for row in rows)
    return "\n".join([first, "|" + " --- |" * width, *rest])


def _render_row(cells: Sequence[Text], width: int, names: Names) -> str:
    texts = ["<br>".join(markdown(cell, names).replace("|", "\\|").splitlines()) for cell in cells]
    return f"| {' | '.join(texts + [''] * (width - len(texts)))} |"


def _join(*parts: str, separator: str = "\n\n") -> str:
    """Join the parts that are not blank."""
    return separator.join(part for part in parts if part.strip())
