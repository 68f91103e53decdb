"""Hancom's HWP 5, through unhwp."""

import json

import unhwp
from markdown_it import MarkdownIt
from PIL.Image import Image

from ingest.files.contents import FileText, UnreadableFile, encrypted_file_error
from ingest.files.image import embedded_pictures, open_image
from ingest.files.office.package import read_stream
from ingest.files.text.html import convert, parse

# Bits of the flags in the file's header.
_ENCRYPTED = 0x102
_DISTRIBUTION = 0x4
_DRM = 0x410
_TRACKED_CHANGES = 0x4000
_FLAGS = slice(36, 40)
_TRACKED = "It tracks changes, so deleted text may be indexed; accept them, or save it as .hwpx."
_DAMAGED = "Some of its sections are damaged and were not read; open it and save it again."


def read(data: bytes) -> FileText:
    flags = _read_flags(data)
    # Only in HTML does unhwp keep a table's merged cells.
    options = unhwp.RenderOptions(table_fallback="html")
    with unhwp.parse_bytes(data, render_options=options) as document:
        page = parse(MarkdownIt("js-default", {"html": True}).render(document.markdown))
        shown = {
            str(image.extract()["src"]).rpartition("/")[2] for image in page.select("img[src]")
        }
        images = ((one.name, one.data) for one in document.iter_images() if one.name in shown)
        is_damaged = bool(json.loads(document.json)["skipped_sections"])
        left_out = (_TRACKED,) * bool(flags & _TRACKED_CHANGES) + (_DAMAGED,) * is_damaged
        return FileText(convert(page), None, left_out, embedded_pictures(sorted(images)))


def picture(data: bytes, key: str) -> Image:
    with unhwp.parse_bytes(data) as document:
        return open_image(next(one.data for one in document.iter_images() if one.name == key))


def _read_flags(data: bytes) -> int:
    """Return the header's flags. Raises `UnreadableFile` if they show that the text is locked."""
    if data.startswith(b"HWP Document File V"):
        raise UnreadableFile(
            "Files from Hangul 97 or earlier are not read; save this one as .hwpx."
        )
    flags = int.from_bytes(read_stream(data, "FileHeader")[_FLAGS], "little")
    if flags & (_ENCRYPTED | _DRM):
        raise encrypted_file_error()
    # Such a file's readable part holds only a notice to install a newer program.
    if flags & _DISTRIBUTION:
        raise UnreadableFile(
            "The file was saved for distribution (배포용), which locks its text; add an ordinary "
            "copy, or a PDF of it."
        )
    return flags
