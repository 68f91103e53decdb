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
    answer_html,
    finding_phrases,
    finding_words,
    holds_any,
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
        return self._found(hit, passage_html(hit, finding_words(words)), words)

    def answer(self, answer: Answer) -> Answered:
        """Return an answer with the supporting words marked in each source."""
        return self._answered(answer.to_json(), answer.sources, answer.nearest)

    def past_answer(self, trace: StoredTrace) -> Answered | None:
        """Return a stored answer, or None if the viewer can no longer read all of its sources."""
        stored = trace.answer_json
        sources = list(map(self._past_hit, stored["sources"]))
        if None in sources:
            return None
        nearest = map(self._past_hit, stored["nearest"])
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
            self._source(hit, [s["text"] for s in fields.get("supports", ()) if s["source"] == n])
            for n, hit in enumerate(sources, start=1)
        ]
        near = [self._source(hit, ()) for hit in nearest]
        shown = {"sources": cited, "nearest": near, "html": answer_html(fields["answer"])}
        return Answered.model_validate(fields | shown)

    def _source(self, hit: Hit, supports: Sequence[str]) -> Found:
        """Return a source with its supporting sentences marked.

        A model may have been shown more than the hit's passage, so they can lie in other chunks.
        """
        shown, find = hit, finding_phrases(supports)
        if not all(holds_any(hit, finding_phrases([sentence])) for sentence in supports):
            holders = [chunk.passage for chunk in self._chunks(hit) if holds_any(chunk, find)]
            shown = replace(hit, passage="\n\n".join(holders) or hit.passage)
        return self._found(hit, passage_html(shown, find))

    def _chunks(self, hit: Hit) -> list[Hit]:
        texts = chunk_texts(self._catalog, self._viewer, hit.id)
        return [replace(hit, passage=text, focus=0) for text in texts]

    def _found(self, hit: Hit, html: str, matches: Sequence[str] = ()) -> Found:
        shown = {
            "passage": hit.readable,
            "path": hit.path,
            "local_day": hit.edit_day,
            "local_preview": hit.preview,
            "day_known": hit.edit_time_known,
            "authors": author_names(self._catalog, self._viewer, hit.id),
            "matches": matches,
            "html": html,
        }
        return Found.model_validate(hit.to_json() | shown)

    def _past_hit(self, stored: dict[str, Any]) -> Hit | None:
        """Return a stored hit with its passage, or None if its document is gone or forbidden.

        The journal keeps only a preview, by which the passage is found again. If the document no
        longer has that text, the preview stands in.
        """
        if not (document := self._view.document(stored["id"])):
            return None
        hit = replace(Hit.of(document, stored["preview"], stored["url"]), score=stored["score"])
        preview = hit.passage.strip("… ")
        holders = (c for c in self._chunks(hit) if preview in c.excerpt(2 * len(c.passage)))
        return next(holders, hit).in_timezone(self._view.timezone)
