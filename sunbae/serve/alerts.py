"""Sending one message about a fault to a Slack channel or a webhook."""

import logging
from collections.abc import Callable
from functools import partial

import httpx

from agent.journal.journal import Journal
from index.deadline import call_within
from index.errors import SunbaeError, safe_cause
from sunbae.configuration import Configuration

_WEBHOOK_SECONDS = 15

log = logging.getLogger(__name__)


class Alerts:
    """Sends alerts to the channel and the webhook of `[alerts]`, whichever are set."""

    def __init__(self, config: Configuration, journal: Journal) -> None:
        self._config, self._journal, self._settings = config, journal, config.settings.alerts
        self._webhook = config.environ.get(self._settings.webhook_env, "").strip()

    def send_once(self, key: str, text: str) -> None:
        """Send an alert, unless one with this key was sent before.

        If delivery fails, the next call with the same key tries again.
        """
        from sunbae.bot.formatting import escape

        text = escape(self._config.masker()(text))
        senders: dict[str, Callable[[str], None]] = {}
        senders |= {"channel": self._post_to_channel} if self._settings.channel else {}
        senders |= {"webhook": self._call_webhook} if self._webhook else {}
        for destination, send in senders.items():
            if self._journal.claim(f"{key} {destination}"):
                try:
                    send(text)
                except Exception as error:
                    self._journal.release(f"{key} {destination}")
                    # The error's own text may hold the webhook's secret URL.
                    cause = safe_cause(error)
                    log.warning(
                        "An alert did not reach the %s (%s); check [alerts].", destination, cause
                    )

    def _post_to_channel(self, text: str) -> None:
        from sunbae.bot.client import SlackClient

        SlackClient(self._config).post(self._settings.channel or "", None, text)

    def _call_webhook(self, text: str) -> None:
        post = partial(httpx.post, self._webhook, json={"text": text}, timeout=_WEBHOOK_SECONDS)
        response = call_within(_WEBHOOK_SECONDS, post)
        if not response.is_success:
            raise SunbaeError(f"HTTP {response.status_code}")
