"""Handing one's own question to a colleague, who gets it in Slack."""

from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel

from agent.journal.traces import StoredTrace
from index.document import Person
from index.filters import Filters
from index.profile import Profile
from sunbae.bot.client import SlackClient
from sunbae.bot.team.handoffs import HandoffMessenger
from sunbae.learning.handoffs import HandoffRefused, likeliest_experts
from sunbae.services import Services
from sunbae.web.presenting import Presenter
from sunbae.web.routes.conversations import PageVisitor, Visitor, own_question
from sunbae.web.schemas import Reference


class HandoffForm(BaseModel):
    expert: Reference
    text: str
    is_shared: bool = False


def handoffs_router(services: Services) -> APIRouter:
    """Return the routes. They need the bot to be running, since it takes the colleague's reply."""
    router = APIRouter()

    def question_of(visitor: Visitor, id: str) -> StoredTrace:
        if not visitor.viewer.user:
            raise HTTPException(403, "The colleague must know who asks; sign in first.")
        return own_question(services, visitor, id)

    @router.get("/answers/{id}/handoff")
    def colleagues(id: str, visitor: PageVisitor) -> dict[str, list[Person]]:
        """Those who are likely to know, and all other full members."""
        likely = likeliest_experts(services, question_of(visitor, id))
        listed = {visitor.viewer.user, *(person.id for person in likely)}
        people = services.view(visitor.viewer).documents(Filters(kinds=("person",)))
        others = [
            Person(profile.name, profile.user_id)
            for profile in map(Profile.of, people)
            if not profile.statuses and profile.user_id not in listed
        ]
        return {"likely": likely, "others": sorted(others, key=lambda person: person.name)}

    @router.post("/answers/{id}/handoff")
    def send(id: str, form: HandoffForm, visitor: PageVisitor) -> list[dict[str, Any]]:
        """Send it, and return all of the question's hand-offs."""
        trace = question_of(visitor, id)
        messenger = HandoffMessenger(services, SlackClient(services.config))
        try:
            messenger.send(trace, form.expert, form.text, form.is_shared)
        except HandoffRefused as refusal:
            raise HTTPException(409 if refusal.why == "repeated" else 429, str(refusal)) from None
        return Presenter(services, visitor.viewer).handoffs(id)

    return router
