"""Handling a Slack message as a question, from accepting it to sending its one reply."""

import logging
import re
from dataclasses import dataclass, field
from threading import Event, Thread

from agent.answer import Answer, Stage
from agent.plan import Plan
from index.errors import SunbaeError, safe_cause
from index.links import slack_id
from index.search.view import MAX_QUERY_CHARACTERS
from index.text.language import Language, question_language
from index.viewer import Viewer
from ingest.slack.fields import Json, stamp, text
from sunbae.bot.client import SlackClient
from sunbae.bot.composing import ReplyComposer
from sunbae.bot.context import QuestionDeclined, authorize_asker, plain_text, read_thread
from sunbae.bot.forms import button_row
from sunbae.bot.reply import ReplyTarget, SlackReply
from sunbae.bot.team.curator_forms import curator_labels
from sunbae.bot.team.handoff_forms import handoff_offer
from sunbae.bot.words import Phrase
from sunbae.questions.approvals import PlanApprovals
from sunbae.questions.asking import QueuedQuestion, RemoteApproval
from sunbae.questions.queue import QuestionQueue, QueueRejected
from sunbae.services import Services

_PLAN_PREFIX = re.compile(r"(?:plan|계획)\s*:\s*", re.IGNORECASE)
_STOP_COMMAND = re.compile(
    r"(?:stop|cancel|그만|중지|중단|취소|멈춰)(?:해|요|해요|해 ?줘)?[.!]*", re.IGNORECASE
)

log = logging.getLogger(__name__)


@dataclass(eq=False, slots=True)
class _Question:
    """A question that is waiting or being answered."""

    text: str
    # The message's `ts`, in microseconds.
    ts: int
    place: ReplyTarget
    reply: SlackReply
    language: Language
    stop: Event = field(default_factory=Event)

    @property
    def thread(self) -> str:
        """The thread's name in the journal and in the queue."""
        return slack_id(self.place.channel, self.place.thread)


class QuestionHandler:
    """Queues the questions that people ask in Slack, and answers each on its own thread."""

    def __init__(
        self, services: Services, slack: SlackClient, queue: QuestionQueue, identity: Json
    ) -> None:
        self._services, self._slack, self._queue = services, slack, queue
        self._bot_user, self._team = text(identity, "user_id"), text(identity, "team_id")
        self.approvals = PlanApprovals()
        self._closing = Event()
        self._open_questions: set[_Question] = set()

    def accept_message(self, event: Json) -> None:
        """Start to answer a message in the background, or obey it if it says "stop".

        An edit or a second delivery has the same `ts` as the first, and is ignored.
        """
        channel, ts, user = (text(event, key) for key in ("channel", "ts", "user"))
        is_user_message = text(event, "subtype") in (
            "",
            "file_share",
            "thread_broadcast",
            "me_message",
        )
        if (
            not (channel and ts and user and is_user_message)
            or event.get("bot_id")
            or user == self._bot_user
        ):
            return
        if not self._services.journal.claim(slack_id(channel, ts)):
            return
        is_direct = text(event, "channel_type") == "im" or channel.startswith("D")
        place = ReplyTarget(channel, text(event, "thread_ts") or ts, user, self._team, is_direct)
        message = plain_text(text(event, "text"), self._bot_user)
        if _STOP_COMMAND.fullmatch(message) and self.stop(channel, place.thread, user):
            return
        reply = SlackReply(self._slack, place, self._closing)
        question = _Question(message, stamp(event, "ts"), place, reply, question_language(message))
        try:
            queued: QueuedQuestion | Phrase = QueuedQuestion(
                self._services, self._queue, user, question.thread, question.stop
            )
        except QueueRejected as rejection:
            queued = Phrase.RATE_LIMITED if rejection.why == "rate" else Phrase.QUEUE_FULL
        self._open_questions.add(question)
        Thread(target=self._handle, args=(question, queued), daemon=True).start()

    def stop(self, channel: str, thread: str, user: str) -> bool:
        """Stop the user's open questions in this thread, and return whether there were any."""
        wanted = (slack_id(channel, thread), user)
        stopped = [q for q in list(self._open_questions) if (q.thread, q.place.user) == wanted]
        for question in stopped:
            self._end_with(question, Phrase.STOPPED)
        return bool(stopped)

    def close(self) -> None:
        """End every open question with a reply that the bot is restarting."""
        self._closing.set()
        for question in list(self._open_questions):
            self._end_with(question, Phrase.RESTARTING)

    def _handle(self, question: _Question, queued: QueuedQuestion | Phrase) -> None:
        """Answer the question. If the queue rejected it, `queued` is the phrase to reply with."""
        try:
            if isinstance(queued, Phrase):
                raise QuestionDeclined(queued)
            question.reply.begin(question.text)
            with queued.turn():
                self._answer(question, queued)
        except QueueRejected:
            self._end_with(question, Phrase.QUEUE_FULL)
        except QuestionDeclined as declined:
            self._end_with(question, declined.reason)
        except Exception as error:
            log.debug("The cause:", exc_info=True)
            log.error("A question in Slack failed: %s", safe_cause(error))
            self._end_with(question, Phrase.FAILED)
        finally:
            self._open_questions.discard(question)
            if isinstance(queued, QueuedQuestion):
                queued.leave()

    def _answer(self, question: _Question, queued: QueuedQuestion) -> None:
        services, place, reply, language = (
            self._services,
            question.place,
            question.reply,
            question.language,
        )
        viewer = authorize_asker(self._slack, place, self._team, services.config.settings.access)
        planned = _PLAN_PREFIX.match(question.text)
        asked = question.text[planned.end() if planned else 0 :]
        if not asked or len(asked) > MAX_QUERY_CHARACTERS:
            raise QuestionDeclined(Phrase.TOO_LONG if asked else Phrase.EMPTY_QUESTION)
        composer = ReplyComposer(
            services.view(viewer), language, services.config.settings.bot.ask_in
        )

        def show_plan(plan: Plan, key: str) -> None:
            labels = {"approve": Phrase.APPROVE(language), "cancel": Phrase.CANCEL(language)}
            reply.ask_for_decision(composer.plan(plan), [button_row(language, key, labels)])

        def resume() -> None:
            reply.begin(asked)
            reply.step(Phrase.WORKING(language))

        def show_stage(stage: Stage) -> None:
            # Searching is shown by its steps.
            if phrase := {"writing": Phrase.WRITING, "checking": Phrase.CHECKING}.get(stage):
                reply.step(phrase(language))

        plans_by_default = services.config.settings.bot.plan and not (
            services.view(viewer).verified_answer(asked)
        )
        answer = queued.ask(
            asked,
            viewer=viewer,
            origin="slack",
            history=self._earlier_turns(question, viewer),
            plan=bool(planned) or plans_by_default,
            on_step=lambda step: reply.step(composer.step(step)),
            on_stage=show_stage,
            approval=RemoteApproval(self.approvals, show_plan, resume),
        )
        if answer.notice:
            log.warning("%s", answer.notice)
        send_answer(services, reply, composer, answer, language)

    def _earlier_turns(self, question: _Question, viewer: Viewer) -> list[dict[str, str]]:
        """Return the thread's earlier messages from Slack, unless the journal has the thread."""
        is_first = stamp({"ts": question.place.thread}, "ts") == question.ts
        if is_first or self._services.journal.thread_history(question.thread, viewer).exists():
            return []
        return read_thread(self._slack, question.place, question.ts, self._bot_user)

    def _end_with(self, question: _Question, why: Phrase) -> None:
        """Cancel the question, and send this phrase as its reply."""
        question.stop.set()
        try:
            question.reply.finish(
                why(question.language, self._services.config.settings.serve.questions_per_minute)
            )
        except SunbaeError as error:
            log.error("A reply could not be delivered: %s.", error)


def send_answer(
    services: Services,
    reply: SlackReply,
    composer: ReplyComposer,
    answer: Answer,
    language: Language,
) -> None:
    """Send an answer with its buttons, and record the messages that carried it."""
    rows = []
    if answer.status != "cancelled":
        labels = {"good": Phrase.HELPFUL(language), "bad": Phrase.NOT_HELPFUL(language)}
        labels |= curator_labels(services, answer, language)
        rows.append(button_row(language, answer.id, labels))
    if answer.status == "not_found" and (offer := handoff_offer(services, answer.id, language)):
        rows[0]["elements"][:0] = offer["elements"]
    sent = reply.finish(composer.answer(answer), rows)
    services.journal.delivered(answer.id, [slack_id(reply.channel, ts) for ts in sent])
