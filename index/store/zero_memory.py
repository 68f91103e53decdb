"""Keeping leftover contents of this process's memory out of the files that a C library writes."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

# The `mallopt` option, from glibc's malloc.h, that fills allocated and freed memory.
_M_PERTURB = -6
# glibc fills new memory with this byte's complement.
_ZEROS = 0xFF


@contextmanager
def zeroed_allocations() -> Iterator[None]:
    """Make `malloc` return zeroed memory within the `with` block.

    Chroma writes the unused part of its vector buffer to disk as it was allocated, so the file
    could otherwise contain old text and access tokens. This works only with glibc, and elsewhere
    does nothing.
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
