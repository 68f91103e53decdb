"""The Socket Mode connection to Slack, and the handlers of its events and buttons."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.client import HTTPException
from threading import Event
from typing import Any

from slack_bolt import Ack, App
from slack_bolt.adapter.socket_mode.builtin import SocketModeHandler
from slack_bolt.error import BoltError
from slack_sdk.errors import SlackApiError

from index.errors import SunbaeError, UsageError, safe_cause
from index.settings import read_api_key
from ingest.slack.api.client import BAD_TOKEN, SlackRequestError
from ingest.slack.changes import SlackChange
from ingest.slack.fields import Json, part, text
from ingest.slack.settings import APP_TOKEN
from sunbae.bot.answering import QuestionHandler
from sunbae.bot.client import SlackClient, is_temporary
from sunbae.bot.forms import Interaction, form, text_field
from sunbae.bot.freshness import LiveIndexer
from sunbae.bot.overhearing import ChannelListener
from sunbae.bot.team.curator_forms import CuratorForms
from sunbae.bot.team.handoff_forms import HandoffForms
from sunbae.bot.team.responding import Responder
from sunbae.bot.words import PROMPTS, Phrase
from sunbae.questions.queue import QuestionQueue
from sunbae.services import Services

# How often the connection is pinged, and reopened if it has dropped.
_PING_SECONDS = 5
# The most characters in the reason for a down vote.
_MAX_REASON = 2000

log = logging.getLogger(__name__)


@contextmanager
def running_bot(services: Services, queue: QuestionQueue, stop: Event) -> Iterator[Any]:
    """Run the bot until the block ends, and yield its Socket Mode client."""
    slack, token_env = (
        SlackClient(services.config),
        services.config.settings.live_slack_source()[1].token_env,
    )
    try:
        identity = slack.call("auth.test")
    except SlackRequestError as refusal:
        failure = UsageError if refusal.code in BAD_TOKEN else SunbaeError
        raise failure(f"{refusal}; check {token_env} and the network.") from None
    indexer = LiveIndexer(services.index, services.config, queue, token_env, stop)
    listeners = _Listeners(services, slack, queue, identity, indexer, stop)
    with _starting():
        app = listeners.build_app()
    handler = SocketModeHandler(
        app,
        read_api_key(APP_TOKEN, services.config.environ),
        logger=slack.silent_logger,
        ping_interval=_PING_SECONDS,
    )
    try:
        with _starting():
            handler.connect()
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


@contextmanager
def _starting() -> Iterator[None]:
    """Tell a refused app token from an outage, after which a supervisor should start us again."""
    try:
        yield
    except (SlackApiError, BoltError, OSError, HTTPException) as error:
        if isinstance(error, SlackApiError) and error.response.status_code == 200:
            code = text(error.response.data, "error")
            if not is_temporary(SlackRequestError(code, code)):
                raise UsageError(
                    f"Slack refused {APP_TOKEN} ({code}); create an app-level token with the scope "
                    "connections:write."
                ) from None
        raise SunbaeError(
            f"Slack is not answering ({type(error).__name__}); start `sunbae serve` again later."
        ) from None


class _Listeners:
    """Routes Slack's events, button clicks and form submissions."""

    def __init__(
        self,
        services: Services,
        slack: SlackClient,
        queue: QuestionQueue,
        identity: Json,
        indexer: LiveIndexer,
        stop: Event,
    ) -> None:
        self._services, self._slack, self._indexer = services, slack, indexer
        self._bot_user, team = text(identity, "user_id"), text(identity, "team_id")
        self._responder = Responder(slack)
        self.answering = QuestionHandler(services, slack, queue, identity)
        self._listener = ChannelListener(services, slack, queue, team, stop)
        self._handoffs = HandoffForms(services, slack)
        curating = CuratorForms(services, slack, team)
        self._presses: dict[str, Callable[[Interaction], None]] = {
            "approve": partial(self._decide, True),
            "cancel": partial(self._decide, False),
            "good": partial(self._vote, True),
            "bad": partial(self._vote, False),
            **self._handoffs.presses,
            **curating.presses,
        }
        self._submissions = self._handoffs.submissions | curating.submissions

    def build_app(self) -> App:
        bolt = App(client=self._slack.web_client, logger=self._slack.silent_logger)
        # Bolt does not acknowledge an event that no listener takes, and Slack then sends it again.
        bolt.event(re.compile(".*"))(self._on_event)
        for name in self._presses:
            bolt.action(name)(self._on_button)
        for name in self._submissions:
            bolt.view(name)(self._on_form)
        bolt.view("reason")(self._on_reason_form)
        bolt.error(self._on_error)
        return bolt

    def _on_event(self, event: Json) -> None:
        kind, channel = text(event, "type"), text(event, "channel")
        if kind == "app_mention" or (kind, text(event, "channel_type")) == ("message", "im"):
            if not self._handoffs.accept_typed_reply(event, self._bot_user):
                self.answering.accept_message(event)
        elif kind == "agent_session_stopped":
            thread = text(event, "thread_ts")
            if not self.answering.stop(channel, thread, text(event, "user")):
                where = {"channel_id": channel, "thread_ts": thread}
                self._slack.try_call("agents.sessions.setStatus", True, status="active", **where)
        elif kind == "app_home_opened" and text(event, "tab") == "messages":
            prompts = [
                {"title": p, "message": p}
                for p in self._services.config.settings.bot.prompts or PROMPTS
            ]
            method = "assistant.threads.setSuggestedPrompts"
            self._slack.try_call(method, channel_id=channel, prompts=prompts)
        elif change := SlackChange.of(event):
            self._indexer.add_change(change)
            if kind == "message":
                self._listener.accept_message(event)

    def _on_button(self, ack: Ack, body: Json, action: Json) -> None:
        ack()
        press = Interaction.of_press(body, action)
        with self._responder.reporting_errors(press):
            self._presses[text(action, "action_id")](press)

    def _on_form(self, ack: Ack, body: Json, view: Json) -> None:
        self._submissions[text(view, "callback_id")](Interaction.of_form(body, view), ack)

    def _decide(self, approves: bool, press: Interaction) -> None:
        decided = self.answering.approvals.decide(press.keys[0], press.user, approves)
        if not decided:
            why = Phrase.PLAN_EXPIRED if decided is None else Phrase.NOT_YOUR_PLAN
            self._responder.tell(press, why(press.language))

    def _vote(self, good: bool, press: Interaction) -> None:
        """Record a vote. After a down vote, ask why, and offer to ask a colleague."""
        language, question = press.language, press.keys[0]
        self._services.journal.vote(question, press.user, good)
        field = text_field("reason", Phrase.REASON(language), _MAX_REASON)
        view = form("reason", Phrase.FEEDBACK(language), Phrase.SEND(language), question, field)
        if good or not self._slack.try_call("views.open", trigger_id=press.trigger, view=view):
            self._responder.tell(press, Phrase.THANKS(language))
        if not good:
            self._handoffs.offer(press)

    def _on_reason_form(self, ack: Ack, body: Json, view: Json) -> None:
        """Store the reason that someone gave for a down vote."""
        ack()
        typed = part(part(part(part(view, "state"), "values"), "reason"), "text")
        reason = self._services.config.masker()(text(typed, "value"))
        user = text(part(body, "user"), "id")
        self._services.journal.vote(text(view, "private_metadata"), user, False, reason)

    def _on_error(self, error: Exception) -> None:
        log.debug("The cause:", exc_info=error)
        log.error("An event from Slack could not be handled: %s", safe_cause(error))
