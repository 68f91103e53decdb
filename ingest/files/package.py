"""The ZIP around DOCX, PPTX, XLSX and HWPX, checked before a parser unpacks it."""

import io
import re
import zipfile
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from ingest.files.contents import MAX_MARKUP_BYTES, MAX_PARTS, MAX_UNPACKED_BYTES, UnreadableFile

# The first bytes of a Microsoft compound file, the container of .doc, .xls and .ppt.
_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")


def open_package(data: bytes) -> zipfile.ZipFile:
    """Open a ZIP-based file. Raises `UnreadableFile` if it is encrypted or over the limits."""
    # Office wraps an encrypted package in the same container as its old formats.
    if data.startswith(_COMPOUND_FILE):
        raise UnreadableFile(
            "The file is encrypted, or is an old format under a new name; "
            "save a copy in the current format without a password."
        )
    package = zipfile.ZipFile(io.BytesIO(data))
    # `zipfile` never returns more bytes than an entry declares, so checking those sizes is enough.
    parts = package.infolist()
    if any(part.flag_bits & 1 for part in parts):
        raise encrypted_file_error()
    if len(parts) > MAX_PARTS:
        raise UnreadableFile(f"The file has more than {MAX_PARTS:,} parts; split it.")
    markup = sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels")))
    check_markup(markup)
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise UnreadableFile(
            f"The file unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB; split it."
        )
    return package


def xml_parts(package: zipfile.ZipFile, pattern: str) -> list[Element]:
    """Parse the entries whose names match, in numeric order: section10 comes after section9."""
    names = [name for name in package.namelist() if re.fullmatch(pattern, name)]
    return [fromstring(package.read(name)) for name in sorted(names, key=lambda n: (len(n), n))]


def tag(element: Element) -> str:
    """Return an element's tag without its namespace."""
    return element.tag.rpartition("}")[2]


def check_markup(size: int) -> None:
    """Raise `UnreadableFile` if this many bytes of markup are over the limit."""
    if size > MAX_MARKUP_BYTES:
        raise UnreadableFile(
            f"The file's text and layout unpack to more than {MAX_MARKUP_BYTES >> 20} MB; split it."
        )


def encrypted_file_error() -> UnreadableFile:
    return UnreadableFile("The file is encrypted; save a copy without the password.")


def require_text(markdown: str) -> str:
    """Return the text unchanged, or raise `UnreadableFile` if it is blank."""
    if not markdown.strip():
        raise UnreadableFile("The file holds no text; if it is a scan or pictures, run OCR on it.")
    return markdown
