"""Reading the Korean and English text of a picture with Tesseract."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from statistics import median
from typing import Any

import tesserocr
from PIL import Image

from ingest.files.layout.order import find_blocks, to_markdown
from ingest.files.layout.words import Word
from ingest.files.ocr_languages import OcrLanguages

# Tesseract rates each word from 0 to 100. A line is sure if half of its letters reach this, and it
# has this many. Noise is rated lower, or comes in shorter lines.
_MIN_CONFIDENCE = 80
_MIN_SURE_LETTERS = 4
# A screenshot's letters are too small as they are, so a picture is enlarged towards this width.
_TARGET_WIDTH = 2000
_MAX_ENLARGEMENT = 3
_MAX_PIXELS = 25_000_000
# A font's size is about this many times the height of a usual word's ink.
_SIZE_PER_HEIGHT = 1.4


@dataclass(frozen=True, slots=True)
class _OcrLine:
    words: list[Word]
    is_sure: bool


def recognise(image: Image.Image, languages: OcrLanguages) -> str:
    """Return a picture's text as Markdown, whichever way up it is."""
    engine, image = open_engine(languages), _prepare(image)
    readings = []
    for angle in (0, 90, 270, 180):
        lines = list(_read_lines(engine, image.rotate(angle, expand=True)))
        readings.append([line for line in lines if line.is_sure])
        # Where most lines are sure, the picture is a page of text and the rest is text too.
        if _count_letters(readings[-1]) * 2 >= _count_letters(lines) and (lines or not angle):
            break
    else:
        # A photograph or a drawing gives lines of noise, and perhaps a sign or a caption.
        lines = readings[0]
    return to_markdown(find_blocks([word for line in lines for word in line.words]))


def _count_letters(lines: list[_OcrLine]) -> int:
    return sum(len(word.text) for line in lines for word in line.words)


@cache
def open_engine(languages: OcrLanguages) -> Any:
    # Tesseract's own search for columns scrambles Korean lines, so it reads the page as one block.
    mode = tesserocr.PSM.SINGLE_BLOCK
    return tesserocr.PyTessBaseAPI(languages.folder, languages.names, mode)


def _prepare(image: Image.Image) -> Image.Image:
    """Return a picture in shades of grey on white, at a size that suits Tesseract."""
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    scale = min(max(_TARGET_WIDTH / image.width, 1), _MAX_ENLARGEMENT)
    scale = min(scale, (_MAX_PIXELS / (image.width * image.height)) ** 0.5)
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    return image.convert("L").resize(size, Image.Resampling.LANCZOS)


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
            place = {
                "baseline": median(bottoms),
                "size": _SIZE_PER_HEIGHT * max(median(heights), 1),
            }
            # A table's vertical rules are read as bars.
            kept = [replace(word, **place) for word in words if word.text.strip("| ")]
            if re.search(r"\w\w|\d", "".join(word.text for word in kept)):
                is_long = len(confidences) >= _MIN_SURE_LETTERS
                yield _OcrLine(kept, is_long and median(confidences) >= _MIN_CONFIDENCE)
            words, heights, bottoms, confidences = [], [], [], []
