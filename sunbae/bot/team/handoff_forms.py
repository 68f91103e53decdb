"""The buttons and forms with which an asker hands a question off, and an expert replies."""

import logging
from collections.abc import Callable

from index.errors import SunbaeError, UsageError
from index.links import slack_id
from index.text.language import Language
from ingest.slack.fields import Json, text
from sunbae.bot import forms
from sunbae.bot.blocks import Block
from sunbae.bot.client import SlackClient
from sunbae.bot.context import plain_text
from sunbae.bot.forms import Interaction
from sunbae.bot.team.handoffs import HandoffMessenger
from sunbae.bot.team.responding import Responder
from sunbae.bot.team.words import TeamPhrase
from sunbae.bot.words import Phrase
from sunbae.learning.handoffs import HandoffRefused, handoff_log, likeliest_experts, own_question
from sunbae.learning.texts import MAX_ANSWER, MAX_QUESTION
from sunbae.learning.verified import conversation_of
from sunbae.services import Services

log = logging.getLogger(__name__)


def handoff_offer(services: Services, question: str, language: Language) -> Block | None:
    """Return the button that asks the likeliest expert, unless hand-offs are turned off."""
    try:
        is_on = services.config.settings.bot.handoffs_per_day
        if not (trace := services.journal.trace(question) if is_on else None):
            return None
        expert = next(iter(likeliest_experts(services, trace)), None)
    except SunbaeError as error:
        log.debug("%s", error)
        return None
    label = TeamPhrase.ASK_PERSON(language, expert.name) if expert else None
    value = f"{question} {expert.id}" if expert else question
    return forms.button_row(
        language, value, {"handoff": label or TeamPhrase.ASK_COLLEAGUE(language)}
    )


class HandoffForms:
    """Handles the presses and submissions of a hand-off."""

    def __init__(self, services: Services, slack: SlackClient) -> None:
        self._services, self._responder = services, Responder(slack)
        self._messenger = HandoffMessenger(services, slack)
        self.presses: dict[str, Callable[[Interaction], None]] = {
            "handoff": self._open_request,
            "reply": self._open_reply,
            "decline": self._decline,
        }
        self.submissions = {"handoff": self._send_request, "reply": self._send_reply}

    def offer(self, press: Interaction) -> None:
        """After a down vote, show the hand-off's button to the voter, if they asked."""
        trace = self._services.journal.trace(press.keys[0]) if press.keys[0] else None
        is_asker = trace and trace.summary.user == press.user
        if is_asker and (row := handoff_offer(self._services, press.keys[0], press.language)):
            self._responder.tell(press, TeamPhrase.OFFER(press.language), [row])

    def accept_typed_reply(self, event: Json, bot_user: str) -> bool:
        """Take a message in the thread of a waiting request as its reply. False for any other."""
        thread, words = text(event, "thread_ts"), plain_text(text(event, "text"), bot_user)
        if not (thread and words) or event.get("bot_id"):
            return False
        channel, user = text(event, "channel"), text(event, "user")
        try:
            handoff = handoff_log(self._services).find(slack_id(channel, thread))
        except SunbaeError:
            # A question is answered even when the journal is unusable.
            return False
        if not (handoff and handoff.state == "sent" and handoff.expert == user):
            return False
        if self._services.journal.claim(slack_id(channel, text(event, "ts"))):
            self._messenger.answer(handoff.id, user, words[:MAX_ANSWER])
        return True

    def _open_request(self, press: Interaction) -> None:
        language = press.language
        try:
            asked = own_question(self._services, press.user, press.keys[0]).summary
        except UsageError:
            self._responder.tell(press, TeamPhrase.ONLY_ASKER(language))
            return
        is_private = conversation_of(self._services, asked.user, asked.channel).is_private
        shared = {"yes": TeamPhrase.MAY_SHARE(language)}
        label, question = TeamPhrase.SENT_TEXT(language), asked.question[:MAX_QUESTION]
        self._responder.open(
            press,
            "handoff",
            TeamPhrase.ASK_COLLEAGUE(language),
            Phrase.SEND(language),
            forms.person_field("expert", TeamPhrase.WHOM(language), "".join(press.keys[1:])),
            forms.text_field("question", label, MAX_QUESTION, question),
            forms.checkboxes("share", TeamPhrase.SHARING(language), shared) if is_private else None,
        )

    def _send_request(self, sent: Interaction, ack: Callable[..., object]) -> None:
        language, expert, words = sent.language, sent.value("expert"), sent.value("question")
        try:
            trace = own_question(self._services, sent.user, sent.keys[0])
            handoff = self._messenger.prepare(trace, expert, words, bool(sent.checked("share")))
        except SunbaeError as error:
            phrases = {"repeated": TeamPhrase.REPEATED, "busy": TeamPhrase.BUSY}
            why = phrases[error.why](language) if isinstance(error, HandoffRefused) else str(error)
            ack(response_action="errors", errors={"expert": why})
            return
        ack()
        with self._responder.reporting_errors(sent, words):
            self._messenger.deliver(handoff)
            self._responder.tell(sent, TeamPhrase.HANDED_OFF(language, f"<@{expert}>"))

    def _open_reply(self, press: Interaction) -> None:
        language, handoff = press.language, handoff_log(self._services).find(press.keys[0])
        if not (handoff and handoff.state == "sent" and handoff.expert == press.user):
            self._responder.tell(press, TeamPhrase.NOT_WAITING(language))
            return
        consent = {"yes": TeamPhrase.CONSENT(language)}
        self._responder.open(
            press,
            "reply",
            TeamPhrase.REPLY(language),
            Phrase.SEND(language),
            forms.remark(handoff.text),
            forms.text_field("reply", TeamPhrase.YOUR_REPLY(language), MAX_ANSWER),
            forms.checkboxes("consent", TeamPhrase.SHARING(language), consent),
        )

    def _send_reply(self, sent: Interaction, ack: Callable[..., object]) -> None:
        ack()
        with self._responder.reporting_errors(sent, reply := sent.value("reply")):
            consents = bool(sent.checked("consent"))
            if not self._messenger.answer(sent.keys[0], sent.user, reply, consents):
                raise UsageError(TeamPhrase.NOT_WAITING(sent.language))

    def _decline(self, press: Interaction) -> None:
        if not self._messenger.answer(press.keys[0], press.user, None):
            self._responder.tell(press, TeamPhrase.NOT_WAITING(press.language))
