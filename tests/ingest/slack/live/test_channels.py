import pytest

from index.links import slack_id
from index.store.runs import read_problems
from index.viewer import Viewer
from ingest.slack.manifest import AGENT_SCOPE, BOT_SCOPES, DIRECT_MESSAGE_SCOPE, manifest
from tests.views import view

ALL = Viewer.operator()


def reasons(index):
    return {problem.title: problem.reason for problem in read_problems(index.catalog, "chat")}


def test_channel_without_the_app_is_reported_until_it_is_invited(
    slack, general, mina, live, said, index
):
    closed = slack.add_channel("design", member=False)
    slack.post(closed, mina, "old news")
    slack.post(general, mina, "hello")
    live()
    assert said() == [["hello"]]
    assert "/invite @Sunbae" in reasons(index)["#design"]
    assert not slack.calls("conversations.join")
    slack.change_channel(closed, is_member=True)
    live()
    assert said() == [["hello"], ["old news"]]
    assert not reasons(index)


def test_not_in_channel_spares_the_other_channel(slack, general, mina, live, said, index):
    other = slack.add_channel("design")
    slack.post(general, mina, "hello")
    slack.fail("conversations.history", "not_in_channel", channel=other)
    live()
    assert said() == [["hello"]]
    assert "/invite @Sunbae" in reasons(index)["#design"]


def test_join_setting_joins_only_chosen_open_channels(slack, mina, live, said):
    wanted, _ = (slack.add_channel(name, member=False) for name in ("design", "random"))
    slack.archive(slack.add_channel("old"))
    slack.post(wanted, mina, "hello")
    live(join=True, exclude=["#Random"])
    assert slack.calls("conversations.join") == [{"channel": wanted}]
    assert said() == [["hello"]]


@pytest.mark.parametrize("change", [{"is_archived": True}, {}])
def test_archiving_and_lost_access_delete_nothing(slack, general, mina, live, said, index, change):
    slack.post(general, mina, "hello")
    live()
    slack.change_channel(general, is_member=False, name="lobby", **change)
    live()
    assert said(Viewer()) == [["hello"]]
    assert list(reasons(index)) == ["#lobby"]


def test_rename_reaches_old_documents_without_fetching_replies(slack, general, mina, live, index):
    thread = slack.post(general, mina, f"see <#{general}>")
    slack.reply(general, thread, mina, "ok")
    live(channels=["general"])
    slack.change_channel(general, name="lobby")
    live(channels=["general"], reread=0)
    document = view(index).document(slack_id(general, thread))
    assert (document.path, document.title) == (("#lobby",), "see #lobby")
    assert not slack.calls("conversations.replies")


def test_exclude_removes_a_channel_and_its_records(slack, general, mina, live, said, stored, index):
    slack.post(general, mina, "gossip", files=[slack.add_file("a.txt", "more gossip")])
    slack.post(general, mina, "joined", subtype="channel_join")
    live()
    assert live(exclude=["gen*"]).deleted == 2
    assert "gossip" not in stored()
    assert reasons(index) == {"#general": "The channel is in `exclude`."}
    assert live().added == 2


def test_private_channel_is_indexed_only_when_named_and_for_its_members(slack, mina, live, said):
    joon = slack.add_user("Joon Lee")
    leads = slack.add_channel("leads", private=True, members=[mina])
    slack.post(leads, mina, "salaries")
    live(private_channels=["*"])
    assert said() == []
    live(private_channels=["leads"])
    assert (said(Viewer(mina)), said(Viewer(joon)), said(Viewer())) == ([["salaries"]], [], [])
    slack.members[leads], slack.page_size = ["U9", joon], 1
    live(private_channels=["leads"])
    assert (said(Viewer(mina)), said(Viewer(joon))) == ([], [["salaries"]])
    live()
    assert said() == []


def test_private_channel_that_ejects_the_app_stays_until_it_is_unnamed(slack, mina, live, said):
    leads = slack.add_channel("leads", private=True, members=[mina])
    slack.post(leads, mina, "salaries")
    live(private_channels=["leads"])
    slack.change_channel(leads, is_member=False)
    live(private_channels=["leads"])
    assert (said(Viewer(mina)), said(Viewer())) == ([["salaries"]], [])
    live()
    assert said() == []


@pytest.mark.parametrize(
    ("named", "member", "kept", "for_members"),
    [([], True, False, False), (["general"], True, True, True), ([], False, True, False)],
)
def test_channel_that_turns_private_is_no_longer_for_everyone(
    slack, general, mina, live, said, named, member, kept, for_members
):
    slack.post(general, mina, "plans")
    live()
    slack.change_channel(general, is_private=True, is_member=member)
    slack.members[general] = [mina]
    slack.fail("conversations.history", 500)
    for _ in range(2):
        live(private_channels=named, may_fail=True)
        assert said(Viewer()) == []
        assert (bool(said()), bool(said(Viewer(mina)))) == (kept, for_members)


def test_unknown_members_leave_a_private_channel_closed(slack, mina, live, said):
    slack.post(slack.add_channel("leads", private=True, members=[mina]), mina, "salaries")
    slack.fail("conversations.members", 500)
    assert live(private_channels=["leads"], may_fail=True).failed == 1
    assert (said(Viewer(mina)), said()) == ([], [["salaries"]])


def test_direct_messages_are_never_read(slack, mina, live, said):
    slack.post(slack.add_channel("mpdm-a", private=True, is_mpim=True), mina, "between us")
    live(private_channels=["mpdm-a"])
    assert said() == []


def test_misspelt_channel_is_reported(general, live, index):
    live(channels=["genral"])
    assert "no channel called genral" in reasons(index)["genral"]


def test_previews_quote_only_public_channels(slack, general, mina, live, said, stored):
    leads, news = slack.add_channel("leads", private=True), slack.add_channel("news")
    previews = [
        {"is_msg_unfurl": True, "channel_id": leads, "text": "salaries"},
        {"from_url": "https://acme.slack.com/archives/D123/p1700000000000100", "text": "salaries"},
        {"is_msg_unfurl": True, "channel_id": news, "text": "launch"},
    ]
    slack.post(general, mina, f"see <#{leads}>", attachments=previews)
    live()
    assert said() == [[f"see #{leads}\n> launch"]]
    assert "salaries" not in stored()
    slack.change_channel(news, is_private=True)
    live()
    assert said() == [[f"see #{leads}"]]


def test_left_out_messages_are_counted_by_reason(slack, general, mina, live, said):
    for _ in range(2):
        slack.post(general, mina, "joined", subtype="channel_join")
    question = slack.post(general, mina, "a question")
    slack.reply(general, question, slack.bot_user, "my answer", bot_id=slack.bot_id)
    slack.post(general, None, "deployed", bot_id="B1", username="CI")
    slack.post(general, mina, "through an app", bot_id="B2", subtype="new_kind")
    slack.post(general, mina, "")
    assert live().skipped == 4
    assert said() == [["a question"], ["deployed", "through an app"]]
    assert sorted(problem.count for problem in live(bots=False).problems) == [1, 1, 1, 2]
    assert said() == [["a question"], ["through an app"]]


def test_people_have_profiles_without_contact_details(slack, live, index, stored):
    id = slack.add_user("Joon Lee", title="Designer", tz="Asia/Seoul", is_restricted=True)
    slack.users[id]["profile"].update(email="joon@acme.example", phone="010-0000")
    assert live().added == 1
    person = view(index, Viewer()).document(f"slack:user:{id}")
    assert (person.title, person.url) == ("Joon Lee", f"https://acme.slack.com/team/{id}")
    assert person.body == "Handle: joon.lee\nTitle: Designer\nTime zone: Asia/Seoul\nStatus: guest"
    assert "acme.example" not in stored()
    slack.users[id]["updated"] = 1800000000
    assert live().updated == 0


def test_unlisted_authors_are_looked_up_or_named_by_the_message(slack, general, live, index):
    ts = slack.post(general, slack.add_user("Ana Vendor", is_stranger=True), "hi")
    slack.post(general, "U404", "hello", user_profile={"display_name": "", "real_name": "Bo Far"})
    slack.post(general, None, "built", bot_id="B1", bot_profile={"name": "CI"})
    live()
    authors = view(index).document(slack_id(general, ts)).authors
    assert [author.name for author in authors] == ["Ana Vendor", "Bo Far", "CI"]


@pytest.mark.parametrize("join", [False, True])
def test_manifest_asks_for_the_scopes_that_the_crawl_uses(slack, mina, live, index, join):
    asked = set(manifest(join=join)["oauth_config"]["scopes"]["bot"]) - {
        *BOT_SCOPES,
        AGENT_SCOPE,
        DIRECT_MESSAGE_SCOPE,
    }
    assert slack.scopes - asked == (set() if join else {"channels:join"})
    assert asked <= slack.scopes
    slack.scopes = asked
    slack.add_channel("design", member=False)
    leads = slack.add_channel("leads", private=True)
    slack.post(leads, mina, "hi", files=[slack.add_file("a.txt", "a"), slack.add_canvas("b", "b")])
    assert live(join=join, private_channels=["leads"]).added == 4


def test_pasted_secret_reaches_neither_records_nor_a_shortened_title(
    slack, general, mina, live, stored
):
    text = "x" * 60 + " xox" + "b-1234567890-abcdefghijklmnop"
    slack.reply(general, slack.post(general, mina, text), mina, text)
    assert live().masked == 1
    assert "12345" not in stored()
    assert live().updated == 0
