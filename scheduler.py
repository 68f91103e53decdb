"""Scheduling of syncs. `python scheduler.py` does the same as `sunbae schedule`."""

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
# How many times the wait before a retry can double.
_MAX_DOUBLINGS = 6
# The most sources that can sync at once, since each needs a thread.
_MAX_THREADS = 200
# How often the list of jobs is read again.
_POLL_SECONDS = 60

log = logging.getLogger("scheduler")


def check_cron(cron: str) -> str:
    """Return a cron line unchanged, or raise `ValueError` with what is wrong with it."""
    try:
        next(CronSim(_MACROS.get(cron, cron), datetime.now(UTC)))
    except (CronSimError, StopIteration) as error:
        cause = str(error).lower() or "it never comes round"
        raise ValueError(f'{cause}; write a cron line such as "0 3 * * *"') from None
    return cron


class ScheduleSettings(BaseModel):
    """When a source is synced, and how soon a failed sync is retried."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    cron: str = "0 3 * * *"
    timezone: str | None = None
    # The wait after a first failure. It doubles with each further one.
    retry_seconds: float = Field(default=300, gt=0, le=86_400)
    # A sync that has not succeeded this long after its scheduled time is reported as overdue.
    overdue_hours: float = Field(default=6, gt=0, le=8760)

    @field_validator("cron")
    @classmethod
    def _check_cron(cls, cron: str) -> str:
        return check_cron(cron)

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError('no such time zone; write one such as "Asia/Seoul"') from None

    @property
    def zone(self) -> tzinfo:
        """The configured time zone, or else this machine's."""
        return ZoneInfo(self.timezone) if self.timezone else get_localzone()

    def next_after(self, moment: datetime) -> datetime:
        """Return the first scheduled time after `moment`."""
        # Use cronsim, which behaves as cron does. APScheduler's own cron trigger counts weekdays
        # from Monday, and fires twice when the clocks go back.
        times = CronSim(_MACROS.get(self.cron, self.cron), moment.astimezone(self.zone))
        return next(time for time in times if time.timestamp() > moment.timestamp())

    def first_run_time(self, last_success: datetime | None, now: datetime) -> datetime:
        """Return when to run first after the scheduler starts.

        That is `now` if no run has succeeded or one was missed, else the next scheduled time.
        """
        if last_success is None or self.next_after(last_success).timestamp() <= now.timestamp():
            return now
        return self.next_after(now)

    def next_run_time(self, now: datetime, failures: int) -> datetime:
        """Return when to run next, after a run that leaves `failures` failures in a row.

        That is the next scheduled time, or the time of the retry if there is one and it is sooner.
        """
        due = self.next_after(now).astimezone(UTC)
        wait = timedelta(seconds=self.retry_seconds * 2 ** min(failures - 1, _MAX_DOUBLINGS))
        return min(due, now + wait) if failures else due


@dataclass(frozen=True, slots=True)
class Job:
    """One source to sync on a schedule."""

    name: str
    settings: ScheduleSettings
    last_success: datetime | None


def run_schedule(
    jobs: Callable[[], Sequence[Job]], run: Callable[[str], bool], stop: Event
) -> None:
    """Run each job on its schedule, never twice at once, until `stop` is set and all have ended.

    `jobs` is called again every minute. `run` returns False for a run that should be retried.
    """
    from apscheduler.executors.pool import ThreadPoolExecutor
    from apscheduler.schedulers.background import BackgroundScheduler
    from apscheduler.triggers.base import BaseTrigger

    class Cron(BaseTrigger):  # type: ignore[misc]
        def __init__(self, settings: ScheduleSettings) -> None:
            self.settings = settings

        def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime:
            return self.settings.next_after(previous or now).astimezone(UTC)

    def log_next_run(job: Job, time: datetime) -> datetime:
        local = time.astimezone(job.settings.zone)
        log.info("Next sync of %s: %s", job.name, f"{local:%Y-%m-%d %H:%M %Z}")
        return time

    def attempt(job: Job) -> None:
        """Run a job once, and set the time of its next run."""
        succeeded = False
        try:
            succeeded = stop.is_set() or run(job.name)
        except Exception as error:  # One failed run must not stop the later ones.
            log.debug("The cause:", exc_info=True)
            log.error("The sync of %s failed: %s", job.name, error)
        failures[job.name] = 0 if succeeded else failures[job.name] + 1
        # `shutdown` holds APScheduler's lock until this job returns, so `modify_job` would then
        # deadlock. `stop` is set under `jobs_lock` before shutdown, so check it under that lock.
        with jobs_lock:
            if not stop.is_set() and planned.get(job.name) == job.settings:
                time = job.settings.next_run_time(datetime.now(UTC), failures[job.name])
                scheduler.modify_job(job.name, next_run_time=log_next_run(job, time))

    def update_jobs(current: Sequence[Job]) -> None:
        """Add, replace and remove the scheduler's jobs so that they match `current`."""
        for name in planned.keys() - {job.name for job in current}:
            scheduler.remove_job(name)
            del planned[name]
        for job in current:
            if planned.get(job.name) != job.settings:
                first = job.settings.first_run_time(job.last_success, datetime.now(UTC))
                log_next_run(job, first)
                # No limit on lateness, so a run missed while the machine slept starts on waking.
                timing = {"next_run_time": first, "misfire_grace_time": None}
                trigger = Cron(job.settings)
                scheduler.add_job(
                    attempt, trigger, [job], id=job.name, replace_existing=True, **timing
                )
                planned[job.name] = job.settings

    planned: dict[str, ScheduleSettings] = {}
    failures: Counter[str] = Counter()
    jobs_lock = Lock()
    scheduler = BackgroundScheduler(
        timezone=UTC, executors={"default": ThreadPoolExecutor(_MAX_THREADS)}
    )
    scheduler.start()
    try:
        while not stop.is_set():
            current = jobs()
            with jobs_lock:
                update_jobs(current)
            # APScheduler's timer pauses while the machine sleeps, so make it check the clock.
            scheduler.wakeup()
            stop.wait(_POLL_SECONDS)
    finally:
        with jobs_lock:
            stop.set()
        scheduler.shutdown()


if __name__ == "__main__":
    from sunbae.cli import run

    run("schedule")
