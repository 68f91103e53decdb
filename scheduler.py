"""When syncs run. `python scheduler.py` is `sunbae schedule`."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from threading import Event
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import BaseModel, ConfigDict, field_validator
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

log = logging.getLogger("scheduler")


class ScheduleSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    cron: str = "0 3 * * *"
    timezone: str | None = None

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


def run_schedule(
    settings: ScheduleSettings, job: Callable[[], None], last_success: datetime | None, stop: Event
) -> None:
    """Run `job` on the schedule, never twice at once, until `stop` is set and it has ended."""
    from apscheduler.schedulers.background import BackgroundScheduler
    from apscheduler.triggers.base import BaseTrigger

    class Cron(BaseTrigger):  # type: ignore[misc]
        def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime:
            return settings.next_after(previous or now).astimezone(UTC)

    def announce(time: datetime) -> None:
        log.info("Next sync: %s", f"{time.astimezone(settings.zone):%Y-%m-%d %H:%M %Z}")

    def run() -> None:
        job()
        if not stop.is_set():
            announce(settings.next_after(datetime.now(UTC)))

    first = settings.first_run(last_success, datetime.now(UTC))
    scheduler = BackgroundScheduler(timezone=UTC)
    # With no limit on lateness, a run that a sleeping machine missed happens once, on waking.
    scheduler.add_job(run, Cron(), name="sync", next_run_time=first, misfire_grace_time=None)
    announce(first)
    scheduler.start()
    try:
        # APScheduler's timer stands still while the machine sleeps, so it is made to look again.
        while not stop.wait(60):
            scheduler.wakeup()
    finally:
        scheduler.shutdown()


if __name__ == "__main__":
    from sunbae.cli import run

    run("schedule")
