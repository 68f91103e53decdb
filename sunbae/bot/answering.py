"""From a message to its one reply."""

import logging
import re
from dataclasses import dataclass, field
from threading import Event, Thread
from typing import Any

from agent.answering.agent import AskOptions
from agent.plan import Plan
from index.errors import SunbaeError, safe_cause
from index.links import slack_id
from index.store.index import MAX_QUERY_CHARACTERS
from index.viewer import Viewer
from ingest.slack.fields import Json, stamp, text
from sunbae.app import Sunbae
from sunbae.bot.client import SlackClient
from sunbae.bot.composing import ReplyComposer, buttons
from sunbae.bot.context import QuestionDeclined, admit, history, plain
from sunbae.bot.reply import ReplyTarget, SlackReply
from sunbae.bot.words import Words
from sunbae.questions.approvals import PlanApprovals
from sunbae.questions.queue import QuestionQueue, QueueEntry, QueueRejected

_PLAN = re.compile(r"(?:plan|계획)\s*:\s*", re.IGNORECASE)
_STOP = re.compile(
    r"(?:stop|cancel|그만|중지|중단|취소|멈춰)(?:해|요|해요|해 ?줘)?[.!]*", re.IGNORECASE
)

log = logging.getLogger(__name__)


@dataclass(eq=False, slots=True)
class _Question:
    text: str
    ts: int
    place: ReplyTarget
    reply: SlackReply
    words: Words
    stop: Event = field(default_factory=Event)

    @property
    def thread(self) -> str:
        return slack_id(self.place.channel, self.place.thread)


class QuestionHandler:
    def __init__(
        self, app: Sunbae, slack: SlackClient, queue: QuestionQueue, identity: Json
    ) -> None:
        self._app, self._slack, self._queue = app, slack, queue
        self._own, self._team = text(identity, "user_id"), text(identity, "team_id")
        self.approvals = PlanApprovals()
        self._open: set[_Question] = set()

    def take(self, event: Json) -> None:
        """Returns at once. An edit or a second delivery has the same `ts`, and is dropped."""
        channel, ts, user = (text(event, key) for key in ("channel", "ts", "user"))
        is_said = text(event, "subtype") in ("", "file_share", "thread_broadcast", "me_message")
        if not (channel and ts and user and is_said) or event.get("bot_id") or user == self._own:
            return
        if not self._app.journal.claim(slack_id(channel, ts)):
            return
        is_direct = text(event, "channel_type") == "im" or channel.startswith("D")
        place = ReplyTarget(channel, text(event, "thread_ts") or ts, user, self._team, is_direct)
        said = plain(text(event, "text"), self._own)
        if _STOP.fullmatch(said) and self.stop(channel, place.thread, user):
            return
        reply = SlackReply(self._slack, place)
        question = _Question(said, stamp(event, "ts"), place, reply, Words.like(said))
        try:
            entry: QueueEntry | QueueRejected = self._queue.join(user, question.thread)
        except QueueRejected as refusal:
            entry = refusal
        self._open.add(question)
        Thread(target=self._handle, args=(question, entry), daemon=True).start()

    def stop(self, channel: str, thread: str, user: str) -> bool:
        """Whether that person had a question open there."""
        wanted = (slack_id(channel, thread), user)
        stopped = [q for q in list(self._open) if (q.thread, q.place.user) == wanted]
        for question in stopped:
            self._end(question, "stopped")
        return bool(stopped)

    def close(self) -> None:
        for question in list(self._open):
            self._end(question, "closing")

    def _handle(self, question: _Question, entry: QueueEntry | QueueRejected) -> None:
        try:
            if isinstance(entry, QueueRejected):
                raise QuestionDeclined(entry.why)
            question.reply.begin(question.text)
            with self._queue.turn(entry):
                self._answer(question, entry)
        except QuestionDeclined as refusal:
            self._end(question, refusal.args[0])
        except Exception as error:
            log.debug("The cause:", exc_info=True)
            log.error("A question in Slack failed: %s", safe_cause(error))
            self._end(question, "failed")
        finally:
            self._open.discard(question)
            if isinstance(entry, QueueEntry):
                self._queue.leave(entry)

    def _answer(self, question: _Question, entry: QueueEntry) -> None:
        app, place, reply, words = self._app, question.place, question.reply, question.words
        viewer = admit(self._slack, place, self._team, app.settings.access)
        planned = _PLAN.match(question.text)
        asked = question.text[planned.end() if planned else 0 :]
        if not asked or len(asked) > MAX_QUERY_CHARACTERS:
            raise QuestionDeclined("long" if asked else "empty")
        composer = ReplyComposer(app.index, viewer, words, app.settings.bot.ask_in)

        def approve(plan: Plan) -> Any:
            def show(key: str) -> None:
                reply.ask(composer.plan(plan), [buttons(words, key, "approve", "cancel")])

            with self._queue.aside(entry):
                verdict = self.approvals.wait(place.user, show, question.stop)
            if verdict:
                reply.begin(asked)
                reply.step(words("working"))
            return verdict

        options = AskOptions(
            viewer=viewer,
            models=app.models(),
            thread=question.thread,
            history=self._history(question, viewer),
            plan=bool(planned) or app.settings.bot.plan,
            approve=approve,
            on_step=lambda step: reply.step(composer.step(step)),
            stop=question.stop,
            origin="slack",
        )
        answer = app.agent.ask(asked, options)
        if answer.notice:
            log.warning("%s", answer.notice)
        votes = [] if answer.status == "cancelled" else [buttons(words, answer.id, "good", "bad")]
        sent = reply.finish(composer.answer(answer), votes)
        app.journal.delivered(answer.id, [slack_id(place.channel, ts) for ts in sent])

    def _history(self, question: _Question, viewer: Viewer) -> list[dict[str, str]]:
        is_first = stamp({"ts": question.place.thread}, "ts") == question.ts
        if is_first or self._app.journal.thread_history(question.thread, viewer).exists():
            return []
        return history(self._slack, question.place, question.ts, self._own)

    def _end(self, question: _Question, why: str) -> None:
        question.stop.set()
        try:
            question.reply.finish(
                question.words(why, self._app.settings.serve.questions_per_minute)
            )
        except SunbaeError as error:
            log.error("A reply could not be delivered: %s.", error)
