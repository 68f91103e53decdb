import json
import re
import shutil
from threading import Event

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from index.errors import UsageError
from sunbae.web.guard import MAX_BODY, RequestPolicy
from tests.conftest import ROOT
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


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(company, api, browser):
    """A phone's screen, on which nothing may fail, spill over, or come from elsewhere."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("request", lambda r: r.url.startswith(company.url) or faults.append(r.url))
    page.goto(f"{company.url}/#coverage")
    page.get_by_label("Access token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("rowheader", name="#general")).to_be_visible(timeout=30_000)
    expect.set_options(timeout=30_000)
    yield page
    assert not faults and page.evaluate("document.documentElement.scrollWidth") <= 360
    page.close()


def test_by_keyboard_steps_come_live_and_a_citation_opens_its_passage(company, page):
    release = Event()
    company.chat.replies = [lambda body: release.wait(60) and RIGHT]
    page.get_by_role("link", name="Ask").press("Enter")
    expect(page.get_by_label("Question")).to_be_focused()
    page.keyboard.type(QUESTION + "\n")
    expect(page.locator(".steps li")).to_have_count(2)
    expect(page.get_by_text("Writing the answer…")).to_be_visible()
    expect(page.locator(".answer")).to_have_count(0)
    release.set()
    page.locator(".answer .cite").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Everyone gets 15 days")


def test_a_plan_is_edited_and_approved_on_the_page(company, page):
    company.chat.replies = PLAN
    page.get_by_role("link", name="Ask").click()
    page.get_by_label("Show a plan first").check()
    page.get_by_label("Question").fill(QUESTION)
    page.get_by_role("button", name="Ask").click()
    page.get_by_label("search_document").fill("Find the leave page")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator(".answer")).to_contain_text("15 days")
    assert "This step: Find the leave page" in company.chat.prompt(1)


def test_the_enter_that_ends_a_korean_syllable_sends_nothing(page):
    page.get_by_role("link", name="Ask").click()
    page.get_by_label("Question").fill("주")
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.imeSetComposition", {"text": "차", "selectionStart": 1, "selectionEnd": 1})
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
    keyboard.send("Input.insertText", {"text": "차"})
    expect(page.get_by_label("Question")).to_have_value("주차")
    page.keyboard.press("Enter")
    expect(page.locator("#turns h2")).to_have_text(["주차"])


def test_search_filters_and_shows_indexed_tags_as_text_in_either_theme(page):
    page.get_by_role("link", name="Search").click()
    page.get_by_label("Source").select_option("notes")
    page.get_by_label("Search for").fill("widgets tags")
    page.keyboard.press("Enter")
    expect(page.locator("#hits article")).to_have_count(3)
    expect(page.locator("#hits article").first).to_contain_text("<script>alert(2)</script>")
    assert page.locator("#hits img, #hits script").count() == 0
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.get_by_role("button", name="Light / dark").click()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_the_page_has_every_word_in_every_language(company, browser):
    page = browser.new_page(locale="ko-KR")
    page.goto(company.url)
    assert page.inner_text("nav").split("\n")[0].startswith("질문")
    keys = page.evaluate(
        "import('./static/words.js').then((m) => Object.values(m.tables).map(Object.keys))"
    )
    page.close()
    code = " ".join(file.read_text() for file in (ROOT / "sunbae/web/static").iterdir())
    used = set(re.findall(r'(?:(?<![/\w])words\.|data-word=")(\w+)', code))
    assert [set(table) for table in keys] == [used, used]
