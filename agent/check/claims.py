"""Splitting a draft's Markdown into claims: sentences, table rows and code blocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from agent.check.keys import KEYS

ClaimKind = Literal["sentence", "heading", "header", "row", "code"]

# The full stop of an initial, a title or a list's number, or before a small letter, ends nothing.
_NOT_SHORTENED = (
    r"(?<!\b[A-Za-z]\.)(?<!\b(?:Dr|Mr|Ms|vs)\.)(?<!\bMrs\.)(?! [a-z]+\b)(?!(?<=\d\.) \d)"
)
# A sentence takes the closing marks and the keys after its full stop. A line ends one too, unless
# the next line goes on in small letters.
_SENTENCE_END = re.compile(
    rf"[.!?。]{_NOT_SHORTENED}[*_\"”’')]{{0,4}}(?:\s?{KEYS.pattern})*+(?=\s|$)"
    r"|(?=\n(?![\s>]*[a-z]))"
)
_LINE_PREFIX = re.compile(r"[\s>]*")


@dataclass(frozen=True, slots=True)
class Claim:
    """A part of a draft that is kept or dropped as a whole."""

    kind: ClaimKind
    # Its offsets in the draft.
    start: int
    end: int
    text: str
    # The first line of the outermost block that holds it, such as its list or table.
    block: int
    # Whether it stands in a block quotation, as a drafted message does.
    quoted: bool = False
    # For a code block: its language, and the text between its fences.
    language: str = ""
    code: str = ""


def markdown_parser() -> MarkdownIt:
    """Return a parser that leaves no text out of its blocks, as HTML or link definitions would."""
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable("reference")


def split_claims(draft: str) -> list[Claim]:
    """Return a draft's claims, in order. The draft's lines must end in "\\n" alone."""
    return list(_ClaimReader(draft).claims())


def is_lead_in(text: str) -> bool:
    """Whether the text leads into the block after it, as "Sign in first:" does."""
    return text.rstrip("* ").endswith(":")


def longest_list(draft: str) -> int:
    """Return the most items that one of the draft's lists or tables has."""
    counts, longest = [], 0
    for token in markdown_parser().parse(draft):
        if token.type in ("bullet_list_open", "ordered_list_open", "table_open"):
            counts.append(-1 if token.type == "table_open" else 0)
        elif token.type in ("list_item_open", "tr_open"):
            counts[-1] += 1
        elif token.type in ("bullet_list_close", "ordered_list_close", "table_close"):
            longest = max(longest, counts.pop())
    return longest


class _ClaimReader:
    """Finds where in the draft each block's text stands, as the parser gives only its lines."""

    def __init__(self, draft: str) -> None:
        self._draft, self._lines = draft, draft.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self._block = self._quote_depth = 0

    def claims(self) -> Iterator[Claim]:
        tokens = markdown_parser().parse(self._draft)
        for previous, token in zip([None, *tokens], tokens, strict=False):
            opener = previous.type if previous else ""
            first, after = token.map or (0, 0)
            if token.level == 0 and token.map:
                self._block = first
            if token.type.startswith("blockquote"):
                self._quote_depth += token.nesting
            elif token.type in ("fence", "code_block"):
                yield self._code(token, first, after)
            elif token.type == "tr_open":
                start = self._skip_prefix(self._starts[first])
                kind: ClaimKind = "header" if opener == "thead_open" else "row"
                yield self._claim(kind, start, self._line_end(first))
            elif opener == "heading_open" and token.content:
                yield self._claim("heading", *self._text_span(token, first))
            elif opener == "paragraph_open" and token.content:
                yield from self._sentences(*self._text_span(token, first))

    def _code(self, token: Token, first: int, after: int) -> Claim:
        start = self._starts[first] + max(self._lines[first].find(token.markup), 0)
        end = self._line_end(after - 1)
        language = "".join(token.info.lower().split()[:1])
        text, quoted = self._draft[start:end], self._quote_depth > 0
        return Claim("code", start, end, text, self._block, quoted, language, token.content)

    def _text_span(self, token: Token, first: int) -> tuple[int, int]:
        """Return the offsets of a paragraph's or heading's text, after any bullet or "#"."""
        lines = token.content.split("\n")
        start = self._starts[first] + max(self._lines[first].rfind(lines[0].strip()), 0)
        return start, self._line_end(first + len(lines) - 1)

    def _sentences(self, start: int, end: int) -> Iterator[Claim]:
        for boundary in _SENTENCE_END.finditer(self._draft, start, end):
            piece = self._draft[start : boundary.end()]
            if piece.strip() and (not boundary[0] or _is_closed(piece)):
                yield self._claim("sentence", start, start + len(piece.rstrip()))
                start = self._skip_prefix(boundary.end())
        if start < end:
            yield self._claim("sentence", start, end)

    def _claim(self, kind: ClaimKind, start: int, end: int) -> Claim:
        return Claim(kind, start, end, self._draft[start:end], self._block, self._quote_depth > 0)

    def _skip_prefix(self, offset: int) -> int:
        prefix = _LINE_PREFIX.match(self._draft, offset)
        return prefix.end() if prefix else offset

    def _line_end(self, line: int) -> int:
        return self._starts[line] + len(self._lines[line].rstrip())


def _is_closed(text: str) -> bool:
    """Whether all code, bold text, quotations and brackets that the text opens also end in it."""
    is_paired = all(text.count(mark) % 2 == 0 for mark in ("`", "**", '"'))
    return is_paired and all(text.count(a) <= text.count(b) for a, b in ("“”", "()", "[]"))
