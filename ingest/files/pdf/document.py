"""PDF: each page's text and tables in reading order, and the pages that need OCR."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL.Image import Image

from ingest.files.contents import FileText, Picture, check_pages, encrypted_file_error, name_places
from ingest.files.layout.continuation import PageBlocks, join_tables
from ingest.files.layout.order import find_blocks, to_markdown
from ingest.files.layout.words import Word
from ingest.files.pdf.annotations import add_typed_text
from ingest.files.pdf.drawing import Drawing, hide_text, read_drawing
from ingest.files.pdf.text import UNKNOWN, Direction, read_words

# A page's text is replaced by OCR if more than this share of its letters is unknown.
_MAX_UNKNOWN_SHARE = 0.05
# A page's images are read by OCR if they cover this share of it. A logo covers less.
_MIN_IMAGE_SHARE = 0.08
# A page with this many points on curves for each letter of its text has its text as outlines.
_OUTLINE_CURVES = 100
# Tesseract was trained on scans of this resolution. A poster is rendered with fewer pixels.
_DOTS_PER_INCH = 300
_MAX_PIXELS = 25_000_000
# The keys of pictures start with one of these, and end with the page's index.
_WHOLE_PAGE, _WITHOUT_TEXT = "page", "images"
_DAMAGED = "Page {} is damaged and was not read; save the PDF again from its original."
_UNKNOWN_LETTERS = (
    "A font on page {} does not say what some of its characters are, so they are marked as "
    "unknown; save the PDF again from its original."
)


@dataclass(slots=True)
class _Findings:
    """What could not be read as text, gathered as the pages go by."""

    pictures: list[Picture] = field(default_factory=list)
    damaged: list[int] = field(default_factory=list)
    unknown_letters: list[int] = field(default_factory=list)


def read(data: bytes) -> FileText:
    found = _Findings()
    with closing(_open(data)) as pdf:
        check_pages(len(pdf))
        markdown = to_markdown(join_tables(_read_pages(pdf, found)))
    left_out = name_places(_DAMAGED, found.damaged)
    left_out += name_places(_UNKNOWN_LETTERS, found.unknown_letters)
    return FileText(markdown, None, left_out, tuple(found.pictures))


def picture(data: bytes, key: str) -> Image:
    kind, _, index = key.partition(":")
    with closing(_open(data)) as pdf:
        page = pdf[int(index)]
        if kind == _WITHOUT_TEXT:
            hide_text(page)
        scale = min(_DOTS_PER_INCH / 72, math.sqrt(_MAX_PIXELS / math.prod(page.get_size())))
        bitmap = page.render(
            scale,
            grayscale=True,
            draw_annots=kind == _WHOLE_PAGE,
            may_draw_forms=kind == _WHOLE_PAGE,
        )
        image: Image = bitmap.to_pil().copy()
        return image


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise encrypted_file_error() from error
        raise
    if pdf.get_formtype() == raw.FORMTYPE_ACRO_FORM:
        pdf.init_forms()
    return pdf


def _read_pages(pdf: pdfium.PdfDocument, found: _Findings) -> Iterator[PageBlocks]:
    for index in range(len(pdf)):
        try:
            with closing(pdf[index]) as page:
                blocks = _read_page(page, index, found)
        except pdfium.PdfiumError:
            found.damaged.append(index + 1)
            blocks = PageBlocks([], 0, 1)
        yield blocks


def _read_page(page: pdfium.PdfPage, index: int, found: _Findings) -> PageBlocks:
    # Each word's own direction says which way is up, so how the page is shown does not matter.
    page.set_rotation(0)
    drawing = read_drawing(page)
    groups = {way: _with_bullets(words) for way, words in read_words(page).items()}
    text = "".join(word.text for words in groups.values() for word in words)
    if kind := _choose_picture(text, drawing, math.prod(page.get_size())):
        found.pictures.append(Picture(f"{kind}:{index}", f"Page {index + 1}"))
    if kind == _WHOLE_PAGE:
        return PageBlocks([], 0, 1)
    if UNKNOWN in text:
        found.unknown_letters.append(index + 1)
    main, *others = sorted(groups, key=lambda way: -len(groups[way])) or [Direction(0)]
    words = add_typed_text(page, main, _in_order(main, groups.get(main, [])))
    blocks = find_blocks(words, *drawing.rules(main))
    for way in others:
        blocks += find_blocks(_in_order(way, groups[way]), *drawing.rules(way))
    _, top, _, bottom = main.box(*page.get_bbox())
    return PageBlocks(blocks, top, max(bottom, top + 1))


def _choose_picture(text: str, drawing: Drawing, area: float) -> str | None:
    """Return how much of a page OCR must read, or None if its text layer has everything."""
    if text.count(UNKNOWN) > _MAX_UNKNOWN_SHARE * len(text):
        return _WHOLE_PAGE
    if text and drawing.has_invisible_text:
        return None
    has_outlines = drawing.curves > _OUTLINE_CURVES * (len(text) + 1)
    has_images = drawing.image_area > (_MIN_IMAGE_SHARE * area if text else 0)
    return _WITHOUT_TEXT if has_outlines or has_images else None


def _with_bullets(words: list[Word]) -> list[Word]:
    """Return the words with an unknown character that starts a line, alone, taken for a bullet."""
    return [
        replace(word, text="-")
        if word.text == UNKNOWN and not (i and word.is_level_with(words[i - 1]))
        else word
        for i, word in enumerate(words)
    ]


def _in_order(direction: Direction, words: list[Word]) -> list[Word]:
    """Return turned words by position, since PDFium reorders them as if they were upright."""
    if not direction.angle:
        return words
    return sorted(words, key=lambda word: (round(word.baseline), word.left))
