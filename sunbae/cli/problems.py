"""Showing what was skipped or failed, grouped by its reason."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from index.store.runs import Problem

# In the short form, how many titles are shown for each reason.
_MAX_EXAMPLES = 3
# In the short form, how many reasons are shown for each source.
_MAX_REASONS = 10


def problem_lines(source: str, problems: Iterable["Problem"], whole: bool = False) -> Iterator[str]:
    """Yield the lines that report a source's problems by reason, failures first.

    Unless `whole`, only the most common reasons are shown, each with a few examples.
    """
    groups: dict[tuple[str, str], list[Problem]] = {}
    for problem in problems:
        groups.setdefault((problem.outcome, problem.reason), []).append(problem)
    ordered = sorted(groups.items(), key=lambda g: (g[0][0], -sum(p.count for p in g[1])))
    for (outcome, reason), group in ordered[: None if whole else _MAX_REASONS]:
        yield f"{source}: {sum(problem.count for problem in group)} {outcome}. {reason}"
        if whole:
            yield from (f"    {p.title} {p.url}".rstrip() for p in group if p.title or p.url)
        elif titles := list(dict.fromkeys(problem.title for problem in group if problem.title)):
            more = f" and {len(titles) - _MAX_EXAMPLES} more" if len(titles) > _MAX_EXAMPLES else ""
            yield f"    {', '.join(titles[:_MAX_EXAMPLES])}{more}"
    if not whole and len(ordered) > _MAX_REASONS:
        yield f"{source}: {len(ordered) - _MAX_REASONS} more reasons; see `sunbae inspect --all`."
