"""A hand-off's messages: the request to the expert, and the reply to the asker."""

import logging
from collections.abc import Sequence

from agent.journal.handoffs import Handoff
from agent.journal.traces import StoredTrace
from index.errors import SunbaeError, UsageError
from index.links import parse_id, slack_id
from index.text.language import question_language
from index.write.access_rules import read_curators
from ingest.slack.api.client import SlackRequestError
from sunbae.bot.blocks import Block
from sunbae.bot.client import SlackClient
from sunbae.bot.context import QuestionDeclined, authorize_user
from sunbae.bot.formatting import escape, quoted
from sunbae.bot.forms import button_row
from sunbae.bot.team.words import TeamPhrase
from sunbae.learning.handoffs import answer_handoff, handoff_log, start_handoff
from sunbae.services import Services

log = logging.getLogger(__name__)


class HandoffMessenger:
    """Sends the hand-offs of every door through Slack."""

    def __init__(self, services: Services, slack: SlackClient) -> None:
        self._services, self._slack = services, slack

    def send(self, trace: StoredTrace, expert: str, words: str, is_shared: bool = False) -> Handoff:
        """Record a request and send it. Raises `SunbaeError`, and then nothing is recorded."""
        return self.deliver(self.prepare(trace, expert, words, is_shared))

    def prepare(self, trace: StoredTrace, expert: str, words: str, is_shared: bool) -> Handoff:
        """Check the expert and the limits, and record the request. Pass it to `deliver`."""
        access = self._services.config.settings.access
        try:
            authorize_user(self._slack, expert, self._slack.team, access, wait=False)
        except QuestionDeclined:
            raise UsageError("That is no member of the workspace; choose a colleague.") from None
        return start_handoff(self._services, trace, expert, words, is_shared)

    def deliver(self, handoff: Handoff) -> Handoff:
        """Send a recorded request to its expert."""
        language, handoffs = question_language(handoff.text), handoff_log(self._services)
        labels = {"reply": TeamPhrase.REPLY(language), "decline": TeamPhrase.DECLINE(language)}
        try:
            channel = self._slack.direct_channel(handoff.expert)
            row = button_row(language, handoff.id, labels)
            ts = self._slack.post(channel, None, _request(handoff), [row])
        except SunbaeError:
            handoffs.delete(handoff)
            raise
        handoffs.delivered(handoff.id, slack_id(channel, ts))
        return handoff

    def answer(
        self, reference: str, expert: str, reply: str | None, consents: bool = False
    ) -> bool:
        """Pass on the expert's reply, or with None that they decline. False if it is too late."""
        if not (handoff := answer_handoff(self._services, reference, expert, reply, consents)):
            return False
        language, asked = question_language(handoff.text), escape(" ".join(handoff.text.split()))
        people = f"<@{handoff.asker}>", f"<@{handoff.expert}>"
        below: list[Block] = []
        if reply is None:
            words = TeamPhrase.DECLINED(language, *people, asked)
            labels = {"handoff": TeamPhrase.ASK_COLLEAGUE(language)}
            below.append(button_row(language, handoff.question, labels))
        else:
            words = f"{TeamPhrase.REPLIED(language, *people, asked)}\n{quoted(handoff.reply)}"
        if handoff.state == "offered" and read_curators(self._services.index.catalog):
            labels = {"verify_reply": TeamPhrase.VERIFY(language)}
            below.append(button_row(language, handoff.id, labels))
        self._tell_asker(handoff, words, below)
        done = TeamPhrase.YOU_DECLINED if reply is None else TeamPhrase.YOU_REPLIED
        request = parse_id(handoff.message or "")
        try:
            closed = f"{_request(handoff)}\n{done(language)}"
            self._slack.update(request.container, request.item, closed)
            if handoff.state == "offered" and not handoff.is_private:
                words = TeamPhrase.OFFERED(language, people[1], asked)
                self._tell_curators(f"{words}\n{quoted(handoff.reply)}", below)
        except SunbaeError as error:
            log.warning("%s. The reply has reached its asker even so.", error)
        return True

    def _tell_asker(self, handoff: Handoff, words: str, below: Sequence[Block]) -> None:
        """Post in the question's thread, or else in the asker's direct messages."""
        trace = self._services.journal.trace(handoff.question)
        if trace and trace.summary.origin == "slack":
            thread = parse_id(trace.summary.thread or "")
            try:
                self._slack.post_whole(thread.container, thread.item, words, below)
                return
            except SlackRequestError as error:
                log.debug("%s", error)
        self._slack.post_whole(self._slack.direct_channel(handoff.asker), None, words, below)

    def _tell_curators(self, words: str, below: Sequence[Block]) -> None:
        """Post to the first channel or person in `[bot] curators`."""
        if first := next(filter(None, read_curators(self._services.index.catalog).values()), None):
            channel = parse_id(first).channel or self._slack.direct_channel(first)
            self._slack.post_whole(channel, None, words, below)


def _request(handoff: Handoff) -> str:
    lead = TeamPhrase.REQUEST(question_language(handoff.text), f"<@{handoff.asker}>")
    return f"{lead}\n{quoted(handoff.text)}"
