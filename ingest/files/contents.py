"""The result of reading a file, and the limits that apply to every format."""

from dataclasses import dataclass

from index.errors import SunbaeError

MAX_FILE_BYTES = 50 * 2**20
# The limit on a ZIP-based file's XML or a PDF's content streams, once decompressed. Parsing takes
# many times as much memory.
MAX_MARKUP_BYTES = 100 * 2**20
# The limits on a ZIP-based file's total decompressed size, and on its number of entries.
MAX_UNPACKED_BYTES = 500 * 2**20
MAX_PARTS = 20_000
# The limit on the cells of a table or a workbook.
MAX_CELLS = 5_000_000
# The default limit on a PDF's pages.
MAX_PAGES = 2_000


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """The caller's choices. Every format's `read` gets them, and uses those that concern it."""

    max_pages: int = MAX_PAGES


@dataclass(frozen=True, slots=True)
class FileText:
    markdown: str
    title: str | None = None
    # One sentence on a part that could not be read, such as a PDF's scanned pages.
    left_out: str | None = None


class UnreadableFile(SunbaeError):
    """No text can be read from a file. The message is one sentence that says why."""
