"""Hits and answers as the API gives them: new ones, and those of a reopened conversation."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from agent.answer import Answer, Step
from agent.journal.handoffs import Handoff
from agent.journal.traces import StoredTrace
from index.links import person_id
from index.search.details import author_names, chunk_texts
from index.search.hit import Hit
from index.viewer import Viewer
from sunbae.learning.handoffs import handoff_log
from sunbae.services import Services
from sunbae.web.rendering import (
    FindSpans,
    answer_html,
    finding_phrases,
    finding_words,
    holds_phrase,
    matching_words,
    passage_html,
)
from sunbae.web.schemas import Answered, Found


class Presenter:
    """Builds results for one viewer."""

    def __init__(self, services: Services, viewer: Viewer) -> None:
        self._catalog, self._viewer = services.index.catalog, viewer
        self._services, self._view = services, services.view(viewer)

    def search_hit(self, hit: Hit, query: str) -> Found:
        """Return a hit with the query's words marked."""
        words = matching_words(hit, query, self._view.analyzer)
        return self._found(hit, finding_words(words), words)

    def answer(self, answer: Answer) -> Answered:
        """Return an answer with the supporting words marked in each source."""
        return self._answered(answer.to_json(), answer.sources, answer.nearest)

    def past_answer(self, trace: StoredTrace) -> Answered | None:
        """Return a stored answer, or None if the viewer can no longer read all of its sources."""
        stored = trace.answer_json
        sources = [
            self._past_hit(hit, _supporting_words(stored, number))
            for number, hit in enumerate(stored["sources"], start=1)
        ]
        if None in sources:
            return None
        nearest = (self._past_hit(hit, ()) for hit in stored["nearest"])
        # What a tool returned is left out, since it may no longer be open to the viewer.
        steps = [Step(s.name, json.loads(s.input), "") for s in trace.spans if s.kind == "tool"]
        return self._answered(
            stored | {"steps": steps}, filter(None, sources), filter(None, nearest)
        )

    def handoffs(self, question: str) -> list[dict[str, Any]]:
        """Return to whom the viewer has handed the question with this id, and their replies."""
        return [
            {"expert": self.name_of(own.expert), "state": own.state, "reply": own.reply}
            for own in self._own_handoffs
            if own.question == question
        ]

    def name_of(self, user: str) -> str:
        """Return a Slack user's name, or their id if the viewer cannot read their profile."""
        person = self._view.document(person_id(user))
        return person.title if person else user

    @cached_property
    def _own_handoffs(self) -> list[Handoff]:
        handoffs = handoff_log(self._services).all()
        return [own for own in reversed(handoffs) if own.asker == self._viewer.user]

    def _answered(
        self, fields: dict[str, Any], sources: Iterable[Hit], nearest: Iterable[Hit]
    ) -> Answered:
        cited = [
            self._found(hit, finding_phrases(_supporting_words(fields, number)))
            for number, hit in enumerate(sources, start=1)
        ]
        near = [self._found(hit, finding_phrases(())) for hit in nearest]
        shown = {"sources": cited, "nearest": near, "html": answer_html(fields["answer"])}
        return Answered.model_validate(fields | shown)

    def _found(self, hit: Hit, find: FindSpans, matches: Sequence[str] = ()) -> Found:
        shown = {
            "passage": hit.readable,
            "path": hit.path,
            "local_day": hit.edit_day,
            "local_preview": hit.preview,
            "day_known": hit.edit_time_known,
            "authors": author_names(self._catalog, self._viewer, hit.id),
            "matches": matches,
            "html": passage_html(hit, find),
        }
        return Found.model_validate(hit.to_json() | shown)

    def _past_hit(self, stored: dict[str, Any], words: Sequence[str]) -> Hit | None:
        """Return a stored hit with its passage, or None if its document is gone or forbidden.

        The journal keeps only a preview, so the passage is found again by that or by the supporting
        words. If the document no longer has either, the preview stands in.
        """
        if not (document := self._view.document(stored["id"])):
            return None
        hit, zone = Hit.of(document, stored["preview"], stored["url"]), self._view.timezone
        chunks = [replace(hit, passage=t) for t in chunk_texts(self._catalog, self._viewer, hit.id)]

        def supports(chunk: Hit) -> bool:
            return any(holds_phrase(chunk.in_timezone(zone).local_passage, own) for own in words)

        previewed = (c for c in chunks if hit.passage.strip("… ") in c.excerpt(2 * len(c.passage)))
        chosen = list(filter(supports, chunks)) or [next(previewed, hit)]
        passage = "\n\n".join(chunk.passage for chunk in chosen)
        return replace(hit, passage=passage, score=stored["score"]).in_timezone(zone)


def _supporting_words(answer: dict[str, Any], number: int) -> list[str]:
    """Return the words that an answer's JSON rests on in the source with this number."""
    return [own["text"] for own in answer.get("supports", ()) if own["source"] == number]
