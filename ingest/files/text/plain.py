"""Plain text."""

from ingest.files.contents import FileText
from ingest.files.encoding import decode


def read(data: bytes) -> FileText:
    return FileText(decode(data))
