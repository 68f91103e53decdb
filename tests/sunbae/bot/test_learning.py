"""Curation, hand-offs, corrections, listening and the digest, as people meet them in Slack."""

from datetime import UTC, datetime, timedelta
from threading import Event

import pytest

from agent.journal.conversations import delete_conversation
from index.curation.verified import Conversation
from index.viewer import Viewer
from ingest.slack.manifest import manifest
from sunbae.learning.curators import Curator
from sunbae.learning.handoffs import handoff_log
from sunbae.learning.verified import add_answer
from sunbae.reports.gaps import find_gaps
from sunbae.serve.upkeep import Upkeep, post_notices
from tests.standins.chat import citing
from tests.standins.server import Response
from tests.standins.slack_bot import shown_text, until
from tests.sunbae.serving import QUESTION, served

SETTINGS = """
[serve]
questions_per_minute = 1000
[search]
entailment = "none"
[bot]
curators = ["#leads"]
listen = ["#general"]
corrections = true
corrections_per_day = 2
handoffs_per_day = 2
[digest]
channel = "#general"
"""
INVOICE = "Who can fix a wrong invoice?"


@pytest.fixture(scope="module")
def company(tmp_path_factory, loaded_models):
    with served(tmp_path_factory.mktemp("learning"), SETTINGS) as own:
        yield own


@pytest.fixture
def slack(company):
    """Each test starts with nothing curated, asked or claimed."""
    with company.services.index.catalog.transaction() as db:
        db.execute("DELETE FROM marks")
        db.execute("DELETE FROM verified_answers")
    with company.services.journal.store.transaction() as db:
        db.execute("DELETE FROM questions")
        db.execute("DELETE FROM claims")
    company.chat.replies = [citing("You get 15 days of annual leave.", "15 days")]
    company.slack.scopes = set(manifest()["oauth_config"]["scopes"]["bot"])
    company.slack.ephemeral.clear()
    company.slack.log.clear()
    return company.slack


def asked(slack, user, question, channel=None):
    """Returns the question's event and the bot's answer."""
    event = slack.say(user, question, channel)
    return event, slack.answer(event)[-1]


def told(slack, user, words):
    return until(lambda: [m for m in slack.ephemeral[user] if words in m["text"]])[0]


def write(company, name, text):
    file = company.services.config.home.folder / "notes" / f"{name}.md"
    file.unlink() if text is None else file.write_text(text)
    company.app.sync("notes")
    return file.as_uri()


def mode(company, question, user, channel=None):
    viewer = Viewer(user, channel)
    return company.services.ask(question, viewer=viewer, origin="eval", model="none").mode


def test_only_a_curator_verifies_an_answer_and_its_owner_hears_when_it_is_stale(company, slack):
    mina, jun, general = company.mina, company.jun, company.general
    write(company, "desks", "# Desks\n\nA standing desk arrives in 5 days.")
    question = "When does a standing desk arrive?"
    company.chat.replies = [citing("It arrives in 5 days.", "5 days.")]
    _, answer = asked(slack, mina, question, general)
    slack.press_in(mina, general, answer, "verify")
    told(slack, mina, "Only a curator")
    form = slack.open_form(jun, general, answer, "verify")
    slack.submit(mina, form, answer="Mina says 5 days.")
    assert "Mina says" in told(slack, mina, "Mina says")["text"]
    slack.submit(jun, form, answer="In 5 days, <!channel>. [1]")
    told(slack, jun, "Verified.")
    text = asked(slack, mina, question)[1]["text"]
    assert text.startswith("In 5 days, &lt;!channel&gt;. <file:") and "by Jun Choi" in text

    write(company, "desks", "# Desks\n\nA standing desk arrives in 9 days.")
    direct = f"D{jun[1:]}"
    before = len(slack.top_level(direct))
    for _ in range(2):
        post_notices(company.services)
    (request,) = slack.top_level(direct)[before:]
    assert question in request["text"] and mode(company, question, mina) == "quotes"
    slack.ephemeral.clear()
    slack.submit(jun, slack.open_form(jun, direct, request, "confirm"), answer="In 9 days.")
    told(slack, jun, "Verified.")
    assert mode(company, question, mina) == "verified"


@pytest.mark.parametrize("where", ["leads", "direct", "shared"])
def test_an_answer_from_a_private_conversation_stays_there(company, slack, where):
    mina, jun = company.mina, company.jun
    event, answer = asked(slack, jun, QUESTION, company.leads if where == "leads" else None)
    form = slack.open_form(jun, event["channel"], answer, "verify")
    slack.submit(jun, form, **({"share": ["yes"]} if where == "shared" else {}))
    told(slack, jun, "Verified.")
    places = ((jun, None), (jun, company.leads), (jun, company.general), (mina, None))
    given = [mode(company, QUESTION, *place) == "verified" for place in places]
    assert given == [True, where != "direct", where == "shared", where == "shared"]


def test_a_verified_answer_needs_no_plan(company, slack, monkeypatch):
    services, settings = company.services, company.services.config.settings
    add_answer(services, Curator.operator(services.index.catalog), QUESTION, "Fifteen.")
    planning = settings.model_copy(update={"bot": settings.bot.model_copy(update={"plan": True})})
    monkeypatch.setattr(services.config, "settings", planning)
    assert asked(slack, company.mina, QUESTION)[1]["text"].startswith("Fifteen.")


def test_a_curator_supersedes_a_source_from_the_answer(company, slack):
    new = write(company, "rest", "# Rest\n\nStaff may rest for 20 working days.")
    _, answer = asked(slack, company.mina, QUESTION, company.general)
    form = slack.open_form(company.jun, company.general, answer, "mark")
    errors = slack.submit(company.jun, form, action="supersede", link="https://example.com/no")
    assert "Nothing in the index" in errors["link"]
    assert not slack.submit(company.jun, form, action="supersede", link=new)
    told(slack, company.jun, "Saved.")
    assert company.app.ask(QUESTION, model="none").sources[0].url == new
    write(company, "rest", None)


def hand_off(company, slack, text=INVOICE, **typed):
    """Mina gets "not found" in a direct message, and asks the expert. Returns the form's errors."""
    company.chat.replies = ["NOT FOUND"]
    event, answer = asked(slack, company.mina, text)
    form = slack.open_form(company.mina, event["channel"], answer, "handoff")
    return event, form, slack.submit(company.mina, form, **typed)


def requests(company, slack, count):
    until(lambda: sum("I have asked" in m["text"] for m in slack.ephemeral[company.mina]) == count)
    return slack.top_level(f"D{company.jun[1:]}")[-count:]


def test_a_hand_off_reaches_the_expert_and_its_reply_closes_the_gap(company, slack):
    mina, jun, direct = company.mina, company.jun, f"D{company.jun[1:]}"
    sent = "How is an invoice voided?"
    event, _, errors = hand_off(company, slack, f"{INVOICE} quokka", question=sent, share=["yes"])
    (request,) = requests(company, slack, 1)
    assert not errors and len(slack.calls("conversations.open")) == 1
    assert sent in request["text"] and "quokka" not in str(request)
    form = slack.open_form(jun, direct, request, "reply")
    slack.submit(jun, form, reply="In <!here> Billing.", consent=["yes"])
    reply = until(lambda: slack.said(event)[1:])[0]
    assert "In <!here> Billing." in shown_text(reply) and "<!here>" not in reply["text"]
    assert find_gaps(company.services, Viewer(jun))[0].questions == (sent,)

    offer = until(lambda: [m for m in slack.top_level(company.leads) if sent in m["text"]])[0]
    slack.submit(jun, slack.open_form(jun, company.leads, offer, "verify_reply"))
    told(slack, jun, "Verified.")
    assert mode(company, sent, mina, company.general) == "verified"
    assert not find_gaps(company.services, Viewer.operator())


def test_an_expert_can_decline_or_just_type_and_gets_only_a_few_a_day(company, slack):
    mina, jun, direct = company.mina, company.jun, f"D{company.jun[1:]}"
    first, form, _ = hand_off(company, slack)
    assert "already" in slack.submit(mina, form)["expert"]
    assert "who asked" in slack.submit(jun, form, expert=mina)["expert"]
    second, _, _ = hand_off(company, slack)
    assert "enough questions" in hand_off(company, slack)[2]["expert"]
    declined, typed = requests(company, slack, 2)
    slack.press_in(jun, direct, declined, "decline")
    assert "cannot answer" in until(lambda: slack.said(first)[1:])[0]["text"]
    slack.say(jun, "Void it first.", thread=typed["ts"])
    reply = until(lambda: slack.said(second)[1:])[0]
    # Without consent there is nothing to verify.
    assert "Void it first." in reply["text"] and len(reply["blocks"]) == 1
    assert [h.state for h in handoff_log(company.services).all()] == ["answered", "declined"]


def test_a_down_vote_offers_a_hand_off_and_a_missing_scope_is_named(company, slack):
    mina, general = company.mina, company.general
    _, answer = asked(slack, mina, QUESTION, general)
    slack.press_in(mina, general, answer, "bad")
    form = slack.open_form(mina, general, told(slack, mina, "Shall I ask"), "handoff")
    assert not slack.calls("conversations.open")
    slack.scopes.remove("im:write")
    slack.submit(mina, form, expert=company.jun)
    assert QUESTION in told(slack, mina, "lacks the scope im:write")["text"]
    assert not handoff_log(company.services).all()


def test_a_correction_is_posted_once_within_the_cap_and_repeats_no_removed_text(company, slack):
    def asked_about(thing):
        company.chat.replies = [citing("It costs 70 won.", f"{thing} costs 70")]
        return asked(slack, company.mina, f"What does a {thing} cost?", company.general)[0]

    things = ("locker", "lanyard", "mug")
    for thing in things:
        write(company, thing, f"# {thing}\n\nA {thing} costs 70 won.")
    locker, lanyard, mug = map(asked_about, things)
    write(company, "locker", "# locker\n\nA locker costs 90 won.")
    write(company, "lanyard", None)
    write(company, "mug", "# mug\n\nA mug costs 80 won.")
    for _ in range(2):
        post_notices(company.services)
    (_, changed), (_, removed), (_,) = map(slack.said, (locker, lanyard, mug))
    assert "A locker costs 90 won." in changed["text"] and "70 won" not in changed["text"]
    assert "no longer available" in removed["text"] and "lanyard" not in removed["text"]


def test_no_correction_tells_of_a_source_that_the_thread_may_no_longer_read(company, slack):
    write(company, "safe", "# Safe\n\nThe safe opens with 1111.")
    company.chat.replies = [citing("With 1111.", "opens with")]
    event, _ = asked(slack, company.mina, "What opens the safe?", company.general)
    write(company, "safe", "# Safe\n\nThe safe opens with 2222.")
    with company.services.index.catalog.transaction() as db:
        sql = "UPDATE documents SET audience = ? WHERE title = 'Safe'"
        db.execute(sql, (f"slack:{company.leads}",))
    post_notices(company.services)
    assert len(slack.said(event)) == 1


def test_it_answers_unasked_only_a_new_question_that_it_is_sure_of(company, slack):
    mina, general, journal = company.mina, company.general, company.services.journal
    silent = [
        slack.overhear(mina, "Annual leave is 15 days, which is nice.", general),
        slack.overhear(mina, f"<@{company.jun}> {QUESTION}", general),
        slack.overhear(mina, QUESTION, general, bot_id="B1"),
        slack.overhear(company.jun, QUESTION, company.leads),
        slack.overhear(mina, "Where is the zebra kept?", general),
    ]
    until(lambda: journal.recent(1))
    company.chat.replies = ["You get 15 days. [E1] It rises to 99 days. [E1]"]
    silent.append(slack.overhear(mina, QUESTION, general))
    until(lambda: journal.recent(1)[0].status == "unsent")
    # A failed model leaves quotes, which are not posted.
    company.chat.replies = [Response({"error": {"message": "no"}}, 400)]
    silent.append(slack.overhear(mina, QUESTION, general))
    until(lambda: [question.status for question in journal.recent(2)] == ["unsent"] * 2)
    company.chat.replies = [citing("You get 15 days of annual leave.", "15 days")]
    event = slack.overhear(mina, QUESTION, general)
    slack.emit(event)
    assert "15 days" in until(lambda: slack.said(event))[0]["text"]
    assert not any(map(slack.said, silent)) and not slack.calls("chat.startStream")
    assert len(journal.recent(9)) == 4


def test_the_digest_is_posted_once_when_due_with_only_what_its_channel_may_see(company, slack):
    for channel, text in (
        (company.leads, "Salaries are cut."),
        (company.general, "Lunch is free."),
    ):
        slack.post(channel, company.jun, text, at=datetime.now(UTC))
    company.app.sync("chat")
    upkeep, now = Upkeep(company.services, Event()), datetime.now(UTC)
    for days in (0, 7, 7):
        company.services.index.catalog.set_meta("digest", (now - timedelta(days=days)).isoformat())
        upkeep.post_digest(now)
        upkeep.post_digest(now)
        if days == 0:
            assert not slack.calls("chat.postMessage")
    (digest,) = slack.calls("chat.postMessage")
    assert digest["channel"] == company.general and "|Annual leave>" in digest["text"]
    assert "Lunch is free." in digest["text"] and "Salaries" not in str(digest)


def test_the_cap_counts_a_deleted_conversations_request_but_not_an_unsent_one(company, slack):
    handoffs, journal = handoff_log(company.services), company.services.journal

    def add():
        asked = company.services.ask(INVOICE, viewer=Viewer(company.mina), origin="web", thread="t")
        return handoffs.add(asked.id, company.mina, company.jun, INVOICE, Conversation(), 1)

    handoffs.delete(add())
    assert add().state == "sent"
    assert delete_conversation(journal, company.mina, "t") and not handoffs.all()
    assert add() == "busy"
