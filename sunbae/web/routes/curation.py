"""A curator's screens: gaps, verified answers, conflicts, marks and usage.

Each shows only what the curator may read. `sunbae.learning` holds the rules.
"""

from concurrent.futures import wait
from datetime import date
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from index.curation.marks import MarkKind
from index.document import Document
from index.search.view import IndexView
from sunbae.learning import marks, verified
from sunbae.learning.conflicts import Conflict, find_conflicts
from sunbae.learning.handoffs import offered_replies, verify_reply
from sunbae.reports.gaps import find_gaps, find_old_pages
from sunbae.reports.usage import read_usage
from sunbae.services import Services
from sunbae.web.background import BackgroundJobs
from sunbae.web.presenting import Presenter
from sunbae.web.rendering import answer_html
from sunbae.web.routes.caller import CallingCurator
from sunbae.web.routes.conversations import PageVisitor, own_question
from sunbae.web.schemas import Reference

# How long a request waits for the search for conflicts, before it tells the page to ask again.
_WAIT_SECONDS = 3


class AnswerForm(BaseModel):
    question: str = ""
    answer: str
    sources: list[Reference] = []


class MarkForm(BaseModel):
    mark: MarkKind
    link: Reference
    question: str = ""
    successor: Reference = ""


def curation_router(services: Services) -> APIRouter:
    """Return the routes for curators."""
    router = APIRouter()
    _add_reports(router, services)
    _add_conflicts(router, services)
    _add_answers(router, services)
    _add_marks(router, services)
    return router


def _add_reports(router: APIRouter, services: Services) -> None:
    @router.get("/gaps")
    def gaps(curator: CallingCurator) -> dict[str, Any]:
        name_of = Presenter(services, curator.viewer).name_of
        replies = [
            {"id": own.id, "question": own.text, "answer": own.reply}
            | {"expert": name_of(own.expert), "limited": bool(own.is_private)}
            for own in offered_replies(services)
        ]
        return {
            "gaps": find_gaps(services, curator.viewer),
            "replies": replies,
            "old_pages": find_old_pages(services.view(curator.viewer), services.journal),
        }

    @router.get("/usage")
    def usage(curator: CallingCurator, since: date) -> dict[str, Any]:
        return read_usage(services, curator.viewer, since).to_json()


def _add_conflicts(router: APIRouter, services: Services) -> None:
    searches: BackgroundJobs[list[Conflict]] = BackgroundJobs()

    @router.get("/conflicts")
    def conflicts(curator: CallingCurator, again: bool = False) -> list[Any] | None:
        """None while the search runs, which takes long the first time. Then call with `again`."""
        user, view = curator.person.id, services.view(curator.viewer)
        job = searches.find(user) if again else None
        job = job or searches.start(user, lambda: find_conflicts(services.searcher, view.viewer))
        if not wait([job], _WAIT_SECONDS).done:
            return None
        return [c for c in job.result() if view.can_read([p.document for p in c.passages])]


def _add_answers(router: APIRouter, services: Services) -> None:
    @router.get("/verified")
    def list_answers(curator: CallingCurator) -> list[dict[str, Any]]:
        view = services.view(curator.viewer)
        return [
            listed.to_json()
            | {
                "html": answer_html(listed.answer.answer),
                "sources": [_named(view, s.document, s.url) for s in listed.answer.sources],
            }
            for listed in verified.list_answers(services, curator)
        ]

    @router.post("/verified", status_code=204)
    def add(form: AnswerForm, curator: CallingCurator) -> None:
        verified.add_answer(services, curator, form.question, form.answer, form.sources)

    @router.post("/verified/{id}", status_code=204)
    def confirm(id: str, form: AnswerForm, curator: CallingCurator) -> None:
        verified.confirm_answer(services, curator, id, form.answer, form.sources)

    @router.delete("/verified/{id}", status_code=204)
    def remove(id: str, curator: CallingCurator) -> None:
        verified.remove_answer(services, curator, id)

    @router.post("/replies/{id}", status_code=204)
    def verify_experts_reply(id: str, form: AnswerForm, curator: CallingCurator) -> None:
        verify_reply(services, curator, id, form.question, form.answer)

    @router.get("/drafts/{id}")
    def draft(id: str, curator: CallingCurator, visitor: PageVisitor) -> dict[str, Any]:
        """The answer that the curator has just been given, ready to be edited and verified."""
        made = verified.draft_from(services, curator, own_question(services, visitor, id))
        sources = list(map(_name_of, made.sources))
        return {"question": made.question, "answer": made.answer, "sources": sources}


def _add_marks(router: APIRouter, services: Services) -> None:
    @router.get("/marks")
    def list_marks(curator: CallingCurator) -> list[dict[str, Any]]:
        view = services.view(curator.viewer)
        return [
            mark.to_json()
            | {
                "document": _named(view, mark.document, mark.url),
                "successor": mark.target_url and _named(view, mark.target, mark.target_url),
            }
            for mark in marks.list_marks(services, curator)
        ]

    @router.post("/marks", status_code=204)
    def add(form: MarkForm, curator: CallingCurator) -> None:
        match form.mark:
            case "pin":
                marks.pin(services, curator, form.link, form.question)
            case "demote":
                marks.demote(services, curator, form.link)
            case "supersede":
                marks.supersede(services, curator, form.link, form.successor)

    @router.delete("/marks", status_code=204)
    def clear(link: str, curator: CallingCurator) -> None:
        marks.clear(services, curator, link)


def _name_of(document: Document) -> dict[str, str]:
    return {"id": document.id, "title": document.title, "url": document.url}


def _named(view: IndexView, id: str, url: str) -> dict[str, str]:
    """Return a document's id, title and link. One that is gone has its link for a title."""
    document = view.document(id)
    return _name_of(document) if document else {"id": id, "title": url, "url": url}
