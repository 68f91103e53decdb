"""Reading the Korean and English text of a picture with Tesseract."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from statistics import median, median_high
from typing import Any

import tesserocr
from PIL import Image

from ingest.files.layout.order import find_blocks, to_markdown
from ingest.files.layout.ruled import Rule
from ingest.files.layout.words import Word
from ingest.files.ocr.languages import OcrLanguages
from ingest.files.ocr.scans import Scan, clean, normalise

# Tesseract rates each word from 0 to 100. A line is sure if half of its letters reach this, and it
# has this many. Noise is rated lower, or comes in shorter lines.
_MIN_CONFIDENCE = 80
_MIN_SURE_LETTERS = 4
# Layout is measured in points, and a picture is taken to be as wide as an A4 page.
_PAGE_WIDTH = 595
# A font's size is about this many times the height of its taller words' ink.
_SIZE_PER_HEIGHT = 1.05


@dataclass(frozen=True, slots=True)
class _OcrLine:
    words: list[Word]
    is_sure: bool


def recognise(image: Image.Image, languages: OcrLanguages) -> str:
    """Return a picture's text as Markdown, whichever way up it is."""
    engine, image = open_engine(languages), normalise(image)
    # A photograph or a drawing gives lines of noise, and perhaps a sign or a caption.
    sure_lines = None
    for angle in (0, 90, 270, 180):
        scan = clean(image.rotate(angle, expand=True))
        lines = list(_read_lines(engine, scan.image))
        sure = [line for line in lines if line.is_sure]
        # Where most lines are sure, the picture is a page of text and the rest is text too.
        if _count_letters(sure) * 2 >= _count_letters(lines) and (lines or not angle):
            return _lay_out(lines, scan)
        sure_lines = _lay_out(sure, scan) if sure_lines is None else sure_lines
    return sure_lines or ""


def _lay_out(lines: list[_OcrLine], scan: Scan) -> str:
    scale = _PAGE_WIDTH / scan.image.width
    words = [
        Word(w.text, w.left * scale, w.right * scale, w.baseline * scale, w.size * scale)
        for line in lines
        for w in line.words
    ]
    horizontal, vertical = (
        [Rule(rule.position * scale, rule.start * scale, rule.end * scale) for rule in rules]
        for rules in (scan.horizontal, scan.vertical)
    )
    return to_markdown(find_blocks(words, horizontal, vertical))


def _count_letters(lines: list[_OcrLine]) -> int:
    return sum(len(word.text) for line in lines for word in line.words)


@cache
def open_engine(languages: OcrLanguages) -> Any:
    # Tesseract's own search for columns scrambles Korean lines, so it reads the page as one block.
    mode = tesserocr.PSM.SINGLE_BLOCK
    return tesserocr.PyTessBaseAPI(languages.folder, languages.names, mode)


def _read_lines(engine: Any, image: Image.Image) -> Iterator[_OcrLine]:
    engine.SetImageBytes(image.tobytes(), image.width, image.height, 1, image.width)
    engine.Recognize()
    piece, line = tesserocr.RIL.WORD, tesserocr.RIL.TEXTLINE
    words: list[Word] = []
    heights, bottoms, confidences = [], [], []
    for at in tesserocr.iterate_level(engine.GetIterator(), piece):
        if at is None or at.Empty(piece):
            continue
        text, (left, top, right, bottom) = at.GetUTF8Text(piece), at.BoundingBox(piece)
        heights.append(bottom - top)
        bottoms.append(bottom)
        confidences += [at.Confidence(piece)] * len(text)
        # In Korean, Tesseract's words are syllables, with no space before most of them.
        if words and not at.BlanksBeforeWord():
            words[-1] = replace(words[-1], text=words[-1].text + text, right=right)
        else:
            # Its boxes are inexact, and must not put a word before the one that it follows.
            words.append(Word(text, max(left, words[-1].left if words else 0), right, 0, 0))
        if at.IsAtFinalElement(line, piece):
            height = max(median_high(sorted(heights)[len(heights) // 2 :]), 1)
            place = {"baseline": median(bottoms), "size": _SIZE_PER_HEIGHT * height}
            # A table's vertical rules are read as bars.
            kept = [replace(word, **place) for word in words if word.text.strip("| ")]
            if re.search(r"\w\w|\d", "".join(word.text for word in kept)):
                is_long = len(confidences) >= _MIN_SURE_LETTERS
                yield _OcrLine(kept, is_long and median(confidences) >= _MIN_CONFIDENCE)
            words, heights, bottoms, confidences = [], [], [], []
