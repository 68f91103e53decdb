"""The source that reads a branch of a git repository."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import starmap
from pathlib import Path
from urllib.parse import unquote, urlsplit

from index.document import Change, Document, Person, Revision
from index.links import file_id, rebased_commit_id
from ingest.code.documents import with_content
from ingest.code.screening import MAX_CODE_BYTES
from ingest.files import UnreadableFile, storable_path
from ingest.git.file_selection import FileSelection
from ingest.git.forge import Forge
from ingest.git.history import MAX_CHANGES, Span, find_changes, trace_lines
from ingest.git.repository import FileChange, Repository, TreeEntry, Version, bare_copy_folder
from ingest.git.settings import GitSettings
from ingest.masking import SecretMasker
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
# Raise this when an unchanged file gives another document than before. Each is then read again.
_VERSION = 1
# A longer commit message is cut to this length, since each file that it changed keeps a copy.
_MESSAGE_CHARACTERS = 600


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
            "version": _VERSION,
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
        is_continued = (before.get("version"), before.get("base")) == (_VERSION, forge.base)
        is_continued = is_continued and repository.descends_from(head, before["head"])
        # A file that was changed and changed back has the same blob, but a longer history.
        new_changes = repository.changes(f"{before['head']}..{head}") if is_continued else ()
        touched = {change.new.path for change in new_changes}
        known = dict(sync.state.cursors("file:"))
        to_check = {
            path: entry
            for path, entry in chosen.items()
            if not is_continued
            or path in touched
            or known.get(self._id(path), [None])[0] != entry.blob
        }
        for done, (entry, changes) in enumerate(_file_changes(repository, head, to_check), start=1):
            id, commit = self._id(entry.path), changes[0].commit
            cursor = [entry.blob, forge.url(commit.id, entry.path), commit.id, _VERSION]
            if sync.full or known.get(id) != cursor:
                yield from self._read_file(sync, repository, forge, changes)
                yield Checkpoint(id, cursor)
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
        self, sync: SyncContext, repository: Repository, forge: Forge, changes: list[FileChange]
    ) -> Iterator[Event]:
        entry, commit = changes[0].new, changes[0].commit
        url = forge.url(commit.id, entry.path)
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
        )
        try:
            document = with_content(document, data, sync.state.masker)
        except UnreadableFile as error:
            # Not under the document's id, so that `ListingComplete` deletes its old text.
            yield Skipped(f"skipped:{id}", str(error), storable_path(entry.path), url)
            return
        history = _read_history(repository, forge, changes, data, sync.state.masker)
        revision = Revision(len(data), commit.id, history, len(changes) > MAX_CHANGES)
        yield replace(document, revision=revision)

    def _id(self, path: str) -> str:
        return file_id(self._name, storable_path(path))


def _file_changes(
    repository: Repository, head: str, files: Mapping[str, TreeEntry]
) -> Iterator[tuple[TreeEntry, list[FileChange]]]:
    """Yield each file with its changes, the latest changed file first.

    A file that is not found in the history counts as made by `head`.
    """
    versions = [Version(path, entry.blob) for path, entry in files.items()]
    found = find_changes(repository, head, versions)
    yield from ((files[version.path], changes) for version, changes in found.items())
    if missing := [version for version in versions if version not in found]:
        commit = repository.commit(head)
        yield from ((files[v.path], [FileChange(commit, v, (), False)]) for v in missing)


def _read_history(
    repository: Repository, forge: Forge, changes: list[FileChange], data: bytes, mask: SecretMasker
) -> tuple[Change, ...]:
    """Return a file's history, given its changes and its content today."""
    today, kept = changes[0].new, changes[:MAX_CHANGES]
    blobs = {old.blob for change in kept for old in change.old} - {today.blob}
    contents = repository.read_versions(blobs, MAX_CODE_BYTES) if blobs else {}

    def describe(change: FileChange, lines: list[Span]) -> Change:
        commit, path = change.commit, change.new.path
        # Mask before cutting, since the start of a secret is not known for one.
        message = mask(commit.message)
        return Change(
            commit=commit.id,
            time=commit.author_time,
            author=commit.author,
            message=message[:_MESSAGE_CHARACTERS] + "…" * (len(message) > _MESSAGE_CHARACTERS),
            url=forge.commit_url(commit.id),
            rebased_id=rebased_commit_id(int(commit.author_time.timestamp()), commit.message),
            lines=tuple(lines),
            path=storable_path(path) if path != today.path else "",
        )

    return tuple(starmap(describe, trace_lines(kept, contents | {today.blob: data})))
