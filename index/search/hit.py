"""A hit: a document that a search found, with the passage that matched."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from index.document import Document, Kind, timestamp
from index.text.markup import without_link_targets, without_table_tags

_SENTENCE_GAP = re.compile(r"(?<=[.!?。])\s+|\n\s*")

# The signals that scripts may rely on finding in the JSON. One that is not measured is 0.
_PROMISED_SIGNALS = """meaning keywords context pairs lookup phrases definition code distinct length
    conversation language named unmatched""".split()

# The time after a message's author, as the index stores it.
_MESSAGE_TIME = re.compile(r"\(([12]\d{3}-\d\d-\d\d \d\d:\d\d) UTC\)(?=:)")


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
    # What hits are ordered by: the score as log-odds, plus a bonus for fitting the conversation.
    strength: float = 0.0
    # The value of each ranking signal, by name.
    signals: tuple[tuple[str, float], ...] = ()
    # Each word of the query that was searched under another spelling, with that spelling.
    corrections: tuple[tuple[str, str], ...] = ()
    # The name of the time zone that times are shown in, or "" for this machine's. The fields
    # themselves stay in UTC.
    timezone: str = "UTC"
    # Whether a curator has put it first for this question.
    is_pinned: bool = False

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

    def in_timezone(self, timezone: tzinfo | None) -> "Hit":
        """Return a hit that shows its times in a named zone, or with None in this machine's."""
        return replace(self, timezone=str(timezone or ""))

    @property
    def order(self) -> tuple[bool, float]:
        """The key that sorts hits best first."""
        return not self.is_pinned, -self.strength

    @property
    def edit_day(self) -> str:
        """The day of the last edit, as YYYY-MM-DD."""
        return self._local_edit_time[:10]

    @property
    def shown_edit_time(self) -> str:
        """The time of the last edit, or "unknown, before DATE"."""
        # An unknown edit time holds the time of the export. Shown as it is, a model would take it
        # for a recent edit, and prefer the page to a thread that is in fact newer.
        return self._local_edit_time if self.edit_time_known else f"unknown, before {self.edit_day}"

    @property
    def local_passage(self) -> str:
        """The passage, with its messages' times in `timezone`."""
        return self._with_local_times(self.passage)

    @property
    def preview(self) -> str:
        return self.excerpt(200)

    @property
    def readable(self) -> str:
        """The passage to show a model. Link targets are removed, except from code."""
        return self.passage if self.kind == "code" else without_link_targets(self.local_passage)

    def excerpt(self, length: int) -> str:
        """Return at most `length` characters on one line, from the part that matched."""
        flatten = _one_line if self.kind == "code" else _flatten_markdown
        text = flatten(self.local_passage) or self.title
        rest = flatten(self._with_local_times(self.passage[self.focus :]))
        if len(text) > length and len(rest) < len(text):
            start = len(text) - max(len(rest), length - 1)
            text = "…" + text[start:]
        return text if len(text) <= length else text[: max(length - 1, 0)].rstrip() + "…"[:length]

    def matched_sentences(self, length: int) -> str:
        """Return as many whole sentences as fit in `length`, from the one that matched.

        That sentence is returned whole even if it is longer.
        """
        starts = [0, *(gap.end() for gap in _SENTENCE_GAP.finditer(self.passage))]
        first = max(start for start in starts if start <= self.focus)
        ends = [end for end in (*starts, len(self.passage)) if end > first] or [first]
        last = max((end for end in ends if end - first <= length), default=ends[0])
        return _flatten_markdown(self._with_local_times(self.passage[first:last]))

    def to_json(self, explain: bool = False) -> dict[str, object]:
        """Return the fields that users see, and with `explain` the signals too."""
        fields = ("id", "source", "title", "url", "score", "last_edited_time", "preview", "kind")
        signals = (
            {"signals": dict.fromkeys(_PROMISED_SIGNALS, 0.0) | dict(self.signals)}
            if explain
            else {}
        )
        in_utc = self.in_timezone(UTC)
        return {name: getattr(in_utc, name) for name in fields} | signals

    @property
    def _local_edit_time(self) -> str:
        with suppress(OverflowError):
            return timestamp(datetime.fromisoformat(self.last_edited_time), self._zone)
        return self.last_edited_time

    @property
    def _zone(self) -> tzinfo | None:
        return UTC if self.timezone == "UTC" else ZoneInfo(self.timezone) if self.timezone else None

    def _with_local_times(self, text: str) -> str:
        def convert(match: re.Match[str]) -> str:
            try:
                moment = datetime.fromisoformat(f"{match[1]}Z").astimezone(self._zone)
            except ValueError:  # Someone typed a time that does not exist.
                return match[0]
            return f"({moment:%Y-%m-%d %H:%M %Z})"

        has_messages = self.kind in ("thread", "conversation", "row")
        return _MESSAGE_TIME.sub(convert, text) if has_messages else text


def _flatten_markdown(markdown: str) -> str:
    """Return Markdown on one line, without link targets, bold, heading prefixes or table tags."""
    text = re.sub(r"\*\*|^#+ |</?aside>", "", without_link_targets(markdown), flags=re.MULTILINE)
    return _one_line(without_table_tags(text))


def _one_line(text: str) -> str:
    return " ".join(text.split())


class Hits(list[Hit]):
    """A search's hits, the best first."""

    # Says why the search had to do without Chroma or the embedding model, if it did.
    notice: str | None = None
