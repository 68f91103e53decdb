"""The page's conversations: starting, listing, reopening and deleting them, and voting."""

import hmac
import secrets
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request
from pydantic import BaseModel, Field

from agent.journal.conversations import delete_conversation, list_conversations, read_conversation
from agent.journal.traces import StoredTrace
from index.text.language import Language
from index.viewer import Viewer
from sunbae.identity.credentials import keyed_hash
from sunbae.services import Services
from sunbae.web.cookies import BROWSER
from sunbae.web.presenting import Presenter
from sunbae.web.routes.caller import Caller
from sunbae.web.suggestions import Suggestions

# What the names of the page's threads start with. A thread that a program named is never read back.
_PREFIX = "page-"
_GONE = "There is no such conversation; it may have been deleted, or be someone else's."


@dataclass(frozen=True, slots=True)
class Visitor:
    """A person, or without sign-in a browser.

    A thread's name ends in a hash under the secret of the browser that started it. That tells whose
    it is, and a link to it gives nothing away.
    """

    viewer: Viewer
    browser: str

    @property
    def voter(self) -> str:
        return self.viewer.user or f"browser:{self._signed('vote')}"

    def new_thread(self) -> str:
        name = _PREFIX + secrets.token_hex(12)
        return f"{name}-{self._signed(name)}"

    def owns(self, thread: str) -> bool:
        """Whether a thread that the journal lists under this visitor's user, or none, is theirs."""
        name, _, signature = thread.rpartition("-")
        is_signed = hmac.compare_digest(signature.encode(), self._signed(name).encode())
        return bool(self.viewer.user or (self.browser and is_signed))

    def _signed(self, text: str) -> str:
        return keyed_hash(self.browser, text)[:16]


def _visitor_of(request: Request, viewer: Caller) -> Visitor:
    return Visitor(viewer, request.cookies.get(BROWSER, ""))


PageVisitor = Annotated[Visitor, Depends(_visitor_of)]


class Ballot(BaseModel):
    good: bool
    reason: str = Field("", max_length=2000)


def own_question(services: Services, visitor: Visitor, id: str) -> StoredTrace:
    """Return a question that the visitor asked on the page, or respond with 404."""
    if (trace := services.journal.trace(id)) and (asked := trace.summary).id == id:
        is_theirs = (asked.origin, asked.user) == ("web", visitor.viewer.user)
        if is_theirs and visitor.owns(asked.thread or ""):
            return trace
    raise HTTPException(404, _GONE)


def conversations_router(services: Services) -> APIRouter:
    """Return the routes of the page's conversations."""
    router, journal, suggestions = APIRouter(), services.journal, Suggestions(services)

    @router.get("/suggestions")
    def suggest(language: Language) -> list[str]:
        return suggestions.questions(language)

    @router.post("/conversations")
    def start(visitor: PageVisitor) -> dict[str, str]:
        return {"thread": visitor.new_thread()}

    @router.get("/conversations")
    def list_own(visitor: PageVisitor) -> list[Any]:
        listed = list_conversations(journal, visitor.viewer.user, _PREFIX)
        return [conversation for conversation in listed if visitor.owns(conversation.thread)]

    @router.get("/conversations/{thread}")
    def reopen(thread: str, visitor: PageVisitor) -> dict[str, Any]:
        """One's own conversation, or to read only, one that was held without sign-in."""
        traces = read_conversation(journal, visitor.viewer.user, thread)
        is_own = bool(traces) and visitor.owns(thread)
        traces = traces or read_conversation(journal, None, thread)
        if not (traces and thread.startswith(_PREFIX)):
            raise HTTPException(404, _GONE)
        presenter = Presenter(services, visitor.viewer)

        def turn(trace: StoredTrace) -> dict[str, Any]:
            has_failed = trace.summary.status == "failed"
            votes = (vote.good for vote in trace.feedback if vote.user == visitor.voter)
            return {
                "question": trace.summary.question,
                "failed": has_failed,
                "answer": None if has_failed else presenter.past_answer(trace),
                "vote": next(votes, None),
                "handoffs": presenter.handoffs(trace.summary.id),
            }

        return {"own": is_own, "turns": list(map(turn, traces))}

    @router.delete("/conversations/{thread}", status_code=204)
    def delete(thread: str, visitor: PageVisitor) -> None:
        is_own = thread.startswith(_PREFIX) and visitor.owns(thread)
        if not (is_own and delete_conversation(journal, visitor.viewer.user, thread)):
            raise HTTPException(404, _GONE)

    @router.post("/answers/{id}/vote", status_code=204)
    def vote(id: str, ballot: Ballot, visitor: PageVisitor) -> None:
        own_question(services, visitor, id)
        journal.vote(id, visitor.voter, ballot.good, services.config.masker()(ballot.reason))

    return router
