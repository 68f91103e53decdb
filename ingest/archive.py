"""An export as a list of files, whether it is a ZIP, a ZIP of ZIPs or an unpacked folder.

Nested ZIPs are copied to temporary files. Nothing is extracted under its own name, so a crafted
name cannot write anywhere else.
"""

import errno
import hashlib
import io
import lzma
import os
import re
import shutil
import struct
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from index.errors import SunbaeError, UsageError

# Limits against ZIP bombs: an export's files, their total and single size, and nested ZIPs' depth.
MAX_ENTRIES = 1_000_000
MAX_UNPACKED_BYTES = 50 * 2**30
MAX_ENTRY_BYTES = 200 * 2**20
MAX_NESTING = 2

# Notion wraps a large export in parts. Any other ZIP inside an export is an attachment.
_PART = re.compile(r"[^/]*Export[^/]*-Part-\d+\.zip", re.IGNORECASE)
# The end of an exported Notion page's or database's file name.
_PAGE = re.compile(r"[0-9a-f]{32}(?:_all)?\.(?:md|csv|html)$")
# What reading a damaged ZIP can raise.
_DAMAGED_ZIP_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error),
    *(EOFError, OSError, RuntimeError, ValueError),
)
_ENCRYPTED_FLAG = 0x1
_UTF8_FLAG = 0x800
_IGNORED_NAMES = ("__MACOSX", ".DS_Store", ".git", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True, slots=True)
class ArchiveEntry:
    """A file in an export. Its path is in NFC, and relative to the export's root."""

    path: PurePosixPath
    size: int
    modified: datetime
    # Changes whenever the content does.
    version: str
    open: Callable[[], IO[bytes]] = field(repr=False)

    def read(self) -> bytes:
        """Return the file's content. Raises `SunbaeError` if it is too large or cannot be read."""
        if self.size > MAX_ENTRY_BYTES:
            raise SunbaeError(
                f"{self.path} is over the limit of {MAX_ENTRY_BYTES >> 20} MB for one file of an "
                "export; split it or leave it out."
            )
        try:
            # Copy in blocks: one read would decompress all of an entry that understates its size.
            with self.open() as file, io.BytesIO() as content:
                shutil.copyfileobj(file, content)
                return content.getvalue()
        except PermissionError as error:
            raise SunbaeError(f"{self.path} cannot be read; check its permissions.") from error
        except _DAMAGED_ZIP_ERRORS as error:
            raise SunbaeError(
                f"{self.path} cannot be read ({error}); download the export again."
            ) from error


@contextmanager
def open_archive(path: Path) -> Iterator[list[ArchiveEntry]]:
    """Yield the export's files in path order, without `.git` and what macOS and Windows add."""
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a forbidden or long path)
        raise UsageError(f"{path} does not exist; check the path.")
    if not path.is_dir() and not path.is_file():
        raise UsageError(f"{path} is neither a ZIP nor a folder; check the path.")
    with ExitStack() as stack:
        try:
            found = (
                _list_folder(path)
                if path.is_dir()
                else _list_zip(stack.enter_context(path.open("rb")))
            )
            entries = _Unwrapper(path, stack).unwrap(found, depth=0)
        except PermissionError as error:
            raise SunbaeError(f"{error.filename} cannot be read; check its permissions.") from error
        except _Encrypted:
            raise SunbaeError(f"{path} has a password; unpack it and add the folder.") from None
        except _DAMAGED_ZIP_ERRORS as error:
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise SunbaeError(
                    f"{tempfile.gettempdir()} has no room for the parts of {path}; "
                    "free some, or set TMPDIR."
                ) from error
            raise SunbaeError(
                f"{path} is not a readable ZIP ({error}); download the export again."
            ) from error
        yield sorted(entries, key=lambda entry: entry.path.parts)


def fingerprint(entries: list[ArchiveEntry]) -> str:
    """Return a hash of the entries' paths and versions, to tell whether an export has changed."""
    digest = hashlib.sha256()
    for entry in entries:
        digest.update(f"{entry.path}\0{entry.version}\0".encode())
    return digest.hexdigest()


class _Encrypted(Exception):
    """The ZIP has a password."""


class _Unwrapper:
    """Replaces the parts of a split export with their files, and enforces the size limits."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._path, self._stack = path, stack
        self._count = self._bytes = 0

    def unwrap(self, found: Iterator[ArchiveEntry], depth: int) -> list[ArchiveEntry]:
        entries: list[ArchiveEntry] = []
        parts: list[ArchiveEntry] = []
        for entry in found:
            self._count += 1
            self._bytes += entry.size
            if self._count > MAX_ENTRIES:
                raise self._limit_error(f"more than {MAX_ENTRIES:,} files")
            if self._bytes > MAX_UNPACKED_BYTES:
                raise self._limit_error(f"more than {MAX_UNPACKED_BYTES >> 30} GB unpacked")
            if entry.path.name and not any(_is_ignored(name) for name in entry.path.parts):
                (parts if _PART.fullmatch(entry.path.name) else entries).append(entry)
        # Tell real parts from attachments that are named like one. An attachment lies deeper than
        # the topmost page or, inside a part, may also lie beside it.
        page_depth = min(
            (len(e.path.parts) for e in entries if _PAGE.search(e.path.name)), default=None
        )
        for part in parts:
            if page_depth is not None and len(part.path.parts) + bool(depth) > page_depth:
                entries.append(part)
            elif depth == MAX_NESTING:
                raise self._limit_error(f"ZIPs nested more than {MAX_NESTING} deep")
            else:
                scratch = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                with part.open() as file:
                    shutil.copyfileobj(file, scratch)
                entries += self.unwrap(_list_zip(scratch), depth + 1)
        return entries

    def _limit_error(self, what: str) -> SunbaeError:
        return SunbaeError(f"{self._path} holds {what}; export less at a time and add each piece.")


def _is_ignored(name: str) -> bool:
    # A leading dot alone is not enough: a page may be called ".NET".
    return name in _IGNORED_NAMES or name.startswith("._")


def _clean_path(name: str) -> PurePosixPath:
    """Return a name as a relative path in NFC, without any "." or ".." parts."""
    name = unicodedata.normalize("NFC", name.encode(errors="replace").decode())
    return PurePosixPath(*(part for part in name.split("/") if part not in ("", ".", "..")))


def _list_folder(top: Path) -> Iterator[ArchiveEntry]:
    def fail(error: OSError) -> None:
        raise error

    for folder, subfolders, names in os.walk(top, onerror=fail):
        subfolders[:] = [name for name in subfolders if not _is_ignored(name)]
        for file in (Path(folder, name) for name in names):
            if file.is_file() and not file.is_symlink():
                stat = file.stat()
                yield ArchiveEntry(
                    _clean_path("/".join(map(_disk_name, file.relative_to(top).parts))),
                    stat.st_size,
                    datetime.fromtimestamp(stat.st_mtime, UTC),
                    f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}",
                    partial(_open, file),
                )


def _open(file: Path) -> IO[bytes]:
    return file.open("rb")


def _list_zip(file: IO[bytes]) -> Iterator[ArchiveEntry]:
    archive = zipfile.ZipFile(file)
    for info in archive.infolist():
        name = _zip_name(info).replace("\\", "/")
        if name.endswith("/"):
            continue
        if info.flag_bits & _ENCRYPTED_FLAG:
            raise _Encrypted
        try:
            modified = datetime(*info.date_time, tzinfo=UTC)
        except ValueError:
            modified = datetime(1980, 1, 1, tzinfo=UTC)
        version = f"{info.file_size}:{info.CRC}"
        yield ArchiveEntry(
            _clean_path(name), info.file_size, modified, version, partial(archive.open, info)
        )


def _zip_name(info: zipfile.ZipInfo) -> str:
    """Return an entry's name, decoded again if the ZIP does not declare it as UTF-8."""
    # Without the flag Python assumes CP437, but the name is UTF-8 or, from Korean Windows, CP949.
    if not info.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            return _decode_name(info.filename.encode("cp437")) or info.filename
    return info.filename


def _disk_name(name: str) -> str:
    # `unzip` writes a CP949 name to disk without converting it.
    return _decode_name(os.fsencode(name)) or name


def _decode_name(name: bytes) -> str | None:
    for encoding in ("utf-8", "cp949"):
        with suppress(UnicodeError):
            return name.decode(encoding)
    return None
