"""Word 97–2003 documents.

office-oxide leaves out deleted and hidden text but has no automatic numbers, and anydoc is the
other way round. So the text is the first's, and each paragraph gets its number from the second.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

import anydoc
from bs4 import BeautifulSoup

from ingest.files.contents import FileText, UnreadableFile
from ingest.files.notation import numeral
from ingest.files.office.binary_office import list_pictures, picture, read_html, read_outline
from ingest.files.office.package import read_stream
from ingest.files.text.html import convert
from ingest.files.text.markdown import split_heading

__all__ = ["picture", "read"]

_STYLES = {
    "lower_alpha": "lowerLetter",
    "upper_alpha": "upperLetter",
    "lower_roman": "lowerRoman",
    "upper_roman": "upperRoman",
}
_WORD_97 = b"\xec\xa5"
_NO_NUMBERS = "Some of its automatic numbers could not be read; save it as .docx."
_NO_FIELDS = "Its checkboxes, drop-down lists or equations are not read; save it as .docx."
# The field codes of those, which a file holds in Windows-1252 or in UTF-16.
_FIELD_CODES = tuple(
    code.encode(encoding)
    for code in ("FORMCHECKBOX", "FORMDROPDOWN", "EMBED Equation")
    for encoding in ("ascii", "utf-16-le")
)


def read(data: bytes) -> FileText:
    # Older files do not say which code page they are in, so Korean would come out garbled.
    if not read_stream(data, "WordDocument").startswith(_WORD_97):
        raise UnreadableFile("Files from Word 95 or earlier are not read; save this one as .docx.")
    page, outline = read_html(data, "doc"), read_outline(data, "doc")
    has_all_numbers = _write_numbers(page, _numbered(outline.blocks) if outline else ())
    markdown = convert(page)
    has_fields = any(code in data for code in _FIELD_CODES)
    left_out = (_NO_NUMBERS,) * (not has_all_numbers) + (_NO_FIELDS,) * has_fields
    return FileText(markdown, split_heading(markdown)[0], left_out, list_pictures(outline))


def _write_numbers(page: BeautifulSoup, numbered: Iterable[tuple[str, str]]) -> bool:
    """Start each paragraph with the number that its text has. Return whether all were found."""
    labels: defaultdict[str, deque[str]] = defaultdict(deque)
    for label, text in numbered:
        labels["".join(text.split())].append(label)
    is_complete = True
    for paragraph in page.find_all(["p", "h1", "h2", "h3", "h4", "h5", "h6"]):
        text, item = "".join(paragraph.get_text().split()), paragraph.parent
        if text and labels.get(text):
            paragraph.insert(0, labels[text].popleft())
        elif text and item and item.name == "li" and item.parent and item.parent.name == "ol":
            is_complete = False
    for numbered_list in page.find_all("ol"):
        for part in (numbered_list, *numbered_list.find_all("li", recursive=False)):
            part.name = "div"
    return is_complete and not any(any(waiting) for text, waiting in labels.items() if text)


def _numbered(blocks: list[anydoc.Block], label: str = "") -> Iterator[tuple[str, str]]:
    """Yield each paragraph's number, or an empty string, and its text. `label` is the first's."""
    for block in blocks:
        if block.content:
            texts = list(map(_inline_text, block.content))
            yield label, "".join(texts)
            # A heading's number, if it has one, is its first piece of text.
            if block.kind == "heading" and re.fullmatch(r"\S*[\d.)]\S* ", texts[0]):
                yield texts[0], "".join(texts[1:])
        elif block.list:
            for number, item in enumerate(block.list.items, block.list.start):
                text = (
                    item.marker_label or f"{numeral(number, _STYLES.get(block.list.marker, ''))}."
                )
                yield from _numbered(item.blocks, f"{text} " * (block.list.marker != "bullet"))
        elif block.table:
            for slot in (slot for row in block.table.grid for slot in row):
                yield from _numbered(slot.cell.blocks if slot.cell else [])
        yield from _numbered(block.blocks or [])
        label = ""


def _inline_text(inline: anydoc.Inline) -> str:
    return inline.text or "".join(map(_inline_text, inline.content or ()))
