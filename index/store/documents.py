"""Reading whole documents from the catalog, as a viewer may."""

from collections.abc import Iterator
from functools import cache

from pydantic import TypeAdapter

from index.document import Document
from index.filters import Filters
from index.links import link_ids
from index.store.catalog import Catalog
from index.viewer import Viewer

_SELECT = "SELECT json FROM documents JOIN contents ON contents.document = documents.id"


@cache
def _adapter() -> TypeAdapter[Document]:
    return TypeAdapter(Document)


def to_json(document: Document) -> str:
    return _adapter().dump_json(document, exclude_defaults=True, warnings="error").decode()


def from_json(text: str) -> Document:
    return _adapter().validate_json(text)


def read_document(catalog: Catalog, id: str, viewer: Viewer) -> Document | None:
    visible, parameters = viewer.condition()
    row = catalog.one(f"{_SELECT} WHERE documents.id = ? AND {visible}", id, *parameters)
    return from_json(row[0]) if row else None


def find_document(catalog: Catalog, link: str, viewer: Viewer) -> Document | None:
    """The document with this id, or the one that holds what this link points to."""
    for id in (link.strip(), *link_ids(link)):
        holders = catalog.all("SELECT document FROM links WHERE link = ? ORDER BY document", id)
        for candidate in (id, *(row[0] for row in holders)):
            if document := read_document(catalog, candidate, viewer):
                return document
    return None


def newest_documents(
    catalog: Catalog, viewer: Viewer, filters: Filters, count: int
) -> list[Document]:
    condition, parameters = filters.condition(viewer)
    sql = f"SELECT id FROM documents WHERE {condition} ORDER BY last_edited_time DESC, id LIMIT ?"
    found = (read_document(catalog, id, viewer) for (id,) in catalog.all(sql, *parameters, count))
    return [document for document in found if document]


def read_documents(catalog: Catalog, viewer: Viewer, filters: Filters) -> Iterator[Document]:
    condition, parameters = filters.condition(viewer)
    for (text,) in catalog.each(f"{_SELECT} WHERE {condition} ORDER BY documents.id", *parameters):
        yield from_json(text)
