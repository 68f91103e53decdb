"""What a PDF page draws besides its text: rules, images, and an invisible layer of earlier OCR."""

from collections.abc import Iterator
from ctypes import c_float
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from ingest.files.layout.ruled import TOLERANCE, Rule
from ingest.files.pdf.text import Direction

# A path with more segments than this is a figure or outlined text, and is not searched for rules.
_MAX_SEGMENTS = 5_000

Point = tuple[float, float]


@dataclass(slots=True)
class Drawing:
    # The straight lines, and thin filled rectangles, each as its two ends.
    lines: list[tuple[Point, Point]] = field(default_factory=list)
    image_area: float = 0
    # How many curves there are. Text that was turned into outlines has several for each letter.
    curves: int = 0
    has_invisible_text: bool = False

    def rules(self, direction: Direction) -> tuple[list[Rule], list[Rule]]:
        """Return the lines that are horizontal, and those that are vertical, in this direction."""
        boxes = [direction.box(*start, *end) for start, end in self.lines]
        return (
            [Rule(t, a, b) for a, t, b, u in boxes if u - t < TOLERANCE < b - a],
            [Rule(a, t, u) for a, t, b, u in boxes if b - a < TOLERANCE < u - t],
        )


def read_drawing(page: pdfium.PdfPage) -> Drawing:
    drawing = Drawing()
    for part in page.get_objects():
        if part.type == raw.FPDF_PAGEOBJ_TEXT:
            mode = raw.FPDFTextObj_GetTextRenderMode(part)
            drawing.has_invisible_text |= mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE
        elif part.type == raw.FPDF_PAGEOBJ_IMAGE:
            matrix = _page_matrix(part)
            drawing.image_area += abs(matrix.a * matrix.d - matrix.b * matrix.c)
        elif part.type == raw.FPDF_PAGEOBJ_PATH:
            _read_path(part, drawing)
    return drawing


def hide_text(page: pdfium.PdfPage) -> None:
    """Keep a page's text from being rendered, so that OCR does not read it a second time."""
    for part in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
        raw.FPDFTextObj_SetTextRenderMode(part, raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def _read_path(path: Any, drawing: Drawing) -> None:
    fill, stroke = raw.c_int(), raw.c_int()
    raw.FPDFPath_GetDrawMode(path, fill, stroke)
    if (count := raw.FPDFPath_CountSegments(path)) > _MAX_SEGMENTS:
        drawing.curves += count
        return
    for points, curves in _subpaths(path, count):
        drawing.curves += curves
        if stroke.value and not curves:
            drawing.lines += pairwise(points)
        elif fill.value and not curves:
            # Word draws a rule as a thin filled rectangle. A wider one is dropped later.
            xs, ys = zip(*points, strict=True)
            drawing.lines.append(((min(xs), min(ys)), (max(xs), max(ys))))


def _subpaths(path: Any, count: int) -> Iterator[tuple[list[Point], int]]:
    """Yield the points of each connected part of a path, and how many of them are on curves."""
    matrix, x, y = _page_matrix(path), c_float(), c_float()
    points: list[Point] = []
    curves = 0
    for index in range(count):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO and points:
            yield points, curves
            points, curves = [], 0
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        points.append(matrix.on_point(x.value, y.value))
        curves += kind == raw.FPDF_SEGMENT_BEZIERTO
    if points:
        yield points, curves


def _page_matrix(part: Any) -> Any:
    """Return the matrix from an object's coordinates to the page's, through the forms around it."""
    matrix = part.get_matrix()
    while part := part.container:
        matrix = matrix.multiply(part.get_matrix())
    return matrix
