"""The connection to Slack, and what each event and button leads to."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event
from typing import Any

from slack_bolt import Ack, App
from slack_bolt.adapter.socket_mode.builtin import SocketModeHandler
from slack_sdk.errors import SlackApiError

from index.errors import SunbaeError, UsageError, safe_cause
from index.settings import read_api_key
from index.text.language import Language
from ingest.slack.api.client import SlackRequestError
from ingest.slack.changes import SlackChange
from ingest.slack.fields import Json, part, text
from ingest.slack.settings import APP_TOKEN
from sunbae.bot.answering import QuestionHandler
from sunbae.bot.client import SlackClient
from sunbae.bot.composing import reason_form
from sunbae.bot.freshness import LiveIndexer
from sunbae.bot.words import PROMPTS, Phrase
from sunbae.questions.queue import QuestionQueue
from sunbae.services import Services

# How often a silent connection is tried, and a dropped one opened again.
_PING_SECONDS = 5

log = logging.getLogger(__name__)


@contextmanager
def running_bot(services: Services, queue: QuestionQueue, stop: Event) -> Iterator[Any]:
    """Answers in Slack until the block ends. Gives the Socket Mode client."""
    slack, token_env = (
        SlackClient(services.config),
        services.config.settings.workspace()[1].token_env,
    )
    try:
        identity = slack.call("auth.test")
    except SlackRequestError as refusal:
        failure = UsageError if refusal.code else SunbaeError
        raise failure(f"{refusal}; check {token_env} and the network.") from None
    indexer = LiveIndexer(services.index, services.config, queue, token_env, stop)
    listeners = _Listeners(
        services, slack, QuestionHandler(services, slack, queue, identity), indexer
    )
    handler = SocketModeHandler(
        listeners.bolt(),
        read_api_key(APP_TOKEN, services.config.environ),
        logger=slack.silent,
        ping_interval=_PING_SECONDS,
    )
    try:
        try:
            handler.connect()
        except SlackApiError as error:
            raise UsageError(
                f"Slack refused {APP_TOKEN} ({text(error.response.data, 'error')}); create an "
                "app-level token with the scope connections:write."
            ) from None
        for thread in indexer.threads:
            thread.start()
        yield handler.client
    finally:
        stop.set()
        handler.close()
        listeners.answering.close()
        for thread in indexer.threads:
            if thread.is_alive():
                thread.join()


class _Listeners:
    def __init__(
        self,
        services: Services,
        slack: SlackClient,
        answering: QuestionHandler,
        indexer: LiveIndexer,
    ) -> None:
        self._services, self._slack, self.answering, self._indexer = (
            services,
            slack,
            answering,
            indexer,
        )

    def bolt(self) -> App:
        bolt = App(client=self._slack.hasty, logger=self._slack.silent)
        # Bolt does not acknowledge an event that no listener takes, and Slack then sends it again.
        bolt.event(re.compile(".*"))(self._event)
        bolt.action(re.compile("^(approve|cancel|good|bad)$"))(self._button)
        bolt.view("reason")(self._reason)
        bolt.error(self._error)
        return bolt

    def _event(self, event: Json) -> None:
        kind, channel = text(event, "type"), text(event, "channel")
        if kind == "app_mention" or (kind, text(event, "channel_type")) == ("message", "im"):
            self.answering.take(event)
        elif kind == "agent_session_stopped":
            thread = text(event, "thread_ts")
            if not self.answering.stop(channel, thread, text(event, "user")):
                where = {"channel_id": channel, "thread_ts": thread}
                self._slack.attempt("agents.sessions.setStatus", True, status="active", **where)
        elif kind == "app_home_opened" and text(event, "tab") == "messages":
            prompts = [
                {"title": p, "message": p}
                for p in self._services.config.settings.bot.prompts or PROMPTS
            ]
            method = "assistant.threads.setSuggestedPrompts"
            self._slack.attempt(method, channel_id=channel, prompts=prompts)
        elif change := SlackChange.of(event):
            self._indexer.note(change)

    def _button(self, ack: Ack, body: Json, action: Json) -> None:
        ack()
        name, user = text(action, "action_id"), text(part(body, "user"), "id")
        code, _, key = text(action, "value").partition(" ")
        language, said = Language.KOREAN if code == Language.KOREAN else Language.ENGLISH, None
        if name in ("approve", "cancel"):
            decided = self.answering.approvals.decide(key, user, name == "approve")
            if not decided:
                said = Phrase.PLAN_EXPIRED if decided is None else Phrase.NOT_YOUR_PLAN
        else:
            self._services.journal.vote(key, user, name == "good")
            form = {"trigger_id": text(body, "trigger_id"), "view": reason_form(language, key)}
            if not (name == "bad" and self._slack.attempt("views.open", **form)):
                said = Phrase.THANKS
        if said:
            self._slack.attempt(
                "chat.postEphemeral",
                channel=text(part(body, "channel"), "id"),
                thread_ts=text(part(body, "message"), "thread_ts") or None,
                user=user,
                text=said(language),
            )

    def _reason(self, ack: Ack, body: Json, view: Json) -> None:
        ack()
        typed = part(part(part(part(view, "state"), "values"), "reason"), "text")
        reason = self._services.config.masker()(text(typed, "value"))
        user = text(part(body, "user"), "id")
        self._services.journal.vote(text(view, "private_metadata"), user, False, reason)

    def _error(self, error: Exception) -> None:
        log.debug("The cause:", exc_info=error)
        log.error("An event from Slack could not be handled: %s", safe_cause(error))
