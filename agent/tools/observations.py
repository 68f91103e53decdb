"""What a tool returns: a typed value that renders itself for the model."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from agent.evidence import Evidence
from agent.llm.chat import clip, estimate_tokens
from index.search.hit import Hit
from index.search.scoring import NEAR, RELEVANT

Status = Literal["ok", "empty", "error"]
# The length of a hit's preview, where there is no room for its passage.
_PREVIEW_CHARACTERS = 200


class Observation(BaseModel):
    """The result of one tool call."""

    model_config = ConfigDict(frozen=True)

    status: Status = "ok"
    tool: str

    def render(self) -> str:
        """Return the text that the model reads."""
        raise NotImplementedError

    def fit(self, tokens: int) -> str:
        """Return the text that the model reads, in at most `tokens`."""
        return clip(self.render(), tokens)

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
    # None shows each hit's whole passage.
    preview_length: int | None

    @classmethod
    def of(
        cls, tool: str, query: str, results: list[Evidence], preview_length: int | None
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
    def corrections(self) -> tuple[tuple[str, str], ...]:
        """Each word of the query that was searched in another spelling, with that spelling."""
        return self.results[0].hit.corrections if self.results else ()

    @property
    def heading(self) -> str:
        notes = (f' "{typed}" was searched as "{spelt}".' for typed, spelt in self.corrections)
        return f"{self.label}: Found {len(self.results)} results.{''.join(notes)}"

    def render(self) -> str:
        return "\n".join((self.heading, *map(self.render_result, self.results)))

    def fit(self, tokens: int) -> str:
        """Show every hit, the best ones with their passages and the rest as previews."""
        shown = list(map(self.render_preview, self.results))
        left = tokens - sum(map(estimate_tokens, (self.heading, *shown)))
        for number, result in enumerate(self.results):
            text = self.render_result(result)
            extra = estimate_tokens(text) - estimate_tokens(shown[number])
            if extra <= left:
                shown[number], left = text, left - extra
        return clip("\n".join((self.heading, *shown)), tokens)

    def render_result(self, result: Evidence) -> str:
        """Return the text for one hit: its passage, or the preview that the caller asked for."""
        if self.preview_length:
            return self.render_preview(result, self.preview_length)
        label = "Whole document:\n" if result.excerpt else "Preview: "
        return f"{_describe(result)}\n{label}{result.shown.readable}"

    def render_preview(self, result: Evidence, length: int = _PREVIEW_CHARACTERS) -> str:
        return f"{_describe(result)}\nPreview: {result.hit.excerpt(length)}"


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
            f"Last edited: {self.part.edited}\n---\n{hit.local_passage}"
        )


def link(hit: Hit) -> str:
    """Return a Markdown link to the hit, followed by its path."""
    title = hit.title.replace("[", "\\[").replace("]", "\\]")
    place = f" in {' > '.join(hit.path)}" if hit.path else ""
    return f"[{title}]({hit.url}){place}"


def _describe(result: Evidence) -> str:
    hit = result.hit
    return (
        f"\n[{result.key}] Workspace: {hit.source} | Page ID: {hit.id} | "
        f"Score: {hit.score:.2f}\n{link(hit)}\nLast edited: {result.edited}"
    )
