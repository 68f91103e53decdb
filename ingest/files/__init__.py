"""Files as Markdown, whichever source they come from. A format's library loads on first use."""

from ingest.files.contents import MAX_FILE_BYTES, READER_VERSION, FileText, UnreadableFile
from ingest.files.encoding import decode, storable_path
from ingest.files.formats import check_file, is_image, read_file, readable

__all__ = [
    "MAX_FILE_BYTES",
    "READER_VERSION",
    "FileText",
    "UnreadableFile",
    "check_file",
    "decode",
    "is_image",
    "read_file",
    "readable",
    "storable_path",
]
