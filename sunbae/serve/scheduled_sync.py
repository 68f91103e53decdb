"""Syncing on the schedule, and telling someone when that goes wrong."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from threading import Event
from typing import Any

from index.errors import SunbaeError
from ingest.sync.engine import BUSY
from ingest.sync.report import SyncReport
from scheduler import Job, run_schedule
from sunbae.app import Sunbae
from sunbae.questions.queue import QuestionQueue
from sunbae.serve.alerts import Alerts

# What a sync leaves of Slack's rate limits is for questions and for live changes.
_SHARE_BESIDE_QUESTIONS = 0.8

log = logging.getLogger(__name__)


def scheduled_jobs(app: Sunbae) -> list[Job]:
    def job(name: str) -> Job:
        time = app.index.last_success(name)
        return Job(
            name, app.settings.schedule_of(name), datetime.fromisoformat(time) if time else None
        )

    return [job(name) for name in app.settings.sources]


def is_overdue(job: Job, since: datetime, now: datetime) -> bool:
    """`since` stands for the due time of a source that has never been synced."""
    due = job.settings.next_after(job.last_success) if job.last_success else since
    return now > due + timedelta(hours=job.settings.overdue_hours)


@dataclass(frozen=True, slots=True)
class ScheduledSync:
    app: Sunbae
    stop: Event
    on_report: Callable[[SyncReport], None]
    # The questions to give way to.
    queue: QuestionQueue | None = None

    def run(self) -> None:
        started = datetime.now(UTC)
        run_schedule(lambda: self._jobs(started), self._sync, self.stop)

    def _jobs(self, started: datetime) -> list[Job]:
        self._reload()
        jobs = scheduled_jobs(self.app)
        for job in jobs:
            if is_overdue(job, started, datetime.now(UTC)):
                self._alert(job.name, "is overdue; see `sunbae inspect`.")
        return jobs

    def _sync(self, name: str) -> bool:
        self._reload()
        manners: dict[str, Any] = (
            {"share": _SHARE_BESIDE_QUESTIONS, "give_way": self.queue.give_way}
            if self.queue
            else {}
        )
        try:
            # An event of its own, since a sync that fails sets it.
            report = self.app.run_sync(
                self.app.planned_sync([name], stop=_ChildEvent(self.stop), **manners)
            )
        except Exception as error:
            self._alert(name, f"failed. {error}")
            raise
        self.on_report(report)
        reason = report.sources[0].error
        if reason and reason != BUSY.format(name) and not self.stop.is_set():
            self._alert(name, f"failed. {reason}")
        return not reason

    def _alert(self, name: str, what: str) -> None:
        # One outage has one last success, so it is reported once, across restarts too.
        last = self.app.index.last_success(name)
        text = f"Sunbae's sync of {name} {what} Last success: {last or 'never'}."
        Alerts(self.app).send_once(f"alert {name} {last}", text)

    def _reload(self) -> None:
        try:
            self.app.reload()
        except SunbaeError as error:
            log.warning("%s The settings stay as they were.", error)


class _ChildEvent(Event):
    """Set when it is set itself, or when the process is ending."""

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
