"""The bot's calls to Slack's Web API."""

import logging
from collections.abc import Sequence
from http.client import HTTPException
from typing import Any

from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler

from index.errors import SunbaeError
from index.settings import read_api_key
from ingest.slack.api.client import SlackRequestError, SlackWebClient
from ingest.slack.fields import text
from sunbae.bot.composing import Block, sections
from sunbae.configuration import Configuration

_QUIET = {"unfurl_links": False, "unfurl_media": False, "parse": "none", "link_names": False}

log = logging.getLogger(__name__)


class SlackClient:
    def __init__(self, config: Configuration) -> None:
        settings = config.settings.workspace()[1]
        token = read_api_key(settings.token_env, config.environ)
        # The SDK's own log holds requests, and so tokens.
        self.silent = logging.Logger(__name__, logging.CRITICAL)
        self.hasty = SlackWebClient(token, settings.base_url, retry_handlers=[], logger=self.silent)
        patience: list[Any] = [RateLimitErrorRetryHandler(max_retry_count=30)]
        self.patient = SlackWebClient(
            token, settings.base_url, retry_handlers=patience, logger=self.silent
        )

    def call(self, method: str, wait: bool = True, /, **arguments: Any) -> Any:
        """Raises `SlackRequestError`. With `wait`, it sits out Slack's rate limit."""
        client = self.patient if wait else self.hasty
        given = {name: value for name, value in arguments.items() if value is not None}
        # Slack's reading methods take no JSON.
        reads = method.startswith(("conversations.", "users."))
        try:
            reply = (
                client.api_call(method, params=given)
                if reads
                else client.api_call(method, json=given)
            )
        except SlackApiError as error:
            code = text(error.response.data, "error")[:60] or f"HTTP {error.response.status_code}"
            raise SlackRequestError(code, f"Slack answered {method} with {code}") from None
        except (OSError, HTTPException, ValueError) as error:
            raise SlackRequestError(
                "", f"Slack did not answer {method} ({type(error).__name__})"
            ) from None
        return reply.data

    def attempt(self, method: str, wait: bool = False, /, **arguments: Any) -> Any:
        """For what an answer can do without. None if it failed."""
        try:
            return self.call(method, wait, **arguments)
        except SunbaeError as error:
            log.debug("%s", error)
            return None

    def post(self, channel: str, thread: str | None, text: str, below: Sequence[Block] = ()) -> str:
        shown = {"text": text, "blocks": sections(text, below), **_QUIET}
        return str(self.call("chat.postMessage", channel=channel, thread_ts=thread, **shown)["ts"])

    def update(
        self, channel: str, ts: str, text: str, below: Sequence[Block] = (), wait: bool = True
    ) -> bool:
        shown = {"text": text, "blocks": sections(text, below), **_QUIET}
        return self.attempt("chat.update", wait, channel=channel, ts=ts, **shown) is not None
