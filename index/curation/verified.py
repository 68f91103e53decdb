"""Verified answers as the catalog holds them, and whether each still stands."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from index.curation.sentences import Sentence, sentences_of
from index.document import Document, Person, Section
from index.links import VERIFIED_SOURCE, parse_id
from index.store.catalog import Catalog
from index.store.documents import read_document
from index.viewer import Viewer

# An answer with no source goes stale this long after it was verified.
LIFETIME = timedelta(days=183)

# Who signs what is done on the command line, unless another name is given.
OPERATOR = Person("operator")

StaleReason = Literal["changed", "removed", "superseded", "expired"]


@dataclass(frozen=True, slots=True)
class VerifiedSource:
    """A document that an answer rests on."""

    document: str
    url: str
    # The digests of its supporting sentences.
    digests: frozenset[str]
    # The fingerprint of the latest version that is known to have them all.
    fingerprint: str = ""

    def sentences_in(self, document: Document) -> list[Sentence]:
        """Return the supporting sentences that the document has now."""
        own = (sentence for sentence in sentences_of(document) if sentence.digest in self.digests)
        return list({sentence.digest: sentence for sentence in own}.values())


@dataclass(frozen=True, slots=True)
class Conversation:
    """Where an answer came from, which limits who may read it."""

    # A channel's id, or for a direct message its person's. None limits nobody.
    id: str | None = None
    is_private: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class VerifiedAnswer:
    """A question with the answer that a curator vouches for."""

    document_id: str
    question: str
    # Markdown, in which [1] stands for the first of `sources`.
    answer: str
    owner: Person
    verified_at: str
    conversation: Conversation
    sources: tuple[VerifiedSource, ...]
    # The question in other words, or in the other language.
    also: tuple[str, ...] = ()

    @property
    def wordings(self) -> tuple[str, ...]:
        return self.question, *self.also

    @property
    def id(self) -> str:
        """The id that users see."""
        return parse_id(self.document_id).container

    def document(self, text: str) -> Document:
        """Return the document by which search finds it, with `text` as its body."""
        return Document(
            id=self.document_id,
            source=VERIFIED_SOURCE,
            kind="answer",
            title=self.question,
            url=self.document_id,
            last_edited_time=datetime.fromisoformat(self.verified_at),
            sections=(Section(text),),
            path=("Verified answers",),
            authors=(self.owner,),
        )


def read_answers(
    catalog: Catalog, viewer: Viewer, id: str | None = None, only_served: bool = False
) -> list[VerifiedAnswer]:
    """Return the readable answers, or the one with this document id. The latest come first.

    `only_served` leaves out those that are already known to be stale.
    """
    if not catalog.one("SELECT 1 FROM verified_answers"):
        return []
    condition, parameters = viewer.answer_condition()
    if id is not None:
        condition, parameters = f"id = ? AND {condition}", [id, *parameters]
    if only_served:
        condition += " AND EXISTS (SELECT 1 FROM documents WHERE id = verified_answers.id)"
    rows = catalog.all(
        f"SELECT * FROM verified_answers WHERE {condition} ORDER BY verified_at DESC, rowid DESC",
        *parameters,
    )
    sources = defaultdict(list)
    for answer, _, document, url, digests, fingerprint in catalog.all(
        "SELECT * FROM verified_sources WHERE answer = coalesce(?, answer)", id
    ):
        digests = frozenset(digests.split())
        sources[answer].append(VerifiedSource(document, url, digests, fingerprint))
    return [
        VerifiedAnswer(
            document_id=own,
            question=question,
            answer=answer,
            owner=Person(name, user),
            verified_at=verified_at,
            conversation=Conversation(conversation, bool(is_private)),
            sources=tuple(sources[own]),
            also=tuple(also.splitlines()),
        )
        for own, question, answer, name, user, verified_at, conversation, is_private, also in rows
    ]


def why_stale(catalog: Catalog, answer: VerifiedAnswer) -> StaleReason | None:
    """Return why an answer no longer stands, or None if it is current."""
    if not answer.sources:
        age = datetime.now(UTC) - datetime.fromisoformat(answer.verified_at)
        return "expired" if age > LIFETIME else None
    return next(filter(None, (_why_gone(catalog, source) for source in answer.sources)), None)


def fingerprint_of(catalog: Catalog, id: str) -> str:
    """Return the hash of a document's content, or "" if it is gone or awaits deletion."""
    row = catalog.one("SELECT fingerprint FROM documents WHERE id = ?", id)
    return str(row[0]) if row else ""


def _why_gone(catalog: Catalog, source: VerifiedSource) -> StaleReason | None:
    if not (fingerprint := fingerprint_of(catalog, source.document)):
        return "removed"
    sql = "SELECT 1 FROM marks WHERE document = ? AND mark = 'supersede'"
    if catalog.one(sql, source.document):
        return "superseded"
    if fingerprint == source.fingerprint:
        return None
    if not (document := read_document(catalog, source.document, Viewer.operator())):
        return "removed"
    return None if len(source.sentences_in(document)) == len(source.digests) else "changed"
