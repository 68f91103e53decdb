import json
from dataclasses import replace

import httpx
import pytest

from agent.answer import Answer, Support
from index.errors import UsageError
from index.viewer import Viewer
from sunbae.web.guard import MAX_BODY, RequestPolicy
from sunbae.web.presenting import Presenter
from tests.standins.chat import plan
from tests.sunbae.serving import QUESTION, RIGHT, served

TOKEN = "sixteen-characters"
PLAN = [plan(("search_document", "Find the policy")), '{"query": "leave"}', RIGHT]


@pytest.fixture(scope="module")
def company(tmp_path_factory, loaded_models):
    folder = tmp_path_factory.mktemp("web")
    with served(folder, bot=False, environ=f"SUNBAE_ACCESS_TOKEN={TOKEN}") as own:
        yield own


@pytest.fixture
def api(company):
    company.chat.replies, company.chat.requests = [RIGHT], []
    with httpx.Client(
        base_url=company.url, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60
    ) as client:
        yield client


def test_the_routes_answer_and_are_described(api):
    answer = api.post("/api/ask", json={"question": QUESTION}).json()
    assert (answer["status"], answer["sources"][0]["title"]) == ("answered", "Annual leave")
    hits = api.get("/api/search", params={"q": "invoice", "kind": "thread"}).json()["hits"]
    assert [hit["path"] for hit in hits] == [["#general"]]
    assert api.get("/api/health").json() == {"status": "ok", "syncs": "ok", "slack": "off"}
    described = api.get("/openapi.json").json()["paths"]
    assert {"/api/ask", "/api/search", "/api/coverage", "/api/health"} <= described.keys()


def test_supporting_words_are_marked_even_outside_the_passage_that_was_found(company):
    found = replace(company.app.search("annual leave")[0], passage="Another chunk.")
    supports = (Support(1, "Everyone gets 15 days of annual leave."),)
    answer = Answer(
        answer="[1]", status="answered", mode="react", sources=(found,), supports=supports
    )
    (source,) = Presenter(company.services, Viewer()).answer(answer).sources
    assert "<mark>Everyone gets 15 days of annual leave</mark>" in source.html


def test_the_page_is_let_in_when_a_proxy_adds_the_token(api):
    session = api.get("/auth/session").json()
    assert (session["allowed"], session["user"], session["is_curator"]) == (True, None, False)
    assert httpx.get(api.base_url.join("/auth/session")).json()["allowed"] is False


def test_it_sees_only_what_everyone_may_see(api):
    replies = (
        api.get("/api/search", params={"q": "bonus pool", "k": 100}),
        api.post("/api/ask", json={"question": "bonus pool"}),
        coverage := api.get("/api/coverage"),
    )
    assert not any(word in reply.text for reply in replies for word in ("frozen", "leads"))
    assert coverage.json()["months"] == {"#general": {"2026-03": 1}}


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"headers": {"Authorization": "Bearer wrong"}}, 401),
        ({"headers": {"Host": "evil.example"}}, 400),
        ({"headers": {"Origin": "http://evil.example"}}, 403),
        ({"headers": {"Origin": "null"}}, 403),
        ({"content": b" " * (MAX_BODY + 1)}, 413),
        ({"content": [b" " * MAX_BODY, b"{}"]}, 413),
        ({"json": {"question": " "}}, 400),
        ({"json": {"question": "a", "as_user": "U1"}}, 422),
        ({"content": b'{"question": "\\ud800", "thread": "\\ud800"}'}, 422),
    ],
)
def test_a_wrong_request_is_refused_with_a_sentence(api, options, status):
    reply = api.post("/api/ask", **options)
    assert reply.status_code == status and reply.json()["detail"].endswith(".")


def test_only_loopback_does_without_a_token():
    assert RequestPolicy.of("127.0.0.1", (), {}).token is None
    with pytest.raises(UsageError, match="SUNBAE_ACCESS_TOKEN"):
        RequestPolicy.of("0.0.0.0", (), {})


def test_a_stream_waits_with_its_plan_and_runs_nothing_if_rejected(company, api):
    company.chat.replies = PLAN
    with api.stream("POST", "/api/ask/stream", json={"question": QUESTION, "plan": True}) as reply:
        events = map(json.loads, reply.iter_lines())
        key = next(events)["key"]
        assert api.post(f"/api/plans/{key}", json={"approve": False}).status_code == 204
        assert [(e["type"], e["status"]) for e in events] == [("answer", "cancelled")]
    assert api.post(f"/api/plans/{key}", json={"approve": True}).status_code == 404
