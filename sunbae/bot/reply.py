"""The one reply to a question: its status, its steps as they happen, and then the answer."""

import logging
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
from ingest.slack.fields import parts
from sunbae.bot.blocks import Block
from sunbae.bot.client import SlackClient, is_temporary
from sunbae.bot.formatting import split

# How many of the latest steps the progress message shows when it is not streamed.
_SHOWN_STEPS = 8
# How long to go on trying to deliver an answer while Slack is failing, and the longest pause.
_DELIVERY_SECONDS, _MAX_PAUSE_SECONDS = 600, 8
# After this many failed edits of the progress message, the answer is posted as a new one.
_MAX_EDIT_ATTEMPTS = 3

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
        self.channel = place.channel
        self._lock = RLock()
        self._ts: str | None = None
        # The key of a message whose posting failed, though it may have arrived.
        self._unsure_key: str | None = None
        # A message that could not be edited, and is deleted once its successor has arrived.
        self._stale: str | None = None
        self._failed_edits = 0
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
                self._deliver(text, below)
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
                messages, sent = split(text), []
                for number, part in enumerate(messages, start=1):
                    sent.append(self._deliver(part, below if number == len(messages) else ()))
                    self._ts, self._streaming = None, False
                return sent
            finally:
                if self._has_status:
                    self._set_status("active", wait=True)

    def _deliver(self, text: str, below: Sequence[Block]) -> str:
        """Show one message of the final text, retrying after Slack's temporary errors."""
        retrying = Retrying(
            retry=retry_if_exception(is_temporary),
            stop=stop_after_delay(_DELIVERY_SECONDS) | stop_when_event_set(self._closing),
            wait=wait_exponential(0.5, max=_MAX_PAUSE_SECONDS),
            reraise=True,
        )
        ts = retrying(self._show, text, below)
        if stale := self._stale:
            self._stale = None
            self._slack.try_call("chat.delete", True, channel=self._place.channel, ts=stale)
        return ts

    def _show(self, text: str, below: Sequence[Block] = (), wait: bool = True) -> str:
        """Replace the reply's text, or post a new message, and return its `ts`.

        With `wait`, a new message takes the place of one that Slack will not edit.
        """
        slack, channel = self._slack, self._place.channel
        self._ts = self._ts or self._find_unsure_message(wait)
        if self._ts and (self._edit(self._ts, text, below, wait) or not wait):
            return self._ts
        self._stale, self._ts = self._ts or self._stale, None
        self._unsure_key, self._streaming = uuid.uuid4().hex, False
        self._ts = slack.post(channel, self._place.thread, text, below, self._unsure_key)
        self._unsure_key = None
        return self._ts

    def _edit(self, ts: str, text: str, below: Sequence[Block], wait: bool) -> bool:
        """Replace a message's text. Return False if Slack refuses that, or has failed too often."""
        try:
            if self._streaming:
                with _unless_refused():
                    self._slack.call("chat.stopStream", wait, channel=self._place.channel, ts=ts)
                self._streaming = False
            self._slack.update(self._place.channel, ts, text, below, wait)
        except SlackRequestError as error:
            self._failed_edits += wait
            if is_temporary(error) and self._failed_edits < _MAX_EDIT_ATTEMPTS:
                raise
            return False
        return True

    def _find_unsure_message(self, wait: bool) -> str | None:
        """Return the `ts` of the message whose posting failed, if it has arrived after all."""
        if self._unsure_key is None:
            return None
        where = {"channel": self._place.channel, "ts": self._place.thread, "limit": 999}
        with _unless_refused():
            thread = self._slack.call("conversations.replies", wait, **where)
            for message in parts(thread, "messages"):
                if any(b.get("block_id") == self._unsure_key for b in parts(message, "blocks")):
                    return str(message["ts"])
        return None

    def _set_status(self, status: str, wait: bool = False, title: str | None = None) -> None:
        where = {"channel_id": self._place.channel, "thread_ts": self._place.thread}
        self._slack.try_call("agents.sessions.setStatus", wait, status=status, title=title, **where)


@contextmanager
def _unless_refused() -> Iterator[None]:
    """Go on after a call that Slack has refused for good. A temporary error is raised."""
    try:
        yield
    except SlackRequestError as error:
        if is_temporary(error):
            raise
        log.debug("%s", error)
