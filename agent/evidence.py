"""What the tools have shown for one question, each piece under a key that a model can cite."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo

from index.code_links import linked_lines
from index.search.hit import Hit


@dataclass(frozen=True, slots=True)
class Evidence:
    """A passage that a tool showed to the model, with the key that cites it, such as "E1"."""

    key: str
    hit: Hit
    # False for what a tool looked up or computed, which has no score of its own.
    searched: bool
    # What was shown in place of the hit's passage, if anything: its whole document, or a part.
    excerpt: str = ""

    @property
    def shown(self) -> Hit:
        """The hit, with the text that the model was shown as its passage."""
        return replace(self.hit, passage=self.excerpt, focus=0) if self.excerpt else self.hit

    @property
    def edited(self) -> str:
        return self.hit.shown_edit_time

    @property
    def text(self) -> str:
        """The text that a claim citing this evidence is checked against.

        It holds the path, title, edit date and passage, and for code the line numbers.
        """
        hit = self.shown
        lines = " ".join(map(str, linked_lines(hit.url))) if hit.kind == "code" else ""
        return "\n".join((*hit.path, hit.title, self.edited, hit.local_passage, lines))


class EvidenceSet:
    """All the evidence of one question, in the order in which it was first shown."""

    def __init__(self, timezone: tzinfo | None = UTC) -> None:
        """`timezone` is the one in which the evidence shows its times."""
        self._timezone = timezone
        self._evidence: dict[str, Evidence] = {}
        self._keys: dict[tuple[str, str], str] = {}

    def add(self, hit: Hit, searched: bool = False) -> Evidence:
        """Add a passage and return it as evidence.

        A passage keeps its key however often it is found. If several searches find it, the set
        keeps the strongest hit.
        """
        hit = hit.in_timezone(self._timezone)
        key = self._keys.setdefault((hit.id, hit.passage), f"E{len(self._keys) + 1}")
        evidence = Evidence(key, hit, searched)
        earlier = self._evidence.setdefault(key, evidence)
        if searched and earlier.searched and hit.strength > earlier.hit.strength:
            self._evidence[key] = replace(earlier, hit=hit)
        return evidence

    def add_with_key(self, key: str, hit: Hit) -> None:
        """Add a passage under a key of the caller's choosing. Do not mix this with `add`."""
        self._evidence[key] = Evidence(key, hit, searched=True)

    def widen(self, key: str, whole: str) -> None:
        """Record that the evidence is shown with the whole text of its document."""
        self._evidence[key] = replace(self._evidence[key], excerpt=whole)

    def current(self, evidence: Evidence) -> Evidence:
        """Return the evidence as it stands now, which `widen` may have changed."""
        return self._evidence[evidence.key]

    def only(self, chosen: Iterable[Evidence]) -> "EvidenceSet":
        """Return a set of this evidence alone, under the same keys and in the given order."""
        subset = EvidenceSet(self._timezone)
        subset._evidence = {evidence.key: evidence for evidence in chosen}
        return subset

    def get(self, key: str) -> Evidence | None:
        """Return the evidence with this key, ignoring case and surrounding brackets."""
        return self._evidence.get(key.strip(" []").upper())

    def best_first(self) -> list[Evidence]:
        """Return what the model looked up, latest first, then the search hits, strongest first."""
        looked_up = [evidence for evidence in self if not evidence.searched]
        found = sorted((e for e in self if e.searched), key=lambda e: e.hit.order)
        return [*reversed(looked_up), *found]

    def __iter__(self) -> Iterator[Evidence]:
        return iter(self._evidence.values())
