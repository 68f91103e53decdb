"""Cutting a document into chunks that fit the embedding model's token limit.

Every heading starts a chunk, because the vector of a text on several subjects is near none of them.
Text that still does not fit is cut in two at its strongest boundary (a section, a block, a line, a
sentence, a word), and so on until it fits. Among equally strong boundaries, the choice depends on a
hash of the link or text at each and not on lengths, so an edit leaves the other chunks as they
were.
"""

import hashlib
import re
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

from index.document import Document, Section
from index.text.markup import prose
from index.text.outline import AFTER_HEADING, SECTION, code_outline, outline

# Where to cut inside a block, best first: before an unindented line, any line, a sentence, a word.
_FINER_CUTS = (
    re.compile(r"\n(?=\S)"),
    re.compile(r"\n"),
    re.compile(r"[.!?]\s+|[。！？]"),
    re.compile(r"\s+"),
)
# Text with more characters than this per allowed token is cut without counting its tokens. This
# also caps a chunk's length in characters, so that no chunk is too big for a prompt.
_MAX_CHARACTERS_PER_TOKEN = 10


class TokenCounter(Protocol):
    """The part of an embedder that chunking needs: its token limit and its tokenizer."""

    @property
    def max_tokens(self) -> int: ...

    def count_tokens(self, text: str) -> int:
        """Count a passage's tokens, including the model's prompt and special tokens."""


@dataclass(frozen=True, slots=True)
class Chunk:
    """A piece of a document that is embedded and searched as one unit."""

    # The context of the text, as "parent > title > heading > subheading".
    header: str
    text: str
    # Pairs of an offset in the text and the deep link that applies from there on.
    anchors: tuple[tuple[int, str], ...] = ()
    # In code, the names that it defines.
    defines: tuple[str, ...] = ()

    @property
    def passage(self) -> str:
        """The text to embed: header and text without markup, and without a repeated heading."""
        header, text = prose(self.header), prose(self.text)
        first, _, rest = text.partition("\n")
        return f"{header}\n{rest if header.endswith(f' > {first}') else text}".strip()

    @property
    def hash(self) -> str:
        """The key under which the passage's vector is stored."""
        return hashlib.sha256(self.passage.encode()).hexdigest()[:32]


def chunk_document(document: Document, tokens: TokenCounter) -> list[Chunk]:
    """Return the document's chunks: at least one, and together all of its text."""
    return list(_Chunker(document, tokens).chunks())


class _Chunker:
    def __init__(self, document: Document, tokens: TokenCounter) -> None:
        self._tokens = tokens
        self._header_start = (*document.path[-1:], document.title)
        self._clipped: dict[str, str] = {}
        content = document.content
        # A title that is too long for the header goes into the text, so that none of it is lost.
        if not self._clip(" > ".join(self._header_start)).endswith(document.title):
            content = (Section(document.title), *content)
        self._defined = tuple(name for section in content for name in section.defines)
        self._is_code = document.kind == "code"
        self._text, self._blocks = (code_outline if self._is_code else outline)(content)
        self._starts = [block.start for block in self._blocks]

    def chunks(self) -> Iterator[Chunk]:
        if not self._blocks:
            yield Chunk(self._clip(" > ".join(self._header_start)), "", defines=self._defined)
            return
        # In code every block starts a new chunk, so that two definitions never share one.
        starts = [0, *(b.start for b in self._blocks[1:] if self._is_code or b.rank < SECTION)]
        spans = list(pairwise((*starts, len(self._text))))[::-1]
        while spans:
            start, end = spans.pop()
            if end - start <= self._tokens.max_tokens * _MAX_CHARACTERS_PER_TOKEN:
                if not self._text[start:end].strip():
                    continue
                chunk = self._build_chunk(start, end)
                if end - start == 1 or self._fits(chunk.passage, self._tokens.max_tokens):
                    yield chunk
                    continue
            cut = self._find_cut(start, end)
            spans += [(cut, end), (start, cut)]

    def _fits(self, text: str, limit: int) -> bool:
        # A word is at least one token, and words are far quicker to count.
        return len(text.split()) <= limit and self._tokens.count_tokens(text) <= limit

    def _build_chunk(self, start: int, end: int) -> Chunk:
        """Return the chunk for a span of the text. A span within a table repeats its head."""
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end)
        block = self._blocks[first]
        table_head = ""
        if block.table_head and start >= block.start + len(block.table_head):
            table_head = self._clip(block.table_head.rstrip()) + "\n"
        anchors: list[tuple[int, str]] = []
        for inner in self._blocks[first:last]:
            if not anchors or anchors[-1][1] != inner.url:
                anchors.append((len(table_head) + inner.start - start if anchors else 0, inner.url))
        header = self._clip(" > ".join(dict.fromkeys((*self._header_start, *block.headings))))
        defines = block.defines if start == block.start else ()
        return Chunk(header, table_head + self._text[start:end].rstrip(), tuple(anchors), defines)

    def _clip(self, text: str) -> str:
        """Shorten a header or a table's head until it fits in a quarter of the token limit."""
        if text not in self._clipped:
            limit = self._tokens.max_tokens // 4
            short = text[: limit * _MAX_CHARACTERS_PER_TOKEN]
            while short and not self._fits(short, limit):
                short = short[: len(short) * 3 // 4]
            self._clipped[text] = short
        return self._clipped[text]

    def _find_cut(self, start: int, end: int) -> int:
        """Return the offset of the strongest boundary at which to cut a span in two."""
        inner = self._blocks[bisect_right(self._starts, start) : bisect_left(self._starts, end)]
        rank = min((block.rank for block in inner), default=AFTER_HEADING)
        if rank < AFTER_HEADING:
            return _choose_cut(
                [(block.start, block.identity) for block in inner if block.rank == rank]
            )
        # Cut inside the last block. A heading stays with the start of its text, and a table's head
        # with its first row.
        block = self._blocks[bisect_left(self._starts, end) - 1]
        floor = max(start, block.start + len(block.table_head))
        last = len(self._text[start:end].rstrip()) + start
        for pattern in _FINER_CUTS:
            cuts = [match.end() for match in pattern.finditer(self._text, floor, end)]
            if cuts := [cut for cut in cuts if cut < last]:
                return _choose_cut([(cut, self._text[cut : cut + 16]) for cut in cuts])
        return inner[len(inner) // 2].start if inner else (start + end) // 2


def _choose_cut(cuts: Sequence[tuple[int, str]]) -> int:
    """Return the offset of one cut from the middle third, chosen by the hash of its identity."""
    margin = len(cuts) // 3
    middle = cuts[margin : len(cuts) - margin]
    return min(middle, key=lambda cut: zlib.crc32(cut[1].encode()))[0]
