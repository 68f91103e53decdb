"""Choosing the part of a document to quote, with its lists, tables and code intact."""

import re
from dataclasses import dataclass, replace
from itertools import accumulate
from textwrap import dedent

from agent.check.claims import is_lead_in, markdown_parser
from agent.check.keys import INLINE_CODE
from index.search.hit import Hit
from index.text.markup import after_property_lines, prose, without_links_or_tags, without_table_tags

# Blocks are added to a quote until it has this many characters.
_QUOTE_CHARACTERS = 600
# A list, a table or code is cut, between its lines, only if it is longer than this.
_BLOCK_CHARACTERS = 2000
# A longer document is not parsed, and its hit's passage is quoted from alone.
_MAX_DOCUMENT_CHARACTERS = 200_000
_CODE = ("fence", "code_block")


@dataclass(frozen=True, slots=True)
class _Block:
    """A top-level block of Markdown, with its offset in the document."""

    kind: str
    start: int
    text: str

    @property
    def leads_on(self) -> bool:
        """Whether it says nothing without the block after it."""
        return self.kind == "heading_open" or is_lead_in(self.text)


def excerpt(hit: Hit, body: str) -> str:
    """Return Markdown that quotes the hit's match, or "" if its document, `body`, has no text."""
    if hit.kind == "code":
        return _fenced(dedent(_lines_from(hit.passage, hit.focus, 2 * _QUOTE_CHARACTERS)))
    offset = body.find(hit.passage) if len(body) <= _MAX_DOCUMENT_CHARACTERS else -1
    if offset < 0:
        body, offset = hit.passage, 0
    blocks = [block for block in _split_blocks(body) if _has_text(block, hit.title)]
    if not blocks:
        return ""
    focus = offset + hit.focus
    start = offset if len(hit.passage) <= _QUOTE_CHARACTERS else focus
    start = max(start, min(focus, after_property_lines(body)))
    ending_later = (n for n, b in enumerate(blocks) if b.start + len(b.text) > start)
    first = next(ending_later, len(blocks) - 1)
    if first and blocks[first - 1].leads_on:
        first -= 1
    quoted: list[str] = []
    previous = None
    for block in blocks[first:]:
        is_needed = previous is None or previous.leads_on or block.start <= focus
        is_enough = block.kind == "heading_open" or sum(map(len, quoted)) >= _QUOTE_CHARACTERS
        if is_enough and not is_needed:
            break
        quoted.append(_quote_block(block, max(focus - block.start, 0), hit))
        previous = block
    # Blocks that follow each other share one quotation.
    return re.sub(r"(?m)^(>.*)\n\n(?=>)", r"\1\n>\n", "\n\n".join(quoted))


def escape(text: str) -> str:
    """Escape quoted text, so that it cannot become a link, a tag or a citation."""

    def escape_prose(piece: str) -> str:
        return re.sub(r"(?=\[\d+\])|(?<=\])(?=[(:])|(?=<[A-Za-z/!@#])", r"\\", piece)

    pieces = INLINE_CODE.split(text)
    return "".join(piece if n % 2 else escape_prose(piece) for n, piece in enumerate(pieces))


def _split_blocks(body: str) -> list[_Block]:
    body = body.replace("\r", " ")
    lines = body.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    return [
        _Block(token.type, starts[token.map[0]], "\n".join(lines[slice(*token.map)]).rstrip())
        for token in markdown_parser().parse(body)
        if token.level == 0 and token.map
    ]


def _has_text(block: _Block, title: str) -> bool:
    text = prose(without_links_or_tags(block.text))
    return any(map(str.isalnum, text)) and text.strip() != title.strip()


def _quote_block(block: _Block, focus: int, hit: Hit) -> str:
    """Return one block as a quotation, or as a code block. A long one is cut around `focus`."""
    text, focus = block.text, focus if focus < len(block.text) else 0
    if block.kind in _CODE:
        token = markdown_parser().parse(text)[0]
        return _fenced(_lines_from(token.content, focus, _BLOCK_CHARACTERS), token.info)
    if block.kind == "heading_open":
        text = f"**{prose(text.splitlines()[0])}**"
    elif block.kind == "table_open" and len(text) > _BLOCK_CHARACTERS:
        header, rule, rows = [*text.split("\n", 2), ""][:3]
        rows = _lines_from(rows, focus - len(header + rule), _BLOCK_CHARACTERS)
        text = f"{header}\n{rule}\n{rows}"
    elif block.kind == "paragraph_open" and len(text) > _QUOTE_CHARACTERS:
        text = replace(hit, passage=text, focus=focus).matched_sentences(_QUOTE_CHARACTERS)[
            :_BLOCK_CHARACTERS
        ]
    else:
        text = _lines_from(text, focus, _BLOCK_CHARACTERS)
    text = without_table_tags(replace(hit, passage=text).local_passage)
    # Code inside a list stays as it is.
    pieces = re.split(r"(```.*?```)", text, flags=re.DOTALL)
    pieces[::2] = (escape(without_links_or_tags(p)) for p in pieces[::2])
    return "\n".join(f"> {line}".rstrip() for line in "".join(pieces).strip().split("\n"))


def _lines_from(text: str, focus: int, length: int) -> str:
    """Return the text if it is short, and else whole lines from the one at `focus`, with "…"."""
    if len(text) <= length:
        return text.rstrip()
    start = text.rfind("\n", 0, max(focus, 0)) + 1 if focus > length // 2 else 0
    part = text[start : start + length]
    if start + length < len(text):
        part = (part.rpartition("\n")[0] or part) + "\n…"
    return part.rstrip()


def _fenced(code: str, language: str = "") -> str:
    # Replace the code's own fences, which would end the block early.
    code = code.replace("```", "'''")
    return f"```{language if language.isalnum() else ''}\n{code}\n```"
