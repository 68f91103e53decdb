"""Adding, confirming, listing and removing verified answers."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from agent.journal.traces import StoredTrace
from index.curation.verified import (
    Conversation,
    StaleReason,
    VerifiedAnswer,
    VerifiedSource,
    fingerprint_of,
    read_answers,
    why_stale,
)
from index.document import Document, timestamp
from index.errors import UsageError
from index.links import person_id, slack_id, verified_id
from index.store.documents import read_document
from index.viewer import Viewer
from index.write.curation import delete_answer, store_answer
from ingest.sync.access_rules import public_channels
from sunbae.learning.curators import Curator
from sunbae.learning.support import find_support
from sunbae.learning.texts import MAX_ANSWER, MAX_QUESTION, clean_question, clean_text
from sunbae.services import Services
from sunbae.syncing import review_curation

_MAX_SOURCES, _MAX_WORDINGS = 10, 10
_CITATION = re.compile(r"( ?)(?<![A-Za-z_])\[(\d+)\]")


@dataclass(frozen=True, slots=True)
class ListedAnswer:
    """A verified answer, with why it is stale if it is."""

    answer: VerifiedAnswer
    stale: StaleReason | None

    def to_json(self) -> dict[str, object]:
        answer = self.answer
        return {
            "id": answer.id,
            "question": answer.question,
            "answer": answer.answer,
            "by": answer.owner.name,
            "verified_at": answer.verified_at,
            "state": "stale" if self.stale else "current",
            "sources": [source.url for source in answer.sources],
            "also": list(answer.also),
            "reason": self.stale,
            "limited": answer.conversation.is_private,
        }


@dataclass(frozen=True, slots=True)
class AnswerDraft:
    """A past answer, as a curator's form starts with it."""

    question: str
    # Markdown, in which [1] stands for the first of `sources`.
    answer: str
    sources: tuple[Document, ...]
    conversation: Conversation


def add_answer(
    services: Services,
    curator: Curator,
    question: str,
    answer: str,
    sources: Sequence[str] = (),
    conversation: Conversation | None = None,
    id: str | None = None,
    also: Sequence[str] = (),
) -> VerifiedAnswer:
    """Store a verified answer that rests on the documents at these links, and serve it.

    `also` has other wordings of the question.
    """
    catalog, view = services.index.catalog, services.view(curator.viewer)
    if len(also) > _MAX_WORDINGS:
        raise UsageError(f"A question can have {_MAX_WORDINGS} other wordings; give fewer.")
    question, *also = (clean_question(services, text) for text in (question, *also))
    answer = clean_text(services, answer, "answer", MAX_ANSWER)
    if len(sources) > _MAX_SOURCES:
        raise UsageError(f"An answer can have {_MAX_SOURCES} sources; keep those that it rests on.")
    given = [view.current_version(curator.document(catalog, link)) for link in sources]
    if other := next((document for document in given if document.kind == "answer"), None):
        raise UsageError(f"“{other.title}” is a verified answer itself; give its sources instead.")
    documents = list({document.id: document for document in given}.values())
    supports = find_support(services.index, question, answer, documents) if documents else []
    verified = VerifiedAnswer(
        document_id=verified_id(id or secrets.token_hex(4)),
        question=question,
        answer=renumber(answer, [d.id for d in given], [d.id for d in documents]),
        owner=curator.person,
        verified_at=timestamp(datetime.now(UTC)),
        conversation=conversation or Conversation(),
        sources=tuple(
            VerifiedSource(document.id, document.url, frozenset(digests))
            for document, digests in zip(documents, supports, strict=True)
        ),
        also=tuple(also),
    )
    store_answer(catalog, verified)
    review_curation(services.index)
    return verified


def confirm_answer(
    services: Services,
    curator: Curator,
    id: str,
    answer: str | None = None,
    sources: Sequence[str] | None = None,
    also: Sequence[str] | None = None,
) -> VerifiedAnswer:
    """Vouch for an answer again, against its sources as they are now, with any parts replaced."""
    old = find_answer(services, curator, id).answer
    if sources is None:
        sources = [source.document for source in old.sources]
        # To drop a source unasked would open the answer to those who could not read that source.
        if not all(fingerprint_of(services.index.catalog, source) for source in sources):
            raise UsageError(
                f"A source of {old.id} is gone; name its sources again, or remove the answer."
            )
    text = old.answer if answer is None else answer
    also = old.also if also is None else also
    return add_answer(
        services, curator, old.question, text, sources, old.conversation, old.id, also
    )


def remove_answer(services: Services, curator: Curator, id: str) -> VerifiedAnswer:
    """Delete a verified answer, and return it."""
    answer = find_answer(services, curator, id).answer
    delete_answer(services.index.catalog, answer.document_id)
    return answer


def list_answers(services: Services, curator: Curator) -> list[ListedAnswer]:
    """Return the answers that the curator may read, the latest first.

    Nobody can read one whose source is gone, but its owner is still shown it, to mend or remove.
    """
    catalog = services.index.catalog
    readable = {answer.id for answer in read_answers(catalog, curator.viewer)}
    return [
        listed
        for answer in read_answers(catalog, Viewer.operator())
        if (listed := ListedAnswer(answer, why_stale(catalog, answer)))
        if answer.id in readable
        or (listed.stale == "removed" and curator.viewer.user == answer.owner.id)
    ]


def find_answer(services: Services, curator: Curator, id: str) -> ListedAnswer:
    """Return one of `list_answers` by its id, or raise `UsageError`."""
    for listed in list_answers(services, curator):
        if id.strip() in (listed.answer.id, listed.answer.document_id):
            return listed
    raise UsageError(f"There is no verified answer {id}; see `sunbae faq list`.")


def draft_from(services: Services, curator: Curator, trace: StoredTrace) -> AnswerDraft:
    """Return a past answer for a curator to edit. The caller checks that they may see it."""
    catalog, given = services.index.catalog, trace.answer_json
    ids = [hit["id"] for hit in given["sources"]]
    found = [read_document(catalog, id, curator.viewer) for id in dict.fromkeys(ids)]
    if None in found:
        raise UsageError("A source of that answer is gone, or closed to you; ask it again.")
    sources = tuple(d for d in found if d and d.kind not in ("answer", "person"))
    text = trace.text if trace.summary.status == "answered" else ""
    if trace.mode == "quotes":
        text = "\n".join(f"{s['text']} [{s['source']}]" for s in given.get("supports", ()))
    return AnswerDraft(
        trace.summary.question[:MAX_QUESTION],
        renumber(text, ids, [document.id for document in sources])[:MAX_ANSWER],
        sources,
        conversation_of(services, trace.summary.user, trace.summary.channel),
    )


def conversation_of(services: Services, user: str | None, channel: str | None) -> Conversation:
    """Return where a question was asked. A channel that is not known to be public is private."""
    if channel:
        is_public = channel in public_channels(services.index.catalog)
        return Conversation(slack_id(channel), not is_public)
    return Conversation(person_id(user), True) if user else Conversation()


def renumber(text: str, old: Sequence[str], new: Sequence[str]) -> str:
    """Return a text whose citations number the `new` list of ids. Those of any other go."""

    def cite(match: re.Match[str]) -> str:
        id = old[int(match[2]) - 1] if 0 < int(match[2]) <= len(old) else None
        if id is None:
            return match[0]
        return f"{match[1]}[{new.index(id) + 1}]" if id in new else ""

    return _CITATION.sub(cite, text)
