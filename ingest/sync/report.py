"""What a sync did."""

from dataclasses import dataclass

from index.store.runs import Problem, count_problems

# The counts of a `SourceReport`, in the order that they are reported.
COUNTS = (
    "added",
    "updated",
    "deleted",
    "unchanged",
    "skipped",
    "failed",
    "requests",
    "embedded",
    "masked",
)


@dataclass(frozen=True, slots=True, kw_only=True)
class SourceReport:
    """What one sync did for one source."""

    name: str
    added: int = 0
    updated: int = 0
    deleted: int = 0
    unchanged: int = 0
    requests: int = 0
    embedded: int = 0
    masked: int = 0
    problems: tuple[Problem, ...] = ()
    # Why the source could not be read to its end.
    error: str | None = None
    # Whether `error` comes from wrong settings or a missing token.
    misconfigured: bool = False

    @property
    def skipped(self) -> int:
        return count_problems(self.problems, "skipped")

    @property
    def failed(self) -> int:
        """How many items failed, plus one if the source as a whole did."""
        return count_problems(self.problems, "failed") + bool(self.error)

    def to_json(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("name", *COUNTS, "error")}


@dataclass(frozen=True, slots=True)
class SyncReport:
    sources: tuple[SourceReport, ...]

    @property
    def exit_status(self) -> int:
        """The command's exit status: 0 if nothing failed, and 3 if only some things did.

        If every source ended in an error and changed nothing it is 1, or 2 if all of them are
        misconfigured.
        """
        if all(s.error and not (s.added or s.updated or s.deleted) for s in self.sources):
            return 2 if all(source.misconfigured for source in self.sources) else 1
        return 3 if any(source.failed for source in self.sources) else 0

    def to_json(self) -> dict[str, object]:
        return {"sources": [source.to_json() for source in self.sources]}
