"""Writing marks and verified answers, and keeping the answers' documents up to date."""

import json
import re
import sqlite3
from collections.abc import Callable, Collection, Sequence
from dataclasses import astuple

from index.curation.marks import Mark, read_marks
from index.curation.vectors import cached_vectors, text_hash
from index.curation.verified import VerifiedAnswer, fingerprint_of, read_answers, why_stale
from index.links import VERIFIED_SOURCE
from index.store.catalog import Catalog
from index.store.documents import find_document
from index.store.index import Index
from index.store.vectors import pack_vector
from index.viewer import Viewer
from index.write.writer import DocumentWriter

_IN_LIST = "IN (SELECT value FROM json_each(?1))"
# Sentences embedded and saved at a time.
_EMBED_BATCH = 64


def add_mark(catalog: Catalog, mark: Mark) -> None:
    """Store a mark. A document can be pinned for many questions, but has no two other marks."""
    with catalog.transaction() as db:
        sql = "DELETE FROM marks WHERE document = ? AND NOT (mark = 'pin' AND ? <> 'demote')"
        db.execute(sql, (mark.document, mark.mark))
        db.execute("INSERT OR REPLACE INTO marks VALUES (?, ?, ?, ?, ?, ?, ?, ?)", astuple(mark))


def delete_marks(catalog: Catalog, document: str) -> int:
    """Delete a document's marks, and return how many it had."""
    with catalog.transaction() as db:
        return db.execute("DELETE FROM marks WHERE document = ?", (document,)).rowcount


def store_answer(catalog: Catalog, answer: VerifiedAnswer) -> None:
    """Add or replace a verified answer. It is served once `refresh_curation` has run."""
    id, owner, where = answer.document_id, answer.owner, answer.conversation
    row = (id, answer.question, answer.answer, owner.name, owner.id, answer.verified_at)
    with catalog.transaction() as db:
        _delete_answers(db, [id])
        db.execute(
            "INSERT INTO verified_answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*row, *astuple(where), "\n".join(answer.also)),
        )
        db.executemany(
            "INSERT INTO verified_sources VALUES (?, ?, ?, ?, ?, ?)",
            [
                (id, number, s.document, s.url, " ".join(sorted(s.digests)), s.fingerprint)
                for number, s in enumerate(answer.sources)
            ],
        )


def delete_answer(catalog: Catalog, document_id: str) -> None:
    with catalog.transaction() as db:
        _delete_answers(db, [document_id])


def refresh_curation(index: Index) -> list[VerifiedAnswer]:
    """Index each current answer and withdraw each stale one. Return those just withdrawn.

    Call it after any change to documents, marks or answers.
    """
    catalog, writer, withdrawn = index.catalog, DocumentWriter(index), []
    _follow_links(catalog)
    answers = read_answers(catalog, Viewer.operator())
    for answer in answers:
        # Read before the check, so that a version which comes in between is checked next time.
        seen = {source: fingerprint_of(catalog, source.document) for source in answer.sources}
        if why_stale(catalog, answer):
            is_indexed = fingerprint_of(catalog, answer.document_id)
            if is_indexed and writer.remove(answer.document_id, VERIFIED_SOURCE, live=False):
                withdrawn.append(answer)
            continue
        # The numbers of its citations would mean other sources in an answer that quotes it.
        writer.put(answer.document(re.sub(r" ?(?<!\w)(?:\[\d+\])+", "", answer.answer)), live=False)
        for source, fingerprint in seen.items():
            if fingerprint != source.fingerprint:
                with catalog.transaction() as db:
                    db.execute(
                        "UPDATE verified_sources SET fingerprint = ? "
                        "WHERE answer = ? AND document = ? AND fingerprint = ?",
                        (fingerprint, answer.document_id, source.document, source.fingerprint),
                    )
    if answers:
        # Another process may have removed an answer while this one was indexing it.
        with catalog.transaction() as db:
            db.execute(
                "DELETE FROM documents WHERE source = ? "
                "AND id NOT IN (SELECT id FROM verified_answers)",
                (VERIFIED_SOURCE,),
            )
    pins = (mark.target for mark in read_marks(catalog) if mark.mark == "pin")
    cache_vectors(index, [*pins, *(text for answer in answers for text in answer.wordings)])
    return withdrawn


def cache_vectors(
    index: Index, texts: Sequence[str], advance: Callable[[int, int], None] = lambda done, of: None
) -> None:
    """Embed the questions or sentences that the cache lacks. `advance` is told the progress."""
    missing = sorted(set(texts) - cached_vectors(index, texts).keys()) if texts else []
    for start in range(0, len(missing), _EMBED_BATCH):
        embedder = index.embedder
        rows = [
            (text_hash(text), embedder.name, pack_vector(embedder.embed_query(text)))
            for text in missing[start : start + _EMBED_BATCH]
        ]
        with index.catalog.transaction() as db:
            if not start:
                db.execute("DELETE FROM sentence_vectors WHERE model <> ?", (embedder.name,))
            db.executemany("INSERT OR REPLACE INTO sentence_vectors VALUES (?, ?, ?)", rows)
        advance(start + len(rows), len(missing))


def answers_resting_on(db: sqlite3.Connection, ids: Collection[str]) -> list[str]:
    """Return the document ids of the verified answers that have one of these as a source."""
    sql = f"SELECT DISTINCT answer FROM verified_sources WHERE document {_IN_LIST}"
    return [id for (id,) in db.execute(sql, (json.dumps(list(ids)),))]


def forget_curation(db: sqlite3.Connection, ids: Collection[str]) -> None:
    """Delete the marks on these documents, and the verified answers, which may quote them."""
    _delete_answers(db, [*ids, *answers_resting_on(db, ids)])
    sql = f"DELETE FROM marks WHERE document {_IN_LIST} OR target {_IN_LIST}"
    db.execute(sql, (json.dumps(list(ids)),))
    db.execute("DELETE FROM sentence_vectors")


def _delete_answers(db: sqlite3.Connection, ids: Collection[str]) -> None:
    listed = json.dumps(list(ids))
    db.execute(f"DELETE FROM verified_answers WHERE id {_IN_LIST}", (listed,))
    db.execute(f"DELETE FROM documents WHERE id {_IN_LIST} AND kind = 'answer'", (listed,))


def _follow_links(catalog: Catalog) -> None:
    """Point marks and answers at a document's new id, as after its source has been renamed."""
    for table, id, url in (
        ("marks", "document", "url"),
        ("marks", "target", "target_url"),
        ("verified_sources", "document", "url"),
    ):
        for old, link in catalog.all(
            f"SELECT DISTINCT {id}, {url} FROM {table} AS own WHERE {url} <> '' "
            f"AND NOT EXISTS (SELECT 1 FROM documents WHERE id = own.{id})"
        ):
            if document := find_document(catalog, link, Viewer.operator()):
                with catalog.transaction() as db:
                    sql = f"UPDATE OR REPLACE {table} SET {id} = ? WHERE {id} = ?"
                    db.execute(sql, (document.id, old))
