"""The kind `git`."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from ingest.git.repository import Repository, bare_copy_folder
from ingest.git.settings import GitSettings, is_remote
from ingest.source import Source
from ingest.source_kind import (
    AddTarget,
    Detection,
    DoctorContext,
    Finding,
    SourceKind,
    diagnose_path,
)


def _open(name: str, settings: GitSettings, environ: Mapping[str, str]) -> Source:
    from ingest.git.source import GitSource

    return GitSource(name, settings, environ)


def _detect(target: AddTarget) -> Detection | None:
    if is_remote(target.text):
        return Detection(target.text)
    path = target.path
    is_bare = all((path / name).exists() for name in ("HEAD", "objects", "refs"))
    return Detection(str(path)) if is_bare or (path / ".git").exists() else None


def _diagnose(settings: GitSettings, context: DoctorContext) -> Iterator[Finding]:
    if settings.url:
        Repository(context.home, context.environ).check_remote(settings.url, settings.branch)
        yield "ok", "git can reach the remote."
        return
    if settings.path and settings.path.exists():
        Repository(settings.path.resolve(), context.environ).resolve(settings.branch)
    yield from diagnose_path(settings, context)


def _probe(settings: GitSettings, context: DoctorContext) -> Iterator[Finding]:
    if settings.url:
        Repository(context.home, context.environ).check_remote(settings.url, settings.branch)
        yield "ok", "git ls-remote: as expected."


def _remove_files(home: Path, name: str) -> None:
    shutil.rmtree(bare_copy_folder(home, name), ignore_errors=True)


GIT = SourceKind(
    settings=GitSettings,
    open=_open,
    detect=_detect,
    diagnose=_diagnose,
    probe=_probe,
    remove_files=_remove_files,
)
