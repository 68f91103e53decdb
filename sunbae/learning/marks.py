"""Pinning, demoting and superseding documents."""

from dataclasses import replace
from datetime import UTC, datetime

from index.curation.marks import Mark, MarkKind, read_marks, read_search_marks
from index.document import Document, timestamp
from index.errors import UsageError
from index.links import link_ids
from index.store.documents import find_document
from index.write.curation import add_mark, delete_marks
from sunbae.learning.curators import Curator
from sunbae.learning.texts import clean_question
from sunbae.services import Services
from sunbae.syncing import review_curation


def pin(
    services: Services, curator: Curator, link: str, question: str, is_private: bool = False
) -> Mark:
    """Put a document first for questions like this one, which `is_private` hides from curators."""
    document = curator.document(services.index.catalog, link)
    if document.id in read_search_marks(services.index.catalog).successors:
        raise UsageError(f"“{document.title}” is superseded; pin its successor, or clear it first.")
    question = clean_question(services, question)
    return _add(services, curator, document, "pin", question, is_private=is_private)


def demote(services: Services, curator: Curator, link: str) -> Mark:
    """Rank a document below its rivals."""
    return _add(services, curator, curator.document(services.index.catalog, link), "demote")


def supersede(services: Services, curator: Curator, old_link: str, new_link: str) -> Mark:
    """Serve the new document in place of the old one."""
    catalog = services.index.catalog
    old, new = curator.document(catalog, old_link), curator.document(catalog, new_link)
    if old.id == new.id:
        raise UsageError("A document cannot supersede itself; give the links of two documents.")
    if old.id in read_search_marks(catalog).successors_of(new.id):
        raise UsageError(f"“{old.title}” has superseded “{new.title}”; clear that mark first.")
    return _add(services, curator, old, "supersede", new.id, new.url)


def clear(services: Services, curator: Curator, link: str) -> int:
    """Remove a document's marks, and return how many it had. The operator's may be gone."""
    catalog = services.index.catalog
    marks = read_marks(catalog) if curator.viewer.holds_files else []
    gone = [m.document for m in marks if link == m.url or m.document in (link, *link_ids(link))]
    is_gone = gone and not find_document(catalog, link, curator.viewer)
    count = delete_marks(catalog, gone[0] if is_gone else curator.document(catalog, link).id)
    review_curation(services.index)
    return count


def list_marks(services: Services, curator: Curator) -> list[Mark]:
    """Return the marks on documents that the curator may read. The operator gets all."""
    view, marks = services.view(curator.viewer), read_marks(services.index.catalog)
    if curator.viewer.holds_files:
        return marks
    return [
        replace(mark, target="") if mark.is_private else mark
        for mark in marks
        if view.can_read([mark.document, *([mark.target] if mark.mark == "supersede" else ())])
    ]


def _add(
    services: Services,
    curator: Curator,
    document: Document,
    kind: MarkKind,
    target: str = "",
    target_url: str = "",
    is_private: bool = False,
) -> Mark:
    by, now = curator.person.name, timestamp(datetime.now(UTC))
    mark = Mark(document.id, kind, target, document.url, target_url, by, now, is_private)
    add_mark(services.index.catalog, mark)
    review_curation(services.index)
    return mark
