"""What a tool returns: a typed value that renders itself for the model."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from agent.evidence import Evidence
from index.search.hit import Hit
from index.search.scoring import NEAR, RELEVANT

Status = Literal["ok", "empty", "error"]


class Observation(BaseModel):
    """The result of one tool call."""

    model_config = ConfigDict(frozen=True)

    status: Status = "ok"
    tool: str

    def render(self) -> str:
        """Return the text that the model reads."""
        raise NotImplementedError

    @property
    def label(self) -> str:
        """The tool's name as a tag, such as "[SEARCH SLACK]"."""
        return f"[{self.tool.replace('_', ' ').upper()}]"


class ToolError(Observation):
    """The tool could not do what was asked; the message says what to try."""

    status: Status = "error"
    message: str

    def render(self) -> str:
        return f"{self.label}: Error. {self.message}"


class SearchObservation(Observation):
    """The hits of one search, as evidence."""

    query: str
    results: tuple[Evidence, ...]
    preview_length: int

    @classmethod
    def of(
        cls, tool: str, query: str, results: list[Evidence], preview_length: int
    ) -> "SearchObservation":
        return cls(
            status="ok" if results else "empty",
            tool=tool,
            query=query,
            results=tuple(results),
            preview_length=preview_length,
        )

    @property
    def is_weak(self) -> bool:
        """Whether no hit scores high enough to count as relevant."""
        return all(result.hit.score < RELEVANT for result in self.results)

    @property
    def is_unrelated(self) -> bool:
        """Whether no hit is even close. A search returns its best hits however poor they are."""
        return all(result.hit.score < NEAR for result in self.results)

    @property
    def heading(self) -> str:
        return f"{self.label}: Found {len(self.results)} results."

    def render(self) -> str:
        return "\n".join((self.heading, *map(self.render_result, self.results)))

    def render_result(self, result: Evidence, whole: bool = False) -> str:
        """Return the text for one hit, with its preview or its `whole` passage."""
        hit = result.hit
        shown = (
            f"Passage:\n{hit.readable}" if whole else f"Preview: {hit.excerpt(self.preview_length)}"
        )
        return (
            f"\n[{result.key}] Workspace: {hit.source} | Page ID: {hit.id} | "
            f"Score: {hit.score:.2f}\n{link(hit)}\nLast edited: {format_edit_time(hit)}\n{shown}"
        )


class ReadObservation(Observation):
    """One page of a document or thread."""

    part: Evidence
    page: int
    pages: int

    def render(self) -> str:
        hit = self.part.hit
        more = f" Ask for page {self.page + 1} to read on." if self.page < self.pages else ""
        return (
            f"{self.label}: Page {self.page} of {self.pages}.{more}\n\n"
            f"[{self.part.key}] {link(hit)}\n"
            f"Last edited: {format_edit_time(hit)}\n---\n{hit.passage}"
        )


def link(hit: Hit) -> str:
    """Return a Markdown link to the hit, followed by its path."""
    title = hit.title.replace("[", "\\[").replace("]", "\\]")
    place = f" in {' > '.join(hit.path)}" if hit.path else ""
    return f"[{title}]({hit.url}){place}"


def format_edit_time(hit: Hit) -> str:
    """Return when the hit was last edited, or "unknown, before DATE"."""
    # An unknown edit time holds the time of the export. Shown as it is, the model would take it
    # for a recent edit, and prefer the page to a thread that is in fact newer.
    return (
        hit.last_edited_time
        if hit.edit_time_known
        else f"unknown, before {hit.last_edited_time[:10]}"
    )
