"""Comparing a service's JSON with the shape that Sunbae expects, for `doctor --live`.

What is reported names fields and types and never a value, so that it is safe to share.
"""

import re
from collections.abc import Iterator
from typing import Any

from ingest.source_kind import Finding


def compare(call: str, reply: Any, shape: Any) -> Finding:
    """Return the finding for one call's reply.

    A shape is a type or a union of types, a dictionary of shapes, or a list of one shape. A field
    whose shape allows None may be missing.
    """
    found = list(dict.fromkeys(_differences(reply, shape, "")))
    return ("failed", f"{call}: {'; '.join(found)}.") if found else ("ok", f"{call}: as expected.")


def safe_name(name: object) -> str:
    """Return a service's own name for an error or a type, or "?" if it could be anything else."""
    return str(name) if re.fullmatch("[a-z][a-z0-9_]{0,39}", str(name)) else "?"


def _differences(value: Any, shape: Any, path: str) -> Iterator[str]:
    kind: Any = type(shape) if isinstance(shape, dict | list) else shape
    if not isinstance(value, kind):
        found = "missing" if value is None else f"a {type(value).__name__}"
        yield f"{path or 'the reply'} is {found}, not {getattr(kind, '__name__', kind)}"
    elif isinstance(shape, dict):
        for name, inner in shape.items():
            yield from _differences(value.get(name), inner, f"{path}.{name}".lstrip("."))
    elif isinstance(shape, list):
        for item in value:
            yield from _differences(item, shape[0], f"{path}[]")
