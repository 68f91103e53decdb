"""The one reply to a question: its status, its steps as they happen, and then the answer."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from threading import Event, RLock

from tenacity import (
    Retrying,
    retry_if_exception,
    stop_after_delay,
    stop_when_event_set,
    wait_exponential,
)

from ingest.slack.api.client import SlackRequestError
from sunbae.bot.client import SlackClient
from sunbae.bot.composing import Block
from sunbae.bot.formatting import split

# How many of the latest steps the progress message shows when it is not streamed.
_SHOWN_STEPS = 8
# How long to go on trying to deliver an answer while Slack is failing, and the longest pause.
_DELIVERY_SECONDS, _MAX_PAUSE_SECONDS = 600, 8

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ReplyTarget:
    """Where a question was asked, and by whom. `thread` is the `ts` of its first message."""

    channel: str
    thread: str
    user: str
    team: str
    is_direct: bool


class SlackReply:
    """A message that shows a question's steps, and is then replaced by its answer.

    It is safe to share between threads. After the first `finish`, every call does nothing.
    """

    def __init__(self, slack: SlackClient, place: ReplyTarget, closing: Event) -> None:
        """Once `closing` is set, a failed delivery is not tried again."""
        self._slack, self._place, self._closing = slack, place, closing
        self._lock = RLock()
        self._ts: str | None = None
        self._steps: list[str] = []
        self._has_status = self._streaming = self._finished = False

    def begin(self, title: str) -> None:
        """Set the thread's status to "processing"."""
        with self._lock:
            if not self._finished:
                self._has_status = True
                self._set_status("processing", title=title[:200])

    def step(self, line: str) -> None:
        """Show one more line of progress, by streaming if Slack allows it, or else by editing."""
        slack, place = self._slack, self._place
        with self._lock:
            if self._finished:
                return
            self._steps.append(line)
            content = {"channel": place.channel, "markdown_text": f"{line}\n\n"}
            if self._ts is None and len(self._steps) == 1:
                recipient = {"recipient_user_id": place.user, "recipient_team_id": place.team}
                started = slack.try_call(
                    "chat.startStream", thread_ts=place.thread, **content, **recipient
                )
                self._ts, self._streaming = started and started.get("ts"), bool(started)
                if self._ts:
                    return
            if self._streaming and slack.try_call("chat.appendStream", ts=self._ts, **content):
                return
            try:
                self._show("\n".join(self._steps[-_SHOWN_STEPS:]), wait=False)
            except SlackRequestError as refusal:
                log.debug("%s", refusal)

    def ask_for_decision(self, text: str, below: Sequence[Block]) -> None:
        """Replace the steps with text and buttons, and set the status to "suspended"."""
        with self._lock:
            if not self._finished:
                self._show(text, below)
                self._set_status("suspended")

    def finish(self, text: str, below: Sequence[Block] = ()) -> list[str]:
        """Send the final text, in several messages if it is long, and return their `ts`.

        The list is empty if the reply was finished already.
        """
        with self._lock:
            if self._finished:
                return []
            self._finished = True
            try:
                parts, sent = split(text), []
                for number, part in enumerate(parts, start=1):
                    sent.append(self._deliver(part, below if number == len(parts) else ()))
                    self._ts, self._streaming = None, False
                return sent
            finally:
                if self._has_status:
                    self._set_status("active", wait=True)

    def _deliver(self, text: str, below: Sequence[Block]) -> str:
        """Show one message of the final text, retrying after Slack's temporary errors."""
        retrying = Retrying(
            retry=retry_if_exception(_was_not_delivered),
            stop=stop_after_delay(_DELIVERY_SECONDS) | stop_when_event_set(self._closing),
            wait=wait_exponential(0.5, max=_MAX_PAUSE_SECONDS),
            reraise=True,
        )
        return retrying(self._show, text, below)

    def _show(self, text: str, below: Sequence[Block] = (), wait: bool = True) -> str:
        """Replace the reply's text, or post a new message, and return its `ts`.

        If an edit fails, a new message is posted only with `wait`.
        """
        slack, place = self._slack, self._place
        if self._streaming:
            stopped = slack.try_call("chat.stopStream", wait, channel=place.channel, ts=self._ts)
            self._streaming = stopped is None
        if self._ts and (slack.update(place.channel, self._ts, text, below, wait) or not wait):
            return self._ts
        self._ts = slack.post(place.channel, place.thread, text, below)
        self._streaming = False
        return self._ts

    def _set_status(self, status: str, wait: bool = False, title: str | None = None) -> None:
        where = {"channel_id": self._place.channel, "thread_ts": self._place.thread}
        self._slack.try_call("agents.sessions.setStatus", wait, status=status, title=title, **where)


def _was_not_delivered(error: BaseException) -> bool:
    """Whether Slack reported a temporary error, or could not be connected to.

    When Slack gave no response the message may have arrived, and a retry could post it twice.
    """
    temporary = ("HTTP 5", "internal_error", "service_unavailable", "unreachable")
    return isinstance(error, SlackRequestError) and error.code.startswith(temporary)
