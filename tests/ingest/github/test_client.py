import time
from contextlib import closing
from threading import Event

import pytest

from index.errors import SunbaeError, UsageError
from ingest.github.client import GitHubApi, GitHubRequestError
from ingest.github.settings import GitHubSettings
from ingest.pacing import Pacer
from tests.standins.github import GitHub, error
from tests.standins.server import Response

PATH = "/repos/acme/shop"


@pytest.fixture
def api(github, shop):
    settings = {"repositories": ["a/b"], "base_url": github.base_url, "requests_per_minute": 6e6}
    with closing(GitHubApi(GitHubSettings(**settings), github.token, Event())) as opened:
        yield opened


@pytest.fixture
def waits(github, monkeypatch):
    """The seconds for which requests are held back. Each wait ends at once, in a new hour."""
    held = []

    def hold(_, seconds):
        held.append(seconds)
        github.reset = 0

    monkeypatch.setattr(Pacer, "hold", hold)
    return held


def answer_first(github, *responses):
    queue = list(responses)
    github.fault = lambda *_: queue.pop(0) if queue else None


def test_the_secondary_limit_is_waited_out_as_github_asks(github, api, waits):
    unnamed = error(403, "You have exceeded a secondary rate limit.")
    answer_first(github, unnamed, error(429, ""), unnamed, error(403, "Slow", retry_after=7))
    assert api.get(PATH)["full_name"] == "acme/shop"
    assert waits == [60, 120, 240, 7]
    github.fault = lambda *_: unnamed
    with pytest.raises(SunbaeError, match="rate limit") as raised:
        api.get(PATH)
    assert not isinstance(raised.value, GitHubRequestError), "it ends the sync"


def test_a_spent_allowance_is_waited_for_until_its_reset(github, api, waits):
    github.limit, github.remaining, github.reset = 50, 0, int(time.time()) + 1200
    assert api.get(PATH)
    assert waits == [pytest.approx(1200, abs=60)]


def test_a_tenth_of_the_allowance_is_left_for_other_tools(github, api, waits):
    github.limit = 20
    left = [api.get(PATH) and api.remaining for _ in range(40)]
    assert min(left) == 2 and len(waits) == 2


def test_a_missing_permission_is_not_waited_for(github, api, waits):
    github.limit = 50
    answer_first(github, error(403, "Resource not accessible by personal access token"))
    with pytest.raises(GitHubRequestError, match="read access to Issues"):
        api.get(PATH)
    assert not waits


def test_passing_faults_are_retried_and_an_outage_ends_the_sync(github, shop, api, live):
    answer_first(github, Response(b"", 0), error(502, ""))
    assert api.get(PATH) and api.requests == 3
    for number in range(9):
        shop.pull(f"Change {number}")
    github.fault = lambda path, _: error(503, "") if path[-1].isdigit() else None
    report = live(may_fail=True)
    assert "HTTP 503" in report.error and len(report.problems) == 2


def test_the_token_goes_to_no_other_host(github, api):
    with GitHub() as other:
        link = {"Link": f'<{other.base_url}{PATH}/issues>; rel="next"'}
        answer_first(github, Response([], headers=link), error(301, "", Location=other.url))
        for call in (
            lambda: api.entries(f"{PATH}/issues"),
            lambda: api.get_repository("acme/shop"),
        ):
            with pytest.raises(GitHubRequestError, match="another host"):
                call()
        assert not other.received


def test_a_list_that_loops_or_is_not_json_is_an_error(github, api):
    link = {"Link": f'<{github.base_url}{PATH}/issues?after=c0>; rel="next"'}
    for response in (Response([], headers=link), Response(b"<html>Sign in</html>")):
        github.fault = lambda *_, response=response: response
        with pytest.raises(GitHubRequestError, match=r"broken list|check `base_url`"):
            api.entries(f"{PATH}/issues")


def test_a_retired_api_version_deletes_nothing_and_the_next_is_used(github, shop, live):
    shop.issue("Kept")
    live()
    github.versions = ["2026-03-10"]
    assert live(full=True).unchanged == 2


def test_a_wrong_token_says_which_variable_to_set(shop, live, source):
    report = live(token="stale", may_fail=True)
    assert report.misconfigured and "set GITHUB_TOKEN" in report.error
    for token in ("", "토큰", "a\nb"):
        with pytest.raises(UsageError, match="GITHUB_TOKEN is not set"):
            source(token=token)


@pytest.mark.parametrize(
    "wrong",
    [
        {"repositories": []},
        {"repositories": ["shop"]},
        {"repositories": ["acme/.."]},
        {"repositories": ["https://github.com/acme/shop"]},
        {"base_url": "https://me:pw@github.fiction.example/api/v3"},
        {"everyone": True, "readers": ["#eng"]},
    ],
)
def test_wrong_settings_are_refused_with_the_remedy(wrong):
    with pytest.raises(ValueError, match=r"owner and name|only the API's address|either"):
        GitHubSettings(**{"repositories": ["acme/shop"]} | wrong)
