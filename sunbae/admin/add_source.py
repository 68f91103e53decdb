"""`add`: telling what a path holds, and which source it is to be."""

import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

from index.errors import UsageError
from index.filters import Filters
from index.viewer import Viewer
from ingest.archive import open_archive
from ingest.code.screening import is_code
from ingest.files import readable
from ingest.git.settings import is_remote
from ingest.notion.export.source import is_notion_export, page_ids
from ingest.slack.export.source import is_slack_export
from ingest.sync.kinds import AnySourceSettings
from sunbae.app import Sunbae
from sunbae.settings import NAME_RULE, SOURCE_NAME


@dataclass(frozen=True, slots=True)
class NewSource:
    name: str
    kind: str
    # A path, or a remote's URL.
    place: str


def place_of(source: AnySourceSettings) -> str | None:
    path = getattr(source, "path", None)
    return str(path.resolve()) if path else getattr(source, "url", None)


def plan_addition(app: Sunbae, place: str, name: str | None) -> NewSource:
    """A path that was added before, or a newer export of a workspace, keeps its source."""
    place = place if is_remote(place) else str(Path(place).expanduser().resolve())
    kind, ids = ("git", set()) if is_remote(place) else _detect(Path(place))
    sources = app.settings.sources
    earlier = next(
        (
            known
            for known, source in sources.items()
            if source.kind == kind
            and (place_of(source) == place or _is_superseded(app, known, ids))
        ),
        None,
    )
    if name is None:
        return NewSource(earlier or _free_name(app, kind, place), kind, place)
    if not re.fullmatch(SOURCE_NAME, name):
        raise UsageError(f"{name!r} cannot be the name: {NAME_RULE}.")
    # Naming an export's source is how to replace it, but a folder would lose its documents.
    if (
        name in sources
        and name != earlier
        and (sources[name].kind != kind or not kind.endswith("export"))
    ):
        raise UsageError(f"There is already a source {name}; choose another --name.")
    return NewSource(name, kind, place)


def _detect(path: Path) -> tuple[str, set[str]]:
    if path.is_file() and path.suffix.lower() != ".zip":
        if readable(path.name) or is_code(path.name):
            return "folder", set()
        if not zipfile.is_zipfile(path):
            raise UsageError(f"{path} is not a file that can be read; add an export or a folder.")
    if (path / ".git").exists() or all((path / n).exists() for n in ("HEAD", "objects", "refs")):
        return "git", set()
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


def _free_name(app: Sunbae, kind: str, place: str) -> str:
    stem = re.sub(r"\W+", "-", Path(place.partition("?")[0]).stem).strip("-").lower()[:40]
    stem = kind if kind.endswith("export") or not stem else stem
    taken = {*app.settings.sources, *app.index.sources()}
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if name not in taken)
