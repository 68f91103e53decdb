import json
import re
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.journal.review import feedback_cases
from index.links import slack_permalink
from ingest.slack.manifest import manifest
from sunbae.bot.blocks import notification_text
from sunbae.bot.formatting import MAX_CHARACTERS, link, mrkdwn, split
from sunbae.reports.evaluation import EvalCase
from tests.standins.chat import action, citing, plan
from tests.standins.slack_bot import until
from tests.sunbae.serving import QUESTION, RIGHT, served


@pytest.fixture(scope="module")
def company(tmp_path_factory, loaded_models):
    with served(tmp_path_factory.mktemp("bot"), "[serve]\nquestions_per_minute = 1000") as own:
        # So that a call which the manifest does not allow fails these tests.
        own.slack.scopes = set(manifest()["oauth_config"]["scopes"]["bot"])
        yield own


@pytest.fixture
def slack(company):
    company.chat.replies, company.chat.requests = [RIGHT], []
    company.slack.heal()
    company.slack.log.clear()
    return company.slack


def text(slack, event):
    (message,) = slack.answer(event)
    return message["text"]


def held(company):
    """A model that waits until it is let go."""
    release = Event()
    company.chat.replies = [lambda body: release.wait(60) and RIGHT]
    return release


@pytest.mark.parametrize("where", [None, "general"])
def test_a_question_gets_one_reply_in_its_thread_with_steps_and_sources(company, slack, where):
    event = slack.say(company.mina, QUESTION, where and company.general)
    answer = text(slack, event)
    assert re.fullmatch(
        r"You get 15 days of annual leave\. <(\S+)\|\[1\]>\n\n"
        r"\*Sources\*\n\[1\] <\1\|Annual leave>",
        answer,
    )
    assert slack.calls("chat.startStream")[0]["markdown_text"].startswith("Searching pages")
    assert [c["status"] for c in slack.calls("agents.sessions.setStatus")] == [
        "processing",
        "active",
    ]
    assert slack.calls("chat.update")[-1]["unfurl_links"] is False and not slack.streaming


def test_an_edited_mention_and_an_event_delivered_twice_get_one_answer(company, slack):
    event = slack.say(company.mina, QUESTION, company.general)
    slack.emit(event)
    slack.emit(event | {"edited": {"ts": "9999999999.000000"}, "text": event["text"] + "?"})
    slack.emit(event | {"type": "message", "channel_type": "channel"})
    slack.answer(slack.say(company.mina, QUESTION))
    assert (len(slack.answer(event)), len(company.chat.requests)) == (1, 2)


@pytest.mark.parametrize(
    ("method", "error"),
    [
        ("chat.startStream", "ratelimited"),
        ("chat.appendStream", "message_not_in_streaming_state"),
        ("agents.sessions.setStatus", "feature_disabled"),
    ],
)
def test_without_a_stream_or_a_status_the_answer_still_comes_once(company, slack, method, error):
    slack.fail(method, error)
    event = slack.say(company.mina, QUESTION)
    until(lambda: "15 days" in str(slack.said(event)))
    assert "15 days" in text(slack, event)


def test_a_stream_that_slack_closes_midway_still_ends_in_one_answer(company, slack):
    closing = action("read_document", page_id="E1")
    company.chat.replies = [lambda body: slack.streaming.clear() or closing, RIGHT]
    assert text(slack, slack.say(company.mina, QUESTION)).count("15 days") == 1


def test_a_long_answer_arrives_whole_with_its_links(company, slack):
    company.chat.replies = [" ".join([RIGHT] * 150)]
    messages = slack.answer(slack.say(company.mina, QUESTION))
    whole = " ".join(message["text"] for message in messages)
    assert len(messages) > 4 and whole.count("15 days") == 150
    assert len(re.findall(r"<file://[^<>| ]+\|[^<>]+>", whole)) == whole.count("<") == 151
    assert [m["blocks"][-1]["type"] for m in messages[-2:]] == ["rich_text", "actions"]


def test_a_follow_up_has_the_threads_memory_or_else_slacks_history(company, slack):
    first = slack.say(company.mina, QUESTION)
    slack.answer(first)
    slack.answer(slack.say(company.mina, "and next year?", thread=first["ts"]))
    assert f"Colleague: {QUESTION}" in company.chat.prompt(1)
    assert not [c for c in slack.calls("conversations.replies") if c["channel"] == first["channel"]]

    channel = first["channel"]
    pane = slack.post(channel, slack.bot_user, "New chat", subtype="assistant_app_thread")
    slack.reply(channel, pane, company.mina, "Tell me about annual leave")
    slack.reply(channel, pane, slack.bot_user, "Gladly.")
    slack.answer(slack.say(company.mina, "how many days?", thread=pane))
    prompt = company.chat.prompt(2)
    assert "Colleague: Tell me about annual leave\n\nQuestion: how many days?" in prompt
    assert "New chat" not in prompt


def test_who_am_i_knows_who_asks_and_people_and_channels_are_mentions(company, slack):
    company.chat.replies = ["You are Mina Park, a Designer who writes in #general."]
    answer = text(slack, slack.say(company.mina, "Who am I?"))
    assert answer.startswith(
        f"You are <@{company.mina}>, a Designer who writes in <#{company.general}>."
    )


def test_quoted_text_notifies_nobody(company, slack):
    company.chat.replies = ["It takes 79193 days. [E1]"]
    answer = text(
        slack, slack.say(company.mina, "Who fixes a wrong invoice? <!here>", company.general)
    )
    assert "Void it &amp; issue" in answer and "these are quotes" in answer
    assert not re.search(
        r"<[!@]|@(?:channel|here)", json.dumps([c.args for c in slack.log if "chat." in c.method])
    )


def test_a_table_becomes_a_list_whose_citations_link(company, slack):
    company.chat.replies = ["| Kind | Days | Note |\n|---|---|---|\n| Annual | 15 [E1] | Yearly |"]
    answer = text(slack, slack.say(company.mina, QUESTION))
    assert re.match(r"• Annual — Days: 15 <file:\S+\|\[1\]> · Note: Yearly\n", answer)


def test_the_asker_sees_the_answer_being_written(company, slack):
    release, event = held(company), slack.say(company.mina, QUESTION)
    until(lambda: any("Writing the answer" in str(call.args) for call in slack.log))
    release.set()
    assert "15 days" in text(slack, event)


def test_an_answer_with_neither_a_judge_nor_a_source_says_so(company, slack):
    company.chat.replies = ["Pets are welcome."]
    assert "No model checked" in text(slack, slack.say(company.mina, QUESTION))


def test_not_found_suggests_whom_to_ask(company, slack):
    company.chat.replies = ["NOT FOUND"]
    answer = text(slack, slack.say(company.mina, "Is there a deadline for invoices?"))
    assert answer.startswith("Not found.") and f"You could ask <@{company.jun}>." in answer


def test_a_private_channel_reaches_members_in_private_alone(company, slack):
    company.chat.replies = [citing("The bonus pool is frozen.", "is frozen")]
    places = [
        (company.jun, None),
        (company.jun, company.leads),
        (company.jun, company.general),
        (company.mina, None),
    ]
    seen = ["frozen" in text(slack, slack.say(who, "bonus pool?", where)) for who, where in places]
    assert seen == [True, True, False, False]


def test_guests_strangers_unknown_people_and_shared_channels_get_no_answer(company, slack):
    outsiders = [
        slack.add_user("Guest", is_restricted=True),
        slack.add_user("Partner", team_id="T0OTHER"),
        "U0NOBODY",
    ]
    for user in outsiders:
        assert "only full members" in text(slack, slack.say(user, QUESTION))
    shared = slack.add_channel("partners", is_ext_shared=True)
    assert "외부인" in text(slack, slack.say(company.mina, "연차는 며칠?", shared))
    assert not company.chat.requests


def test_the_settings_can_admit_guests_and_shared_channels(company, slack, monkeypatch):
    settings = company.services.config.settings
    access = settings.access.model_copy(update={"guests": True, "external_channels": True})
    monkeypatch.setattr(
        company.services.config, "settings", settings.model_copy(update={"access": access})
    )
    guest, shared = (
        slack.add_user("G", is_restricted=True),
        slack.add_channel("x", is_ext_shared=True),
    )
    assert "15 days" in text(slack, slack.say(guest, QUESTION, shared))


def test_a_failure_gets_an_honest_reply_in_the_askers_language(company, slack):
    slack.fail("users.info", 500)
    assert "문제가 생겨" in text(slack, slack.say(company.mina, "주차는 어떻게 해?"))


@pytest.mark.parametrize("how", ["button", "word"])
def test_stop_ends_the_question_at_once(company, slack, how):
    release = held(company)
    event = slack.say(company.mina, QUESTION)
    until(lambda: company.chat.requests)
    if how == "word":
        slack.say(company.mina, "그만", thread=event["ts"])
    else:
        where = {"channel": event["channel"], "thread_ts": event["ts"], "user": company.mina}
        slack.emit({"type": "agent_session_stopped", **where})
    assert text(slack, event) == "Stopped."
    release.set()
    until(lambda: [q.status for q in company.services.journal.recent(1)] == ["cancelled"])
    assert text(slack, event) == "Stopped."


@pytest.mark.parametrize(("button", "reply"), [("approve", "15 days"), ("cancel", "Stopped.")])
def test_only_the_asker_decides_on_a_plan(company, slack, button, reply):
    company.chat.replies = [plan(("search_document", "Find <!here>")), '{"query": "leave"}', RIGHT]
    event = slack.say(company.mina, f"plan: {QUESTION}", company.general)
    until(lambda: slack.statuses.get((company.general, event["ts"])) == "suspended")
    assert "1. Searching pages: Find &lt;!here&gt;" in slack.said(event)[0]["text"]
    slack.press(company.jun, event, "approve")
    assert "Only the person" in until(lambda: slack.calls("chat.postEphemeral"))[0]["text"]
    assert len(company.chat.requests) == 1
    slack.press(company.mina, event, button)
    assert reply in text(slack, event)


def test_a_vote_and_its_reason_are_kept_found_by_permalink_and_exported(company, slack):
    event = slack.say(company.mina, "연차는 며칠이야?")
    (message,) = slack.answer(event)
    assert message["blocks"][-1]["elements"][0]["text"]["text"] == "👍 도움이 됐어요"
    slack.press(company.mina, event, "bad")
    view = until(lambda: slack.calls("views.open"))[0]["view"]
    typed = {"values": {"reason": {"text": {"value": "It is 18 now."}}}}
    slack.interact("view_submission", company.mina, view=view | {"state": typed})
    permalink = slack_permalink(slack.workspace_url, event["channel"], message["ts"], event["ts"])
    journal = company.services.journal
    until(lambda: (trace := journal.trace(permalink)) and trace.feedback[0].reason)
    (line,) = feedback_cases(journal)
    assert (EvalCase(**line).question, line["note"]) == (
        "연차는 며칠이야?",
        "Voted down. It is 18 now.",
    )


def test_twenty_at_once_are_queued_and_all_answered(company, slack):
    release = held(company)
    events = [slack.say(company.mina, f"{QUESTION} ({n})") for n in range(20)]
    until(lambda: len(company.chat.requests) == company.services.config.settings.serve.workers)
    release.set()
    assert all("15 days" in text(slack, event) for event in events)


def test_over_the_rate_a_person_is_refused_politely(company, slack, monkeypatch):
    monkeypatch.setattr(company.queue, "_per_minute", 1)
    eager = slack.add_user("Eager")
    first, second = (text(slack, slack.say(eager, QUESTION)) for _ in range(2))
    assert "15 days" in first and "questions a minute" in second


def test_the_pane_offers_prompts_in_both_languages(company, slack):
    slack.emit(
        {"type": "app_home_opened", "tab": "messages", "channel": "D1", "user": company.mina}
    )
    (call,) = until(lambda: slack.calls("assistant.threads.setSuggestedPrompts"))
    assert {prompt["message"].isascii() for prompt in call["prompts"]} == {True, False}


def test_messages_and_members_reach_the_index_from_events(company, slack):
    channel = slack.add_channel("ops", members=[company.jun])

    def finds(words, user=company.mina):
        return any(words in hit.passage for hit in company.app.search(words, as_user=user))

    def happened(**fields):
        slack.emit({"type": "message", "channel": channel, "channel_type": "channel", **fields})

    gone, kept = (slack.post(channel, company.jun, f"Locker {n} is free") for n in ("K7", "M2"))
    happened(ts=gone), happened(ts=kept)
    mention = slack.say(company.mina, "Which zebra locker?", channel)
    happened(ts=mention["ts"])
    slack.members[company.leads].append(company.mina)
    slack.emit({"type": "member_joined_channel", "channel": company.leads, "user": company.mina})
    until(lambda: finds("Locker K7") and finds("Locker M2") and finds("bonus pool"))

    before = slack.message(channel, gone)
    slack.delete(channel, gone)
    slack.edit(channel, kept, "Locker M9 is free")
    happened(subtype="message_deleted", deleted_ts=gone, previous_message=before)
    happened(subtype="message_changed", message=slack.message(channel, kept))
    slack.members[company.leads].remove(company.mina)
    slack.emit({"type": "member_left_channel", "channel": company.leads, "user": company.mina})
    until(lambda: finds("Locker M9") and not finds("Locker K7") and not finds("bonus pool"))
    assert not finds("zebra")
    until(lambda: not company.app.coverage()[1].unembedded)


def test_a_dropped_connection_is_opened_again(tmp_path, loaded_models, monkeypatch):
    # The SDK gives up on a connection after four silent pings.
    monkeypatch.setattr("sunbae.bot.listening._PING_SECONDS", 1)
    with served(tmp_path) as company:
        until(lambda: company.slack.sockets)
        company.slack.drop()
        assert "15 days" in text(company.slack, company.slack.say(company.mina, QUESTION))


def test_markdown_becomes_slacks_own():
    markdown = (
        "# Title\n\n**a** *b* `<c>`\n\n- one\n- two\n\n3. three\n\n> @here\n\n```\nx & y\n```"
    )
    assert notification_text(mrkdwn(markdown)) == (
        "*Title*\n\n*a* _b_ `&lt;c&gt;`\n\n• one\n• two\n\n3. three\n\n> @\u200bhere\n\n"
        "```\nx &amp; y\n```"
    )


PIECES = ["word " * 200, "가" * 3500, "\n", "&amp;" * 300, link("https://a.io/?b=1&c=2", "A > b")]


@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_splitting_loses_nothing_and_breaks_no_link(pieces):
    parts = split("".join(pieces))
    assert re.sub(r"\s", "", "".join(parts)) == re.sub(r"\s", "", "".join(pieces))
    assert all(len(p) <= MAX_CHARACTERS and p.count("<") == p.count(">") for p in parts)
    assert not any(re.search(r"&(?!amp;|gt;)", part) for part in parts)
