"""Search terms for source code: identifiers whole and in parts, and the names that it defines.

These terms carry a prefix, so that code and prose have separate term frequencies and neither can
make the other's words look common.
"""

import re
from collections.abc import Iterable

from index.text.terms import Analyzer, Terms, fold

# The prefix of a term from code, the prefix of a defined name, and the separator between a name's
# parts. FTS5 treats these characters as letters, and no term from prose contains one.
CODE_PREFIX, _DEFINITION_PREFIX, _SEPARATOR = "§", "¶", "·"

_CAMEL_BOUNDARY = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
# A dot or comma between two names, as in `client.send`.
_NAME_JOINER = re.compile(r"(?<=[A-Za-z_])[.,](?=[A-Za-z_])")
_NAME = re.compile(r"[A-Za-z_$][\w$]*(?:(?:[./#-]|::)[\w$]+)*", re.ASCII)
# Punctuation or mixed case that an ordinary word would not have.
_CODE_LIKE = re.compile(r"[_./#:]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")
# A backtick or a defining keyword, which shows that the next word is a name in code.
_CODE_INTRODUCER = re.compile(r"(?:`|\b(?:def|class|func|fn|fun|struct|interface|enum|trait) )$")
# The most names that are looked up for one query.
_MAX_NAMES = 8


def code_terms(analyzer: Analyzer, text: str, defines: Iterable[str] = ()) -> Terms:
    """Return the terms of a piece of code, with extra terms for the names that it defines."""
    text = _NAME_JOINER.sub(" ", text)
    camel_words = (
        split_identifier(word)
        for word in re.findall(r"[^\W_]+", text)
        if _CAMEL_BOUNDARY.search(word)
    )
    terms = analyzer.terms(" ".join((text, *camel_words)))
    # Index each suffix of a qualified name, so that both `Client.send` and `send` find it.
    names = [
        _definition_term(parts[start:])
        for parts in map(_name_parts, defines)
        for start in range(len(parts))
    ]
    return Terms(
        (*(CODE_PREFIX + word for word in terms.words), *names),
        tuple(CODE_PREFIX + gram for gram in terms.grams),
    )


def split_identifier(identifier: str) -> str:
    """Return an identifier as words: `computeRefund` becomes "compute Refund".

    Underscores and dots separate words too.
    """
    return " ".join(
        _CAMEL_BOUNDARY.sub(" ", identifier).replace("_", " ").replace(".", " ").split()
    )


def names_in_query(query: str) -> dict[str, str]:
    """Return the words of a query that look like names in code.

    Each key is the term under which the name's definition is indexed, and its value is the last
    part of the name as it was typed. A one-word query always counts as a name.
    """
    bare = query.strip("`()?/ ")
    if " " not in bare and bare:
        found = [bare]
    else:
        found = [
            name[0]
            for name in _NAME.finditer(query)
            if _CODE_LIKE.search(name[0])
            or query.startswith("(", name.end())
            or _CODE_INTRODUCER.search(query, max(name.start() - 12, 0), name.start())
        ]
    return {
        _definition_term(parts): parts[-1]
        for parts in map(_name_parts, found[:_MAX_NAMES])
        if parts
    }


def _name_parts(name: str) -> list[str]:
    """Return the last four parts of a qualified name or a path. A path is split only at "/"."""
    is_path = "/" in name
    parts = [part for part in re.split("/" if is_path else r"[.#]|::", name) if part]
    return parts[-4:]


def _definition_term(parts: list[str]) -> str:
    """Return the term under which the definition of a name is indexed."""
    return _DEFINITION_PREFIX + re.sub(r"[\W_]", _SEPARATOR, fold(_SEPARATOR.join(parts)))
