"""Pictures, as files of their own or embedded in a document. Their text is read by OCR."""

import io
from collections.abc import Iterable

from PIL import Image, ImageOps

from ingest.files.contents import FileText, Picture, UnreadableFile, check_pages

# Only these are opened: for some others, Pillow would run an outside program.
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF")
# An embedded picture with fewer pixels than this, 400 by 150, is taken for an icon or a logo.
_MIN_EMBEDDED_PIXELS = 60_000


def read(data: bytes) -> FileText:
    image = _open(data)
    # A TIFF's frames are the pages of a scan. Those of other formats are an animation.
    count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    check_pages(count)
    labels = [f"Page {page + 1}" for page in range(count)] if count > 1 else ["Picture"]
    return FileText("", pictures=tuple(Picture(str(i), label) for i, label in enumerate(labels)))


def picture(data: bytes, key: str) -> Image.Image:
    return open_image(data, int(key))


def open_image(data: bytes, frame: int = 0) -> Image.Image:
    """Return a picture, turned the way that the camera says it was held."""
    image = _open(data)
    image.seek(frame)
    return ImageOps.exif_transpose(image)


def embedded_pictures(images: Iterable[tuple[str, bytes]]) -> tuple[Picture, ...]:
    """Return the pictures that may hold text, given the key and bytes of each in a document."""
    keys = [key for key, data in images if _count_pixels(data) >= _MIN_EMBEDDED_PIXELS]
    return tuple(Picture(key, f"Picture {number}") for number, key in enumerate(keys, 1))


def _open(data: bytes) -> Image.Image:
    try:
        return Image.open(io.BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError as error:
        raise UnreadableFile("The picture has too many pixels; save it smaller.") from error


def _count_pixels(data: bytes) -> int:
    try:
        width, height = _open(data).size
    except (OSError, ValueError, UnreadableFile):  # A drawing, such as EMF or SVG.
        return 0
    return width * height
