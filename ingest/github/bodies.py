"""Preparing what people wrote on GitHub for the index."""

import re

from markdown_it import MarkdownIt

from ingest.code.screening import screen_name
from ingest.files import UnreadableFile

# How much is kept of the code above a review's comment.
_HUNK_LINES, _HUNK_LINE_CHARACTERS = 4, 200
_PARSER = MarkdownIt("commonmark").disable(["inline", "text_join"])
# Inline code, or an HTML comment. GitHub hides all that follows one that opens a line and is never
# closed.
_CODE_OR_COMMENT = re.compile(
    r"(?P<code>`[^`\n]+`)|^ {0,3}<!--.*?(?:-->|\Z)|<!--(?:(?!<!--).)*?-->", re.DOTALL | re.MULTILINE
)


def clean_body(markdown: str) -> str:
    """Return a description or comment without what is left of its template.

    HTML comments go, and so do headings with nothing below them. Other headings become bold lines,
    or they would stand over the comments that follow in the document.
    """
    lines = re.split(r"\r\n?|\n", markdown)
    return _without_headings(_without_comments(lines).split("\n")).strip()


def shorten_hunk(path: str, hunk: str) -> str:
    """Return the last lines of the diff that a comment is about, which end at the commented line.

    Nothing is kept of a file that a git source would not read, such as one with secrets.
    """
    try:
        screen_name(path, 0)
    except UnreadableFile:
        return ""
    lines = [line for line in hunk.splitlines() if not line.startswith("@@")]
    return "\n".join(line[:_HUNK_LINE_CHARACTERS] for line in lines[-_HUNK_LINES:])


def _without_comments(lines: list[str]) -> str:
    def strip(part: list[str]) -> str:
        return _CODE_OR_COMMENT.sub(lambda match: match["code"] or "", "\n".join(part))

    pieces, start = [], 0
    for token in _PARSER.parse("\n".join(lines)):
        if token.type in ("fence", "code_block") and token.map:
            first, end = token.map
            pieces += [strip(lines[start:first]), "\n".join(lines[first:end])]
            start = end
    return "\n".join(filter(None, (*pieces, strip(lines[start:]))))


def _without_headings(lines: list[str]) -> str:
    tokens = _PARSER.parse("\n".join(lines))
    blocks = [(n, token) for n, token in enumerate(tokens) if token.level == 0 and token.map]
    kept: list[str] = []
    # Going backwards: a heading of this level or a deeper one would have no text below it.
    empty_level = 1
    end = len(lines)
    for number, token in reversed(blocks):
        assert token.map
        # Up to the next block, since a link's definition is no block of its own.
        text, end = "\n".join(lines[token.map[0] : end]).rstrip(), token.map[0]
        if token.type != "heading_open":
            kept.append(text)
            empty_level = 7
        elif (level := int(token.tag[1])) < empty_level or len(blocks) == 1:
            kept.append(f"**{tokens[number + 1].content.strip('*_ ')}**")
            empty_level = level
    return "\n\n".join(reversed(kept))
