"""What the tools have shown for one question, each piece under a key that a model can cite."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from index.search.hit import Hit

# The line numbers at the end of a link to code, such as "#L10-L20".
_LINE_RANGE = re.compile(r"#L(\d+)(?:-L?(\d+))?$")


@dataclass(frozen=True, slots=True)
class Evidence:
    """A passage that a tool showed to the model, with the key that cites it, such as "E1"."""

    key: str
    hit: Hit
    # False for what a tool looked up or computed, which has no score of its own.
    searched: bool

    @property
    def text(self) -> str:
        """The text that a claim citing this evidence is checked against.

        It holds the path, title, edit date and passage, and for code the line numbers.
        """
        hit = self.hit
        edited = hit.last_edited_time[:10] if hit.edit_time_known else ""
        span = _LINE_RANGE.search(hit.url) if hit.kind == "code" else None
        lines = " ".join(map(str, range(int(span[1]), int(span[2] or span[1]) + 1))) if span else ""
        return "\n".join((*hit.path, hit.title, edited, hit.passage, lines))


class EvidenceSet:
    """All the evidence of one question, in the order in which it was first shown."""

    def __init__(self) -> None:
        self._evidence: dict[str, Evidence] = {}
        self._keys: dict[tuple[str, str], str] = {}

    def add(self, hit: Hit, searched: bool = False) -> Evidence:
        """Add a passage and return it as evidence.

        A passage keeps its key however often it is found. If several searches find it, the set
        keeps the strongest hit.
        """
        key = self._keys.setdefault((hit.id, hit.passage), f"E{len(self._keys) + 1}")
        evidence = Evidence(key, hit, searched)
        earlier = self._evidence.setdefault(key, evidence)
        if searched and earlier.searched and hit.strength > earlier.hit.strength:
            self._evidence[key] = replace(earlier, hit=hit)
        return evidence

    def get(self, key: str) -> Evidence | None:
        """Return the evidence with this key, ignoring case and surrounding brackets."""
        return self._evidence.get(key.strip(" []").upper())

    def best_first(self) -> list[Evidence]:
        """Return what the model looked up, latest first, then the search hits, strongest first."""
        looked_up = [evidence for evidence in self if not evidence.searched]
        found = sorted((e for e in self if e.searched), key=lambda e: -e.hit.strength)
        return [*reversed(looked_up), *found]

    def __iter__(self) -> Iterator[Evidence]:
        return iter(self._evidence.values())
