"""What became of one page, message or file, for `inspect URL`."""

import json
from dataclasses import dataclass

from index.document import Document
from index.links import link_ids, parse_id
from index.reports.access import AccessRestriction, read_restrictions
from index.store.catalog import Catalog
from index.store.documents import find_document
from index.store.runs import Problem
from index.viewer import Viewer


@dataclass(frozen=True, slots=True)
class ChunkStatus:
    """One chunk's heading path, its first characters, and whether it has its vector."""

    header: str
    start: str
    embedded: bool


@dataclass(frozen=True, slots=True)
class DocumentStatus:
    """Whether one page, message or file is indexed and who may read it, or why it is missing."""

    document: Document | None
    indexed_at: str | None
    chunks: int
    deleted: bool
    forgotten: bool
    passages: tuple[ChunkStatus, ...]
    limits: tuple[AccessRestriction, ...]
    problems: tuple[Problem, ...]


def read_document_status(catalog: Catalog, link: str) -> DocumentStatus:
    """Return the status of what a link or id points to, whether or not it is indexed."""
    document = find_document(catalog, link, Viewer.operator())
    ids = [document.id] if document else list(link_ids(link))
    if link.startswith("file://") and not document:
        link = link.partition("#L")[0]
    # A problem with its channel may explain why a message is not indexed.
    channels = [] if document else [id.container_id for id in map(parse_id, ids) if id.channel]
    rows = catalog.all(
        "SELECT subject, outcome, reason, title, url, count FROM problems "
        "WHERE subject IN (SELECT value FROM json_each(?)) OR url = ?",
        *(json.dumps([*ids, *channels]), link),
    )
    indexed_at, chunks, deleted = catalog.one(
        "SELECT (SELECT indexed_at FROM documents WHERE id = ?1), "
        "(SELECT count(*) FROM chunks WHERE document = ?1), "
        "EXISTS (SELECT 1 FROM tombstones WHERE id = ?1)",
        ids[0],
    )
    passages = catalog.all(
        "SELECT header, substr(text, 1, 80), "
        "EXISTS (SELECT 1 FROM vectors WHERE hash = chunks.hash) "
        "FROM chunks WHERE document = ? ORDER BY position",
        ids[0],
    )
    sql = "SELECT 1 FROM forgotten WHERE id IN (SELECT value FROM json_each(?))"
    return DocumentStatus(
        document=document,
        indexed_at=indexed_at,
        chunks=chunks,
        deleted=bool(deleted),
        forgotten=bool(catalog.one(sql, json.dumps(ids))),
        passages=tuple(
            ChunkStatus(header, text, bool(embedded)) for header, text, embedded in passages
        ),
        limits=read_restrictions(catalog, document.id) if document else (),
        problems=tuple(Problem(*row) for row in rows),
    )
