"""The structure of a document's Markdown: where its blocks start, and under which headings."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token

from index.document import Section
from index.text.code_terms import split_identifier

# The rank of the boundary before a block: lower ranks are cut first. A heading's rank is its level,
# 1 to 6. Then come a section's first block, any other block, and a block that follows a heading.
SECTION, BLOCK, AFTER_HEADING = 7, 8, 9

_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True, slots=True)
class OutlineBlock:
    """A top-level Markdown block, such as a heading, a paragraph, a list or a table."""

    start: int
    rank: int
    # The block's own deep link, or else its first characters. Chunking picks cuts by this, since it
    # seldom changes when the block is edited.
    identity: str
    url: str
    headings: tuple[str, ...]
    # A table's heading rows, to repeat above any later part of it.
    table_head: str = ""
    defines: tuple[str, ...] = ()


def outline(sections: tuple[Section, ...]) -> tuple[str, list[OutlineBlock]]:
    """Return the sections' joined text, and its top-level blocks in order."""
    parser = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
    sections = tuple(section for section in sections if section.text.strip())
    blocks: list[OutlineBlock] = []
    open_headings: dict[int, str] = {}
    offset, after_heading, previous_url = 0, False, ""
    for section in sections:
        text = section.text
        lines = [0, *(match.end() for match in _LINE_END.finditer(text)), len(text)]
        tokens = parser.parse(text)
        # Link definitions produce no token, so a section with nothing else is one plain block.
        top_level = [(i, t) for i, t in enumerate(tokens) if t.level == 0 and t.map]
        for number, (i, token) in enumerate(top_level or [(0, Token("definition", "", 0))]):
            line = token.map[0] if token.map else 0
            start = lines[line] if number else 0
            rank, head = BLOCK if number else SECTION, ""
            is_heading = token.type == "heading_open"
            if is_heading:
                rank = int(token.tag[1])
                open_headings = {
                    level: name for level, name in open_headings.items() if level < rank
                }
                open_headings[rank] = tokens[i + 1].content.strip("*_ ")
            elif token.type == "table_open":
                head = text[lines[line] : lines[line + 2]]
            own_link = not number and section.url and section.url != previous_url
            blocks.append(
                OutlineBlock(
                    start=offset + start,
                    rank=AFTER_HEADING if after_heading else rank,
                    identity=section.url if own_link else text[start : start + 16],
                    url=section.url,
                    headings=tuple(filter(None, open_headings.values())),
                    table_head=head,
                )
            )
            after_heading = is_heading
        offset += len(text) + 2
        previous_url = section.url
    return "\n\n".join(section.text for section in sections), blocks


def code_outline(sections: tuple[Section, ...]) -> tuple[str, list[OutlineBlock]]:
    """Like `outline`, for source code, which is not Markdown: each section is one block."""
    sections = tuple(section for section in sections if section.text.strip())
    blocks, offset = [], 0
    for section in sections:
        headings = (split_identifier(section.name),) if section.name else ()
        blocks.append(
            OutlineBlock(offset, SECTION, "", section.url, headings, defines=section.defines)
        )
        offset += len(section.text) + 2
    return "\n\n".join(section.text for section in sections), blocks
