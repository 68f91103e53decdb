"""What the index holds of each source, and what it had to leave out."""

import json
from dataclasses import dataclass
from typing import Literal

from index.document import Document
from index.links import link_ids
from index.reports.access import AccessRestriction, read_restrictions
from index.store.catalog import Catalog
from index.store.documents import find_document
from index.viewer import Viewer

LAST_SUCCESS = "SELECT max(finished) FROM runs WHERE source = ?1 AND outcome = 'done'"


@dataclass(frozen=True, slots=True)
class Problem:
    """Something skipped for a known reason, or that failed. An empty subject is the source."""

    subject: str
    outcome: Literal["skipped", "failed"]
    reason: str
    title: str = ""
    url: str = ""
    count: int = 1


@dataclass(frozen=True, slots=True)
class Coverage:
    name: str
    kind: str
    documents: int
    chunks: int
    skipped: int
    failed: int
    # When a sync last read the source to its end, if only with some items failing.
    last_success: str | None
    # Chunks that only keywords can find until the next sync has embedded them.
    unembedded: int

    @property
    def found(self) -> int:
        return self.documents + self.skipped + self.failed


@dataclass(frozen=True, slots=True)
class DocumentStatus:
    """What became of one page or message."""

    document: Document | None
    indexed_at: str | None
    chunks: int
    deleted: bool
    forgotten: bool
    # Each chunk's heading path, how it begins, and whether it has its vector.
    passages: tuple[tuple[str, str, bool], ...]
    limits: tuple[AccessRestriction, ...]
    problems: tuple[Problem, ...]


def read_document_status(catalog: Catalog, link: str) -> DocumentStatus:
    document = find_document(catalog, link, Viewer.operator())
    ids = [document.id] if document else list(link_ids(link))
    if link.startswith("file://") and not document:
        link = link.partition("#L")[0]
    # A message that is not indexed may be explained by its channel.
    channels = [] if document else [i.rpartition(":")[0] for i in ids if i.startswith("slack:")]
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
        passages=tuple((header, text, bool(embedded)) for header, text, embedded in passages),
        limits=read_restrictions(catalog, document.id) if document else (),
        problems=tuple(Problem(*row) for row in rows),
    )


def read_problems(catalog: Catalog, source: str) -> list[Problem]:
    rows = catalog.all(
        "SELECT subject, outcome, reason, title, url, count FROM problems "
        "WHERE source = ? ORDER BY outcome, rowid",
        source,
    )
    return [Problem(*row) for row in rows]


def read_coverage(catalog: Catalog, name: str, kind: str) -> Coverage:
    chunks = (
        "SELECT count(*) FROM documents JOIN chunks ON document = documents.id WHERE source = ?1"
    )
    problems = "SELECT coalesce(sum(count), 0) FROM problems WHERE source = ?1 AND outcome ="
    row = catalog.one(
        f"""SELECT (SELECT count(*) FROM documents WHERE source = ?1), ({chunks}),
                   ({problems} 'skipped'), ({problems} 'failed'),
                   ({LAST_SUCCESS}),
                   ({chunks} AND NOT EXISTS (SELECT 1 FROM vectors WHERE hash = chunks.hash))""",
        name,
    )
    return Coverage(name, kind, *row)
