"""Reading documents from the catalog, whole or as a list."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from pydantic import TypeAdapter

from index.document import Document, Kind
from index.filters import Filters
from index.links import VERIFIED_SOURCE, is_number, link_ids
from index.store.catalog import Catalog
from index.store.sqlite_file import LAST_CHARACTER
from index.viewer import Viewer

_SELECT = "SELECT json FROM documents JOIN contents ON contents.document = documents.id"


@dataclass(frozen=True, slots=True)
class IndexedDocument:
    """A document's id, source, parent and kind, without its text."""

    id: str
    source: str
    parent: str | None
    kind: Kind


class DocumentVersion(NamedTuple):
    """A hash of a document's content, with the title and link to show in a report."""

    fingerprint: str
    title: str
    url: str


@cache
def _adapter() -> TypeAdapter[Document]:
    return TypeAdapter(Document)


def to_json(document: Document) -> str:
    """Serialise a document as the catalog stores it, leaving out fields with default values."""
    return _adapter().dump_json(document, exclude_defaults=True, warnings="error").decode()


def from_json(text: str) -> Document:
    return _adapter().validate_json(text)


def read_document(catalog: Catalog, id: str, viewer: Viewer) -> Document | None:
    """Return the document with this id, or None if it is missing or the viewer may not read it."""
    visible, parameters = viewer.condition()
    row = catalog.one(f"{_SELECT} WHERE documents.id = ? AND {visible}", id, *parameters)
    return from_json(row[0]) if row else None


def find_document(catalog: Catalog, link: str, viewer: Viewer) -> Document | None:
    """Return the readable document with this id, or the one that contains this link's target.

    A number such as "#123" finds nothing if several repositories have it.
    """
    found = find_documents(catalog, link, viewer)
    first = next(found, None)
    return None if is_number(link) and next(found, None) else first


def find_documents(catalog: Catalog, link: str, viewer: Viewer) -> Iterator[Document]:
    """Yield every readable document that an id, a link or an alias stands for, the best first."""
    return filter(None, (read_document(catalog, id, viewer) for id in ids_at(catalog, link)))


def ids_at(catalog: Catalog, link: str) -> list[str]:
    """Return the ids that a link may stand for, whether or not they are indexed or readable."""
    ids = []
    for id in (link.strip(), *link_ids(link)):
        holders = catalog.all("SELECT document FROM links WHERE link = ? ORDER BY document", id)
        ids += [id, *(holder for (holder,) in holders)]
    return list(dict.fromkeys(ids))


def newest_documents(
    catalog: Catalog, viewer: Viewer, filters: Filters, count: int
) -> list[Document]:
    """Return the `count` matching documents that were edited last, the newest first."""
    condition, parameters = filters.condition(viewer)
    sql = f"SELECT id FROM documents WHERE {condition} ORDER BY last_edited_time DESC, id LIMIT ?"
    found = (read_document(catalog, id, viewer) for (id,) in catalog.all(sql, *parameters, count))
    return [document for document in found if document]


def read_documents(catalog: Catalog, viewer: Viewer, filters: Filters) -> Iterator[Document]:
    """Yield the matching documents that the viewer may read, in the order of their ids."""
    condition, parameters = filters.condition(viewer)
    for (text,) in catalog.each(f"{_SELECT} WHERE {condition} ORDER BY documents.id", *parameters):
        yield from_json(text)


def document_ids(catalog: Catalog, viewer: Viewer, prefix: str = "") -> list[str]:
    """Return the readable ids that start with `prefix`, in order."""
    visible, parameters = viewer.condition()
    sql = f"SELECT id FROM documents WHERE id BETWEEN ? AND ? AND {visible} ORDER BY id"
    return [id for (id,) in catalog.all(sql, prefix, prefix + LAST_CHARACTER, *parameters)]


def source_names(catalog: Catalog) -> list[str]:
    """Return the sources that have documents, whether or not the settings still name them."""
    rows = catalog.all("SELECT DISTINCT source FROM documents")
    return [name for (name,) in rows if name != VERIFIED_SOURCE]


def ids_of_source(catalog: Catalog, source: str) -> set[str]:
    return {id for (id,) in catalog.each("SELECT id FROM documents WHERE source = ?", source)}


def source_of(catalog: Catalog, id: str) -> str | None:
    """Return the name of the source that holds a document, if it is indexed."""
    row = catalog.one("SELECT source FROM documents WHERE id = ?", id)
    return str(row[0]) if row else None


def kind_of_document(catalog: Catalog, id: str) -> Kind | None:
    """Return a document's kind, if it is indexed."""
    row = catalog.one("SELECT kind FROM documents WHERE id = ?", id)
    return row[0] if row else None


def ids_below(catalog: Catalog, id: str) -> set[str]:
    """Return the ids of the documents anywhere below a Notion page."""
    return {own for (own,) in catalog.all("SELECT document FROM ancestors WHERE ancestor = ?", id)}


def list_by_prefix(catalog: Catalog, prefix: str) -> list[IndexedDocument]:
    """List the documents of every source whose ids start with `prefix`."""
    return _list_where(catalog, "id BETWEEN ? AND ?", prefix, prefix + LAST_CHARACTER)


def list_children(catalog: Catalog, parent: str) -> list[IndexedDocument]:
    """List the documents of every source whose parent has the id `parent`."""
    return _list_where(catalog, "parent = ?", parent)


def read_versions(catalog: Catalog) -> dict[str, DocumentVersion]:
    """Return the version of every document that a source gave, by its id."""
    sql = "SELECT id, fingerprint, title, url FROM documents WHERE source <> ?"
    rows = catalog.each(sql, VERIFIED_SOURCE)
    return {id: DocumentVersion(*version) for id, *version in rows}


def read_forgotten(catalog: Catalog) -> dict[str, bool]:
    """Return each id that `forget` keeps out of the index, and whether its subpages go with it."""
    return {id: bool(whole) for id, whole in catalog.all("SELECT id, subpages FROM forgotten")}


def _list_where(catalog: Catalog, condition: str, *parameters: str) -> list[IndexedDocument]:
    sql = f"SELECT id, source, parent, kind FROM documents WHERE {condition} ORDER BY id"
    return [IndexedDocument(*row) for row in catalog.all(sql, *parameters)]
