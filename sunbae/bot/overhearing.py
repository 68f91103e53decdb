"""Answering without a mention, in the channels of `[bot] listen`, and only when sure."""

import logging
import re
from threading import Event, Thread

from agent.tools.answerers import asks
from index.document import Section
from index.errors import safe_cause
from index.links import slack_id
from index.search.view import MAX_QUERY_CHARACTERS
from index.text.language import question_language
from ingest.slack.fields import Json, text
from ingest.sync.access_rules import find_channel
from sunbae.bot.answering import send_answer
from sunbae.bot.client import SlackClient
from sunbae.bot.composing import ReplyComposer
from sunbae.bot.context import QuestionDeclined, authorize_asker, plain_text
from sunbae.bot.reply import ReplyTarget, SlackReply
from sunbae.learning.certainty import is_sure
from sunbae.questions.asking import QueuedQuestion
from sunbae.questions.queue import QuestionQueue, QueueRejected
from sunbae.services import Services

# A question for a person or a group, the bot included, is theirs to answer.
_MENTION = re.compile(r"<(?:@|!subteam\^)")

log = logging.getLogger(__name__)


class ChannelListener:
    """Takes up the new questions of some channels. It shows no progress and reports no error."""

    def __init__(
        self,
        services: Services,
        slack: SlackClient,
        queue: QuestionQueue,
        team: str,
        stop: Event,
    ) -> None:
        self._services, self._slack, self._queue = services, slack, queue
        self._team, self._stop = team, stop

    def accept_message(self, event: Json) -> None:
        """Start to answer a message in the background, if it is a new question for anyone."""
        services, names = self._services, self._services.config.settings.bot.listen
        channel, ts, user, typed = (text(event, key) for key in ("channel", "ts", "user", "text"))
        is_new = text(event, "subtype") in ("", "file_share") and not text(event, "thread_ts")
        if not (names and is_new and user) or event.get("bot_id") or _MENTION.search(typed):
            return
        if channel not in (find_channel(services.index.catalog, name) for name in names):
            return
        question = plain_text(typed, user)
        if len(question) > MAX_QUERY_CHARACTERS:
            return
        is_question = asks(Section(question), services.index.analyzer)
        # The key is its own, since an edit that adds a mention must still get an answer.
        if is_question and services.journal.claim(f"overheard {slack_id(channel, ts)}"):
            place = ReplyTarget(channel, ts, user, self._team, is_direct=False)
            Thread(target=self._handle, args=(question, place), daemon=True).start()

    def _handle(self, question: str, place: ReplyTarget) -> None:
        try:
            self._answer(question, place)
        except (QuestionDeclined, QueueRejected):
            log.debug("An overheard question is left alone.", exc_info=True)
        except Exception as error:
            log.debug("The cause:", exc_info=True)
            log.warning("An overheard question failed: %s", safe_cause(error))

    def _answer(self, question: str, place: ReplyTarget) -> None:
        services, thread = self._services, slack_id(place.channel, place.thread)
        viewer = authorize_asker(self._slack, place, self._team, services.config.settings.access)
        # The channel has a rate limit of its own, so that chatter does not use up the asker's.
        queued = QueuedQuestion(services, self._queue, place.channel, thread, self._stop)
        with queued.turn():
            answer = queued.ask(question, viewer=viewer, origin="slack")
        if is_sure(answer, services.config.models()) and services.journal.claim(thread):
            language = question_language(question)
            composer = ReplyComposer(services.view(viewer), language, None)
            reply = SlackReply(self._slack, place, self._stop)
            send_answer(services, reply, composer, answer, language)
        else:
            services.journal.withdraw(answer.id)
