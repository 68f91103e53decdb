"""Reading a repository with git, without running any code that the repository supplies.

Only objects are read. There is no checkout, so no hook or filter runs, and `git log` is told not to
use the diff, text conversion or signature programs that a repository's configuration can name.
"""

import os
import re
import selectors
import signal
import subprocess
import tempfile
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from io import BytesIO
from pathlib import Path
from threading import Event
from time import monotonic
from typing import IO, NamedTuple
from urllib.parse import quote

from index.errors import SunbaeError, UsageError
from ingest.source import SyncStopped

# The longest that a fetch may take.
_FETCH_SECONDS = 3600
# The longest that any other command may give no output, as on a network disk that hangs.
_SILENT_SECONDS = 120
# The ref under which a bare copy stores the fetched branch.
_FETCHED_REF = "refs/sunbae/head"
_PROTOCOLS = "https:http:ssh:git:file"
_REMEDY = "check its url and branch, and that git can fetch it without asking for a password"
# Configuration for every command: run no hook or monitor, leave no background process, and give up
# on a stalled download.
_SAFE_CONFIG = (
    *("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "gc.autoDetach=false"),
    *("maintenance.autoDetach=false", "http.lowSpeedLimit=1", "http.lowSpeedTime=120"),
)
_LOG = (
    *("log", "-z", "--raw", "-c", "--root", "--no-abbrev", "--combined-all-paths", "--no-ext-diff"),
    *("--no-textconv", "--no-show-signature", "--no-notes", "--no-color", "--no-follow"),
    *("--encoding=UTF-8", "--date-order", "--format=%x01%H %ct %at %an%n%B"),
)
# Variables that git sets for a hook. If inherited, they would point git at another repository.
_LOCATION_VARIABLES = re.compile(r"GIT_(?:\w*DIR\w*|WORK_TREE|INDEX_FILE|NAMESPACE)")


class GitTimeout(SunbaeError):
    """A git command hung."""


@dataclass(frozen=True, slots=True)
class TreeEntry:
    """A file, link or submodule in a commit. `blob` is its object id."""

    path: str
    mode: str
    blob: str
    # None for a submodule, and for a file whose content a partial clone lacks.
    size: int | None


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    # When it was committed, and when its author wrote it.
    time: datetime
    author_time: datetime
    author: str
    message: str


class Version(NamedTuple):
    """A file at some commit."""

    path: str
    blob: str


@dataclass(frozen=True, slots=True)
class FileChange:
    """A commit's making of one version of a file, from its version in each parent that has it."""

    commit: Commit
    new: Version
    old: tuple[Version, ...]
    is_merge: bool


def bare_copy_folder(home: Path, source: str) -> Path:
    """Return the folder that holds a source's bare copy of its remote."""
    return home / "repositories" / f"{quote(source, safe='')}.git"


class Repository:
    """Runs git commands in one repository."""

    def __init__(self, folder: Path, environ: Mapping[str, str]) -> None:
        self.folder = folder
        self._environ = {
            k: v for k, v in environ.items() if not _LOCATION_VARIABLES.fullmatch(k)
        } | {
            "GIT_CEILING_DIRECTORIES": str(folder.parent),
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_NO_REPLACE_OBJECTS": "1",
            "LC_ALL": "C",
        }

    def fetch(self, url: str, branch: str | None, stop: Event) -> str:
        """Update this bare copy, and return the branch's commit. The URL is not stored in it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        self._output("init", "--quiet", "--bare", "--template=")
        # A killed fetch leaves this lock. The caller holds the source's lock, so none is running.
        (self.folder / f"{_FETCHED_REF}.lock").unlink(missing_ok=True)
        options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
        arguments = ("fetch", *options, "--", url, f"+{branch or 'HEAD'}:{_FETCHED_REF}")
        deadline = monotonic() + _FETCH_SECONDS
        with self._running(arguments, _REMEDY, _PROTOCOLS) as process:
            while process.poll() is None:
                if stop.wait(0.05):
                    raise SyncStopped
                if monotonic() > deadline:
                    raise SunbaeError("Fetching took over an hour; clone it, and give its path.")
        return self.resolve(_FETCHED_REF)

    def check_remote(self, url: str, branch: str | None) -> None:
        """Raise `SunbaeError` unless the remote can be reached and has the branch."""
        with self._running(
            ("ls-remote", "--exit-code", "--", url, branch or "HEAD"), _REMEDY, _PROTOCOLS
        ) as process:
            b"".join(_read_blocks(process))

    def resolve(self, branch: str | None) -> str:
        """Return the commit of a branch, or of HEAD. Raises `UsageError` if there is none."""
        try:
            self._output("rev-parse", "--git-dir")
        except SunbaeError as error:
            if isinstance(error, UsageError | GitTimeout):
                raise
            raise UsageError(
                f"{self.folder} is not the top of a git repository; check the path."
            ) from None
        for name in (branch, f"origin/{branch}") if branch else ("HEAD",):
            if commit := self._output_or_empty(
                "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}"
            ):
                return commit
        problem = f"no branch {branch}; check its name" if branch else "no commit; commit something"
        raise UsageError(f"{self.folder} has {problem}.")

    def remote(self) -> str:
        """Return the URL of `origin`, or else of the first remote, or else ""."""
        lines = self._output_or_empty("config", "--get-regexp", r"^remote\..*\.url$").splitlines()
        urls = dict(line.partition(" ")[::2] for line in lines)
        return urls.get("remote.origin.url") or next(iter(urls.values()), "")

    def descends_from(self, commit: str, ancestor: str) -> bool:
        """Whether `ancestor` is `commit` or lies in its history."""
        return self._output_or_empty("merge-base", commit, ancestor) == ancestor

    def entries(self, commit: str) -> list[TreeEntry]:
        """List every file in a commit."""
        listed = self._output("ls-tree", "-r", "-l", "-z", "--full-tree", commit).split("\0")
        found = []
        for about, _, path in (line.partition("\t") for line in listed if line):
            mode, _, blob, size = about.split()
            found.append(TreeEntry(path, mode, blob, int(size) if size.isdigit() else None))
        return found

    def read(self, blob: str) -> bytes:
        return os.fsencode(self._output("cat-file", "blob", blob))

    def read_versions(self, blobs: Iterable[str], max_bytes: int) -> dict[str, bytes]:
        """Return the content of each blob, except the larger ones. A partial clone gives none."""
        if self._is_partial:
            return {}
        sizes = (line.split() for line in self._batch("--batch-check", blobs).decode().splitlines())
        small = [id for id, kind, *size in sizes if kind == "blob" and int(size[0]) <= max_bytes]
        output, contents = BytesIO(self._batch("--batch", small)), {}
        for blob in small:
            contents[blob] = output.read(int(output.readline().split()[2]))
            output.readline()
        return contents

    def commit(self, id: str) -> Commit:
        return _parse_commit(self._output(*_LOG, "--no-renames", "-1", id, "--").split("\0")[0])

    def changes(self, commits: str) -> Generator[FileChange, None, None]:
        """Yield each change to a file in a commit's history or in a range, children first."""
        # A partial clone lacks the contents by which a file that was renamed and edited is known.
        renames = "-M100%" if self._is_partial else "-M"
        with self._running((*_LOG, renames, commits, "--")) as process:
            fields, current = _read_fields(process), None
            for field in fields:
                field = field.lstrip("\n")
                if field.startswith("\x01"):
                    current = _parse_commit(field)
                elif field.startswith(":") and current:
                    yield _parse_change(current, field, fields)

    @cached_property
    def _is_partial(self) -> bool:
        keys = r"^(remote\..*\.promisor|extensions\.partialclone)$"
        return bool(self._output_or_empty("config", "--get-regexp", keys))

    def _batch(self, option: str, blobs: Iterable[str]) -> bytes:
        with tempfile.TemporaryFile() as ids:
            ids.write("".join(f"{blob}\n" for blob in blobs).encode())
            ids.seek(0)
            with self._running(("cat-file", option), input=ids) as process:
                return b"".join(_read_blocks(process))

    def _output_or_empty(self, *arguments: str) -> str:
        """Return a git command's stripped output, or "" if it fails."""
        try:
            return self._output(*arguments).strip()
        except GitTimeout:
            raise
        except SunbaeError:
            return ""

    def _output(self, *arguments: str) -> str:
        with self._running(arguments) as process:
            return os.fsdecode(b"".join(_read_blocks(process)))

    @contextmanager
    def _running(
        self,
        arguments: tuple[str, ...],
        remedy: str = "check the repository with `git fsck`; a partial clone cannot be read",
        protocols: str = "none",
        input: IO[bytes] | None = None,
    ) -> Iterator["subprocess.Popen[bytes]"]:
        """Start a git command and yield its process. Raises `SunbaeError` if it fails.

        `remedy` ends the error's message. `protocols` lists the transports that git may use.
        """
        config = [
            part for g in (*_SAFE_CONFIG, f"safe.directory={self.folder}") for part in ("-c", g)
        ]
        with tempfile.TemporaryFile() as errors:
            try:
                process = subprocess.Popen(
                    ["git", "-C", str(self.folder), "--no-pager", *config, *arguments],
                    # Otherwise a partial clone would fetch missing objects, with a command that its
                    # own configuration names.
                    env=self._environ | {"GIT_ALLOW_PROTOCOL": protocols},
                    stdin=input or subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    # Without a terminal, SSH fails instead of waiting for a passphrase.
                    start_new_session=True,
                )
            except FileNotFoundError:
                raise UsageError("git is not installed; install it, and sync again.") from None
            with process:
                try:
                    yield process
                except BaseException:
                    # The whole group, since git leaves the transfer to a program such as ssh.
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
                    raise
            if process.returncode:
                errors.seek(0)
                raise SunbaeError(f"git failed ({_error_cause(errors.read(4000))}); {remedy}.")


def _error_cause(errors: bytes) -> str:
    """Return the line of git's error output that gives the cause, without URL credentials."""
    lines = errors.decode(errors="replace").splitlines()
    cause = next((line for line in lines if line.startswith("fatal:")), "".join(lines[-1:]))
    return re.sub(r"(?<=://)\S*@|\?\S+", "", cause.removeprefix("fatal: "))[:200].strip(". ")


def _parse_commit(field: str) -> Commit:
    text = os.fsencode(field).decode(errors="replace")
    heading, _, message = text.lstrip("\n\x01").partition("\n")
    id, committed, authored, author = heading.split(" ", 3)
    return Commit(id, _parse_time(committed), _parse_time(authored), author, message.strip())


def _parse_time(seconds: str) -> datetime:
    latest = int(datetime(9999, 1, 1, tzinfo=UTC).timestamp())
    return datetime.fromtimestamp(min(int(seconds or 0), latest), UTC)


def _parse_change(commit: Commit, line: str, fields: Iterator[str]) -> FileChange:
    """Read a raw line of the log, and the paths that follow it in `fields`.

    The line has a colon for each parent, then the modes, the blobs and the status.
    """
    parents = len(line) - len(line.lstrip(":"))
    *blobs, status = line.split()[parents + 1 :]
    is_named_twice = parents > 1 or status[0] in "RC"
    paths = [next(fields) for _ in blobs] if is_named_twice else [next(fields)] * 2
    *old, new = map(Version, paths, blobs)
    # A blob of zeros stands for no file.
    return FileChange(commit, new, tuple(v for v in old if v.blob.strip("0")), parents > 1)


def _read_blocks(process: "subprocess.Popen[bytes]") -> Iterator[bytes]:
    """Yield a command's output as it arrives. Raises `GitTimeout` if it falls silent."""
    assert process.stdout
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while selector.select(_SILENT_SECONDS):
            if not (block := os.read(process.stdout.fileno(), 2**16)):
                return
            yield block
    raise GitTimeout(
        f"git gave no output for {_SILENT_SECONDS} s; check the repository's disk or its server."
    )


def _read_fields(process: "subprocess.Popen[bytes]") -> Iterator[str]:
    """Yield the NUL-terminated fields of a command's output."""
    rest = b""
    for block in _read_blocks(process):
        *whole, rest = (rest + block).split(b"\0")
        yield from map(os.fsdecode, whole)
