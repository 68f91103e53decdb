"""Search terms for source code: identifiers whole and in parts, and the names that it defines.

They are marked, so that code and prose each have their own word counts and neither can make
the other's words look common.
"""

import re
from collections.abc import Iterable

from index.text.terms import Analyzer, Terms, fold

# FTS5 takes these for letters, and no word of prose holds one.
CODE_MARK, _DEFINED, _JOINT = "§", "¶", "·"

_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_MEMBER = re.compile(r"(?<=[A-Za-z_])[.,](?=[A-Za-z_])")
_NAME = re.compile(r"[A-Za-z_$][\w$]*(?:(?:[./#-]|::)[\w$]+)*", re.ASCII)
_SHAPED = re.compile(r"[_./#:]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")
_INTRODUCED = re.compile(r"(?:`|\b(?:def|class|func|fn|fun|struct|interface|enum|trait) )$")
_MAX_NAMES = 8


def code_terms(analyzer: Analyzer, text: str, defines: Iterable[str] = ()) -> Terms:
    text = _MEMBER.sub(" ", text)
    humped = (spaced(word) for word in re.findall(r"[^\W_]+", text) if _HUMP.search(word))
    terms = analyzer.terms(" ".join((text, *humped)))
    names = [_term(parts[start:]) for parts in map(_parts, defines) for start in range(len(parts))]
    return Terms(
        (*(CODE_MARK + word for word in terms.words), *names),
        tuple(CODE_MARK + gram for gram in terms.grams),
    )


def spaced(identifier: str) -> str:
    """`computeProratedRefund` and `compute_prorated_refund` as three words."""
    return " ".join(_HUMP.sub(" ", identifier).replace("_", " ").replace(".", " ").split())


def names_asked(query: str) -> dict[str, str]:
    """The words of a query that look like names in code, by the term of their definition."""
    bare = query.strip("`()?/ ")
    if " " not in bare and bare:
        found = [bare]
    else:
        found = [
            name[0]
            for name in _NAME.finditer(query)
            if _SHAPED.search(name[0])
            or query.startswith("(", name.end())
            or _INTRODUCED.search(query, max(name.start() - 12, 0), name.start())
        ]
    return {_term(parts): parts[-1] for parts in map(_parts, found[:_MAX_NAMES]) if parts}


def _parts(name: str) -> list[str]:
    """A qualified name's parts, or a path's. A file's name stays whole."""
    is_path = "/" in name
    parts = [part for part in re.split("/" if is_path else r"[.#]|::", name) if part]
    return parts[-4:]


def _term(parts: list[str]) -> str:
    return _DEFINED + re.sub(r"[\W_]", _JOINT, fold(_JOINT.join(parts)))
