import random
from datetime import date
from itertools import chain
from threading import Event

import pytest

from index.links import slack_id
from index.viewer import Viewer
from ingest.sync.engine import Sync
from tests.standins.slack_workspace import DAY, HOUR, START
from tests.views import view

ALL = Viewer.operator()


def add_threads(slack, channel, user, count):
    threads = []
    for number in range(count):
        threads.append(slack.post(channel, user, f"question {number}"))
        slack.reply(channel, threads[-1], user, f"answer {number}")
    return threads


def test_question_and_answer_are_found_with_a_link_to_the_reply(
    slack, general, mina, source, sync, index
):
    joon = slack.add_user("Joon Lee", display_name="joon")
    question = slack.post(general, mina, "Where do visitors park?")
    answer = slack.reply(general, question, joon, "Basement level B3, beside the lifts.")
    slack.post(general, mina, "Lunch is at noon.")
    assert sync(source(), "chat").embedded > 0

    link = f"https://acme.slack.com/archives/{general}/p{answer.replace('.', '')}"
    link += f"?thread_ts={question}&cid={general}"
    thread = view(index).document(link)
    assert (thread.id, thread.kind) == (slack_id(general, question), "thread")
    assert (thread.title, thread.path) == ("Where do visitors park?", ("#general",))
    assert [author.id for author in thread.authors] == [mina, joon]
    assert thread.sections[1].text.startswith("**joon** (2026-03-02 09:02 UTC): Basement")
    assert view(index, Viewer()).search("basement B3 lifts")[0].url == link

    again = sync(source(), "chat")
    assert (again.added, again.updated, again.deleted, again.embedded) == (0, 0, 0, 0)


def test_reply_a_year_later_is_indexed_and_only_its_thread_is_fetched(
    slack, general, mina, live, said
):
    threads = add_threads(slack, general, mina, 3)
    live()
    slack.wait(365 * DAY)
    slack.reply(general, threads[0], mina, "late")
    assert live(reread=0).updated == 1
    assert said()[0] == ["question 0", "answer 0", "late"]
    assert [call["ts"] for call in slack.calls("conversations.replies")] == threads[:1]


def test_message_moves_between_conversation_and_thread(slack, general, mina, live, said, index):
    first, second, _ = (slack.post(general, mina, text) for text in "abc")
    live()
    reply = slack.reply(general, first, mina, "d")
    live()
    assert said() == [["a", "d"], ["b", "c"]]
    slack.delete(general, reply)
    live()
    assert said() == [["a", "b", "c"]]
    assert view(index).document(slack_id(general, second)).id == slack_id(general, first)


def test_new_message_changes_only_its_own_conversation(slack, general, mina, live, said):
    slack.post(general, mina, "Is there parking?")
    slack.post(general, mina, "yes, B3")
    slack.wait(3 * HOUR)
    slack.post(general, mina, "Lunch?")
    live()
    slack.post(general, mina, "Noodles")
    report = live()
    assert said() == [["Is there parking?", "yes, B3"], ["Lunch?", "Noodles"]]
    assert (report.added, report.updated) == (0, 1)


@pytest.mark.parametrize("page_size", [2, 999])
def test_edits_and_deletions_are_noticed(slack, general, mina, live, said, stored, page_size):
    slack.page_size = page_size
    kept = slack.post(general, mina, "old wording")
    slack.wait(DAY)
    gone = slack.post(general, mina, "retracted")
    slack.post(general, mina, "stays")
    threads = add_threads(slack, general, mina, 3)
    extra = slack.reply(general, threads[0], mina, "retracted too")
    live()
    slack.edit(general, kept, "new wording")
    for ts in (gone, extra, threads[1], threads[2], slack.replies[general][threads[2]][0]):
        slack.delete(general, ts)
    live(reread=0)
    assert said() == [["new wording"], ["stays"], ["question 0", "answer 0"], ["answer 1"]]
    assert "retracted" not in stored()


def test_rolling_reread_reaches_every_edited_reply_within_its_budget(
    slack, general, mina, live, said
):
    threads = add_threads(slack, general, mina, 6)
    live()
    for ts in threads:
        slack.edit(general, slack.replies[general][ts][0], "corrected")
    for _ in range(3):
        live(reread=2)
        assert len(slack.calls("conversations.replies")) == 2
    assert [thread[1] for thread in said()] == ["corrected"] * 6


def test_rolling_reread_favours_recent_threads(slack, general, mina, live):
    slack.now = START - 3000 * DAY
    add_threads(slack, general, mina, 2)
    slack.now = START
    recent = add_threads(slack, general, mina, 1)
    live()
    live(reread=1)
    assert [call["ts"] for call in slack.calls("conversations.replies")] == recent


def test_full_sync_reads_every_thread_once(slack, general, mina, live):
    add_threads(slack, general, mina, 8)
    live()
    live(full=True)
    assert len(slack.calls("conversations.replies")) == 8


def test_broadcast_is_indexed_once(slack, general, mina, live, said):
    (thread,) = add_threads(slack, general, mina, 1)
    slack.reply(general, thread, mina, "for all", broadcast=True)
    live()
    assert said() == [["question 0", "answer 0", "for all"]]


def test_message_that_arrives_during_the_crawl_is_in_the_next(slack, general, mina, live, said):
    slack.page_size = 1
    for text in "ab":
        slack.post(general, mina, text)
    slack.fail("conversations.history", lambda: slack.post(general, mina, "c"), after=1, times=1)
    live()
    live()
    assert said() == [["a", "b", "c"]]


@pytest.mark.parametrize("hidden", [1, 2])
def test_free_plan_horizon_deletes_nothing(slack, general, mina, live, said, hidden):
    add_threads(slack, general, mina, 1)
    slack.wait(100 * DAY)
    slack.post(general, mina, "recent")
    live()
    slack.horizon = START + hidden * 90 * DAY
    assert live(full=True).deleted == 0
    assert said() == [["question 0", "answer 0"], ["recent"]]


def test_since_bounds_the_history_with_six_decimals(slack, general, mina, live, said):
    slack.post(general, mina, "before")
    slack.post(general, mina, "at midnight", at=START + 15 * HOUR)
    live(since=date(2026, 3, 3))
    assert said() == [["at midnight"]]
    assert slack.calls("conversations.history")[0]["oldest"] == "1772495999.999999"
    live()
    assert said() == [["before"], ["at midnight"]]


def test_newest_threads_come_first_across_channels(slack, general, mina, live):
    slack.page_size = 2
    channels = [general, slack.add_channel("random")]
    threads = [add_threads(slack, channels[n % 3 == 0], mina, 1)[0] for n in range(9)]
    live()
    assert [call["ts"] for call in slack.calls("conversations.replies")] == threads[::-1]


def test_interrupted_crawl_goes_on_without_fetching_a_thread_twice(
    slack, general, mina, live, said
):
    add_threads(slack, general, mina, 6)
    stop = Event()
    slack.fail("conversations.replies", stop.set, after=2, times=1)
    assert "stopped" in live(stop=stop, may_fail=True).error
    live(reread=0)
    assert len(slack.calls("conversations.replies")) == 3
    assert [len(thread) for thread in said()] == [2] * 6


def test_history_in_another_order_gives_the_same_documents(slack, general, mina, live, said):
    slack.page_size, slack.oldest_first = 2, True
    add_threads(slack, general, mina, 5)
    live()
    assert live().deleted == 0
    assert said() == [[f"question {n}", f"answer {n}"] for n in range(5)]


def test_one_document_is_read_alone(slack, general, mina, live, said):
    threads = add_threads(slack, general, mina, 2)
    lone = slack.post(general, mina, "lone")
    live()
    for ts in (lone, *(slack.replies[general][thread][0] for thread in threads)):
        slack.edit(general, ts, "edited")
    live(only=slack_id(general, threads[0]))
    assert said() == [["question 0", "edited"], ["question 1", "answer 1"], ["edited"]]
    slack.delete(general, lone)
    assert live(only=slack_id(general, lone)).deleted == 1


def test_first_reply_read_alone_keeps_the_rest_of_the_conversation(
    slack, general, mina, live, said
):
    first, _ = (slack.post(general, mina, text) for text in "ab")
    live()
    slack.reply(general, first, mina, "c")
    live(only=slack_id(general, first))
    assert said() == [["a", "c"], ["b"]]


def test_title_is_the_first_words_without_markup(slack, general, mina, live, index):
    ts = slack.post(general, mina, "# [Notice] *read* <https://a.example|this> " + "word " * 30)
    live()
    assert view(index).document(slack_id(general, ts)).title == (
        "# [Notice] read this" + " word" * 11 + "…"
    )


def test_progress_estimates_the_messages_that_are_not_listed_yet(
    slack, general, mina, source, index
):
    slack.page_size = 10
    add_threads(slack, general, mina, 40)
    seen = []
    Sync(index=index, sources={"chat": source}, progress=lambda _, p: seen.append(p)).read("chat")
    first, *_, last = (progress for progress in seen if progress.label == "messages")
    assert 35 <= first.total <= 45
    assert (last.done, last.total) == (40, 40)


@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_changes_gives_what_a_first_crawl_would(slack, general, mina, live, said, seed):
    rng, slack.page_size = random.Random(seed), 3 + seed * 4
    anchor = slack.post(general, mina, "anchor")
    for step in range(120):
        ts = rng.choice(list(slack.messages[general]))
        message = slack.messages[general][ts]
        slack.wait(rng.choice([0, 0, 0, HOUR]))
        match rng.choice("pprrde"):
            case "p":
                slack.post(general, mina, f"m{step}")
            case "r":
                thread = message.get("thread_ts", ts)
                slack.reply(general, thread, mina, f"r{step}", broadcast=rng.random() < 0.3)
            case "d" if ts != anchor:
                slack.delete(general, ts)
            case "e" if ts in slack.timeline(general):
                slack.edit(general, ts, f"e{step}")
        if step % 10 == 9:
            live(reread=0)
    followed = said()
    alive = [m["text"] for m in slack.messages[general].values() if m["user"] == mina]
    assert sorted(chain(*followed)) == sorted(alive)
    live(exclude=["general"])
    live()
    assert followed == said()
