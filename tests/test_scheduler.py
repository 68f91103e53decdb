from datetime import UTC, datetime, timedelta
from threading import Event

import pytest
from pydantic import ValidationError

from scheduler import Job, ScheduleSettings, run_schedule

FRIDAY = datetime(2026, 3, 6, 12, tzinfo=UTC)


def runs(cron, start, count, timezone="UTC"):
    settings, times = ScheduleSettings(cron=cron, timezone=timezone), [start]
    for _ in range(count):
        times.append(settings.next_after(times[-1]))
    return [f"{time:%a %d %H:%M}" for time in times[1:]]


def test_the_default_is_nightly_in_the_given_zone():
    assert runs(ScheduleSettings().cron, FRIDAY, 2, "Asia/Seoul") == [
        "Sat 07 03:00",
        "Sun 08 03:00",
    ]


@pytest.mark.parametrize(
    ("cron", "expected"),
    [
        ("0 3 * * 1-5", ["Mon 09 03:00", "Tue 10 03:00"]),
        ("0 3 * * 0", ["Sun 08 03:00", "Sun 15 03:00"]),
        ("0 3 * * 7", ["Sun 08 03:00", "Sun 15 03:00"]),
        ("0 3 10 * sun", ["Sun 08 03:00", "Tue 10 03:00"]),
        ("@daily", ["Sat 07 00:00", "Sun 08 00:00"]),
    ],
)
def test_a_line_means_what_it_means_in_cron(cron, expected):
    assert runs(cron, FRIDAY, 2) == expected


def test_a_night_when_the_clocks_change_has_one_run():
    spring, autumn = datetime(2026, 3, 28, 12, tzinfo=UTC), datetime(2026, 10, 24, 12, tzinfo=UTC)
    assert runs("30 2 * * *", spring, 2, "Europe/Berlin") == ["Sun 29 03:00", "Mon 30 02:30"]
    assert runs("30 2 * * *", autumn, 2, "Europe/Berlin") == ["Sun 25 02:30", "Mon 26 02:30"]


@pytest.mark.parametrize(
    "wrong", [{"cron": "nightly"}, {"cron": "0 3 30 2 *"}, {"timezone": "Seoul"}]
)
def test_a_wrong_schedule_is_refused(wrong):
    with pytest.raises(ValidationError, match="such as"):
        ScheduleSettings(**wrong)


def test_a_first_or_missed_run_happens_at_once():
    settings = ScheduleSettings(timezone="UTC")
    assert settings.first_run_time(None, FRIDAY) == FRIDAY
    assert settings.first_run_time(FRIDAY - timedelta(days=1), FRIDAY) == FRIDAY
    assert settings.first_run_time(FRIDAY - timedelta(hours=8), FRIDAY) == FRIDAY + timedelta(
        hours=15
    )


def test_a_failed_run_is_retried_ever_later_but_never_after_the_next_one():
    settings = ScheduleSettings(timezone="UTC")
    minutes = [(settings.next_run_time(FRIDAY, n) - FRIDAY).seconds // 60 for n in (1, 2, 3, 99, 0)]
    assert minutes == [5, 10, 20, 320, 900]
    assert settings.next_run_time(FRIDAY + timedelta(hours=14), 99) == FRIDAY + timedelta(hours=15)


def test_a_run_that_raises_does_not_end_the_schedule():
    stop, calls = Event(), []

    def run(name):
        calls.append(name)
        if len(calls) == 1:
            raise RuntimeError("tonight's fault")
        stop.set()

    run_schedule(lambda: [Job("a", ScheduleSettings(retry_seconds=0.05), None)], run, stop)
    assert calls == ["a", "a"]
