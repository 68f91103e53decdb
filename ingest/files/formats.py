"""Choosing a file's reader by its extension, and turning any failure into `UnreadableFile`.

These functions run the reader in the calling process. A sync uses `FileReader`, which does not.
"""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import PurePosixPath
from types import MappingProxyType, ModuleType

from ingest.files.contents import MAX_FILE_BYTES, FileText, UnreadableFile, no_text_error
from ingest.files.ocr.languages import OcrLanguages


@dataclass(frozen=True, slots=True)
class FileFormat:
    """A format's file extensions, and the module whose `read(data)` returns its `FileText`.

    If that lists pictures, the module's `picture(data, key)` returns each as an image.
    """

    endings: tuple[str, ...]
    # A name and not the module itself, so that its library is imported only when it is needed.
    module: str
    # Whether its files are text as they stand, so that reading one cannot crash, hang or swell.
    is_plain: bool = False

    def load(self) -> ModuleType:
        return import_module(f"ingest.files.{self.module}")


IMAGES = FileFormat((".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".tif", ".tiff"), "image")
FORMATS = (
    FileFormat((".txt", ".text", ".log", ".rst", ".adoc"), "text.plain", is_plain=True),
    FileFormat((".md", ".markdown", ".mdx"), "text.markdown", is_plain=True),
    FileFormat((".html", ".htm", ".xhtml"), "text.html"),
    FileFormat((".csv", ".tsv"), "text.delimited"),
    FileFormat((".docx", ".docm"), "office.docx"),
    FileFormat((".doc",), "office.doc"),
    FileFormat((".pptx", ".pptm"), "office.pptx"),
    FileFormat((".ppt",), "office.ppt"),
    FileFormat((".xlsx", ".xlsm"), "office.xlsx"),
    FileFormat((".xls",), "office.xls"),
    FileFormat((".hwpx",), "office.hwpx"),
    FileFormat((".hwp",), "office.hwp"),
    FileFormat((".pdf",), "pdf.document"),
    IMAGES,
)
_BY_ENDING = MappingProxyType({ending: format for format in FORMATS for ending in format.endings})
# Office opens a newer format or a web page under these endings too, and groupware exports them so.
_OLD_ENDINGS = (".doc", ".ppt", ".xls", ".hwp")
_WEB_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|meta|table)", re.I)


def readable(name: str) -> bool:
    """Whether a file name has the extension of a supported format."""
    return _ending(name) in _BY_ENDING


def is_image(name: str) -> bool:
    """Whether a file name is that of a picture, whose only text is what OCR reads."""
    return _ending(name) in IMAGES.endings


def is_plain_text(name: str) -> bool:
    """Whether a file name is that of plain text or Markdown."""
    return readable(name) and _BY_ENDING[_ending(name)].is_plain


def check_file(name: str, size: int) -> None:
    """Raise `UnreadableFile` if the name or size rules a file out, before it is fetched."""
    ending = _ending(name)
    if ending not in _BY_ENDING:
        kind = f"Files of type {ending}" if ending else "Files without a type"
        raise UnreadableFile(
            f"{kind} are not read; if this one holds text, save it as PDF or text."
        )
    if size > MAX_FILE_BYTES:
        raise UnreadableFile(f"The file is over the limit of {MAX_FILE_BYTES >> 20} MB; split it.")


def read_file(name: str, data: bytes) -> FileText:
    """Return a file's text, parsed according to its extension. Raises `UnreadableFile`."""
    check_file(name, len(data))
    format = _format(name, data)
    with _as_unreadable(name):
        text: FileText = format.load().read(data)
    # An empty text file is still found by its name. An empty document is more likely misread.
    if not (text.markdown.strip() or text.pictures or format.module.startswith("text.")):
        raise UnreadableFile(" ".join(text.left_out)) if text.left_out else no_text_error()
    title = " ".join(_storable(text.title or "").split())
    return replace(
        text, markdown=_storable(text.markdown).strip("\n").rstrip(), title=title or None
    )


def read_picture(name: str, data: bytes, key: str, languages: OcrLanguages) -> str:
    """Return what OCR reads in one of a file's pictures. Raises `UnreadableFile`."""
    from ingest.files.ocr.tesseract import recognise

    with _as_unreadable(name):
        return _storable(recognise(_format(name, data).load().picture(data, key), languages))


def can_load_ocr(languages: OcrLanguages) -> bool:
    from ingest.files.ocr.tesseract import open_engine

    try:
        open_engine(languages)
    except RuntimeError:
        return False
    return True


@contextmanager
def _as_unreadable(name: str) -> Iterator[None]:
    try:
        yield
    except (UnreadableFile, ImportError):
        raise
    except RecursionError as error:
        raise UnreadableFile("The file is nested too deeply to read; save it as PDF.") from error
    except Exception as error:  # The parsers raise every kind of error on a damaged file.
        kind = _ending(name)[1:].upper()
        raise UnreadableFile(
            f"The file is damaged or is not really {kind}; open it and save it again."
        ) from error


def _format(name: str, data: bytes) -> FileFormat:
    ending = _ending(name)
    if ending in _OLD_ENDINGS and data.startswith(b"PK"):
        return _BY_ENDING[f"{ending}x"]
    return _BY_ENDING[".html" if ending in (".doc", ".xls") and _WEB_PAGE.match(data) else ending]


def _ending(name: str) -> str:
    return PurePosixPath(name.strip()).suffix.lower()


def _storable(text: str) -> str:
    """Return text in NFC, without NULs or lone surrogates."""
    # PDF fonts and YAML escapes can give halves of surrogate pairs, which SQLite refuses.
    text = text.encode("utf-16", errors="surrogatepass").decode("utf-16", errors="replace")
    return unicodedata.normalize("NFC", text.replace("\0", ""))
