"""`SourceKind`: all that the rest of Sunbae knows about one kind of source.

Each source's folder describes itself in a `kind.py`. Those modules load at every start, so they
import a service's client only inside the functions that use it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Literal, TypeVar

from index.links import Service
from ingest.archive import ArchiveEntry
from ingest.record_policy import RecordPolicy
from ingest.source import Source
from ingest.source_settings import SourceSettings

S = TypeVar("S", bound=SourceSettings)
Outcome = Literal["ok", "warning", "failed"]
# One line of `doctor`: how it went, and a sentence with the remedy.
Finding = tuple[Outcome, str]


@dataclass(frozen=True, slots=True)
class AddTarget:
    """What was given to `sunbae add`."""

    # As typed, which may be a URL.
    text: str
    # The same as an absolute path.
    path: Path
    # Lists the files of a folder or ZIP, once. Anything else has none.
    entries: Callable[[], list[ArchiveEntry]]


@dataclass(frozen=True, slots=True)
class Detection:
    """A kind's claim that it can read an `AddTarget`."""

    # The value for the source's `path`.
    location: str
    # For an export, the ids of its pages, by which a newer export replaces an older one.
    page_ids: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class DoctorContext:
    """What `doctor` tells a source about the rest of the set-up."""

    home: Path
    environ: Mapping[str, str]
    posts_alerts: bool


def diagnose_path(settings: SourceSettings, context: DoctorContext) -> Iterator[Finding]:
    """Check that the source's `path` exists."""
    path = settings.local_path
    if path and path.exists():
        yield "ok", f"{path} is there."
    else:
        yield "failed", f"{path} does not exist; correct its path, or `sunbae remove` it."


@dataclass(frozen=True, kw_only=True)
class SourceKind(Generic[S]):
    """Only `settings` and `open` are required."""

    settings: type[S]
    # Builds the source from its name, its settings and the environment.
    open: Callable[[str, S, Mapping[str, str]], Source]
    # For `add`: whether a path or URL is of this kind.
    detect: Callable[[AddTarget], Detection | None] = lambda target: None
    # For `doctor`: checks the path, token or scopes.
    diagnose: Callable[[S, DoctorContext], Iterator[Finding]] = diagnose_path
    # For `init`: how to get the tokens, given the sources of this kind that exist.
    setup_guide: Callable[[Sequence[S]], str] | None = None
    # The default variables of its tokens, the required one first. Their values are always masked.
    token_variables: tuple[str, ...] = ()
    # For `sync URL`: the service whose links it can read again.
    live_service: Service | None = None
    # For an export: the cursor that spares an unchanged one from being read again.
    export_cursor: str | None = None
    records: RecordPolicy | None = None
    # For `remove`: deletes what the named source keeps in the home, outside the catalog.
    remove_files: Callable[[Path, str], None] = lambda home, name: None

    @property
    def name(self) -> str:
        """The value of `kind` in the settings."""
        return str(self.settings.model_fields["kind"].default)

    @property
    def is_export(self) -> bool:
        return self.export_cursor is not None
