"""What an id, a link or a file's name in a query says: whose it is, and who cannot be meant."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath

from index.links import without_references
from index.search.candidates import SearchScope
from index.store.catalog import Catalog
from index.store.documents import ids_at
from index.text.terms import Analyzer, fold, plain_words
from index.understand.query import ParsedQuery, contains_phrase, ids_in
from index.viewer import Viewer

# The most chunks that are read for one id, and the most rows that are read for a database.
_MAX_MENTIONS, _MAX_ROWS = 2000, 50
# A longer query is not taken for a file's name, nor is one that more files than this answer to.
_MAX_NAME_WORDS, _MAX_NAMESAKES = 8, 3
_LETTERS_OR_DIGITS = re.compile(r"[a-z]+|\d+")


@dataclass(frozen=True, slots=True)
class ExactMatches:
    """The documents that a query names, and the ids without which a chunk is no answer."""

    # Each named document, with the id of its first chunk or of the one that a link points to.
    named: dict[str, int]
    required_ids: list[str]
    # True for a query such as "What is #12?", whose words cannot choose among a document's chunks.
    is_only_references: bool = False

    def names(self, document: str, chunk: int) -> bool:
        """Whether the query names a chunk."""
        first = self.named.get(document)
        return first is not None and (first == chunk or not self.is_only_references)


def find_exact(
    catalog: Catalog, question: ParsedQuery, scope: SearchScope, viewer: Viewer, analyzer: Analyzer
) -> ExactMatches:
    """Look up a query's ids, links and file names."""
    named: dict[str, int] = {}
    for reference in question.references:
        named |= _referred_to(catalog, reference, scope)
    for id in question.ids:
        named |= _owners(catalog, id, scope)
    for name in question.file_names:
        named |= _files_named(catalog, name, question.typed, scope)
    if not question.file_names:
        named |= _files_meant(catalog, question.typed, scope)
    required = [id for id in question.ids if _is_an_id_here(catalog, id, viewer)]
    is_bare = question.references and not analyzer.terms(without_references(question.asked)).words
    return ExactMatches(named, required, bool(is_bare))


def id_query(id: str) -> str:
    """Return an FTS5 query for the prose that may hold an id, however it is punctuated."""
    parts = plain_words(id).split()
    split = " AND ".join(f'"{part}"*' if part.isalpha() else f'"{part}"' for part in _stems(id))
    return f'words: ("{"".join(parts)}" OR ({split}))'


def _stems(id: str) -> list[str]:
    """Return an id's numbers, and the starts of its words, whose ends a stemmer may have cut."""
    parts = _LETTERS_OR_DIGITS.findall(fold(id))
    return [part if part.isdigit() else part[:3] for part in parts]


def _referred_to(catalog: Catalog, reference: str, scope: SearchScope) -> dict[str, int]:
    """Return the documents that a link, or a number such as "#123", stands for."""
    rows = catalog.all(
        "SELECT documents.id, chunks.id FROM documents "
        "CROSS JOIN chunks ON chunks.document = documents.id "
        f"WHERE documents.id IN (SELECT value FROM json_each(?)) AND {scope.condition} "
        # Each document's last row counts: the first chunk with that very link, or else the first.
        "ORDER BY instr(anchors, ?) > 0, position DESC",
        *(json.dumps(ids_at(catalog, reference)), *scope.parameters, json.dumps(reference)),
    )
    return dict(rows)


def _owners(catalog: Catalog, id: str, scope: SearchScope) -> dict[str, int]:
    """Return the rows whose own id this is, or else the documents with it in their titles."""
    rows = catalog.all(
        "SELECT documents.id, chunks.id, title, kind, parent, text FROM keywords "
        "CROSS JOIN chunks ON chunks.id = keywords.rowid "
        "CROSS JOIN documents ON documents.id = chunks.document "
        f"WHERE keywords MATCH ? AND position = 0 AND {scope.condition} LIMIT ?",
        *(id_query(id), *scope.parameters, _MAX_MENTIONS),
    )
    columns = {row[4]: "" for row in rows if row[3] == "row"}
    columns = {database: _id_column(catalog, database) for database in columns}
    owners, titled = {}, {}
    for document, chunk, title, kind, parent, text in rows:
        cell = kind == "row" and re.search(rf"(?m)^{re.escape(columns[parent])}: (.+)", text)
        if cell and _LETTERS_OR_DIGITS.findall(fold(cell[1])) == _LETTERS_OR_DIGITS.findall(
            fold(id)
        ):
            owners[document] = chunk
        # A thread's title is only the start of its first message.
        elif kind not in ("thread", "conversation") and contains_phrase(plain_words(title), id):
            titled[document] = chunk
    return owners or titled


def _id_column(catalog: Catalog, database: str) -> str:
    """Return the column that holds the rows' own ids: the one with the most distinct ids."""
    rows = catalog.all(
        "SELECT json_extract(json, '$.properties') FROM documents "
        "JOIN contents ON document = id WHERE parent = ? AND kind = 'row' LIMIT ?",
        *(database, _MAX_ROWS),
    )
    ids: defaultdict[str, set[str]] = defaultdict(set)
    for cell in (cell for (cells,) in rows for cell in json.loads(cells or "[]")):
        if isinstance(value := cell.get("value"), str) and ids_in(value) == [value]:
            ids[cell["name"]].add(value)
    return max(ids, key=lambda name: len(ids[name]), default="")


def _files_named(catalog: Catalog, end: str, query: str, scope: SearchScope) -> dict[str, int]:
    """Return the files whose whole name is in the query. `end` is that name from its last space."""
    rows = catalog.all(
        "SELECT documents.id, chunks.id, title FROM documents "
        "CROSS JOIN chunks ON chunks.document = documents.id AND position = 0 "
        "WHERE kind = 'file' AND (documents.id LIKE '%' || ? OR title LIKE '%' || ?) "
        f"AND {scope.condition} LIMIT ?",
        *(end, end, *scope.parameters, _MAX_ROWS),
    )
    asked = fold(query)
    return {
        document: chunk
        for document, chunk, title in rows
        for name in map(fold, (re.split("[/:]", document)[-1], title))
        if name.endswith(fold(end)) and re.search(rf"(?<![\w.-]){re.escape(name)}", asked)
    }


def _files_meant(catalog: Catalog, query: str, scope: SearchScope) -> dict[str, int]:
    """Return the files whose name the query is, without its ending or in part.

    Part of a name counts only if it has several words that the file's title lacks, since other
    signals find a title, and if few files share it.
    """
    words = plain_words(query).split()
    if not 0 < len(words) <= _MAX_NAME_WORDS:
        return {}
    pattern = f"%{'%'.join(words)}%"
    rows = catalog.all(
        "SELECT documents.id, chunks.id, title FROM documents "
        "CROSS JOIN chunks ON chunks.document = documents.id AND position = 0 "
        "WHERE kind = 'file' AND (documents.id LIKE ? OR title LIKE ?) "
        f"AND {scope.condition} LIMIT ?",
        *(pattern, pattern, *scope.parameters, _MAX_MENTIONS),
    )
    asked, whole, partly = fold(query.strip()), {}, {}
    for document, chunk, title in rows:
        # A folder's file has its name in its id, and an attachment has it as its title.
        path = document.split(":", 2)[-1] if document.startswith("file:") else title
        name = fold(PurePosixPath(path).stem)
        in_title = contains_phrase(plain_words(title), query)
        if name == asked and not (in_title and " ".join(words) == asked):
            whole[document] = chunk
        elif len(words) > 1 and not in_title and contains_phrase(plain_words(name), query):
            partly[document] = chunk
    found = whole or partly
    return found if len(found) <= _MAX_NAMESAKES else {}


def _is_an_id_here(catalog: Catalog, id: str, viewer: Viewer) -> bool:
    """Whether the viewer's documents use ids of this family, as PAY-7 is of PAY-109's.

    Elsewhere it may be a mere word, such as COVID-19, for which a page can have another.
    """
    family = re.search(r"([a-z]+)[-_]?[\d.]+$", fold(id))
    if not family:
        return False
    visible, parameters = viewer.condition()
    rows = catalog.all(
        "SELECT chunks.header || ' ' || chunks.text FROM latin_words "
        "CROSS JOIN chunks ON chunks.id = latin_words.rowid "
        "CROSS JOIN documents ON documents.id = chunks.document "
        f"WHERE latin_words MATCH ? AND {visible} LIMIT ?",
        *(f'"{family[1]}"', *parameters, _MAX_MENTIONS),
    )
    pattern = re.compile(rf"(?<![A-Z]){family[1].upper()}[-_]?\d")
    return any(pattern.search(text) for (text,) in rows)
