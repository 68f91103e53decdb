"""Choosing a file's parser by its extension, and turning any failure into `UnreadableFile`."""

import unicodedata
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import PurePosixPath
from types import MappingProxyType

from ingest.files.contents import MAX_FILE_BYTES, FileText, ReadOptions, UnreadableFile


@dataclass(frozen=True, slots=True)
class FileFormat:
    """A format's file extensions, and the module whose `read(data, options)` parses it."""

    endings: tuple[str, ...]
    # A name and not the module itself, so that its library is imported only when it is needed.
    module: str

    def read(self, data: bytes, options: ReadOptions) -> FileText:
        text: FileText = import_module(self.module).read(data, options)
        return text


FORMATS = (
    FileFormat((".txt", ".text", ".log", ".rst", ".adoc"), "ingest.files.plain"),
    FileFormat((".md", ".markdown", ".mdx"), "ingest.files.markdown"),
    FileFormat((".html", ".htm", ".xhtml"), "ingest.files.html"),
    FileFormat((".csv", ".tsv"), "ingest.files.delimited"),
    FileFormat((".docx", ".docm"), "ingest.files.docx"),
    FileFormat((".pptx", ".pptm"), "ingest.files.pptx"),
    FileFormat((".xlsx", ".xlsm"), "ingest.files.xlsx"),
    FileFormat((".pdf",), "ingest.files.pdf"),
    FileFormat((".hwpx",), "ingest.files.hwpx"),
)
_BY_ENDING = MappingProxyType({ending: format for format in FORMATS for ending in format.endings})
_OLD_FORMATS = (".doc", ".ppt", ".xls", ".hwp")


def readable(name: str) -> bool:
    """Whether a file name has the extension of a supported format."""
    return _ending(name) in _BY_ENDING


def check_file(name: str, size: int) -> None:
    """Raise `UnreadableFile` if the name or size rules a file out, before it is fetched."""
    ending = _ending(name)
    if ending in _OLD_FORMATS:
        raise UnreadableFile(f"The old {ending} format is not read; save the file as {ending}x.")
    if ending not in _BY_ENDING:
        kind = f"Files of type {ending}" if ending else "Files without a type"
        raise UnreadableFile(
            f"{kind} are not read; if this one holds text, save it as PDF or text."
        )
    if size > MAX_FILE_BYTES:
        raise UnreadableFile(f"The file is over the limit of {MAX_FILE_BYTES >> 20} MB; split it.")


def read_file(name: str, data: bytes, options: ReadOptions | None = None) -> FileText:
    """Return a file's text, parsed according to its extension. Raises `UnreadableFile`."""
    check_file(name, len(data))
    ending = _ending(name)
    try:
        text = _BY_ENDING[ending].read(data, options or ReadOptions())
    except (UnreadableFile, ImportError):
        raise
    except RecursionError as error:
        raise UnreadableFile("The file is nested too deeply to read; save it as PDF.") from error
    except Exception as error:  # The parsers raise every kind of error on a damaged file.
        raise UnreadableFile(
            f"The file is damaged or is not really {ending[1:].upper()}; open it and save it again."
        ) from error
    title = " ".join(_storable(text.title or "").split())
    return replace(
        text, markdown=_storable(text.markdown).strip("\n").rstrip(), title=title or None
    )


def _ending(name: str) -> str:
    return PurePosixPath(name.strip()).suffix.lower()


def _storable(text: str) -> str:
    """Return text in NFC, without NULs or lone surrogates."""
    # PDF fonts and YAML escapes can give halves of surrogate pairs, which SQLite refuses.
    text = text.encode("utf-16", errors="surrogatepass").decode("utf-16", errors="replace")
    return unicodedata.normalize("NFC", text.replace("\0", ""))
