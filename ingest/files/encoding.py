"""Bytes as text, in the encodings that Korean and English offices save."""

import codecs
import os
import re
import unicodedata

from ingest.files.contents import UnreadableFile

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_UTF16 = ("utf-16-le", "utf-16-be")
_SAMPLE = 2**16
_ASCII = re.compile(r"[\n -~]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_HIGH_PAIR = re.compile(rb"[\x80-\xff].?", re.DOTALL)
# The everyday syllables and the symbols of CP949. Its other codes are what "don’t" and "créée"
# look like in Windows-1252, and statistical detectors confuse the two on short files.
_KOREAN_PAIR = re.compile(rb"[\xa1-\xc8][\xa1-\xfe]")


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
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # A few damaged bytes, as at the end of a cut file, do not make UTF-8 something else.
    text = data.decode(errors="replace")
    damaged = text.count("\ufffd") - data.count("\ufffd".encode())
    utf8 = damaged * 5 <= len(text) - len(text.encode("ascii", errors="ignore"))
    # Without a mark, UTF-16 shows in the zero half of each space and Latin letter.
    head = data[:_SAMPLE]
    if head.rstrip(b"\0").count(0) * (5 if utf8 else 100) > len(head):
        counts = {e: len(_ASCII.findall(head.decode(e, "replace"))) for e in _UTF16}
        if any(counts.values()):
            return max(_UTF16, key=counts.__getitem__)
    if utf8:
        return "utf-8"
    first = re.search(rb"[\x80-\xff]", data)
    start = first.start() if first else 0
    pairs = _HIGH_PAIR.findall(data, start, start + _SAMPLE)
    korean = sum(1 for pair in pairs if _KOREAN_PAIR.match(pair))
    return "cp949" if korean * 3 > len(pairs) else "cp1252"


def _is_binary(text: str) -> bool:
    text = text.rstrip("\0")
    return len(_CONTROL.findall(text)) * 100 > max(len(text), 500)
