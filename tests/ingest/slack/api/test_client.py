import pytest

from index.errors import UsageError
from index.store.runs import read_problems
from ingest.slack.api import client as api
from ingest.slack.live.source import SlackSource
from ingest.slack.settings import SlackSettings
from tests.standins.server import Response
from tests.standins.slack import Slack

BROKEN = [
    500,
    0,
    "internal_error",
    "new_error",
    Response(b"<html>proxy</html>"),
    Response([]),
    Response({"ok": True}),
    Response({"ok": True, "messages": [], "has_more": True}),
    Response({"ok": True, "messages": [], "response_metadata": {"next_cursor": "same"}}),
]


@pytest.fixture
def thread(slack, general, mina):
    ts = slack.post(general, mina, "question")
    for text in "abc":
        slack.reply(general, ts, mina, text)
    return ts


@pytest.mark.parametrize("token", ["", " ", "xox\nb", "토큰"])
def test_missing_or_mangled_token_names_its_variable(token):
    with pytest.raises(UsageError, match=r"^OTHER (is not set|holds)"):
        SlackSource("chat", SlackSettings(token_env="OTHER"), {"OTHER": token})


def test_refused_token_and_missing_scope_end_the_sync_with_the_remedy(slack, thread, live):
    slack.fail("auth.test", "token_revoked", times=1)
    assert "set SLACK_BOT_TOKEN" in live(may_fail=True).error
    slack.scopes.remove("channels:history")
    assert "lacks the scope channels:history" in live(may_fail=True).error


def test_public_channels_need_no_private_scopes(slack, thread, live, said):
    slack.scopes -= {"groups:read", "groups:history"}
    live()
    assert len(said()) == 1


def test_short_pages_are_followed_to_the_end(slack, thread, mina, live, said):
    slack.page_size = 1
    slack.post(slack.add_channel("random"), mina, "last")
    assert live().requests == len(slack.log)
    assert said() == [["question", "a", "b", "c"], ["last"]]


@pytest.mark.parametrize("fault", [503, 0, "internal_error", "ratelimited", "invalid_cursor"])
def test_passing_fault_is_retried(slack, general, thread, mina, live, said, fault):
    slack.page_size = 1
    slack.post(general, mina, "later")
    for method in ("conversations.history", "conversations.replies"):
        slack.fail(method, fault, after=1, times=2)
    live()
    assert said() == [["question", "a", "b", "c"], ["later"]]


@pytest.mark.parametrize("method", ["conversations.history", "conversations.replies"])
def test_failed_request_is_not_an_empty_answer(slack, thread, live, said, index, method):
    live()
    for fault in BROKEN:
        slack.fail(method, fault)
        report = live(full=True, may_fail=True)
        assert (report.failed, report.error) == (1, None), fault
        assert said() == [["question", "a", "b", "c"]]
        slack.heal()
    live()
    assert read_problems(index.catalog, "chat") == []


def test_failed_thread_is_fetched_by_the_next_sync(slack, thread, live, said):
    slack.fail("conversations.replies", 500)
    live(may_fail=True)
    slack.heal()
    live(reread=0)
    assert said() == [["question", "a", "b", "c"]]


def test_listing_that_breaks_off_deletes_nothing(slack, general, mina, live, said):
    stamps = [slack.post(general, mina, text) for text in "abcd"]
    live()
    slack.delete(general, stamps[2])
    slack.page_size = 2
    slack.fail("conversations.history", 500, after=1)
    live(may_fail=True)
    assert said() == [list("abcd")]


def test_lost_network_ends_the_sync_early(slack, general, mina, live):
    for _ in range(9):
        slack.reply(general, slack.post(general, mina, "q"), mina, "a")
    slack.fail("conversations.replies", 0)
    assert "cannot be reached" in live(may_fail=True).error
    assert len({call["ts"] for call in slack.calls("conversations.replies")}) == 3


def test_retry_after_is_honoured(slack, thread, live, said):
    slack.page_size, slack.limits = 2, {"conversations.replies": (1, 0.9)}
    live()
    assert (slack.throttled, said()) == (1, [["question", "a", "b", "c"]])


def test_each_method_is_paced_by_its_own_tier(slack, thread, live, monkeypatch):
    rates, pacer = [], api.Pacer
    monkeypatch.setattr(api, "Pacer", lambda rate, stop: rates.append(rate) or pacer(rate, stop))
    live(requests_per_minute=None)
    assert dict(zip((call.method for call in slack.log), rates, strict=True)) == {
        "auth.test": 100,
        "users.list": 20,
        "conversations.list": 20,
        "conversations.history": 50,
        "conversations.replies": 50,
        "files.list": 50,
    }


def test_fifteen_item_limit_is_explained_once(slack, general, mina, live, said):
    slack.page_size = 15
    for number in range(35):
        slack.post(general, mina, str(number))
    (problem,) = live().problems
    assert "create your own internal app" in problem.reason
    assert len(said()[0]) == 35


def test_redirected_api_call_does_not_carry_the_token(slack, live):
    with Slack() as other:
        slack.fail("auth.test", Response(b"", 302, {"Location": f"{other.base_url}auth.test"}))
        # The other server knows the same token, so it would accept the call if that came along.
        assert "invalid_auth" in live(may_fail=True).error
