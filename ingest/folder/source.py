"""A folder of files as a source."""

import os
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from index.document import Document, Revision, Section
from index.errors import UsageError
from index.links import file_id
from ingest.code.documents import with_content
from ingest.code.screening import find_excluded_folder, is_code, screen_name
from ingest.files import READER_VERSION, UnreadableFile, check_file, readable, storable_path
from ingest.files.reader import FileResult
from ingest.source import (
    Checkpoint,
    Event,
    Failed,
    ListingComplete,
    Progress,
    Removed,
    Skipped,
    SyncContext,
    Unchanged,
    report_unread_parts,
)


def is_document(path: Path) -> bool:
    """Whether a path is a single file in a supported format, either a document or source code."""
    return path.is_file() and (readable(path.name) or is_code(path.name))


class FolderSource:
    """Reads every supported file below a folder, except hidden ones. `path` may also be one file.

    Each file has a cursor that holds its size and times, so that unchanged files are not read.
    """

    live = False
    requests = 0

    def __init__(self, name: str, path: Path) -> None:
        self._name = name
        self._path = path.resolve()
        self._top = self._path.parent if self._path.is_file() else self._path

    def read(self, sync: SyncContext) -> Iterator[Event]:
        if not self._path.exists():
            raise UsageError(f"{self._path} does not exist; check the path of {self._name}.")
        listing_errors: list[OSError] = []
        files = {self._id(file): file for file in self._walk(listing_errors)}
        if sync.files.scans:
            for id in filter(sync.files.runs_ocr, files):
                yield from self._read(id, files[id], None, sync)
            return
        versions = dict(sync.state.cursors(""))
        for done, (id, file) in enumerate(files.items(), start=1):
            yield from self._read(id, file, None if sync.full else versions.get(id), sync)
            yield Progress(done, len(files), "files")
        for error in listing_errors:
            folder = Path(error.filename)
            reason = f"The folder cannot be listed ({error.strerror}); check its permissions."
            yield Failed(self._id(folder), reason, self._relative(folder), folder.as_uri())
        # Keep the documents in a folder that cannot be listed: their files may still exist.
        unlisted_prefixes = tuple(
            self._id(Path(error.filename)).removesuffix(".") for error in listing_errors
        )
        for id in versions.keys() - files.keys():
            yield Unchanged(id) if id.startswith(unlisted_prefixes) else Checkpoint(id, None)
        yield ListingComplete()

    def _walk(self, listing_errors: list[OSError]) -> Iterator[Path]:
        """Yield the paths of files and links, and add folders' errors to `listing_errors`."""
        if self._path.is_file():
            yield self._path
            return
        for folder, subfolders, names in os.walk(self._path, onerror=listing_errors.append):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            links = [name for name in subfolders if Path(folder, name).is_symlink()]
            # "~$" marks the lock file that Office keeps beside an open document.
            shown = (name for name in sorted(names) if not name.startswith((".", "~$")))
            yield from (Path(folder, name) for name in (*shown, *links))

    def _read(
        self, id: str, file: Path, known_version: str | None, sync: SyncContext
    ) -> Iterator[Event]:
        """Yield one file's events. It is not read if its version is still `known_version`."""
        relative, url, version = self._relative(file), file.as_uri(), None
        try:
            if file.is_symlink() or not file.is_file():
                raise UnreadableFile(
                    "Links and special files are not followed; add the target itself."
                )
            stat = file.stat()
            version = f"{url} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {READER_VERSION}"
            if version == known_version:
                yield Unchanged(id)
                return
            document, text = self._document(id, file, stat, sync)
        except UnreadableFile as error:
            document, text = None, FileResult(left_out=str(error))
        except OSError as error:
            reason = f"The file cannot be read ({error.strerror}); check its permissions."
            yield Failed(id, reason, relative, url)
            return
        if document or sync.state.source_of(id):
            yield document or Removed(id)
        problem = Skipped(id, text.left_out, relative, url)
        yield from report_unread_parts(problem, id if text.waits else None)
        # A file that only its name rules out is looked at, and so reported, by every sync.
        yield Checkpoint(id, version if document or readable(file.name) else None)

    def _document(
        self, id: str, file: Path, stat: os.stat_result, sync: SyncContext
    ) -> tuple[Document | None, FileResult]:
        """Return the file's document, or None for a scan that waits, and what was read."""
        relative = Path(self._relative(file))
        bare = Document(
            id=id,
            source=self._name,
            kind="file",
            title=relative.name,
            url=file.as_uri(),
            last_edited_time=datetime.fromtimestamp(stat.st_mtime, UTC),
            path=relative.parts[:-1],
        )
        if is_code(file.name):
            if excluded := find_excluded_folder(relative.as_posix()):
                raise UnreadableFile(excluded[1])
            screen_name(relative.as_posix(), stat.st_size)
            sized = replace(bare, revision=Revision(stat.st_size))
            return with_content(sized, file.read_bytes(), sync.state.masker), FileResult()
        check_file(file.name, stat.st_size)
        text = sync.files.read(id, file.name, file.read_bytes())
        if text.waits and not text.markdown:
            return None, text
        sections = (Section(text.markdown, bare.url),)
        return replace(bare, title=text.title or relative.stem, sections=sections), text

    def _relative(self, file: Path) -> str:
        return storable_path(file.relative_to(self._top).as_posix())

    def _id(self, file: Path) -> str:
        return file_id(self._name, self._relative(file))
