"""`add`: telling what a path holds, and which source it is to be."""

import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

from index.access import Viewer
from index.errors import UsageError
from index.filters import Filters
from ingest.archive import open_archive
from ingest.files import readable
from ingest.notion.export.source import is_notion_export, page_ids
from ingest.slack.export import is_slack_export
from sunbae.app import Sunbae
from sunbae.settings import NAME_RULE, SOURCE_NAME


@dataclass(frozen=True, slots=True)
class Addition:
    name: str
    kind: str
    path: Path


def plan_addition(app: Sunbae, path: Path, name: str | None) -> Addition:
    """A path that was added before, or a newer export of a workspace, keeps its source."""
    path = path.expanduser().resolve()
    kind, ids = _detect(path)
    sources = app.settings.sources
    earlier = next(
        (
            known
            for known, source in sources.items()
            if source.kind == kind
            and hasattr(source, "path")
            and (source.path.resolve() == path or _is_superseded(app, known, ids))
        ),
        None,
    )
    if name is None:
        return Addition(earlier or _free_name(app, kind, path), kind, path)
    if not re.fullmatch(SOURCE_NAME, name):
        raise UsageError(f"{name!r} cannot be the name: {NAME_RULE}.")
    # Naming an export's source is how to replace it, but a folder would lose its documents.
    if name in sources and name != earlier and (sources[name].kind != kind or kind == "folder"):
        raise UsageError(f"There is already a source {name}; choose another --name.")
    return Addition(name, kind, path)


def _detect(path: Path) -> tuple[str, set[str]]:
    if path.is_file() and path.suffix.lower() != ".zip":
        if readable(path.name):
            return "folder", set()
        if not zipfile.is_zipfile(path):
            raise UsageError(f"{path} is not a file that can be read; add an export or a folder.")
    with open_archive(path) as entries:
        if is_slack_export(entries):
            return "slack-export", set()
        if is_notion_export(entries):
            return "notion-export", page_ids(entries)
    if path.is_file():
        raise UsageError(f"{path} is not a Notion or Slack export; unpack it and add the folder.")
    return "folder", set()


def _is_superseded(app: Sunbae, source: str, ids: set[str]) -> bool:
    """Whether an export holds most of a source's pages. One of a few pages must not replace it."""
    filters = Filters(sources=(source,), kinds=("page",))
    held = {page.id for page in app.index.documents(Viewer.operator(), filters)} if ids else set()
    return len(held & ids) * 2 > len(held)


def _free_name(app: Sunbae, kind: str, path: Path) -> str:
    stem = re.sub(r"\W+", "-", path.stem).strip("-").lower()[:40] if kind == "folder" else ""
    stem = stem or kind
    taken = {*app.settings.sources, *app.index.sources()}
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if name not in taken)
