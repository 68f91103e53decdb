"""The container around an office file: a ZIP, checked before it is unpacked, or a compound file."""

import io
import posixpath
import re
import zipfile
from xml.etree.ElementTree import Element

import olefile
from defusedxml.ElementTree import fromstring
from PIL.Image import Image

from ingest.files.contents import (
    MAX_MARKUP_BYTES,
    MAX_PARTS,
    MAX_UNPACKED_BYTES,
    Picture,
    UnreadableFile,
    encrypted_file_error,
)
from ingest.files.image import embedded_pictures, open_image

# The first bytes of a Microsoft compound file, the container of .doc, .xls and .ppt.
_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
_UNREAD_OBJECTS = (
    "Its embedded charts or files are not read; paste what they say as text, or add them as files."
)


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
    if markup > MAX_MARKUP_BYTES:
        raise UnreadableFile(
            f"The file's text and layout unpack to more than {MAX_MARKUP_BYTES >> 20} MB; split it."
        )
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise UnreadableFile(
            f"The file unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB; split it."
        )
    return package


def read_stream(data: bytes, name: str) -> bytes:
    """Return one of the streams of a compound file."""
    with olefile.OleFileIO(io.BytesIO(data)) as file:
        return bytes(file.openstream(name).read())


def xml_parts(package: zipfile.ZipFile, pattern: str) -> list[Element]:
    """Parse the entries whose names match, in numeric order: section10 comes after section9."""
    names = [name for name in package.namelist() if re.fullmatch(pattern, name)]
    return [fromstring(package.read(name)) for name in sorted(names, key=lambda n: (len(n), n))]


def tag(element: Element) -> str:
    """Return an element's tag without its namespace."""
    return element.tag.rpartition("}")[2]


def linked_parts(package: zipfile.ZipFile, pattern: str, kinds: str) -> list[str]:
    """Return the entries that the entries matching `pattern` link to by these kinds of relation."""
    names, found = set(package.namelist()), []
    for name in sorted(filter(re.compile(pattern).fullmatch, names), key=lambda n: (len(n), n)):
        folder, file = posixpath.split(name)
        if (relations := f"{folder}/_rels/{file}.rels") in names:
            for link in fromstring(package.read(relations)):
                if re.fullmatch(kinds, link.get("Type", "").rpartition("/")[2]):
                    target = posixpath.join(folder, link.get("Target", ""))
                    found.append(posixpath.normpath(target).lstrip("/"))
    return [name for name in dict.fromkeys(found) if name in names]


def pictures_in(package: zipfile.ZipFile, names: list[str]) -> tuple[Picture, ...]:
    """Return those of these entries that are pictures large enough to hold text."""
    return embedded_pictures((name, package.read(name)) for name in names)


def picture(data: bytes, key: str) -> Image:
    return open_image(open_package(data).read(key))


def report_objects(package: zipfile.ZipFile, pattern: str, kinds: str) -> tuple[str, ...]:
    """Return a sentence if the entries matching `pattern` embed these kinds of unread object."""
    return (_UNREAD_OBJECTS,) if linked_parts(package, pattern, kinds) else ()
