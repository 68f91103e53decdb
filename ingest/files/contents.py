"""The result of reading a file, and the limits that apply to every format."""

from collections.abc import Sequence
from dataclasses import dataclass

from index.errors import SunbaeError

# Increase this when a file would give different text, so that sources read their files again.
READER_VERSION = 1

MAX_FILE_BYTES = 50 * 2**20
# The limit on a ZIP-based file's XML, once decompressed. Parsing takes many times as much memory.
MAX_MARKUP_BYTES = 100 * 2**20
# The limits on a ZIP-based file's total decompressed size, and on its number of entries.
MAX_UNPACKED_BYTES = 500 * 2**20
MAX_PARTS = 20_000
# The limit on the cells of a table or a workbook.
MAX_CELLS = 5_000_000
# The limit on a PDF's or a TIFF's pages.
MAX_PAGES = 2_000
# How many page or slide numbers a sentence lists.
_LISTED_NUMBERS = 10


@dataclass(frozen=True, slots=True)
class Picture:
    """A scanned page or an image, whose text only OCR can read."""

    # Identifies it to its format's `picture` function.
    key: str
    # What the heading above its text calls it, such as "Page 3".
    label: str


@dataclass(frozen=True, slots=True)
class FileText:
    """What a format's reader found in a file."""

    markdown: str
    title: str | None = None
    # A sentence on each part that could not be read.
    left_out: tuple[str, ...] = ()
    pictures: tuple[Picture, ...] = ()


class UnreadableFile(SunbaeError):
    """No text can be read from a file. The message is one sentence that says why."""


def encrypted_file_error() -> UnreadableFile:
    return UnreadableFile("The file is encrypted; save a copy without the password.")


def no_text_error() -> UnreadableFile:
    return UnreadableFile("The file holds no text; if it should, open it and save it again.")


def check_pages(count: int) -> None:
    """Raise `UnreadableFile` if this many pages are over the limit."""
    if count > MAX_PAGES:
        raise UnreadableFile(f"The file has more than {MAX_PAGES:,} pages; split it.")


def name_places(sentence: str, places: Sequence[object]) -> tuple[str, ...]:
    """Return the sentence with the first few places for its `{}`, or nothing if there are none."""
    listed = ", ".join(map(str, places[:_LISTED_NUMBERS])) + ", …" * (len(places) > _LISTED_NUMBERS)
    return (sentence.format(listed),) if places else ()
