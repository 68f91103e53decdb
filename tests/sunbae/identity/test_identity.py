"""Sign in with Slack, personal tokens and MCP over HTTP, on one server with all of them on."""

import json
from contextlib import closing

import anyio
import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from index.errors import UsageError
from sunbae.configuration import Configuration
from sunbae.home import Home
from sunbae.identity.credentials import CredentialStore
from sunbae.identity.sign_in import has_sign_in
from sunbae.web.guard import RequestPolicy
from tests.standins.chat import plan
from tests.standins.slack_sign_in import signing_key
from tests.sunbae.serving import QUESTION, RIGHT, on_disk, served

SHARED = "sixteen-characters"
SEARCH = "/api/search?q=bonus+pool&k=100"


@pytest.fixture(scope="module")
def server(tmp_path_factory, loaded_models):
    folder, environ = tmp_path_factory.mktemp("identity"), f"SUNBAE_ACCESS_TOKEN={SHARED}"
    with (
        served(folder, bot=False, environ=environ, sign_in=True) as own,
        closing(CredentialStore(own.services.config.home)) as own.credentials,
    ):
        own.folder = folder
        yield own


@pytest.fixture
def company(server, monkeypatch):
    monkeypatch.setattr("sunbae.identity.accounts.CONFIRMED_SECONDS", 0)
    slack = server.slack
    slack.visitor, slack.claims, slack.key = server.jun, {}, None
    server.chat.replies, server.chat.requests = [RIGHT], []
    yield server
    slack.heal()


@pytest.fixture
def browser(company):
    with httpx.Client(base_url=company.url, timeout=60) as client:
        yield client


def callback_of(browser, **params):
    """Go to Slack, and return the address that it sends the browser back to."""
    at_slack = browser.get("/auth/slack", params=params).headers["location"]
    return httpx.get(at_slack).headers["location"]


def sign_in(browser, **params):
    """Return where on the page the browser ends up."""
    return browser.get(callback_of(browser, **params)).headers["location"].partition("#")[2]


def get(company, path, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.get(company.url + path, headers=headers, timeout=60)


def token_of(company, user):
    return company.credentials.create_token(user)[1]


@pytest.mark.parametrize("name", ["jun", "mina"])
def test_a_session_and_a_token_see_what_a_direct_message_does(company, browser, name):
    user = company.slack.visitor = getattr(company, name)
    assert browser.get(SEARCH).status_code == 401
    assert sign_in(browser, place="search?q=a+b") == "search?q=a+b"
    token, expected = token_of(company, user), company.app.search("bonus pool", 100, as_user=user)
    for reply in (browser.get(SEARCH), get(company, SEARCH, token)):
        assert [hit["id"] for hit in reply.json()["hits"]] == [hit.id for hit in expected]
        assert ("frozen" in reply.text) == (name == "jun")
    assert ("#leads" in browser.get("/api/coverage").text) == (name == "jun")
    assert "frozen" not in get(company, SEARCH, SHARED).text
    browser.post("/api/ask", json={"question": QUESTION})
    assert company.services.journal.recent(1)[0].user == user
    for secret in (token, browser.cookies["sunbae_session"]):
        assert on_disk(company.folder, secret.lower()) == []


def test_the_cookies_are_kept_from_scripts_and_other_sites(browser):
    cookie = browser.get(callback_of(browser)).headers["set-cookie"].lower()
    assert "httponly" in cookie and "samesite=lax" in cookie
    for headers in ({"Origin": "http://other.example"}, {"Sec-Fetch-Site": "cross-site"}):
        replies = (
            browser.get(SEARCH, headers=headers),
            browser.post("/api/ask", json={"question": QUESTION}, headers=headers),
            browser.post("/mcp", json={}, headers=headers),
            browser.delete("/auth/session", headers=headers),
        )
        assert [reply.status_code for reply in replies] == [403] * 4
    assert browser.get("/auth/session").json()["name"] == "Jun Choi"


@pytest.mark.parametrize(
    ("claims", "why"),
    [
        ({"https://slack.com/team_id": "T0OTHER"}, "workspace"),
        ({"nonce": "another"}, "slack"),
        ({"aud": "another app"}, "slack"),
        ({"iss": "https://other.example"}, "slack"),
        ({"exp": 1}, "slack"),
    ],
)
def test_a_wrong_id_token_signs_nobody_in(company, browser, claims, why):
    company.slack.claims = claims
    assert sign_in(browser) == f"sign-in?failed={why}"
    assert browser.get(SEARCH).status_code == 401


def test_another_key_a_refused_secret_and_cancel_sign_nobody_in(
    company, browser, monkeypatch, caplog
):
    company.slack.key = signing_key("another")
    assert sign_in(browser) == "sign-in?failed=slack"
    monkeypatch.setattr(company.slack, "client_secret", "changed")
    assert sign_in(browser) == "sign-in?failed=slack" and "bad_client_secret" in caplog.text
    company.slack.visitor = None
    assert sign_in(browser) == "sign-in?failed=cancelled"
    assert browser.get(SEARCH).status_code == 401


def test_on_enterprise_any_of_the_persons_workspaces_will_do(company, browser, monkeypatch):
    teams = {"teams": [company.slack.team, "T0SISTER"]}
    monkeypatch.setitem(company.slack.users[company.jun], "enterprise_user", teams)
    company.slack.claims = {"https://slack.com/team_id": "T0SISTER"}
    assert sign_in(browser) == ""


def test_a_state_works_once_and_only_in_its_own_browser(browser):
    elsewhere = httpx.get(callback_of(browser))
    assert elsewhere.headers["location"].endswith("failed=expired") and not elsewhere.cookies
    browser.get(callback := callback_of(browser))
    assert browser.delete("/auth/session").status_code == 204
    assert browser.get(callback).headers["location"].endswith("failed=expired")
    assert browser.get(SEARCH).status_code == 401


@pytest.mark.parametrize("flag", ["deleted", "is_restricted", "is_stranger"])
def test_someone_who_is_no_longer_a_member_is_closed_out(company, browser, monkeypatch, flag):
    sign_in(browser)
    token = token_of(company, company.jun)
    monkeypatch.setitem(company.slack.users[company.jun], flag, True)
    assert browser.get(SEARCH).status_code == get(company, SEARCH, token).status_code == 401
    assert browser.get("/auth/session").json()["why"] == "account"
    assert sign_in(browser) == "sign-in?failed=account"


def test_someone_whom_the_index_or_slack_cannot_confirm_is_closed_out(company, browser):
    company.slack.visitor = company.slack.add_user("Not Yet Synced")
    assert sign_in(browser) == "sign-in?failed=account"
    company.slack.fail("users.info", 503)
    reply = get(company, SEARCH, token_of(company, company.jun))
    assert reply.status_code == 503 and "cannot be confirmed" in reply.json()["detail"]
    assert get(company, SEARCH, SHARED).status_code == 200


def test_a_session_ends_when_it_expires_or_is_signed_out_of(company, browser):
    sign_in(browser)
    kept = dict(browser.cookies)
    browser.delete("/auth/session")
    assert httpx.get(company.url + SEARCH, cookies=kept).status_code == 401
    sign_in(browser)
    with company.credentials.store.transaction() as db:
        db.execute("UPDATE sessions SET expires_at = '2020-01-01T00:00:00Z'")
    assert browser.get(SEARCH).status_code == 401
    assert browser.get("/auth/session").json()["why"] == "ended"


def test_a_session_ends_when_the_shared_token_that_opened_it_changes(company):
    secret = company.credentials.open_session(None, shared_token=SHARED)
    found = [company.credentials.find_session(secret, now) for now in (SHARED, "another", None)]
    assert [bool(session) for session in found] == [True, False, False]


def test_a_token_is_created_listed_and_revoked_for_good(company, browser, cli, tmp_path):
    def run(*arguments):
        return cli("--home", company.folder, *arguments)

    assert run("token", "create", "U0NOBODY").status == 2
    made = run("token", "create", company.jun, "--json").json
    assert browser.post("/auth/session", json={"token": made["token"]}).status_code == 204
    assert "frozen" in browser.get(SEARCH).text
    listed = run("token", "list", "--json").json["tokens"][-1]
    assert (listed["id"], listed["user"]) == (made["id"], company.jun) and listed["last_used_at"]
    assert made["id"] in run("token", "list").out
    assert made["token"] not in company.services.config.masker()(f"Mine is {made['token']}.")

    assert run("backup", tmp_path / "backup").status == 0
    assert [run("token", "revoke", made["id"]).status for _ in range(2)] == [0, 2]
    assert get(company, SEARCH, made["token"]).status_code == 401
    assert browser.get(SEARCH).status_code == 401
    assert cli("restore", tmp_path / "backup").status == 0
    assert cli("token", "list", "--json").json == {"tokens": []}


def test_only_the_asker_decides_on_a_plan(company, browser):
    company.chat.replies = [plan(("search_document", "Find the policy"))]
    sign_in(browser)
    with browser.stream("POST", "/api/ask/stream", json={"question": "a", "plan": True}) as reply:
        lines, verdict = reply.iter_lines(), {"approve": False}
        path = f"/api/plans/{json.loads(next(lines))['key']}"
        shared = {"Authorization": f"Bearer {SHARED}"}
        assert browser.post(path, json=verdict, headers=shared).status_code == 404
        assert browser.post(path, json=verdict).status_code == 204


def test_mcp_over_http_reads_as_the_tokens_holder(company):
    async def use(token):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60) as http,
            Client(streamable_http_client(f"{company.url}/mcp", http_client=http)) as client,
        ):
            assert "search_slack" in {tool.name for tool in (await client.list_tools()).tools}
            found = await client.call_tool("search_slack", {"query": "bonus pool"})
            answer = await client.call_tool("ask", {"question": QUESTION})
        assert answer.structured_content["status"] == "answered"
        asked = company.services.journal.recent(1)[0]
        return "frozen" in found.content[0].text, asked.user, asked.origin

    id, own = company.credentials.create_token(company.jun)
    assert anyio.run(use, own) == (True, company.jun, "mcp")
    assert anyio.run(use, token_of(company, company.mina)) == (False, company.mina, "mcp")
    assert anyio.run(use, SHARED) == (False, None, "mcp")
    company.credentials.revoke_token(id)
    refused = httpx.post(f"{company.url}/mcp", headers={"Authorization": f"Bearer {own}"})
    assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")


def test_sign_in_closes_a_server_that_has_no_shared_token():
    assert not RequestPolicy.of("127.0.0.1", (), {}, has_sign_in=True).is_open
    assert not RequestPolicy.of("0.0.0.0", (), {}, has_sign_in=True).is_open
    with pytest.raises(UsageError, match="16"):
        RequestPolicy.of("0.0.0.0", (), {"SUNBAE_ACCESS_TOKEN": "short"}, has_sign_in=True)


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ('serve.url = "sunbae.acme.com"', "serve.url is wrong: write the page's address"),
        ('serve.url = "https://a.example"', "needs a live Slack source"),
        ('serve.url = "https://a.example"\nsources.s.kind = "slack"', "SLACK_CLIENT_SECRET is not"),
    ],
)
def test_sign_in_that_is_partly_set_up_says_what_is_missing(home, settings, error):
    (home / "sunbae.toml").write_text(settings)
    (home / ".env").write_text("SLACK_CLIENT_ID=1.2")
    with pytest.raises(UsageError, match=error):
        has_sign_in(Configuration(Home.at(home)))
