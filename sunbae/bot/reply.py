"""The one reply to a question: its status, its steps as they happen, and then the answer."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from threading import RLock

from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_chain, wait_fixed

from ingest.slack.api.client import SlackRequestError
from sunbae.bot.client import SlackClient
from sunbae.bot.composing import Block
from sunbae.bot.formatting import split

_SHOWN_STEPS = 8
# The seconds before each further attempt to deliver an answer.
_RETRY_WAITS = (0.5, 2.0, 8.0)

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ReplyTarget:
    channel: str
    thread: str
    user: str
    team: str
    is_direct: bool


class SlackReply:
    """The message that shows the steps becomes the answer. Whoever finishes first has the word."""

    def __init__(self, slack: SlackClient, place: ReplyTarget) -> None:
        self._slack, self._place = slack, place
        self._lock = RLock()
        self._ts: str | None = None
        self._steps: list[str] = []
        self._has_status = self._streaming = self._finished = False

    def begin(self, title: str) -> None:
        with self._lock:
            if not self._finished:
                self._has_status = True
                self._status("processing", title=title[:200])

    def step(self, line: str) -> None:
        slack, place = self._slack, self._place
        with self._lock:
            if self._finished:
                return
            self._steps.append(line)
            said = {"channel": place.channel, "markdown_text": f"{line}\n\n"}
            if self._ts is None and len(self._steps) == 1:
                to = {"recipient_user_id": place.user, "recipient_team_id": place.team}
                started = slack.attempt("chat.startStream", thread_ts=place.thread, **said, **to)
                self._ts, self._streaming = started and started.get("ts"), bool(started)
                if self._ts:
                    return
            if self._streaming and slack.attempt("chat.appendStream", ts=self._ts, **said):
                return
            try:
                self._show("\n".join(self._steps[-_SHOWN_STEPS:]), wait=False)
            except SlackRequestError as refusal:
                log.debug("%s", refusal)

    def ask(self, text: str, below: Sequence[Block]) -> None:
        """Show something to decide on, in the answer's place."""
        with self._lock:
            if not self._finished:
                self._show(text, below)
                self._status("suspended")

    def finish(self, text: str, below: Sequence[Block] = ()) -> list[str]:
        """Returns the `ts` of each message, or none if the question had its reply already."""
        with self._lock:
            if self._finished:
                return []
            self._finished = True
            try:
                parts, sent = split(text), []
                for number, part in enumerate(parts, start=1):
                    sent.append(self._deliver(part, below if number == len(parts) else ()))
                    self._ts = None
                return sent
            finally:
                if self._has_status:
                    self._status("active", wait=True)

    def _deliver(self, text: str, below: Sequence[Block]) -> str:
        retrying = Retrying(
            retry=retry_if_exception(_was_not_delivered),
            stop=stop_after_attempt(len(_RETRY_WAITS) + 1),
            wait=wait_chain(*map(wait_fixed, _RETRY_WAITS)),
            reraise=True,
        )
        return retrying(self._show, text, below)

    def _show(self, text: str, below: Sequence[Block] = (), wait: bool = True) -> str:
        slack, place = self._slack, self._place
        if self._streaming:
            self._streaming = False
            slack.attempt("chat.stopStream", True, channel=place.channel, ts=self._ts)
        if self._ts and (slack.update(place.channel, self._ts, text, below, wait) or not wait):
            return self._ts
        self._ts = slack.post(place.channel, place.thread, text, below)
        return self._ts

    def _status(self, status: str, wait: bool = False, title: str | None = None) -> None:
        where = {"channel_id": self._place.channel, "thread_ts": self._place.thread}
        self._slack.attempt("agents.sessions.setStatus", wait, status=status, title=title, **where)


def _was_not_delivered(error: BaseException) -> bool:
    """Whether Slack itself reported a passing fault.

    When Slack gave no response the message may have arrived, and a retry could post it twice.
    """
    passing = ("HTTP 5", "internal_error", "service_unavailable")
    return isinstance(error, SlackRequestError) and error.code.startswith(passing)
