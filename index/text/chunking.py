"""Cutting a document into chunks that the embedding model reads whole.

Text that does not fit is cut in two at its strongest boundary (a heading, a section, a block, a
line, a sentence, a word), and so on until it fits. Among equal boundaries the choice depends on
their identities and not on lengths, so an edit leaves the other chunks as they were.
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
from index.text.outline import AFTER_HEADING, code_outline, outline

_FINER_CUTS = (
    re.compile(r"\n(?=\S)"),
    re.compile(r"\n"),
    re.compile(r"[.!?]\s+|[。！？]"),
    re.compile(r"\s+"),
)
# Longer text is cut without counting its tokens, and no chunk outgrows a prompt.
_MAX_CHARACTERS_PER_TOKEN = 10


class TokenCounter(Protocol):
    @property
    def max_tokens(self) -> int: ...

    def count_tokens(self, text: str) -> int:
        """The tokens that the model would see for this passage, its own additions included."""


@dataclass(frozen=True, slots=True)
class Chunk:
    # The place, title and heading path that go with the text.
    header: str
    text: str
    # Where in the text each deep link starts to apply.
    anchors: tuple[tuple[int, str], ...] = ()
    # In code, the names that it defines.
    defines: tuple[str, ...] = ()

    @property
    def passage(self) -> str:
        """What is embedded: the words, and a heading only once."""
        header, text = prose(self.header), prose(self.text)
        first, _, rest = text.partition("\n")
        return f"{header}\n{rest if header.endswith(f' > {first}') else text}".strip()

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.passage.encode()).hexdigest()[:32]


def chunk_document(document: Document, tokens: TokenCounter) -> list[Chunk]:
    """At least one chunk, and together all of the document's text."""
    return list(_Chunker(document, tokens).chunks())


class _Chunker:
    def __init__(self, document: Document, tokens: TokenCounter) -> None:
        self._tokens = tokens
        self._names = (*document.path[-1:], document.title)
        self._clipped: dict[str, str] = {}
        content = document.content
        if not self._clip(" > ".join(self._names)).endswith(document.title):
            content = (Section(document.title), *content)
        self._defined = tuple(name for section in content for name in section.defines)
        self._is_code = document.kind == "code"
        self._text, self._blocks = (code_outline if self._is_code else outline)(content)
        self._starts = [block.start for block in self._blocks]

    def chunks(self) -> Iterator[Chunk]:
        if not self._blocks:
            yield Chunk(self._clip(" > ".join(self._names)), "", defines=self._defined)
            return
        # Definitions are never packed together.
        starts = self._starts if self._is_code else [0]
        spans = list(pairwise((*starts, len(self._text))))[::-1]
        while spans:
            start, end = spans.pop()
            if end - start <= self._tokens.max_tokens * _MAX_CHARACTERS_PER_TOKEN:
                if not self._text[start:end].strip():
                    continue
                chunk = self._chunk(start, end)
                if end - start == 1 or self._fits(chunk.passage, self._tokens.max_tokens):
                    yield chunk
                    continue
            cut = self._cut(start, end)
            spans += [(cut, end), (start, cut)]

    def _fits(self, text: str, limit: int) -> bool:
        # A word is at least one token, and words are far quicker to count.
        return len(text.split()) <= limit and self._tokens.count_tokens(text) <= limit

    def _chunk(self, start: int, end: int) -> Chunk:
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end)
        block = self._blocks[first]
        lead = ""
        if block.table_head and start >= block.start + len(block.table_head):
            lead = self._clip(block.table_head.rstrip()) + "\n"
        anchors: list[tuple[int, str]] = []
        for inner in self._blocks[first:last]:
            if not anchors or anchors[-1][1] != inner.url:
                anchors.append((len(lead) + inner.start - start if anchors else 0, inner.url))
        header = self._clip(" > ".join(dict.fromkeys((*self._names, *block.headings))))
        defines = block.defines if start == block.start else ()
        return Chunk(header, lead + self._text[start:end].rstrip(), tuple(anchors), defines)

    def _clip(self, text: str) -> str:
        """As much of a header as fits in a quarter of a chunk."""
        if text not in self._clipped:
            limit = self._tokens.max_tokens // 4
            short = text[: limit * _MAX_CHARACTERS_PER_TOKEN]
            while short and not self._fits(short, limit):
                short = short[: len(short) * 3 // 4]
            self._clipped[text] = short
        return self._clipped[text]

    def _cut(self, start: int, end: int) -> int:
        inner = self._blocks[bisect_right(self._starts, start) : bisect_left(self._starts, end)]
        rank = min((block.rank for block in inner), default=AFTER_HEADING)
        if rank < AFTER_HEADING:
            return _choose([(block.start, block.identity) for block in inner if block.rank == rank])
        # A heading stays with the start of its text, and a table's head with its first row.
        block = self._blocks[bisect_left(self._starts, end) - 1]
        floor = max(start, block.start + len(block.table_head))
        last = len(self._text[start:end].rstrip()) + start
        for pattern in _FINER_CUTS:
            cuts = [match.end() for match in pattern.finditer(self._text, floor, end)]
            if cuts := [cut for cut in cuts if cut < last]:
                return _choose([(cut, self._text[cut : cut + 16]) for cut in cuts])
        return inner[len(inner) // 2].start if inner else (start + end) // 2


def _choose(cuts: Sequence[tuple[int, str]]) -> int:
    """One of the middle cuts, picked by its identity."""
    margin = len(cuts) // 3
    middle = cuts[margin : len(cuts) - margin]
    return min(middle, key=lambda cut: zlib.crc32(cut[1].encode()))[0]
