"""Who may mark documents and verify answers."""

from dataclasses import dataclass
from pathlib import Path

from index.curation.verified import OPERATOR
from index.document import Document, Person
from index.errors import UsageError
from index.links import person_id
from index.store.catalog import Catalog
from index.store.documents import find_document, read_document
from index.viewer import Viewer
from index.write.access_rules import members_of, read_curators
from sunbae.services import Services


@dataclass(frozen=True, slots=True)
class Curator:
    """Someone whose right to curate has been checked, with what they may read."""

    person: Person
    viewer: Viewer

    @classmethod
    def operator(cls, catalog: Catalog, by: str | None = None) -> "Curator":
        """Return the operator. `by` is the name or Slack user id to sign with."""
        by = " ".join((by or "").split()) or OPERATOR.name
        return cls(slack_person(catalog, by) or Person(by), Viewer.operator())

    def document(self, catalog: Catalog, link: str) -> Document:
        """Return the readable document at a link or, for the operator, at a file's path."""
        document = find_document(catalog, link, self.viewer)
        if document is None and self.viewer.holds_files:
            document = find_document(catalog, Path(link).resolve().as_uri(), self.viewer)
        if document is None or document.kind == "person":
            raise UsageError(f"Nothing in the index has the link {link}; take one from a search.")
        return document


def find_curator(services: Services, user: str | None) -> Curator | None:
    """Return the curator with this Slack user id, or None if `[bot] curators` lacks them."""
    catalog = services.index.catalog
    readers = filter(None, read_curators(catalog).values())
    if not user or not any(r == user or user in members_of(catalog, r) for r in readers):
        return None
    return Curator(slack_person(catalog, user) or Person(user, user), Viewer(user))


def slack_person(catalog: Catalog, user: str) -> Person | None:
    """Return the name and id of a Slack user whom the index knows."""
    profile = read_document(catalog, person_id(user), Viewer.operator())
    return Person(profile.title, user) if profile else None
