"""When syncs run. `python scheduler.py` is `sunbae schedule`."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from threading import Event, Lock
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import BaseModel, ConfigDict, Field, field_validator
from tzlocal import get_localzone

_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_MAX_DOUBLINGS = 6
# Each source that is syncing has one.
_THREADS = 200

log = logging.getLogger("scheduler")


class ScheduleSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    cron: str = "0 3 * * *"
    timezone: str | None = None
    # The wait after a first failure. It doubles with each further one.
    retry_seconds: float = Field(default=300, gt=0, le=86_400)
    # How long after its time a sync that has not succeeded is reported.
    overdue_hours: float = Field(default=6, gt=0, le=8760)

    @field_validator("cron")
    @classmethod
    def _check_cron(cls, cron: str) -> str:
        try:
            next(CronSim(_MACROS.get(cron, cron), datetime.now(UTC)))
        except (CronSimError, StopIteration) as error:
            cause = str(error).lower() or "it never comes round"
            raise ValueError(f'{cause}; write a cron line such as "0 3 * * *"') from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError('no such time zone; write one such as "Asia/Seoul"') from None

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.timezone) if self.timezone else get_localzone()

    def next_after(self, moment: datetime) -> datetime:
        # APScheduler's own reading of a cron line counts weekdays from Monday, and runs twice
        # when the clocks go back. cronsim reads it as cron does.
        times = CronSim(_MACROS.get(self.cron, self.cron), moment.astimezone(self.zone))
        return next(time for time in times if time.timestamp() > moment.timestamp())

    def first_run(self, last_success: datetime | None, now: datetime) -> datetime:
        """At once if there has been no run, or one was missed; otherwise on the schedule."""
        if last_success is None or self.next_after(last_success).timestamp() <= now.timestamp():
            return now
        return self.next_after(now)

    def after_run(self, now: datetime, failures: int) -> datetime:
        """On the schedule, or sooner after a failure."""
        due = self.next_after(now).astimezone(UTC)
        wait = timedelta(seconds=self.retry_seconds * 2 ** min(failures - 1, _MAX_DOUBLINGS))
        return min(due, now + wait) if failures else due


@dataclass(frozen=True, slots=True)
class Job:
    name: str
    settings: ScheduleSettings
    last_success: datetime | None


def run_schedule(
    jobs: Callable[[], Sequence[Job]], run: Callable[[str], bool], stop: Event
) -> None:
    """Run each job on its schedule, never twice at once, until `stop` is set and all have ended.

    `jobs` is asked again every minute. `run` returns False for a run that is worth retrying.
    """
    from apscheduler.executors.pool import ThreadPoolExecutor
    from apscheduler.schedulers.background import BackgroundScheduler
    from apscheduler.triggers.base import BaseTrigger

    class Cron(BaseTrigger):  # type: ignore[misc]
        def __init__(self, settings: ScheduleSettings) -> None:
            self.settings = settings

        def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime:
            return self.settings.next_after(previous or now).astimezone(UTC)

    def announce(job: Job, time: datetime) -> datetime:
        local = time.astimezone(job.settings.zone)
        log.info("Next sync of %s: %s", job.name, f"{local:%Y-%m-%d %H:%M %Z}")
        return time

    def attempt(job: Job) -> None:
        succeeded = False
        try:
            succeeded = stop.is_set() or run(job.name)
        except Exception as error:  # Tonight's failure must not end tomorrow's sync.
            log.debug("The cause:", exc_info=True)
            log.error("The sync of %s failed: %s", job.name, error)
        failures[job.name] = 0 if succeeded else failures[job.name] + 1
        # Shutting down holds the scheduler's lock until this has returned.
        with changing:
            if not stop.is_set() and planned.get(job.name) == job.settings:
                time = job.settings.after_run(datetime.now(UTC), failures[job.name])
                scheduler.modify_job(job.name, next_run_time=announce(job, time))

    def follow(current: Sequence[Job]) -> None:
        for name in planned.keys() - {job.name for job in current}:
            scheduler.remove_job(name)
            del planned[name]
        for job in current:
            if planned.get(job.name) != job.settings:
                first = announce(job, job.settings.first_run(job.last_success, datetime.now(UTC)))
                # With no limit on lateness, a run that a sleeping machine missed happens on waking.
                timing = {"next_run_time": first, "misfire_grace_time": None}
                trigger = Cron(job.settings)
                scheduler.add_job(
                    attempt, trigger, [job], id=job.name, replace_existing=True, **timing
                )
                planned[job.name] = job.settings

    planned: dict[str, ScheduleSettings] = {}
    failures: Counter[str] = Counter()
    changing = Lock()
    scheduler = BackgroundScheduler(
        timezone=UTC, executors={"default": ThreadPoolExecutor(_THREADS)}
    )
    scheduler.start()
    try:
        while not stop.is_set():
            current = jobs()
            with changing:
                follow(current)
            # APScheduler's timer stands still while the machine sleeps, so it must look again.
            scheduler.wakeup()
            stop.wait(60)
    finally:
        with changing:
            stop.set()
        scheduler.shutdown()


if __name__ == "__main__":
    from sunbae.cli import run

    run("schedule")
