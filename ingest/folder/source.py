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
from ingest.code.screening import foreign_folder, is_code, screen_name
from ingest.files import UnreadableFile, check_file, read_file, readable, storable_path
from ingest.masking import SecretMasker
from ingest.source import (
    Checkpoint,
    Event,
    Failed,
    ListingComplete,
    Progress,
    Skipped,
    SyncContext,
    Unchanged,
)


def is_document(path: Path) -> bool:
    """Whether a path is one file that can be read, be it a document or source code."""
    return path.is_file() and (readable(path.name) or is_code(path.name))


class FolderSource:
    """Every readable file below a folder, hidden ones aside. One file will do as a folder."""

    live = False
    requests = 0

    def __init__(self, name: str, path: Path) -> None:
        self._name = name
        self._path = path.resolve()
        self._top = self._path.parent if self._path.is_file() else self._path

    def read(self, sync: SyncContext) -> Iterator[Event]:
        if not self._path.exists():
            raise UsageError(f"{self._path} does not exist; check the path of {self._name}.")
        closed: list[OSError] = []
        files = {self._id(file): file for file in self._walk(closed)}
        versions = dict(sync.state.cursors(""))
        for done, (id, file) in enumerate(files.items(), start=1):
            yield from self._read(
                id, file, None if sync.full else versions.get(id), sync.state.masker
            )
            yield Progress(done, len(files), "files")
        for error in closed:
            folder = Path(error.filename)
            reason = f"The folder cannot be listed ({error.strerror}); check its permissions."
            yield Failed(self._id(folder), reason, self._relative(folder), folder.as_uri())
        # What lies in a folder that cannot be listed is not known to be gone.
        unknown = tuple(self._id(Path(error.filename)).removesuffix(".") for error in closed)
        for id in versions.keys() - files.keys():
            yield Unchanged(id) if id.startswith(unknown) else Checkpoint(id, None)
        yield ListingComplete()

    def _walk(self, closed: list[OSError]) -> Iterator[Path]:
        if self._path.is_file():
            yield self._path
            return
        for folder, subfolders, names in os.walk(self._path, onerror=closed.append):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            links = [name for name in subfolders if Path(folder, name).is_symlink()]
            # "~$" marks the lock file that Office keeps beside an open document.
            shown = (name for name in sorted(names) if not name.startswith((".", "~$")))
            yield from (Path(folder, name) for name in (*shown, *links))

    def _read(
        self, id: str, file: Path, known: str | None, masker: SecretMasker
    ) -> Iterator[Event]:
        relative, url = self._relative(file), file.as_uri()
        try:
            if file.is_symlink() or not file.is_file():
                raise UnreadableFile(
                    "Links and special files are not followed; add the target itself."
                )
            stat = file.stat()
            version = f"{url} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
            if version == known:
                yield Unchanged(id)
                return
            document, left_out = self._document(id, file, stat, masker)
        except UnreadableFile as error:
            yield Checkpoint(id, None)
            # Under another subject than the document's, so that its former text is swept away.
            yield Skipped(f"skipped:{id}", str(error), relative, url)
        except OSError as error:
            reason = f"The file cannot be read ({error.strerror}); check its permissions."
            yield Failed(id, reason, relative, url)
        else:
            yield document
            if left_out:
                yield Skipped(id, left_out, relative, url)
            yield Checkpoint(id, version)

    def _document(
        self, id: str, file: Path, stat: os.stat_result, masker: SecretMasker
    ) -> tuple[Document, str | None]:
        """The file, and what was left out of it."""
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
            if foreign := foreign_folder(relative.as_posix()):
                raise UnreadableFile(foreign[1])
            screen_name(relative.as_posix(), stat.st_size)
            sized = replace(bare, revision=Revision(stat.st_size))
            return with_content(sized, file.read_bytes(), masker), None
        check_file(file.name, stat.st_size)
        text = read_file(file.name, file.read_bytes())
        sections = (Section(text.markdown, bare.url),)
        return replace(bare, title=text.title or relative.stem, sections=sections), text.left_out

    def _relative(self, file: Path) -> str:
        return storable_path(file.relative_to(self._top).as_posix())

    def _id(self, file: Path) -> str:
        return file_id(self._name, self._relative(file))
