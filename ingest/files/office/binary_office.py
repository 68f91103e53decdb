"""What .doc and .ppt share: office-oxide reads their text, and anydoc their pictures."""

from contextlib import suppress
from typing import Literal

import anydoc
import office_oxide
from bs4 import BeautifulSoup
from PIL.Image import Image

from ingest.files.contents import Picture, encrypted_file_error
from ingest.files.image import embedded_pictures, open_image
from ingest.files.text.html import parse

OldFormat = Literal["doc", "ppt"]


def read_html(data: bytes, format: OldFormat) -> BeautifulSoup:
    try:
        return parse(office_oxide.Document.from_bytes(data, format).to_html())
    except office_oxide.OfficeOxideError as error:
        if "encrypted" in str(error):
            raise encrypted_file_error() from error
        raise


def read_outline(data: bytes, format: OldFormat) -> anydoc.Document | None:
    """Return anydoc's reading of a file, or None if it cannot read it."""
    with suppress(anydoc.ConvertError):
        return anydoc.to_document(data, format)
    return None


def list_pictures(outline: anydoc.Document | None) -> tuple[Picture, ...]:
    return embedded_pictures((str(one.id), one.data) for one in outline.assets) if outline else ()


def picture(data: bytes, key: str) -> Image:
    return open_image(anydoc.to_document(data).assets[int(key)].data)
