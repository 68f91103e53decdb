"""What a page shows around hits and filters, and a `Hit` does not hold: authors and chunks."""

from index.document import Person
from index.store.catalog import Catalog
from index.viewer import Viewer


def all_authors(catalog: Catalog, viewer: Viewer) -> list[Person]:
    """Return the authors of all that the viewer may read, those with the most documents first."""
    visible, parameters = viewer.condition()
    rows = catalog.all(
        "SELECT name, authors.id FROM authors JOIN documents ON documents.id = document "
        f"WHERE name <> '' AND kind <> 'person' AND {visible} "
        "GROUP BY authors.id, name ORDER BY count(*) DESC, name",
        *parameters,
    )
    return [Person(*row) for row in rows]


def author_names(catalog: Catalog, viewer: Viewer, document: str) -> list[str]:
    """Return a readable document's authors, in its own order."""
    visible, parameters = viewer.condition()
    rows = catalog.all(
        "SELECT json_extract(author.value, '$.name') FROM documents "
        "JOIN contents ON document = documents.id, json_each(contents.json, '$.authors') AS author "
        f"WHERE documents.id = ? AND {visible}",
        *(document, *parameters),
    )
    return list(dict.fromkeys(name for (name,) in rows if name))


def chunk_texts(catalog: Catalog, viewer: Viewer, document: str) -> list[str]:
    """Return the text of each chunk of a readable document, in order."""
    visible, parameters = viewer.condition()
    rows = catalog.all(
        "SELECT text FROM chunks JOIN documents ON documents.id = document "
        f"WHERE document = ? AND {visible} ORDER BY position",
        *(document, *parameters),
    )
    return [text for (text,) in rows]
