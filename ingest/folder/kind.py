"""The kind `folder`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from ingest.source import Source
from ingest.source_kind import AddTarget, Detection, SourceKind
from ingest.source_settings import SourceSettings


class FolderSettings(SourceSettings):
    kind: Literal["folder"] = "folder"
    path: Path


def _open(name: str, settings: FolderSettings, environ: Mapping[str, str]) -> Source:
    from ingest.folder.source import FolderSource

    return FolderSource(name, settings.path)


def _detect(target: AddTarget) -> Detection | None:
    from ingest.folder.source import is_document

    return Detection(str(target.path)) if target.path.is_dir() or is_document(target.path) else None


FOLDER = SourceKind(settings=FolderSettings, open=_open, detect=_detect)
