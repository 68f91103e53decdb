"""The bot's calls to Slack's Web API."""

import logging
from collections.abc import Sequence
from functools import partial
from http.client import HTTPException
from socket import gaierror
from typing import Any

from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler

from index.deadline import CircuitBreaker, DeadlineExceeded, call_within
from index.errors import SunbaeError
from index.settings import read_api_key
from ingest.slack.api.client import SlackRequestError, SlackWebClient
from ingest.slack.fields import text
from sunbae.bot.composing import Block, sections
from sunbae.configuration import Configuration

_NO_UNFURLS_OR_MENTIONS = {
    "unfurl_links": False,
    "unfurl_media": False,
    "parse": "none",
    "link_names": False,
}
# The deadline of a call that waits out rate limits, and of one that only shows progress.
_WAITING_SECONDS, _QUICK_SECONDS = 120, 5

log = logging.getLogger(__name__)


class SlackClient:
    """Calls Slack with the bot's token, either waiting out a rate limit or failing at once."""

    def __init__(self, config: Configuration) -> None:
        settings = config.settings.live_slack_source()[1]
        token = read_api_key(settings.token_env, config.environ)
        # Silence the SDK's log, since it holds requests and therefore tokens.
        self.silent_logger = logging.Logger(__name__, logging.CRITICAL)
        self.no_retry_client = SlackWebClient(
            token, settings.base_url, retry_handlers=[], logger=self.silent_logger
        )
        self._quick_calls = CircuitBreaker(DeadlineExceeded)
        retry_handlers: list[Any] = [RateLimitErrorRetryHandler(max_retry_count=30)]
        self.retrying_client = SlackWebClient(
            token, settings.base_url, retry_handlers=retry_handlers, logger=self.silent_logger
        )

    def call(self, method: str, wait: bool = True, /, **arguments: Any) -> Any:
        """Call an API method and return its response. Raises `SlackRequestError`.

        With `wait`, a rate-limited call is retried. Arguments that are None are left out.
        """
        client = self.retrying_client if wait else self.no_retry_client
        given = {name: value for name, value in arguments.items() if value is not None}
        # Slack's read methods do not accept a JSON body.
        reads = method.startswith(("conversations.", "users."))
        body: dict[str, Any] = {"params" if reads else "json": given}
        send = partial(client.api_call, method, **body)
        try:
            if wait:
                reply = call_within(_WAITING_SECONDS, send)
            else:
                reply = self._quick_calls.call(partial(call_within, _QUICK_SECONDS, send))
        except SlackApiError as error:
            status = error.response.status_code
            # A proxy's error page is no JSON, and the SDK then makes up an `error` of its own.
            code = (status < 500 and text(error.response.data, "error")[:60]) or f"HTTP {status}"
            raise SlackRequestError(code, f"Slack answered {method} with {code}") from None
        except (OSError, HTTPException, ValueError, DeadlineExceeded) as error:
            was_not_sent = isinstance(
                getattr(error, "reason", None), ConnectionRefusedError | gaierror
            )
            raise SlackRequestError(
                "unreachable" if was_not_sent else "",
                f"Slack did not answer {method} ({type(error).__name__})",
            ) from None
        return reply.data

    def try_call(self, method: str, wait: bool = False, /, **arguments: Any) -> Any:
        """Like `call`, but return None on failure. For calls that an answer can do without."""
        try:
            return self.call(method, wait, **arguments)
        except SunbaeError as error:
            log.debug("%s", error)
            return None

    def post(self, channel: str, thread: str | None, text: str, below: Sequence[Block] = ()) -> str:
        """Post a message, with the `below` blocks under its text, and return its `ts`."""
        shown = {"text": text, "blocks": sections(text, below), **_NO_UNFURLS_OR_MENTIONS}
        return str(self.call("chat.postMessage", channel=channel, thread_ts=thread, **shown)["ts"])

    def update(
        self, channel: str, ts: str, text: str, below: Sequence[Block] = (), wait: bool = True
    ) -> bool:
        """Replace a message's content, and return whether that succeeded."""
        shown = {"text": text, "blocks": sections(text, below), **_NO_UNFURLS_OR_MENTIONS}
        return self.try_call("chat.update", wait, channel=channel, ts=ts, **shown) is not None
