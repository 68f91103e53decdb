"""Errors that are shown to the user as they are: one sentence, with the cause and the remedy."""

import difflib
from collections.abc import Collection, Iterable
from typing import TypeVar

_Name = TypeVar("_Name", bound=str)


class SunbaeError(Exception):
    """Something failed for a reason that the user can act on."""


class UsageError(SunbaeError):
    """A setting, an argument or a token is wrong or missing."""


def safe_cause(error: Exception) -> str:
    """Return a description of an error that is safe to log.

    Another library's message may contain a token, so for its errors only the class is named.
    """
    return str(error) if isinstance(error, SunbaeError) else type(error).__name__


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return the remedy for an unknown name: the nearest known one, or the list of them."""
    known = list(known)
    nearest = difflib.get_close_matches(word, known, n=1)
    return f"did you mean {nearest[0]}?" if nearest else f"choose from {', '.join(known)}."


def require_known(
    chosen: str | Iterable[str], known: Collection[_Name], what: str
) -> tuple[_Name, ...]:
    """Return the chosen names in the order of `known`. Raises `UsageError` for any other name."""
    names = (chosen,) if isinstance(chosen, str) else tuple(chosen)
    for name in names:
        if name not in known:
            raise UsageError(f"There is no {what} {name}; {suggestion(name, known)}")
    return tuple(name for name in known if name in names)
