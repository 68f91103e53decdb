"""A hit: a document that a search found, with the passage that matched."""

import re
from dataclasses import dataclass

from index.document import Document, Kind, timestamp
from index.text.markup import without_link_targets, without_table_tags

_SENTENCE_GAP = re.compile(r"(?<=[.!?。])\s+|\n\s*")


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    """One search result: a document, its best-matching passage and its score."""

    id: str
    source: str
    kind: Kind
    title: str
    # The deep link of the part that matched.
    url: str
    # From 0 to 1.
    score: float
    last_edited_time: str
    edit_time_known: bool
    path: tuple[str, ...]
    # The whole text of the best chunk.
    passage: str
    # The offset in `passage` at which the best-matching sentence starts.
    focus: int = 0
    # The raw ranking value. It can be compared across separate searches for the same query.
    strength: float = 0.0
    # The value of each ranking signal, by name.
    signals: tuple[tuple[str, float], ...] = ()

    @classmethod
    def of(cls, document: Document, passage: str, url: str = "") -> "Hit":
        """Return a hit with the full score, for a document that was looked up, not searched for."""
        return cls(
            id=document.id,
            source=document.source,
            kind=document.kind,
            title=document.title,
            url=url or document.url,
            score=1.0,
            last_edited_time=timestamp(document.last_edited_time),
            edit_time_known=document.edit_time_known,
            path=document.path,
            passage=passage,
        )

    @property
    def preview(self) -> str:
        return self.excerpt(200)

    @property
    def readable(self) -> str:
        """The passage to show a model. Link targets are removed, except from code."""
        return self.passage if self.kind == "code" else without_link_targets(self.passage)

    def excerpt(self, length: int) -> str:
        """Return at most `length` characters on one line, from the part that matched."""
        flatten = _one_line if self.kind == "code" else _flatten_markdown
        text, rest = flatten(self.passage) or self.title, flatten(self.passage[self.focus :])
        if len(text) > length and len(rest) < len(text):
            start = len(text) - max(len(rest), length - 1)
            text = "…" + text[start:]
        return text if len(text) <= length else text[: max(length - 1, 0)].rstrip() + "…"[:length]

    def gist(self, length: int) -> str:
        """Return as many whole sentences as fit in `length`, from the one that matched.

        That sentence is returned whole even if it is longer.
        """
        starts = [0, *(gap.end() for gap in _SENTENCE_GAP.finditer(self.passage))]
        first = max(start for start in starts if start <= self.focus)
        ends = [end for end in (*starts, len(self.passage)) if end > first] or [first]
        last = max((end for end in ends if end - first <= length), default=ends[0])
        return _flatten_markdown(self.passage[first:last])

    def to_json(self, explain: bool = False) -> dict[str, object]:
        """Return the fields that users see, and with `explain` the signals too."""
        fields = ("id", "source", "title", "url", "score", "last_edited_time", "preview", "kind")
        signals = {"signals": dict(self.signals)} if explain else {}
        return {name: getattr(self, name) for name in fields} | signals


def _flatten_markdown(markdown: str) -> str:
    """Return Markdown on one line, without link targets, bold, heading prefixes or table tags."""
    text = re.sub(r"\*\*|^#+ |</?aside>", "", without_link_targets(markdown), flags=re.MULTILINE)
    return _one_line(without_table_tags(text))


def _one_line(text: str) -> str:
    return " ".join(text.split())
