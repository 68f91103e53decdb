"""What a sync did."""

from dataclasses import dataclass

from index.store.runs import Problem, count_problems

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
    name: str
    added: int = 0
    updated: int = 0
    deleted: int = 0
    unchanged: int = 0
    requests: int = 0
    embedded: int = 0
    masked: int = 0
    problems: tuple[Problem, ...] = ()
    # Why the source could not be read to its end, and whether its settings are to blame.
    error: str | None = None
    misconfigured: bool = False

    @property
    def skipped(self) -> int:
        return count_problems(self.problems, "skipped")

    @property
    def failed(self) -> int:
        return count_problems(self.problems, "failed") + bool(self.error)

    def to_json(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("name", *COUNTS, "error")}


@dataclass(frozen=True, slots=True)
class SyncReport:
    sources: tuple[SourceReport, ...]

    @property
    def exit_status(self) -> int:
        if all(s.error and not (s.added or s.updated or s.deleted) for s in self.sources):
            return 2 if all(source.misconfigured for source in self.sources) else 1
        return 3 if any(source.failed for source in self.sources) else 0

    def to_json(self) -> dict[str, object]:
        return {"sources": [source.to_json() for source in self.sources]}
