"""Showing what was skipped or failed, grouped by its reason."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from index.store.runs import Problem

_EXAMPLES = 3
_REASONS = 10


def problem_lines(source: str, problems: Iterable["Problem"], whole: bool = False) -> Iterator[str]:
    """Failures first. Unless `whole`, only the commonest reasons, each with a few examples."""
    groups: dict[tuple[str, str], list[Problem]] = {}
    for problem in problems:
        groups.setdefault((problem.outcome, problem.reason), []).append(problem)
    ordered = sorted(groups.items(), key=lambda g: (g[0][0], -sum(p.count for p in g[1])))
    for (outcome, reason), group in ordered[: None if whole else _REASONS]:
        yield f"{source}: {sum(problem.count for problem in group)} {outcome}. {reason}"
        if whole:
            yield from (f"    {p.title} {p.url}".rstrip() for p in group if p.title or p.url)
        elif titles := list(dict.fromkeys(problem.title for problem in group if problem.title)):
            more = f" and {len(titles) - _EXAMPLES} more" if len(titles) > _EXAMPLES else ""
            yield f"    {', '.join(titles[:_EXAMPLES])}{more}"
    if not whole and len(ordered) > _REASONS:
        yield f"{source}: {len(ordered) - _REASONS} more reasons; see `sunbae inspect --all`."
