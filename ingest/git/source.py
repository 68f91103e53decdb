"""The source that reads a branch of a git repository."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote, urlsplit

from index.document import Document, Person, Revision
from index.links import file_id
from ingest.code.documents import with_content
from ingest.files import UnreadableFile, storable_path
from ingest.git.file_selection import FileSelection
from ingest.git.forge import Forge
from ingest.git.repository import Commit, Repository, TreeEntry, bare_copy_folder
from ingest.git.settings import GitSettings
from ingest.source import (
    Checkpoint,
    Event,
    ListingComplete,
    Progress,
    Skipped,
    SyncContext,
    Unchanged,
)

# The cursor that holds the head commit, link base and patterns of the last complete sync.
_STATE = "state"


class GitSource:
    """Reads the files of one branch.

    A file's link names the last commit that changed it, so other commits leave its document
    unchanged. Each file has a cursor that holds its blob, link and commit.
    """

    live = False
    requests = 0

    def __init__(self, name: str, settings: GitSettings, environ: Mapping[str, str]) -> None:
        self._name, self._settings, self._environ = name, settings, environ

    def read(self, sync: SyncContext) -> Iterator[Event]:
        repository, head, forge = self._open(sync)
        settings = self._settings
        state = {
            "head": head,
            "base": forge.base,
            "globs": [[*settings.include], [*settings.exclude]],
        }
        before = {} if sync.full else sync.state.cursor(_STATE) or {}
        if before == state:
            return
        entries = repository.entries(head)
        attributes = next((e.blob for e in entries if e.path == ".gitattributes" and e.size), None)
        selection = FileSelection(
            settings, repository.read(attributes).decode(errors="replace") if attributes else ""
        )
        chosen = {entry.path: entry for entry in entries if selection.accepts(entry)}
        # If history was rewritten, even an unchanged file may link to a commit that is gone.
        links_still_valid = before.get("base") == forge.base and repository.descends_from(
            head, before["head"]
        )
        known = dict(sync.state.cursors("file:"))
        to_check = {
            path: entry
            for path, entry in chosen.items()
            if not links_still_valid or known.get(self._id(path), [None])[0] != entry.blob
        }
        for done, (entry, commit) in enumerate(_last_commits(repository, head, to_check), start=1):
            id, url = self._id(entry.path), forge.url(commit.id, entry.path)
            if sync.full or known.get(id) != [entry.blob, url, commit.id]:
                yield from self._read_file(sync, repository, entry, commit, url)
                yield Checkpoint(id, [entry.blob, url, commit.id])
            else:
                yield from (Unchanged(id), Unchanged(f"skipped:{id}"))
            yield Progress(done, len(to_check), "files")
        for id in map(self._id, chosen.keys() - to_check.keys()):
            yield from (Unchanged(id), Unchanged(f"skipped:{id}"))
        for (path, reason), count in selection.left_out.items():
            subject, title = f"left out:{self._id(path)}", storable_path(path)
            yield Skipped(subject, reason, title, forge.url(head, path), count)
        for id in known.keys() - map(self._id, chosen):
            yield Checkpoint(id, None)
        yield ListingComplete()
        yield Checkpoint(_STATE, state)

    def _open(self, sync: SyncContext) -> tuple[Repository, str, Forge]:
        """Return the repository, its head commit and its forge. A remote is fetched first."""
        settings = self._settings
        if settings.path:
            repository = Repository(settings.path.resolve(), self._environ)
            head, remote, folder = (
                repository.resolve(settings.branch),
                repository.remote(),
                repository.folder,
            )
        else:
            remote = settings.url or ""
            repository = Repository(bare_copy_folder(sync.state.home, self._name), self._environ)
            head = repository.fetch(remote, settings.branch, sync.stop)
            folder = (
                Path("/", unquote(urlsplit(remote).path))
                if remote.startswith("file:")
                else repository.folder
            )
        return repository, head, Forge.of(settings.web_url or remote, settings.forge, folder)

    def _read_file(
        self, sync: SyncContext, repository: Repository, entry: TreeEntry, commit: Commit, url: str
    ) -> Iterator[Event]:
        *folders, name = storable_path(entry.path).split("/")
        id, data = self._id(entry.path), repository.read(entry.blob)
        document = Document(
            id=id,
            source=self._name,
            kind="code",
            title=name,
            url=url,
            last_edited_time=commit.time,
            path=tuple(folders),
            authors=(Person(commit.author),),
            revision=Revision(len(data), commit.id),
        )
        try:
            yield with_content(document, data, sync.state.masker)
        except UnreadableFile as error:
            # Not under the document's id, so that `ListingComplete` deletes its old text.
            yield Skipped(f"skipped:{id}", str(error), storable_path(entry.path), url)

    def _id(self, path: str) -> str:
        return file_id(self._name, storable_path(path))


def _last_commits(
    repository: Repository, head: str, files: Mapping[str, TreeEntry]
) -> Iterator[tuple[TreeEntry, Commit]]:
    """Yield each file with the last commit that changed it, newest first.

    History is read only as far back as needed. A file that is not found in it gets `head`.
    """
    waiting = dict(files)
    changes = repository.changes(head)
    with closing(changes):
        for commit, path, blob in changes if waiting else ():
            if path in waiting and waiting[path].blob == blob:
                yield waiting.pop(path), commit
            if not waiting:
                return
    if waiting:
        commit = repository.commit(head)
        yield from ((entry, commit) for entry in waiting.values())
