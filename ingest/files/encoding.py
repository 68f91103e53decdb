"""Bytes as text, in the encodings that Korean and English offices save."""

import os
import re
import unicodedata

from ingest.files.contents import UnreadableFile

_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp949", "cp1252"),
)
# A run of ASCII, but for four bytes at each end. It reads the same in every 8-bit encoding, yet
# chardet weighs it, and would take an English file with a few Korean names for Windows-1252.
_ASCII_RUN = re.compile(rb"(?<=[\x01-\x7f]{4})[\x01-\x7f]+(?=[\x01-\x7f]{4})")
# Only this many characters at the start are looked at for control characters.
_SAMPLE = 2**16
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")


def decode(data: bytes) -> str:
    """UTF-8, UTF-16, CP949 or Windows-1252, as NFC with Unix newlines. Raises for binary data."""
    text = data.decode(_encoding(data), errors="replace")
    if _is_binary(text[:_SAMPLE]):
        raise UnreadableFile("The file holds binary data, not text; check its name's ending.")
    text = text.replace("\0", "").lstrip("\ufeff").rstrip("\x1a")
    return unicodedata.normalize("NFC", re.sub(r"\r{1,2}\n|\r", "\n", text))


def storable_path(path: str) -> str:
    """A path from the disk as NFC text, even if its bytes are not UTF-8."""
    return unicodedata.normalize("NFC", os.fsencode(path).decode(errors="backslashreplace"))


def _encoding(data: bytes) -> str:
    import chardet

    evidence = _ASCII_RUN.sub(b"", data)
    found = chardet.detect(
        evidence,
        include_encodings=_ENCODINGS,
        max_bytes=len(evidence) or 1,
        no_match_encoding="utf-8",
    )
    # chardet names no encoding for binary data, which `decode` then refuses.
    return found["encoding"] or "utf-8"


def _is_binary(text: str) -> bool:
    text = text.rstrip("\0")
    return len(_CONTROL.findall(text)) * 100 > max(len(text), 500)
