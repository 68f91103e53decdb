"""Syncing on the schedule, and telling someone when that goes wrong."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from threading import Event, Thread

from index.errors import SunbaeError
from index.store.runs import last_success
from ingest.sync.engine import BUSY
from ingest.sync.report import SyncReport
from scheduler import Job, run_schedule
from sunbae.questions.queue import QuestionQueue
from sunbae.serve.alerts import Alerts
from sunbae.serve.upkeep import Upkeep
from sunbae.services import Services
from sunbae.syncing import is_overdue, plan_sync, run_sync, scheduled_jobs

# The share of Slack's rate limits that a sync may use under `serve`. The rest is left for questions
# and live changes.
_RATE_LIMIT_SHARE = 0.8

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ScheduledSync:
    """Syncs each source when it is due, and sends an alert if that fails or is overdue."""

    services: Services
    stop: Event
    on_report: Callable[[SyncReport], None]
    # If set, syncs pause for this queue's questions.
    queue: QuestionQueue | None = None

    def run(self) -> None:
        """Run the schedule, and the upkeep that follows it, until `stop` is set."""
        started = datetime.now(UTC)
        Thread(target=Upkeep(self.services, self.stop).run, daemon=True).start()
        run_schedule(lambda: self._jobs(started), self.sync, self.stop)

    def _jobs(self, started: datetime) -> list[Job]:
        """Reload the settings, send alerts for overdue sources, and return the jobs."""
        self._reload()
        jobs = scheduled_jobs(self.services.index.catalog, self.services.config.settings)
        for job in jobs:
            if is_overdue(job, started, datetime.now(UTC)):
                self._alert(job.name, "is overdue; see `sunbae inspect`.")
        return jobs

    def sync(self, name: str) -> bool:
        """Sync one source, and return whether that succeeded."""
        self._reload()
        config = self.services.config
        try:
            # A sync that fails sets its stop event, which must not end the whole process.
            sync = plan_sync(self.services.index, config, [name], stop=_ChildEvent(self.stop))
            if self.queue:
                sync = replace(
                    sync,
                    share=_RATE_LIMIT_SHARE,
                    pause_for_questions=self.queue.pause_for_questions,
                )
            report = run_sync(sync, config.home)
        except Exception as error:
            self._alert(name, f"failed. {error}")
            raise
        self.on_report(report)
        reason = report.sources[0].error
        if reason and reason != BUSY.format(name) and not self.stop.is_set():
            self._alert(name, f"failed. {reason}")
        return not reason

    def _alert(self, name: str, what: str) -> None:
        # The alert's key holds the last success, which stays the same throughout an outage. So each
        # outage is reported once, even across restarts.
        last = last_success(self.services.index.catalog, name)
        text = f"Sunbae's sync of {name} {what} Last success: {last or 'never'}."
        Alerts(self.services.config, self.services.journal).send_once(f"alert {name} {last}", text)

    def _reload(self) -> None:
        try:
            self.services.reload()
        except SunbaeError as error:
            log.warning("%s The settings stay as they were.", error)


class _ChildEvent(Event):
    """An event that also counts as set when `outer` is. Setting it does not set `outer`."""

    def __init__(self, outer: Event) -> None:
        super().__init__()
        self._outer = outer

    def is_set(self) -> bool:
        return super().is_set() or self._outer.is_set()

    def wait(self, timeout: float | None = None) -> bool:
        left = float("inf") if timeout is None else timeout
        while left > 0 and not self.is_set():
            self._outer.wait(min(left, 1))
            left -= 1
        return self.is_set()
