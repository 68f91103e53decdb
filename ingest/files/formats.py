"""Which reader takes a file, and the one way in which reading fails."""

import unicodedata
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import PurePosixPath
from types import MappingProxyType

from ingest.files.contents import MAX_FILE_BYTES, FileText, UnreadableFile

# A name's ending, and the module of this package whose `read` takes it.
_READERS = MappingProxyType(
    {
        **dict.fromkeys((".txt", ".text", ".log", ".rst", ".adoc"), "plain"),
        **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
        **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
        **dict.fromkeys((".csv", ".tsv"), "delimited"),
        **dict.fromkeys((".docx", ".docm"), "docx"),
        **dict.fromkeys((".pptx", ".pptm"), "pptx"),
        **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
        ".pdf": "pdf",
        ".hwpx": "hwpx",
    }
)
_OLD_FORMATS = (".doc", ".ppt", ".xls", ".hwp")


def readable(name: str) -> bool:
    return _ending(name) in _READERS


def check_file(name: str, size: int) -> None:
    """Raise `UnreadableFile` if the name or size rules a file out, before it is fetched."""
    ending = _ending(name)
    if ending in _OLD_FORMATS:
        raise UnreadableFile(f"The old {ending} format is not read; save the file as {ending}x.")
    if ending not in _READERS:
        kind = f"Files of type {ending}" if ending else "Files without a type"
        raise UnreadableFile(
            f"{kind} are not read; if this one holds text, save it as PDF or text."
        )
    if size > MAX_FILE_BYTES:
        raise UnreadableFile(f"The file is over the limit of {MAX_FILE_BYTES >> 20} MB; split it.")


def read_file(name: str, data: bytes) -> FileText:
    """The file's text, by the format that its name gives. Raises only `UnreadableFile`."""
    check_file(name, len(data))
    ending = _ending(name)
    read: Callable[[bytes], FileText] = import_module(f"{__package__}.{_READERS[ending]}").read
    try:
        text = read(data)
    except UnreadableFile:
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
    # PDF fonts and YAML escapes can give halves of surrogate pairs, which SQLite refuses.
    text = text.encode("utf-16", errors="surrogatepass").decode("utf-16", errors="replace")
    return unicodedata.normalize("NFC", text.replace("\0", ""))
