"""A PDF page's words, grouped by the direction in which they are written."""

import math
import unicodedata
from collections import defaultdict
from ctypes import c_double
from dataclasses import dataclass, field

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from ingest.files.layout.words import Word
from ingest.files.notation import superscript

# Distances are in font sizes. PDFium finds the spaces in a line, but a gap this wide also ends a
# word. Where it sees a new line, as it wrongly does in turned text, half as much is enough.
_WORD_GAP = 0.4
# A letter that is this much higher than the one before, and smaller, is a superscript.
_RAISED = 0.2
# A letter that starts this far back belongs to another word. Accents and ligatures go back less.
_BACKWARDS = 1.5
# Directions are rounded to this many degrees, so that slightly tilted lines stay together.
_ANGLE_STEP = 15
# What PDFium gives for a hyphen at the end of a line.
_SOFT_HYPHENS = "\x02\ufffe"
# Stands for a letter whose font does not say which it is.
UNKNOWN = "\ufffd"


@dataclass(frozen=True, slots=True)
class Direction:
    """Turns a page's coordinates so that text written at `angle` degrees is upright."""

    angle: int
    cos: float = field(init=False)
    sin: float = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "cos", math.cos(math.radians(self.angle)))
        object.__setattr__(self, "sin", math.sin(math.radians(self.angle)))

    def point(self, x: float, y: float) -> tuple[float, float]:
        return x * self.cos + y * self.sin, x * self.sin - y * self.cos

    def box(self, x0: float, y0: float, x1: float, y1: float) -> tuple[float, float, float, float]:
        """Return the left, top, right and bottom of a rectangle, given two opposite corners."""
        (a, b), (c, d) = self.point(x0, y0), self.point(x1, y1)
        return min(a, c), min(b, d), max(a, c), max(b, d)


@dataclass(slots=True)
class _OpenWord:
    """The word that is being read, as runs that are on the line or raised, in turn."""

    direction: Direction
    left: float
    right: float
    baseline: float
    size: float
    runs: list[str]
    max_gap: float = _WORD_GAP

    def add(self, letter: str, left: float, right: float, baseline: float, size: float) -> bool:
        """Add a letter if it continues the word. Return whether it does."""
        scale, rise = max(size, self.size), self.baseline - baseline
        if (
            not -_BACKWARDS * scale < left - self.right < self.max_gap * scale
            or abs(rise) > 0.6 * scale
        ):
            return False
        is_raised = rise > _RAISED * self.size and size < self.size
        if is_raised == len(self.runs) % 2:
            self.runs.append("")
        self.runs[-1] += letter
        self.right, self.max_gap = max(self.right, right), _WORD_GAP
        if size > self.size:
            self.baseline, self.size = baseline, size
        return True

    def is_past(self, x: float, y: float) -> bool:
        """Whether the word has gone on well beyond a point of its line."""
        left, baseline = self.direction.point(x, y)
        return left < self.left - self.size / 2 and abs(baseline - self.baseline) < self.size / 2

    def close(self) -> Word:
        text = "".join(superscript(run) if i % 2 else run for i, run in enumerate(self.runs))
        return Word(text, self.left, self.right, self.baseline, self.size)


def read_words(page: pdfium.PdfPage) -> dict[Direction, list[Word]]:
    """Return a page's words in the order that they were written, for each direction."""
    text = page.get_textpage()
    handle = text.raw
    words: dict[Direction, list[Word]] = defaultdict(list)
    directions: dict[int, Direction] = {}
    box, matrix, x, y = raw.FS_RECTF(), raw.FS_MATRIX(), c_double(), c_double()
    word: _OpenWord | None = None
    for index in range(text.count_chars()):
        letter = _read_letter(handle, index)
        if letter in "\r\n":
            if word:
                word.max_gap = _WORD_GAP / 2
            continue
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        if letter.isspace():
            # Some programs draw all of a line's spaces first, and PDFium then misplaces them.
            if word and not word.is_past(x.value, y.value):
                words[word.direction].append(word.close())
                word = None
            continue
        raw.FPDFText_GetMatrix(handle, index, matrix)
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        steps = round(math.degrees(math.atan2(matrix.b, matrix.a)) / _ANGLE_STEP)
        angle = steps * _ANGLE_STEP % 360
        direction = directions.get(angle) or directions.setdefault(angle, Direction(angle))
        left, top, right, bottom = direction.box(box.left, box.bottom, box.right, box.top)
        start, baseline = direction.point(x.value, y.value)
        size = abs(raw.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
        # A bitmap font's size says nothing of how large its letters are.
        size = max(size if size * 3 > bottom - top else bottom - top, 0.1)
        if angle % 90:
            left, right = start, start + size
        if not (
            word and word.direction is direction and word.add(letter, left, right, baseline, size)
        ):
            if word:
                words[word.direction].append(word.close())
            word = _OpenWord(direction, left, right, baseline, size, [letter])
    if word:
        words[word.direction].append(word.close())
    text.close()
    return words


def _read_letter(handle: object, index: int) -> str:
    letter = chr(min(raw.FPDFText_GetUnicode(handle, index), 0x10FFFF))
    if letter in _SOFT_HYPHENS and raw.FPDFText_IsHyphen(handle, index):
        return "-"
    if raw.FPDFText_HasUnicodeMapError(handle, index) > 0:
        return UNKNOWN
    is_control = unicodedata.category(letter) in ("Cc", "Co", "Cn") and not letter.isspace()
    return UNKNOWN if is_control else letter
