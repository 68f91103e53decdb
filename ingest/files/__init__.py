"""Files as Markdown, whichever source they come from. A format's library loads on first use."""

from ingest.files.contents import MAX_FILE_BYTES, FileText, UnreadableFile
from ingest.files.encoding import decode, storable_path
from ingest.files.formats import check_file, read_file, readable

__all__ = [
    "MAX_FILE_BYTES",
    "FileText",
    "UnreadableFile",
    "check_file",
    "decode",
    "read_file",
    "readable",
    "storable_path",
]
