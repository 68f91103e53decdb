"""Plain text."""

from ingest.files.contents import FileText, ReadOptions
from ingest.files.encoding import decode


def read(data: bytes, options: ReadOptions) -> FileText:
    return FileText(decode(data))
