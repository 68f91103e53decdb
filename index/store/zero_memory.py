"""Keeping this process's earlier memory out of the files that a C library writes."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

_M_PERTURB = -6
# glibc fills new memory with this byte's complement.
_ZEROS = 0xFF


@contextmanager
def zeroed_allocations() -> Iterator[None]:
    """Chroma saves its vector file's unused room as it was allocated, old text and tokens included.

    This works with glibc alone, and elsewhere does nothing.
    """
    mallopt = _mallopt()
    mallopt(_M_PERTURB, _ZEROS)
    try:
        yield
    finally:
        mallopt(_M_PERTURB, 0)


@cache
def _mallopt() -> Callable[[int, int], object]:
    try:
        return ctypes.CDLL("libc.so.6").mallopt
    except (OSError, AttributeError):
        return lambda parameter, value: None
