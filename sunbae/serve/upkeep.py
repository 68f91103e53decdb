"""The work that follows a sync or the clock: stale answers, corrections and the digest."""

import logging
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from threading import Event

from index.curation.matching import has_questions
from index.document import timestamp
from index.errors import SunbaeError, safe_cause
from index.write.outbox import Outbox
from scheduler import ScheduleSettings
from sunbae.serve.alerts import Alerts
from sunbae.services import Services
from sunbae.syncing import review_curation

# How often the clock and the index are looked at.
_POLL_SECONDS = 2
# Notices are also looked for this often without a change: answers expire, and the day's cap lifts.
_RETRY_SECONDS = 600
# What the first digest covers.
_FIRST_DIGEST = timedelta(days=7)

log = logging.getLogger(__name__)


def post_notices(services: Services) -> None:
    """Post the corrections and the requests to confirm that are due, if there is a Slack token."""
    config = services.config
    corrects, has_answers = config.settings.bot.corrections, has_questions(services.index.catalog)
    if not (corrects or has_answers):
        return
    if not config.environ.get(config.settings.live_slack_source()[1].token_env):
        return
    from sunbae.bot.client import SlackClient
    from sunbae.bot.team.notices import Notices

    try:
        notices = Notices(services, SlackClient(config))
        for answer in notices.ask_owners():
            words = f"The verified answer {answer.id} is stale; see `sunbae faq list`."
            Alerts(config, services.journal).send_once(
                f"stale {answer.id} {answer.verified_at}", words
            )
        if corrects:
            notices.post_corrections()
    except SunbaeError as error:
        log.warning("%s Notices are posted after the next sync.", error)


class Upkeep:
    """Follows the index, whichever process writes it, and posts the digest on its schedule."""

    def __init__(self, services: Services, stop: Event) -> None:
        self._services, self._stop = services, stop
        self._started = datetime.now(UTC)
        self._last_seen = self._handled = -1
        self._retry_at = self._digest_retry_at = 0.0

    def run(self) -> None:
        """Run until `stop` is set."""
        while not self._stop.wait(_POLL_SECONDS):
            _logging_errors(self._follow_index)
            _logging_errors(lambda: self.post_digest(datetime.now(UTC)))

    def post_digest(self, now: datetime) -> None:
        """Post the digest if one is due. One that was missed is made up for, once."""
        services, settings = self._services, self._services.config.settings
        if not settings.digest.channel or time.monotonic() < self._digest_retry_at:
            return
        from sunbae.bot.client import SlackClient
        from sunbae.bot.team.digest import post_digest

        catalog = services.index.catalog
        last = datetime.fromisoformat(stored) if (stored := catalog.meta("digest")) else None
        zone = settings.schedule.model_dump(include={"timezone"}, exclude_none=True)
        due = ScheduleSettings(cron=settings.digest.cron, **zone).next_after(last or self._started)
        if due > now or not services.journal.claim(key := f"digest {timestamp(due)}"):
            return
        try:
            since = last or now - _FIRST_DIGEST
            post_digest(services, SlackClient(services.config), settings.digest.channel, since)
        except BaseException:
            services.journal.release(key)
            self._digest_retry_at = time.monotonic() + _RETRY_SECONDS
            raise
        catalog.set_meta("digest", timestamp(now))

    def _follow_index(self) -> None:
        """Review and post once the index has changed and then stood still for a moment."""
        version = Outbox(self._services.index).last_sequence_number()
        has_settled, self._last_seen = version == self._last_seen, version
        if (has_settled and version != self._handled) or time.monotonic() >= self._retry_at:
            self._handled, self._retry_at = version, time.monotonic() + _RETRY_SECONDS
            review_curation(self._services.index)
            post_notices(self._services)


def _logging_errors(work: Callable[[], None]) -> None:
    try:
        work()
    except Exception as error:
        log.debug("The cause:", exc_info=True)
        log.warning("The digest or a notice has to wait: %s", safe_cause(error))
