"""Numbering the sources of an answer that code writes, and showing their titles safely."""

from agent.answering.excerpts import escape
from index.search.hit import Hit


class CitedSources:
    """An answer's sources, in the order in which it first cites them."""

    def __init__(self) -> None:
        self._hits: dict[tuple[str, str], Hit] = {}

    @property
    def hits(self) -> tuple[Hit, ...]:
        return tuple(self._hits.values())

    def cite(self, hit: Hit) -> str:
        """Return a hit's citation, such as "[1]". Hits with the same link share one."""
        self._hits.setdefault((hit.id, hit.url), hit)
        return f"[{list(self._hits).index((hit.id, hit.url)) + 1}]"

    def has(self, document_id: str) -> bool:
        return any(id == document_id for id, _ in self._hits)


def plain(text: str) -> str:
    """Return a title or a query on one line, escaped so that it cannot end bold text either."""
    return escape(" ".join(text.split())).replace("**", "\\*\\*")
