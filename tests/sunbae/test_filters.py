"""A filter means the same on the command line, in Python, in the API and in the agent's tools."""

import time
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import httpx
import pytest

from index.document import timestamp
from index.filters import parse_filters
from tests.standins.chat import action
from tests.sunbae.serving import served

# Fourteen hours ahead of UTC and twelve behind, so any time is on another day in one of them.
ZONES = ("Pacific/Kiritimati", "Etc/GMT+12")


def test_a_day_starts_in_the_given_zone_or_else_the_machines(monkeypatch):
    seoul, day = ZoneInfo("Asia/Seoul"), date(2026, 3, 2)
    assert timestamp(parse_filters(timezone=seoul, after=day).after) == "2026-03-01T15:00:00Z"
    exact = datetime(2026, 3, 2, 1, tzinfo=UTC)
    assert parse_filters(timezone=seoul, before=exact).before == exact
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "KST-9")
        time.tzset()
        local = timestamp(parse_filters(timezone=None, after=day).after)
    time.tzset()
    assert local == "2026-03-01T15:00:00Z"


@pytest.mark.parametrize("zone", ZONES)
def test_the_first_and_last_days_of_the_calendar_are_taken(zone):
    filters = parse_filters(timezone=ZoneInfo(zone), after=date.min, before=date.max)
    assert timestamp(filters.after) < "1000" < "9000" < timestamp(filters.before)


@pytest.mark.parametrize("zone", ZONES)
def test_every_front_door_starts_a_day_in_the_companys_zone(cli, home, zone):
    with served(home, f'[schedule]\ntimezone = "{zone}"', bot=False) as company:
        (hit,) = company.app.search("invoice", 1, channel="general")
        day = datetime.fromisoformat(hit.last_edited_time).astimezone(ZoneInfo(zone)).date()
        for bound, expected in (("after", True), ("before", False)):
            api = {"q": "invoice", "channel": f"<#{company.general}|general>"}
            reply = httpx.get(f"{company.url}/api/search", params=api | {bound: str(day)})
            typed = cli("search", "invoice", "--channel", "#general", f"--{bound}", day, "--json")
            company.chat.requests.clear()
            call = action("search_slack", query="invoice", channel="general", **{bound: str(day)})
            company.chat.replies = [call, "NOT FOUND"]
            (step,) = (s for s in company.app.ask("Who voids bills?").steps if bound in s.args)
            found = (
                reply.json()["hits"],
                typed.json["hits"],
                company.app.search("invoice", channel="general", **{bound: day}),
                "Found 0 results" not in step.observation,
            )
            assert list(map(bool, found)) == [expected] * 4


def test_the_api_refuses_an_unknown_source_and_a_restricted_one_alike(home):
    secret = '[sources.merger]\nkind = "folder"\npath = "notes"\nreaders = ["Jun Choi"]'
    with served(home, secret, bot=False) as company:
        replies = {
            name: httpx.get(f"{company.url}/api/search", params={"q": "leave", "source": name})
            for name in ("notes", "merger", "merged")
        }
    assert [reply.status_code for reply in replies.values()] == [200, 400, 400]
    assert replies["merged"].json() == {
        "detail": "There is no source merged; choose from notes, chat."
    }
    assert replies["merger"].text == replies["merged"].text.replace("merged", "merger")
