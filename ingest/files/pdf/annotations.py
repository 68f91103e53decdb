"""What people have typed or ticked on a PDF page: form fields, text boxes and comments."""

import ctypes
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from ingest.files.layout.words import Word
from ingest.files.notation import checkbox
from ingest.files.pdf.text import Direction

# The font size, in points, that a field's text is taken to have.
_SIZE = 10
_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


def add_typed_text(page: pdfium.PdfPage, direction: Direction, words: list[Word]) -> list[Word]:
    """Return the page's words with each typed value after its label, or after the nearest word."""
    before: dict[int, list[Word]] = {}
    for text, rectangle in _read_annotations(page):
        left, top, right, bottom = direction.box(*rectangle)
        # In a tall field, the text starts at the top.
        baseline = min((top + bottom) / 2, top + _SIZE) + _SIZE / 3
        value = Word(text, left, min(right, left + len(text) * _SIZE / 2), baseline, _SIZE)
        before.setdefault(_find_place(value, words), []).append(value)
    placed: list[Word] = []
    for index, word in enumerate(words):
        placed += (*before.get(index, ()), word)
    return placed + before.get(len(words), [])


def _find_place(value: Word, words: list[Word]) -> int:
    """Return the index of the word that a value goes before."""
    if not words:
        return 0

    def distance(index: int) -> tuple[bool, bool, float]:
        word = words[index]
        across = max(word.left - value.right, value.left - word.right, 0)
        is_level = word.is_level_with(value)
        is_below = not is_level and word.baseline > value.baseline
        return not is_level, is_below, across + abs(word.baseline - value.baseline)

    # A value goes after the line of its label. A line's words are sorted by position later.
    end = nearest = min(range(len(words)), key=distance)
    while end < len(words) and words[end].is_level_with(words[nearest]):
        end += 1
    return end


def _read_annotations(page: pdfium.PdfPage) -> Iterator[tuple[str, tuple[float, ...]]]:
    """Yield the text and the corners of each annotation that shows any."""
    box = raw.FS_RECTF()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            is_hidden = raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN
            text = "" if is_hidden else " ".join(_annotation_text(page, annotation).split())
            raw.FPDFAnnot_GetRect(annotation, box)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
        if text:
            yield text, (box.left, box.bottom, box.right, box.top)


def _annotation_text(page: pdfium.PdfPage, annotation: Any) -> str:
    kind, form = raw.FPDFAnnot_GetSubtype(annotation), page.formenv
    if kind in (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_TEXT):
        return _read_string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
    if kind != raw.FPDF_ANNOT_WIDGET:
        return ""
    if not form:
        return _read_string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"V"))
    field = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    if field in _BOXES:
        return checkbox(bool(raw.FPDFAnnot_IsChecked(form, annotation)))
    if field in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        # A choice's value may be a code, while its label is what the page shows.
        options = range(raw.FPDFAnnot_GetOptionCount(form, annotation))
        chosen = [i for i in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, i)]
        labels = (partial(raw.FPDFAnnot_GetOptionLabel, form, annotation, i) for i in chosen)
        if chosen:
            return ", ".join(map(_read_string, labels))
    elif raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    return _read_string(partial(raw.FPDFAnnot_GetFormFieldValue, form, annotation))


def _read_string(fill: Callable[[Any, int], int]) -> str:
    """Call a PDFium function that writes UTF-16 to a buffer, once for the size and once to fill."""
    buffer = ctypes.create_string_buffer(fill(None, 0))
    fill(ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), len(buffer))
    return buffer.raw.decode("utf-16-le", errors="replace").rstrip("\0")
