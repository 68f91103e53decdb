"""Preparing a picture for OCR: its size, its tilt, and the rules of its tables.

Tesseract takes rules for letters and garbles the cells between them, so they are found and erased.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from ingest.files.layout.ruled import Rule

# A screenshot's letters are too small as they are, so a picture is enlarged towards this width.
_TARGET_WIDTH = 2000
_MAX_ENLARGEMENT = 3
_MAX_PIXELS = 25_000_000
# A pixel is ink if it differs from the paper by this much, of 255.
_MIN_CONTRAST = 40
# The tilts that are tried, in degrees, on a copy of this width.
_TILTS = np.arange(-30, 31) / 10
_TILT_SAMPLE_WIDTH = 800
# As shares of the picture's width: a rule is longer than any letter's stroke, and no thicker.
_MIN_HORIZONTAL, _MIN_VERTICAL, _MAX_THICKNESS = 0.06, 0.035, 0.005


@dataclass(frozen=True, slots=True)
class Scan:
    """A picture in shades of grey without its rules, and where those were, in pixels."""

    image: Image.Image
    horizontal: list[Rule]
    vertical: list[Rule]


def normalise(image: Image.Image) -> Image.Image:
    """Return a picture in shades of grey on white, at a size that suits Tesseract."""
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    scale = min(max(_TARGET_WIDTH / image.width, 1), _MAX_ENLARGEMENT)
    scale = min(scale, (_MAX_PIXELS / (image.width * image.height)) ** 0.5)
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    return image.convert("L").resize(size, Image.Resampling.LANCZOS)


def clean(image: Image.Image) -> Scan:
    """Straighten a grey picture and erase its rules."""
    paper = int(np.argmax(image.histogram()))
    if tilt := _find_tilt(image, paper):
        image = image.rotate(tilt, Image.Resampling.BICUBIC, fillcolor=paper)
    pixels, ink = np.array(image), _find_ink(image, paper)
    horizontal, across = _find_rules(ink, _MIN_HORIZONTAL, image.width)
    vertical, down = _find_rules(ink.T, _MIN_VERTICAL, image.width)
    pixels[ndimage.maximum_filter(across | down.T, 5)] = paper
    return Scan(Image.fromarray(pixels), horizontal, vertical)


def _find_ink(image: Image.Image, paper: int) -> np.ndarray:
    return np.asarray(image.point(lambda shade: abs(shade - paper) > _MIN_CONTRAST), bool)


def _find_tilt(image: Image.Image, paper: int) -> float:
    """Return the angle to turn a picture by, so that its ink gathers most sharply in rows."""
    ys, xs = np.nonzero(_find_ink(image.reduce(image.width // _TILT_SAMPLE_WIDTH or 1), paper))

    def sharpness(angle: float) -> int:
        rows = np.rint(ys - xs * np.tan(np.radians(angle))).astype(int)
        return int(np.square(np.bincount(rows - rows.min())).sum())

    return float(max(sorted(_TILTS, key=abs), key=sharpness)) if len(ys) else 0.0


def _find_rules(ink: np.ndarray, min_share: float, width: int) -> tuple[list[Rule], np.ndarray]:
    """Return the long, thin runs of ink along an array's rows, and their pixels."""
    runs = ndimage.grey_opening(ink, size=(1, max(round(min_share * width), 2)))
    thin = runs & ~ndimage.grey_opening(runs, size=(round(_MAX_THICKNESS * width) + 2, 1))
    boxes = ndimage.find_objects(ndimage.label(thin, np.ones((3, 3)))[0])
    return [Rule((ys.start + ys.stop) / 2, xs.start, xs.stop) for ys, xs in boxes], thin
