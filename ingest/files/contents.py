"""What reading a file gives, and the limits that every format keeps to."""

from dataclasses import dataclass

from index.errors import SunbaeError

MAX_FILE_BYTES = 50 * 2**20
# The XML of a ZIP-based file or the page descriptions of a PDF. Parsing takes many times this.
MAX_MARKUP_BYTES = 100 * 2**20
MAX_UNPACKED_BYTES = 500 * 2**20
MAX_PARTS = 20_000
MAX_CELLS = 5_000_000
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
    """A file gives no text, for the reason in its one sentence."""
