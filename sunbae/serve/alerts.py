"""Sending one message about a fault to a Slack channel or a webhook."""

import logging
from collections.abc import Callable

import httpx

from agent.journal.journal import Journal
from index.errors import SunbaeError, safe_cause
from sunbae.configuration import Configuration

_SECONDS = 15

log = logging.getLogger(__name__)


class Alerts:
    def __init__(self, config: Configuration, journal: Journal) -> None:
        self._config, self._journal, self._settings = config, journal, config.settings.alerts
        self._webhook = config.environ.get(self._settings.webhook_env, "").strip()

    def send_once(self, key: str, text: str) -> None:
        """One that cannot be delivered is tried again by the next call with its key."""
        from sunbae.bot.formatting import escape

        text = escape(self._config.masker()(text))
        ways: dict[str, Callable[[str], None]] = {}
        ways |= {"channel": self._post} if self._settings.channel else {}
        ways |= {"webhook": self._call} if self._webhook else {}
        for way, send in ways.items():
            if self._journal.claim(f"{key} {way}"):
                try:
                    send(text)
                except Exception as error:  # Its text may hold the webhook's secret address.
                    self._journal.release(f"{key} {way}")
                    cause = safe_cause(error)
                    log.warning("An alert did not reach the %s (%s); check [alerts].", way, cause)

    def _post(self, text: str) -> None:
        from sunbae.bot.client import SlackClient

        SlackClient(self._config).post(self._settings.channel or "", None, text)

    def _call(self, text: str) -> None:
        response = httpx.post(self._webhook, json={"text": text}, timeout=_SECONDS)
        if not response.is_success:
            raise SunbaeError(f"HTTP {response.status_code}")
