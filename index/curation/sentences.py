"""A document's sentences, which answers rest on, in a form that a new renderer does not change."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property

from index.document import Document
from index.text.markup import prose, without_links_or_tags, without_table_tags
from index.text.terms import fold

# The name and time with which a stored message starts.
_BYLINE = re.compile(r"\A\*\*.*?\*\* \([^()]*\): ?")
# A heading, or the number of a list's item. Neither states anything.
_HEADING_OR_NUMBER = re.compile(r"^#{1,6} .*|^[ \t>]*+\d{1,3}[.)] ", re.MULTILINE)
_WRAPPED_LINE = re.compile(r"\n[ \t]*+(?=[a-z(]|\[[^\]]{2})")
_SENTENCE_GAP = re.compile(r"(?<=[.!?。])(?<!\d\.(?= \d)) (?![a-z])|\n")
# Spacing and punctuation, except inside a number, where 1.5 is not 15, and signs of an amount.
_NO_MEANING = re.compile(r"(?<!\d)[^\w$€£₩%]|[^\w$€£₩%](?!\d)|[\s,_]")


@dataclass(frozen=True)
class Sentence:
    """A sentence, a list's item, a table's row or a line of code, with its section's link."""

    text: str
    url: str = ""

    @cached_property
    def letters(self) -> str:
        """The text without case, spacing and punctuation."""
        return letters_of(self.text)

    @property
    def digest(self) -> str:
        """Names the sentence without holding its words."""
        return hashlib.sha256(self.letters.encode()).hexdigest()[:12]


def letters_of(text: str) -> str:
    return _NO_MEANING.sub("", fold(text))


def split_sentences(markdown: str, is_code: bool = False) -> list[str]:
    """Return the sentences of Markdown as plain text, without its headings."""
    if is_code:
        pieces = markdown.splitlines()
    else:
        text = _WRAPPED_LINE.sub(" ", _HEADING_OR_NUMBER.sub("", _BYLINE.sub("", markdown)))
        text = without_links_or_tags(without_table_tags(text.replace("</tr>", "</tr>\n")))
        pieces = _SENTENCE_GAP.split(prose(text))
    return [piece.strip() for piece in pieces if any(map(str.isalnum, piece))]


def sentences_of(document: Document) -> list[Sentence]:
    """Return a document's sentences, in order."""
    return [
        Sentence(text, section.url or document.url)
        for section in document.content
        for text in split_sentences(section.text, document.kind == "code")
    ]
