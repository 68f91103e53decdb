"""Writing documents to the catalog, each in one transaction with its chunks and keywords."""

import hashlib
import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Literal

from index.document import Document, timestamp
from index.links import link_ids, parse_id
from index.store.documents import document_ids, from_json, to_json
from index.store.index import Index
from index.text.chunking import Chunk, chunk_document
from index.text.code_terms import code_terms
from index.viewer import Viewer
from index.write.holdings import add_holdings

# "outranked": another source holds a live or newer copy, or a live source saw it deleted.
Outcome = Literal["added", "updated", "unchanged", "outranked", "forgotten"]

# The target of a link to Notion, which is left out of the keywords.
_NOTION_LINK = re.compile(r"\(https://(?:www\.notion\.so|app\.notion\.com)/[^\s)]*\)")
# Returns exactly one row: whether the id is forgotten, whether it has a tombstone, and four columns
# of the stored copy, which are null if there is none.
_STORED_STATE = """
    SELECT EXISTS (SELECT 1 FROM forgotten WHERE id IN (?1, ?2)
               OR (id IN (SELECT value FROM json_each(?3)) AND subpages)),
           EXISTS (SELECT 1 FROM tombstones WHERE id = ?1),
           source, live, last_edited_time, fingerprint
    FROM (SELECT 1) LEFT JOIN documents ON documents.id = ?1
"""


class DocumentWriter:
    """Adds, updates and removes documents in the catalog, and queues their chunks for Chroma.

    A `live` argument says whether the source reads the service itself rather than an export.
    """

    def __init__(self, index: Index) -> None:
        self._index = index
        self._catalog = index.catalog

    def put(self, document: Document, live: bool) -> Outcome:
        """Store a document, unless it is unchanged, forgotten or outranked. Return the outcome."""
        fingerprint = _fingerprint(document)
        # An attachment is forgotten with its page, and a row with its database.
        owner = document.parent if document.kind in ("file", "row") else None
        ids = (document.id, owner, json.dumps(document.above))
        outcome = _decide_outcome(
            self._catalog.one(_STORED_STATE, *ids), document, live, fingerprint
        )
        if outcome == "outranked":
            with self._catalog.transaction() as db:
                _hold(db, document)
        if outcome not in ("added", "updated"):
            return outcome
        # Chunking is slow, so do it outside the transaction. Then decide again inside it, since
        # another writer may have changed the document meanwhile.
        rows = self._chunk_rows(document)
        with self._catalog.transaction() as db:
            stored = db.execute(_STORED_STATE, ids).fetchone()
            outcome = _decide_outcome(stored, document, live, fingerprint)
            if outcome in ("added", "updated"):
                _store_document(db, document, live, fingerprint)
                _store_chunks(db, document.id, rows)
            if outcome != "forgotten":
                _hold(db, document)
        return outcome

    def remove(self, id: str, source: str, live: bool) -> bool:
        """Delete a source's document, and return whether there was one.

        A live source also deletes an export's copy, and leaves a tombstone so that no export can
        bring the document back.
        """
        return self._apply_removal("DELETE FROM documents", id, source, live)

    def withhold(self, id: str, source: str, live: bool) -> None:
        """Like `remove`, but only hide the document until it is removed or put again.

        It is hidden from every viewer except the operator.
        """
        # Nobody is in this audience. The empty fingerprint makes the next `put` an update.
        hide = "UPDATE documents SET audience = 'withheld:' || ?2, fingerprint = ''"
        self._apply_removal(hide, id, source, live)

    def withheld(self, source: str) -> list[str]:
        """Return the ids of the documents that a source has withheld."""
        sql = "SELECT id FROM documents WHERE audience = ?"
        return [id for (id,) in self._catalog.all(sql, f"withheld:{source}")]

    def set_audience(self, key: str, members: Iterable[str]) -> None:
        """Replace the members of an audience, such as those of a private channel."""
        with self._catalog.transaction() as db:
            db.execute("DELETE FROM members WHERE audience = ?", (key,))
            db.executemany("INSERT INTO members VALUES (?, ?)", [(key, m) for m in set(members)])

    def rechunk(self, ids: Iterable[str] | None = None) -> None:
        """Chunk these documents again, or all of them, as a new tokenizer or limit requires."""
        for id in document_ids(self._catalog, Viewer.operator()) if ids is None else ids:
            sql = "SELECT json FROM contents WHERE document = ?"
            if stored := self._catalog.one(sql, id):
                rows = self._chunk_rows(from_json(stored[0]))
                with self._catalog.transaction() as db:
                    # Skip a document that changed while it was being chunked.
                    if db.execute(sql, (id,)).fetchone() == stored:
                        _store_chunks(db, id, rows)

    def _apply_removal(self, statement: str, id: str, source: str, live: bool) -> bool:
        """Run a DELETE or UPDATE on a document that `source` may remove. True if one matched."""
        with self._catalog.transaction() as db:
            if live:
                db.execute("INSERT OR REPLACE INTO tombstones VALUES (?, ?)", (id, source))
            sql = f"{statement} WHERE id = ?1 AND (source = ?2 OR live < ?3)"
            return db.execute(sql, (id, source, live)).rowcount > 0

    def _chunk_rows(self, document: Document) -> list["_Row"]:
        """Chunk a document, and return each chunk with its words and grams."""
        rows = []
        for chunk in chunk_document(document, self._index.embedder):
            # The header has only the last part of the path. Keywords have no token limit, so they
            # include the rest.
            text = _NOTION_LINK.sub("", "\n".join((*document.path[:-1], chunk.header, chunk.text)))
            analyzer = self._index.analyzer
            is_code = document.kind == "code"
            terms = code_terms(analyzer, text, chunk.defines) if is_code else analyzer.terms(text)
            rows.append((chunk, terms.words, terms.grams))
        return rows


_Row = tuple[Chunk, tuple[str, ...], tuple[str, ...]]


def _fingerprint(document: Document) -> str:
    """Return a hash that changes when the document does, whichever source it came from."""
    # Ignore a time that is only the export's, or each new export would change every page.
    if not document.edit_time_known:
        document = replace(document, last_edited_time=datetime.fromtimestamp(0, UTC))
    return hashlib.sha256(to_json(replace(document, source="")).encode()).hexdigest()[:32]


def _decide_outcome(stored: Any, document: Document, live: bool, fingerprint: str) -> Outcome:
    """Return what `put` should do with a document, given its row from `_STORED_STATE`."""
    forgotten, has_tombstone, source, stored_live, edited, stored_fingerprint = stored
    if forgotten:
        return "forgotten"
    if has_tombstone and not live:
        return "outranked"
    if source is None:
        return "added"
    if source == document.source:
        return "unchanged" if fingerprint == stored_fingerprint else "updated"
    # A live source wins over an export. Between two of the same sort, the later edit wins.
    wins = (live, timestamp(document.last_edited_time)) > (bool(stored_live), edited)
    return "added" if wins else "outranked"


def _links_of(document: Document) -> set[str]:
    """Return the ids that the links to a document and its parts stand for, except its own."""
    urls = {document.url, *(section.url for section in document.sections)} - {""}
    return {link for url in urls for link in link_ids(url)} - {document.id}


def _hold(db: sqlite3.Connection, document: Document) -> None:
    """Record that a document's source has given it."""
    # Every export lists every person, so a limited one would otherwise hide all profiles for good.
    if document.kind != "person":
        add_holdings(db, document.source, {document.id, *_links_of(document)}, document.id)


def _store_document(
    db: sqlite3.Connection, document: Document, live: bool, fingerprint: str
) -> None:
    """Write a document's row, content, links, ancestors and authors, and clear its tombstone."""
    id = document.id
    in_channel = parse_id(id).channel and document.path
    edited, is_dated = timestamp(document.last_edited_time), document.edit_time_known
    columns = {
        "id": id,
        "source": document.source,
        "live": live,
        "kind": document.kind,
        "title": document.title,
        "url": document.url,
        "parent": document.parent,
        "channel": document.path[0].lstrip("#").lower() if in_channel else None,
        "audience": document.audience,
        "last_edited_time": edited,
        "part": document.part,
        "first_day": f"{document.created_time or edited}"[:10] if is_dated else None,
        "last_day": edited[:10] if is_dated else None,
        "fingerprint": fingerprint,
        "indexed_at": timestamp(datetime.now(UTC)),
    }
    db.execute(
        f"INSERT INTO documents (added_at, {', '.join(columns)}) "
        f"VALUES (:indexed_at, :{', :'.join(columns)}) "
        f"ON CONFLICT DO UPDATE SET {', '.join(f'{c} = :{c}' for c in columns if c != 'id')}",
        columns,
    )
    db.execute("INSERT OR REPLACE INTO contents VALUES (?, ?)", (id, to_json(document)))
    db.execute("DELETE FROM tombstones WHERE id = ?", (id,))
    db.execute("DELETE FROM links WHERE document = ?", (id,))
    links = {*_links_of(document), *document.aliases}
    db.executemany("INSERT INTO links VALUES (?, ?)", [(link, id) for link in links])
    is_in_tree = parse_id(id).service == "notion"
    ancestors = {id, document.parent or id, *document.above} if is_in_tree else set()
    db.execute("DELETE FROM ancestors WHERE document = ?", (id,))
    db.executemany("INSERT INTO ancestors VALUES (?, ?)", [(id, above) for above in ancestors])
    people = {*document.authors, *(s.author for s in document.sections if s.author)}
    db.execute("DELETE FROM authors WHERE document = ?", (id,))
    db.executemany("INSERT INTO authors VALUES (?, ?, ?)", [(id, p.id, p.name) for p in people])


def _store_chunks(db: sqlite3.Connection, id: str, rows: list[_Row]) -> None:
    """Replace a document's chunks and their keywords, and queue the chunks for Chroma."""
    # An unchanged chunk keeps its id, so that Chroma updates it in place.
    old: defaultdict[str, list[int]] = defaultdict(list)
    for chunk_id, hash in db.execute("SELECT id, hash FROM chunks WHERE document = ?", (id,)):
        old[hash].append(chunk_id)
    (is_code,) = db.execute("SELECT kind = 'code' FROM documents WHERE id = ?", (id,)).fetchone()
    kept = [old[chunk.hash].pop() if old[chunk.hash] else None for chunk, _, _ in rows]
    db.execute("DELETE FROM chunks WHERE document = ?", (id,))
    db.execute("UPDATE documents SET chunk_count = ? WHERE id = ?", (len(rows), id))
    for position, (chunk_id, (chunk, words, grams)) in enumerate(zip(kept, rows, strict=True)):
        anchors = json.dumps(chunk.anchors, ensure_ascii=False)
        values = (chunk.hash, len(words), len(grams), chunk.header, anchors, chunk.text)
        row = db.execute(
            "INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (chunk_id, id, position, *values, is_code),
        ).lastrowid
        db.execute(
            "INSERT INTO keywords (rowid, words, grams) VALUES (?, ?, ?)",
            (row, " ".join(words), " ".join(grams)),
        )
        # A chunk that kept its id is queued already, by the trigger on its old row's deletion.
        if chunk_id is None:
            db.execute("INSERT INTO outbox (chunk) VALUES (?)", (row,))
