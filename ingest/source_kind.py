"""`SourceKind`: all that the rest of Sunbae knows about one kind of source.

Each source's folder defines its kind in a `kind.py`. Those modules are imported at every start-up,
so they import a service's client only inside the functions that use it.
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
# One line of `doctor`'s output: the outcome, and a sentence with the remedy.
Finding = tuple[Outcome, str]


@dataclass(frozen=True, slots=True)
class AddTarget:
    """What was given to `sunbae add`."""

    # The argument as typed, which may be a URL.
    text: str
    # The argument as an absolute path.
    path: Path
    # Returns the files of a folder or ZIP, cached after the first call. Empty for anything else.
    entries: Callable[[], list[ArchiveEntry]]


@dataclass(frozen=True, slots=True)
class Detection:
    """What a kind's `detect` returns when it can read an `AddTarget`."""

    # The value for the source's `path`.
    location: str
    # For an export, the ids of its pages. `add` compares them to find an older export to replace.
    page_ids: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class DoctorContext:
    """What `doctor` tells a source about the rest of the set-up."""

    home: Path
    environ: Mapping[str, str]
    posts_alerts: bool = False
    answers_guests: bool = False


def diagnose_path(settings: SourceSettings, context: DoctorContext) -> Iterator[Finding]:
    """Check that the source's `path` exists."""
    path = settings.local_path
    if path and path.exists():
        yield "ok", f"{path} is there."
    else:
        yield "failed", f"{path} does not exist; correct its path, or `sunbae remove` it."


@dataclass(frozen=True, kw_only=True)
class SourceKind(Generic[S]):
    """One kind of source: its settings, how to open it, and its hooks for the commands.

    Only `settings` and `open` are required.
    """

    settings: type[S]
    # Builds the source from its name, its settings and the environment.
    open: Callable[[str, S, Mapping[str, str]], Source]
    # For `add`: recognises a path or URL of this kind, or returns None.
    detect: Callable[[AddTarget], Detection | None] = lambda target: None
    # For `doctor`: checks the path, token or scopes.
    diagnose: Callable[[S, DoctorContext], Iterator[Finding]] = diagnose_path
    # For `doctor --live`: makes each of its calls once, read-only. No finding may quote a reply.
    probe: Callable[[S, DoctorContext], Iterator[Finding]] = lambda settings, context: iter(())
    # For `init`: returns instructions for getting the tokens, given this kind's existing sources
    # and whether guests are to be answered.
    setup_guide: Callable[[Sequence[S], bool], str] | None = None
    # For `init`: raises `UsageError` if the token is of a sort that a sync would refuse.
    check_token: Callable[[S, Mapping[str, str]], None] = lambda settings, environ: None
    # The default environment variables for its tokens, the required one first. Their values are
    # always masked.
    token_variables: tuple[str, ...] = ()
    # For `sync URL`: the service whose links this kind can fetch.
    live_service: Service | None = None
    # For an export: the cursor that holds the version last read, so an unchanged one is skipped.
    export_cursor: str | None = None
    # For a source that stores records: how to mask, redact and delete them.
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
