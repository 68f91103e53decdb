"""The page in Chromium, at a phone's width. With no `model` fixture the answers are quotes."""

import json
import re
from contextlib import closing
from datetime import UTC, date, datetime
from threading import Event

import httpx
import pytest
from playwright.sync_api import expect

from agent.llm.providers import choose_models
from agent.settings import ModelSettings
from index.viewer import Viewer
from sunbae.bot.client import SlackClient
from sunbae.bot.team.handoffs import HandoffMessenger
from sunbae.identity.credentials import CredentialStore
from sunbae.learning.handoffs import handoff_log
from sunbae.reports.usage import read_usage
from tests.conftest import ROOT
from tests.standins.chat import citing, plan, verdicts
from tests.standins.slack_bot import shown_text, until
from tests.sunbae.serving import QUESTION, RIGHT, served
from tests.sunbae.web.browsing import ask, assert_accessible, button, chromium, send, visit

SHARED = "sixteen-characters"
PLAN = [plan(("search_document", "Find the policy")), '{"query": "leave"}', RIGHT]
NOTES = {
    "hotels.md": "# Hotel limits\n\nThe most that a hotel may cost a night:\n\n"
    "| City | Limit |\n|---|--:|\n| Seoul | 150,000 |\n| Busan | 120,000 |",
    "vpn.md": "# Setting up the VPN\n\n1. Install **WireGuard**.\n2. Start the tunnel:\n\n"
    "```sh\nwg-quick up office\n```",
    "연차.md": "# 연차 안내\n\n3년 차부터 연차는 18일입니다.",
    "archive.xyz": "Not read.",
}
UNANSWERABLE = (
    "What do penguins eat?",
    "Can I bring my dog to work?",
    "Who won the World Cup?",
    "What is our stock ticker?",
    "Is there a gym?",
    "사내 어린이집이 있나요?",
    "오늘 날씨 어때?",
    "김치찌개 끓이는 법",
    "How tall is Mount Everest?",
)


@pytest.fixture(scope="module")
def server(tmp_path_factory, loaded_models):
    folder, environ = tmp_path_factory.mktemp("page"), f"SUNBAE_ACCESS_TOKEN={SHARED}"
    settings = '[schedule]\ntimezone = "Asia/Seoul"\n[bot]\ncurators = ["#leads"]'
    with (
        served(folder, settings, environ=environ, sign_in=True) as own,
        closing(CredentialStore(own.services.config.home)) as own.credentials,
    ):
        for name, text in NOTES.items():
            (folder / "notes" / name).write_text(text)
        slack = own.slack
        # In Seoul this is the morning of 11 March.
        late = datetime(2026, 3, 10, 20, tzinfo=UTC)
        slack.post(own.general, own.mina, "The invoice printer is fixed.", at=late)
        slack.add_channel("random", member=False)
        slack.add_channel("merger", private=True)
        own.app.sync()
        # Its first download would outlast the browser's patience.
        own.services.searcher.matcher.load()
        own.folder, own.models = folder, own.services.config.models()
        own.tokens = {n: own.credentials.create_token(getattr(own, n))[1] for n in ("jun", "mina")}
        yield own


@pytest.fixture
def company(server):
    server.services.config._models[None] = None
    return server


@pytest.fixture
def model(company):
    company.services.config._models[None] = company.models
    company.chat.replies, company.chat.requests = [RIGHT], []
    return company.chat


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(company, browser):
    with visit(browser, company, SHARED, permissions=["clipboard-read", "clipboard-write"]) as own:
        yield own


def client(company, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=company.url, headers=headers, timeout=60)


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def test_quotes_keep_their_table_list_and_code_and_a_citation_opens_its_passage(page):
    turn = ask(page, "How much may a hotel cost in Busan?")
    expect(turn.locator(".badge")).to_have_text("Quoted")
    expect(turn.get_by_role("row").last).to_have_text(re.compile(r"Busan\s*120,000"))
    # One page answers it, so no other is quoted.
    expect(turn.locator(".sources li")).to_have_count(1)
    turn.locator(".cite").press("Enter")
    passage = page.get_by_role("dialog", name="Hotel limits")
    expect(passage.locator("td mark").last).to_have_text("120,000")
    expect(passage).to_contain_text("hotels.md")
    assert_accessible(page)
    page.keyboard.press("Escape")
    expect(turn.locator(".cite")).to_be_focused()

    page.get_by_role("link", name="New conversation").click()
    expect(turn).to_have_count(0)
    turn = ask(page, "How do I set up the VPN?")
    expect(turn.locator(".rich li strong")).to_have_text("WireGuard")
    button(turn, "Copy code").click()
    expect(button(turn, "Copied")).to_be_visible()
    assert clipboard(page) == "wg-quick up office"
    assert_accessible(page)


def test_what_the_index_cannot_answer_is_not_found_with_whom_to_ask(page):
    for question in UNANSWERABLE:
        page.get_by_role("link", name="New conversation").click()
        expect(page.locator(".turn")).to_have_count(0)
        turn = ask(page, question)
        expect(turn.locator(".badge")).to_have_text("Not found")
        expect(turn).to_contain_text("You could ask")


def test_an_empty_page_suggests_questions_that_get_an_answer(company, page):
    suggested = page.get_by_role("list", name="Suggestions").get_by_role("button")
    assert_accessible(page)
    questions = suggested.all_inner_texts()
    assert "Who can fix a wrong invoice?" in questions
    assert {company.app.ask(question).status for question in questions} == {"answered"}
    suggested.first.click()
    expect(page.locator(".turn .cite").first).to_be_visible()


def test_a_conversation_is_reopened_linked_to_and_deleted_by_its_own_browser(
    company, browser, page
):
    ask(page, QUESTION)
    ask(page, "주차장은 어디예요?")
    link = page.url
    page.reload()
    expect(page.locator(".turn h2")).to_have_text([QUESTION, "주차장은 어디예요?"])
    page.locator(".cite").first.click()
    expect(page.locator("dialog mark").first).to_contain_text("15 days of annual leave")
    page.goto(company.url)
    button(page, "Conversations").click()
    page.get_by_role("link", name=QUESTION).click()
    expect(page).to_have_url(link)

    thread = f"{company.url}/api/page/conversations/{link.rpartition('/')[2]}"
    with visit(browser, company, SHARED, link.partition("#")[2]) as other:
        expect(other.get_by_text("you can only read it")).to_be_visible()
        expect(other.locator(".answer")).to_have_count(2)
        expect(other.locator(".conversations")).to_contain_text("will be listed here")
        assert other.request.delete(thread).status == 404

    button(page, "Conversations").click()
    button(page, f"Delete: {QUESTION}").click()
    assert_accessible(page)
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.locator(".conversations")).to_contain_text("will be listed here")
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("was deleted")


def test_a_thread_that_a_program_named_is_not_read_back(company):
    with client(company, SHARED) as api:
        asked = api.post("/api/ask", json={"question": QUESTION, "thread": "a"}).json()
        assert api.get("/api/page/conversations").json() == []
        replies = (
            api.get("/api/page/conversations/a"),
            api.delete("/api/page/conversations/a"),
            api.post(f"/api/page/answers/{asked['id']}/vote", json={"good": False}),
        )
    assert [reply.status_code for reply in replies] == [404] * 3


def test_a_vote_reaches_the_gaps_and_a_failure_keeps_its_reason(company, page, cli):
    turn = ask(page, "How long is annual leave?")
    button(turn, "Not helpful").click()
    page.get_by_label("What was wrong or missing?").fill("It is 18 now.")
    page.route("**/vote", lambda route: route.abort(), times=1)
    button(turn, "Send").click()
    expect(turn.get_by_role("alert")).to_contain_text("cannot be reached")
    assert_accessible(page)
    button(turn, "Send").click()
    expect(turn).to_contain_text("That is recorded.")
    assert "Reason: It is 18 now." in cli("--home", company.folder, "inspect", "--gaps").out
    page.reload()
    expect(button(page, "Not helpful")).to_have_attribute("aria-pressed", "true")


def test_by_keyboard_steps_come_live_in_plain_words_and_stop_frees_the_place(company, model, page):
    release = Event()
    model.replies = [lambda body: release.wait(60) and RIGHT]
    expect(page.get_by_label("Question")).to_be_focused()
    page.keyboard.type(QUESTION + "\n")
    steps = [f"Searching {what} for “{QUESTION}”" for what in ("pages", "Slack")]
    expect(page.locator(".steps li")).to_have_text(steps)
    expect(page.get_by_text("Writing the answer…")).to_be_visible()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("Stopped.")).to_be_visible()
    until(lambda: not company.queue._entries)
    assert company.services.journal.recent(1)[0].status == "cancelled"
    release.set()
    button(page, "Ask again").press("Enter")
    expect(page.locator(".turn .badge")).to_have_text("Partly checked")


def test_a_plan_stays_with_its_edits_when_approving_it_fails(model, page):
    model.replies = PLAN
    page.get_by_label("Show a plan first").check()
    send(page, QUESTION)
    page.get_by_label("Searching pages").fill("Find the leave page")
    page.route("**/api/plans/*", lambda route: route.abort(), times=1)
    button(page, "Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    assert_accessible(page)
    button(page, "Approve").click()
    expect(page.locator(".answer")).to_contain_text("15 days")
    assert "This step: Find the leave page" in model.prompt(1)

    # This time the connection drops while the plan waits.
    model.replies, model.requests = PLAN[1:], []
    event = {"type": "plan", "key": "gone", **json.loads(PLAN[0])}
    page.route("**/stream", lambda route: route.fulfill(body=json.dumps(event) + "\n"), times=1)
    expect(send(page, QUESTION).get_by_role("alert")).to_contain_text("cannot be reached")
    button(page, "Approve").click()
    expect(page.locator(".answer")).to_have_count(2)
    assert "This step: Find the policy" in model.prompt(0)


def test_a_judged_answer_says_so_and_marks_only_the_judges_words(company, model, page):
    config = company.services.config
    llm = config.settings.llm.model_copy(update={"check": ModelSettings(), "size": "large"})
    config._models[None] = choose_models(llm, config.environ, None)
    model.replies = ["Start with WireGuard. [E1]", verdicts(("E1", "Install **WireGuard**."))]
    turn = ask(page, "How do I set up the VPN?")
    expect(turn.locator(".badge")).to_have_text("Checked")
    turn.locator(".cite").click()
    expect(page.locator("dialog mark")).to_have_text(["Install", "WireGuard"])


def test_a_question_that_fails_is_kept_even_over_a_reload(page):
    page.route("**/api/ask/stream", lambda route: route.fulfill(status=429), times=1)
    expect(send(page, QUESTION).get_by_role("alert")).to_contain_text("too many questions")
    page.reload()
    expect(page.get_by_label("Question")).to_have_value(QUESTION)
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_contain_text("15 days")


def test_a_filtered_search_has_an_address_and_filters_suggest_their_values(company, page):
    hits = page.locator(".hit")
    page.get_by_role("link", name="Search").click()
    page.get_by_label("Search for").fill("invoices")
    page.keyboard.press("Enter")
    expect(hits.nth(2)).to_be_visible()
    page.get_by_label("Channel").fill("gen")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["#general"])
    assert_accessible(page)
    page.keyboard.press("Enter")
    expect(page.get_by_text("No channel that you can read is called “gen”")).to_be_visible()
    page.get_by_role("link", name="#general").click()
    expect(hits).to_have_count(2)
    page.get_by_label("Author").fill("cho")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(hits).to_have_count(1)
    expect(hits.locator(".about")).to_have_text(
        "Thread · chat › #general · Mina Park, Jun Choi · Mar 2, 2026"
    )
    expect(hits.locator("mark").first).to_have_text("invoice")

    tab = page.context.new_page()
    tab.goto(page.url)
    expect(tab.get_by_label("Author")).to_have_value("Jun Choi")
    expect(tab.locator(".hit")).to_have_count(1)
    page.go_back()
    expect(page.get_by_label("Author")).to_have_value("")
    expect(hits).to_have_count(2)

    page.get_by_label("From").fill("2026-03-11")
    page.get_by_label("Before").fill("2026-03-12")
    (expected,) = company.app.search("invoices", after=date(2026, 3, 11), before=date(2026, 3, 12))
    expect(hits.locator("h2")).to_have_text([expected.title])
    expect(hits).to_contain_text("Mar 11, 2026")
    hits.get_by_role("button").click()
    source = page.get_by_role("link", name="Open the source")
    expect(source).to_have_attribute("href", expected.url)


def test_indexed_tags_stay_text_in_either_theme(company, page):
    page.goto(f"{company.url}/#search?q=widgets+tags&source=notes")
    page.locator(".hit button").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("<script>alert(2)</script>")
    assert page.locator("main img, main script").count() == 0
    page.keyboard.press("Escape")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    button(page, "Light / dark").click()
    expect(page.locator("body")).not_to_have_css("background-color", light)
    assert_accessible(page)


def test_coverage_gives_reasons_that_the_reader_may_see_and_warns_of_an_old_sync(company, page):
    with company.services.index.catalog.transaction() as db:
        db.execute("UPDATE runs SET finished = '2020-01-01T00:00:00Z' WHERE source = 'notes'")
    page.get_by_role("link", name="Coverage").click()
    notes, chat = (page.locator(".source").nth(n) for n in range(2))
    expect(notes).to_contain_text("missed its scheduled sync")
    expect(notes.locator(".reasons")).to_contain_text(".xyz")
    expect(chat.locator(".badge").first).to_have_text("Up to date")
    expect(chat.locator(".reasons")).to_contain_text("/invite @Sunbae")
    expect(chat).to_contain_text("1 not shown")
    assert not re.search("merger|leads|archive", page.content())
    assert_accessible(page)


def test_a_wrong_token_says_so_and_slack_signs_in_to_ones_own_history(company, browser):
    company.slack.visitor = company.jun
    with visit(browser, company, place="search?q=bonus") as page:
        page.get_by_label("Access token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("That token is wrong, or no longer works.")
        assert_accessible(page)
        page.get_by_role("link", name="Sign in with Slack").click()
        expect(page.locator(".hit").first).to_contain_text("The bonus pool is frozen.")
        page.get_by_role("link", name="Ask").click()
        expect(ask(page, "Is the bonus pool frozen?")).to_contain_text("#leads")
        link = page.url

        page.get_by_label("Question").fill("Since when?")
        with company.credentials.store.transaction() as db:
            db.execute("UPDATE sessions SET expires_at = '2020-01-01T00:00:00Z'")
        # Not Enter, which would go to the dialog if another request has opened it already.
        page.locator(".composer").evaluate("(form) => form.requestSubmit()")
        expect(page.get_by_role("dialog")).to_contain_text("Your session has ended.")
        page.get_by_role("link", name="Sign in with Slack").click()
        expect(page.get_by_role("dialog")).to_have_count(0)
        expect(page.get_by_label("Question")).to_have_value("Since when?")

        catalog = company.services.index.catalog
        with catalog.transaction() as db:
            db.execute("UPDATE members SET member = 'gone' WHERE member = ?", (company.jun,))
        page.reload()
        expect(page.get_by_text("This answer is hidden")).to_be_visible()
        with catalog.transaction() as db:
            db.execute("UPDATE members SET member = ? WHERE member = 'gone'", (company.jun,))

        button(page, "Jun Choi").click()
        button(page, "Sign out").click()
        page.get_by_label("Access token").fill(company.tokens["mina"])
        page.keyboard.press("Enter")
        expect(button(page, "Mina Park")).to_be_visible()
        page.goto(link)
        expect(page.get_by_role("alert")).to_contain_text("is someone else's")
        assert "bonus" not in page.content()


@pytest.fixture
def curator(company, browser):
    """The page of Jun, who is a curator, at a desktop's width."""
    size = {"width": 1200, "height": 800}
    with visit(browser, company, company.tokens["jun"], "curate", viewport=size) as own:
        yield own


def card(page, text):
    return page.locator(".card").filter(has_text=text)


def save(page):
    button(page, "Save").click()
    expect(button(page, "Save")).to_have_count(0)


def test_only_a_signed_in_curator_gets_the_curators_routes(company):
    own = {"gaps", "usage", "conflicts", "verified", "marks", "link", "syncs", "drafts/a"}
    calls = [
        *(("GET", path) for path in own),
        *(("POST", path) for path in ("verified", "verified/a", "replies/a", "marks", "syncs")),
        *(("DELETE", path) for path in ("verified/a", "marks")),
    ]
    for token in (SHARED, company.tokens["mina"]):
        with client(company, token) as api:
            replies = [api.request(how, f"/api/page/curation/{path}") for how, path in calls]
        assert {reply.status_code for reply in replies} == {403}


def test_a_gap_becomes_a_verified_answer_that_goes_stale_and_is_mended(company, curator):
    question, note = "Who waters the office plants?", company.folder / "notes" / "rota.md"
    with client(company, company.tokens["mina"]) as api:
        api.post("/api/ask", json={"question": "Am I being made redundant?"})
    company.services.ask(question, viewer=Viewer(company.mina, company.general), origin="slack")
    note.write_text("# Green rota\n\nThe front desk waters the plants on Mondays.")
    page = curator
    page.get_by_role("link", name="Coverage").click()
    page.get_by_label("Why is this link missing?").fill(note.as_uri())
    button(page, "Check").click()
    expect(page.get_by_text("No source has seen it")).to_be_visible()
    notes = page.locator(".source").first
    expect(notes).to_contain_text("archive.xyz")
    button(notes, "Sync now").click()
    expect(notes.locator("dd").first).to_have_text("7")
    button(page, "Check").click()
    expect(page.get_by_text("Everyone can find it.")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("link", name="Curate").click()
    button(card(page, question), "Write an answer").click()
    assert "redundant" not in page.content()
    page.get_by_label("The answer").fill("The front desk waters the plants on Mondays.")
    page.get_by_label("Search, or paste a link").fill("green rota")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Green rota").click()
    page.route("**/verified", lambda route: route.abort(), times=1)
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_be_visible()
    assert_accessible(page)
    save(page)
    expect(card(page, question)).to_have_count(0)
    page.get_by_role("link", name="Ask").click()
    expect(ask(page, question).locator(".badge")).to_have_text("Verified")

    note.write_text("# Green rota\n\nThe front desk waters the plants on Fridays.")
    company.app.sync("notes")
    page.goto(f"{company.url}/#curate/answers")
    expect(card(page, question)).to_contain_text("Its source has changed")
    assert_accessible(page)
    button(card(page, question), "Edit").click()
    page.get_by_label("The answer").fill("The front desk waters the plants on Fridays.")
    save(page)
    expect(card(page, question).locator(".badge")).to_have_text("Verified")
    assert "Fridays" in company.app.ask(question).answer
    button(card(page, question), "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(card(page, question)).to_have_count(0)
    note.unlink()
    company.app.sync("notes")

    page.get_by_role("link", name="Usage").click()
    verified = page.locator(".figures div").filter(has_text="By a verified answer")
    count = read_usage(company.services, Viewer.operator()).totals.verified
    expect(verified.locator("dd")).to_have_text(str(count))
    assert count >= 2
    expect(page.locator(".chart > div")).to_have_count(30)
    assert_accessible(page)


def test_a_conflict_is_settled_with_a_mark_that_can_be_cleared(company, curator):
    note, page = company.folder / "notes" / "welcome.md", curator
    note.write_text("# Welcome\n\nEveryone gets 12 days of annual leave.")
    company.app.sync("notes")
    page.get_by_role("link", name="Conflicts").click()
    wrong = page.locator(".sides > div").filter(has_text="12 days")
    expect(wrong).to_be_visible(timeout=120_000)
    assert_accessible(page)
    button(wrong, "This one is wrong").click()
    save(page)
    expect(page.get_by_text("No pages were found that disagree.")).to_be_visible()
    page.get_by_role("link", name="Marks").click()
    expect(card(page, "Welcome")).to_contain_text("→ Annual leave")
    button(card(page, "Welcome"), "Clear its marks").click()
    expect(page.get_by_text("No document is marked.")).to_be_visible()

    page.goto(f"{company.url}/#search?q=annual+leave")
    button(page, "Show the passage: Welcome").click()
    button(page, "Mark a document").click()
    assert_accessible(page)
    save(page)
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert company.app.search("annual leave")[0].title == "Welcome"
    note.unlink()
    company.app.sync("notes")


def test_a_link_that_a_curator_may_not_read_looks_like_one_that_does_not_exist(company):
    slack, leads = company.slack, company.app.search("bonus pool")[0].url
    names = {channel["name"]: id for id, channel in slack.channels.items()}
    merger, random = (leads.replace(company.leads, names[name]) for name in ("merger", "random"))
    with client(company, company.tokens["jun"]) as api:

        def explain(url):
            return api.get("/api/page/curation/link", params={"url": url}).json()

        unknown = explain(leads.replace(company.leads, "C0NOSUCH"))
        assert (unknown["state"], explain(leads)["state"]) == ("unknown", "limited")
        assert explain(merger) == unknown
        assert "/invite" in explain(random)["reasons"][0]["reason"]
        with company.services.index.catalog.transaction() as db:
            db.execute("UPDATE documents SET audience = 'slack:other' WHERE channel = 'leads'")
        assert explain(leads) == unknown
        with company.services.index.catalog.transaction() as db:
            sql = "UPDATE documents SET audience = parent WHERE channel = 'leads'"
            db.execute(sql)

        target = {"target": leads}
        assert api.post("/api/page/curation/syncs", json=target).status_code == 204
        until(lambda: api.get("/api/page/curation/syncs", params=target).json()["worked"])
        assert api.post("/api/page/curation/syncs", json={"target": "none"}).status_code == 400
        broken = {"content": b'{"mark": "demote", "link": "\\ud800"}'}
        api.headers["Content-Type"] = "application/json"
        assert api.post("/api/page/curation/marks", **broken).status_code == 422


def test_a_question_is_handed_to_a_colleague_whose_reply_is_verified(company, browser, curator):
    question = "Which kayak may we borrow?"
    with visit(browser, company, company.tokens["mina"]) as page:
        button(ask(page, f"{question} It is for my date."), "Ask a colleague").click()
        page.get_by_role("combobox", name="Colleague").select_option(label="Jun Choi")
        page.get_by_label("What they will see").fill(question)
        page.get_by_label("Others who ask this").check()
        assert_accessible(page)
        button(page, "Send").click()
        expect(page.get_by_text("Sent to Jun Choi in Slack.")).to_be_visible()
        request = shown_text(company.slack.top_level(f"D{company.jun[1:]}")[-1])
        assert question in request and "my date" not in request

        messenger = HandoffMessenger(company.services, SlackClient(company.services.config))
        messenger.answer(handoff_log(company.services).all()[0].id, company.jun, "Red.", True)
        page.reload()
        expect(card(page, "Jun Choi replied:")).to_contain_text("Red.")
    curator.reload()
    button(card(curator, "Jun Choi replied:"), "Verify").click()
    assert "my date" not in curator.content()
    save(curator)
    assert company.app.ask(question, as_user=company.mina).mode == "verified"


def test_a_korean_browser_gets_korean_throughout(company, model, browser):
    def english(scope):
        return re.findall(r"\b[a-z]{2,}\b", scope.inner_text())

    model.replies = [citing("3년 차부터 **18일**입니다. **연차(휴가)**는 그렇습니다.", "18일")]
    with visit(browser, company, SHARED, locale="ko-KR", color_scheme="dark") as page:
        page.get_by_label("질문 입력").fill("3년 차 연차는 며")
        ime = page.context.new_cdp_session(page)
        ime.send("Input.imeSetComposition", {"text": "칠", "selectionStart": 1, "selectionEnd": 1})
        ime.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
        ime.send("Input.insertText", {"text": "칠"})
        expect(page.get_by_label("질문 입력")).to_have_value("3년 차 연차는 며칠")
        page.keyboard.press("Enter")
        expect(page.locator(".rich strong")).to_have_text(["18일", "연차(휴가)"])
        assert english(page.locator("body")) == ["notes"]
        assert_accessible(page)

        page.goto(f"{company.url}/#search?q=연차&source=없음")
        expect(page.get_by_role("alert")).to_contain_text("입력한 내용을 확인해 주세요")
        assert english(page.get_by_role("alert")) == []
        page.route("**/api/coverage", lambda route: route.abort(), times=1)
        page.get_by_role("link", name="수집 현황").click()
        button(page.get_by_role("alert").filter(has_text="연결할 수 없습니다"), "다시 시도").click()
        expect(page.get_by_text("월별 Slack 스레드")).to_be_visible()
        assert_accessible(page)
        button(page, "English").click()
        expect(page.locator("h1")).to_have_text("Coverage")


def test_the_page_has_every_word_in_both_languages(page):
    faults, keys = page.evaluate("""import('./static/words.js').then(({ phrases }) => {
        const shape = (value) => typeof value === 'object'
            ? Object.entries(value).map(([key, own]) => [key, shape(own)]) : typeof value;
        const differs = ([en, ko]) => JSON.stringify(shape(en)) !== JSON.stringify(shape(ko));
        const keys = Object.keys(phrases);
        return [keys.filter((key) => differs(phrases[key])), keys];
    })""")
    code = " ".join(file.read_text() for file in (ROOT / "sunbae/web/static").rglob("*.js"))
    assert faults == [] and set(keys) == set(re.findall(r"(?<![/\w])words\.(\w+)", code))
