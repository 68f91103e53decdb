"""The bot's calls to Slack's Web API."""

import logging
import time
from collections.abc import Sequence
from functools import cached_property, partial
from http.client import HTTPException
from typing import Any

from slack_sdk.errors import SlackApiError

from index.deadline import CircuitBreaker, DeadlineExceeded, call_within
from index.errors import SunbaeError
from index.http_headers import read_retry_after
from index.settings import read_api_key
from ingest.slack.api.client import SlackRequestError, SlackWebClient
from ingest.slack.fields import text
from ingest.slack.manifest import DIRECT_MESSAGE_SCOPE
from sunbae.bot.blocks import Block, notification_text, rich_text
from sunbae.bot.formatting import split
from sunbae.configuration import Configuration

_NO_UNFURLS_OR_MENTIONS = {
    "unfurl_links": False,
    "unfurl_media": False,
    "parse": "none",
    "link_names": False,
}
# The deadline of a call that waits out rate limits, and of one that only shows progress.
_WAITING_SECONDS, _QUICK_SECONDS = 120, 5
_TEMPORARY = ("HTTP 5", "ratelimited", "internal_error", "fatal_error", "service_unavailable")

log = logging.getLogger(__name__)


def is_temporary(error: BaseException) -> bool:
    """Whether a call failed because Slack is down or busy. It may have taken effect even so."""
    return isinstance(error, SlackRequestError) and (
        not error.code or error.code.startswith(_TEMPORARY)
    )


class SlackClient:
    """Calls Slack with the bot's token, either waiting out a rate limit or failing at once."""

    def __init__(self, config: Configuration) -> None:
        settings = config.settings.live_slack_source()[1]
        token = read_api_key(settings.token_env, config.environ)
        # Silence the SDK's log, since it holds requests and therefore tokens.
        self.silent_logger = logging.Logger(__name__, logging.CRITICAL)
        # The SDK's own retries could send a message after its caller has given up on it.
        self.web_client = SlackWebClient(
            token, settings.base_url, retry_handlers=[], logger=self.silent_logger
        )
        self._quick_calls = CircuitBreaker(DeadlineExceeded)
        # For each method, the time of `monotonic` until which Slack has asked for no more calls.
        self._held_until: dict[str, float] = {}

    @cached_property
    def team(self) -> str:
        """The id of the bot's own workspace. Raises `SunbaeError` if Slack does not answer."""
        return str(self.call("auth.test", False)["team_id"])

    def call(self, method: str, wait: bool = True, /, **arguments: Any) -> Any:
        """Call an API method and return its response. Raises `SlackRequestError`.

        With `wait`, a rate limit is waited out. Arguments that are None are left out.
        """
        given = {name: value for name, value in arguments.items() if value is not None}
        deadline = time.monotonic() + (_WAITING_SECONDS if wait else 0)
        while (held_until := self._held_until.get(method, 0)) <= deadline:
            time.sleep(max(held_until - time.monotonic(), 0))
            try:
                return self._send(method, given, wait)
            except SlackApiError as error:
                status, headers = error.response.status_code, error.response.headers
                # A proxy's error page is no JSON, and the SDK then makes up an `error` of its own.
                code = (
                    status < 500 and text(error.response.data, "error")[:60]
                ) or f"HTTP {status}"
                if status != 429:
                    raise SlackRequestError(code, f"Slack answered {method} with {code}") from None
                self._held_until[method] = time.monotonic() + (read_retry_after(headers) or 1)
        raise SlackRequestError("ratelimited", f"Slack answered {method} with ratelimited")

    def try_call(self, method: str, wait: bool = False, /, **arguments: Any) -> Any:
        """Like `call`, but return None on failure. For calls that an answer can do without."""
        try:
            return self.call(method, wait, **arguments)
        except SunbaeError as error:
            log.debug("%s", error)
            return None

    def post(
        self,
        channel: str,
        thread: str | None,
        text: str,
        below: Sequence[Block] = (),
        key: str | None = None,
    ) -> str:
        """Post a message, with the `below` blocks under its text, and return its `ts`.

        `key` becomes its first block's id, by which it can be found again.
        """
        content = _content(text, below)
        content["blocks"][0] |= {"block_id": key} if key else {}
        return str(
            self.call("chat.postMessage", channel=channel, thread_ts=thread, **content)["ts"]
        )

    def post_whole(
        self, channel: str, thread: str | None, text: str, below: Sequence[Block] = ()
    ) -> None:
        """Like `post`, but in several messages if the text is long."""
        messages = split(text)
        for number, message in enumerate(messages, start=1):
            self.post(channel, thread, message, below if number == len(messages) else ())

    def post_ephemeral(
        self, channel: str, thread: str | None, user: str, text: str, below: Sequence[Block] = ()
    ) -> None:
        """Show a message to one person, if Slack takes it at once."""
        content = _content(text, below) if below else {"text": notification_text(text)}
        self.try_call("chat.postEphemeral", channel=channel, thread_ts=thread, user=user, **content)

    def direct_channel(self, user: str) -> str:
        """Return the id of the bot's direct messages with a person."""
        try:
            return str(self.call("conversations.open", users=user)["channel"]["id"])
        except SlackRequestError as error:
            if error.code != "missing_scope":
                raise
            remedy = "whoever runs it must add that and reinstall the app"
            message = f"The app lacks the scope {DIRECT_MESSAGE_SCOPE}; {remedy}"
            raise SlackRequestError(error.code, message) from None

    def update(
        self, channel: str, ts: str, text: str, below: Sequence[Block] = (), wait: bool = True
    ) -> None:
        """Replace a message's content."""
        self.call("chat.update", wait, channel=channel, ts=ts, **_content(text, below))

    def _send(self, method: str, arguments: dict[str, Any], wait: bool) -> Any:
        # Slack's read methods do not accept a JSON body.
        reads = method.startswith(("conversations.", "users."))
        body: dict[str, Any] = {"params" if reads else "json": arguments}
        send = partial(self.web_client.api_call, method, **body)
        try:
            if wait:
                return call_within(_WAITING_SECONDS, send).data
            return self._quick_calls.call(partial(call_within, _QUICK_SECONDS, send)).data
        except (OSError, HTTPException, ValueError, DeadlineExceeded) as error:
            raise SlackRequestError(
                "", f"Slack did not answer {method} ({type(error).__name__})"
            ) from None


def _content(text: str, below: Sequence[Block]) -> dict[str, Any]:
    blocks = [rich_text(text), *below]
    return {"text": notification_text(text), "blocks": blocks, **_NO_UNFURLS_OR_MENTIONS}
