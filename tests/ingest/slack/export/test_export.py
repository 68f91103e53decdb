import json
import shutil
import zipfile
from collections import Counter

import pytest

from index.links import slack_id
from index.store.runs import read_problems
from index.viewer import Viewer
from ingest.archive import open_archive
from ingest.slack.export.layout import is_slack_export
from ingest.slack.export.source import SlackExportSource
from ingest.slack.settings import SlackExportSettings
from ingest.source import Checkpoint
from tests.standins.slack_workspace import DAY, START
from tests.views import view

ALL = Viewer.operator()


@pytest.fixture
def export(slack, tmp_path):
    """Exports the stand-in's workspace, in place of any earlier export with this name."""

    def write(name="export"):
        shutil.rmtree(tmp_path / name, ignore_errors=True)
        return slack.export(tmp_path / name)

    return write


def test_real_export_has_every_message_indexed_or_counted(shared, load, index):
    folder = shared / "slack" / "houston-datavis"
    total = sum(len(json.loads(day.read_bytes())) for day in folder.glob("*/*.json"))
    report = load(folder, workspace_url="houstondatavis.slack.com")
    documents = list(view(index).documents())
    links = [section.url for document in documents for section in document.sections]
    left_out = sum(p.count for p in report.problems if not p.subject.endswith(":files"))
    assert (len(set(links)), left_out, total) == (1031, 351, 1382)
    assert all(link.startswith("https://houstondatavis.slack.com/archives/") for link in links)
    assert Counter(document.kind for document in documents)["person"] == 71


def test_replies_join_their_thread_across_days_even_without_a_parent(
    slack, general, mina, export, load, said, index
):
    thread, lost = slack.post(general, mina, "question"), slack.post(general, mina, "lost")
    slack.wait(3 * DAY)
    slack.reply(general, thread, mina, "answer", broadcast=True)
    slack.reply(general, lost, mina, "orphan")
    del slack.messages[general][lost]
    load(export())
    assert said() == [["question", "answer"], ["orphan"]]
    assert view(index).document(slack_id(general, thread)).url.startswith("https://slack.com/arch")


@pytest.mark.parametrize("flagged", [True, False])
def test_korean_channel_name_in_a_wrapped_zip(slack, mina, export, load, index, tmp_path, flagged):
    channel = slack.add_channel("공지")
    ts = slack.post(channel, mina, "안녕하세요")
    folder, path = export(), tmp_path / "export.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for file in folder.rglob("*.json"):
            name = f"Acme/{file.relative_to(folder)}"
            archive.write(file, name if flagged else name.replace("공지", "@@@@@@"))
    if not flagged:
        path.write_bytes(path.read_bytes().replace(b"@@@@@@", "공지".encode()))
    with open_archive(path) as entries:
        assert is_slack_export(entries)
    load(path)
    assert view(index).document(slack_id(channel, ts)).path == ("#공지",)


def test_other_folder_is_not_taken_for_an_export(tmp_path, load):
    (tmp_path / "channels.json").write_text("[]")
    assert "is not a Slack export" in load(tmp_path, may_fail=True).error


def test_direct_messages_and_unnamed_private_channels_stay_out(
    slack, mina, export, load, said, stored
):
    slack.post(slack.add_channel("leads", private=True, members=[mina]), mina, "salaries")
    folder = export()
    (folder / "dms.json").write_text('[{"id": "D1", "members": []}]')
    (folder / "D1").mkdir()
    (folder / "D1" / "2026-03-02.json").write_text('[{"ts": "1.000001", "text": "between us"}]')
    assert (load(folder).skipped, said()) == (2, [])
    load(folder, private_channels=["leads", "D1"])
    assert (said(Viewer()), said(Viewer(mina))) == ([], [["salaries"]])
    load(folder)
    assert "salaries" not in stored()
    assert "between us" not in stored()


def test_file_tokens_are_never_stored(slack, general, mina, export, load, stored):
    link = "<https://files.slack.com/a?t=xox" + "e-1>"
    slack.post(general, mina, link, files=[slack.add_file("a.txt", "words")])
    (problem,) = load(export()).problems
    assert "no file contents" in problem.reason
    assert "?t=" not in stored()


def test_unchanged_export_is_not_read_again(slack, general, mina, export, load, index):
    slack.post(general, mina, "joined", subtype="channel_join")
    folder = export()
    assert [load(folder).skipped, load(folder).skipped, load(folder, full=True).skipped] == [
        1,
        0,
        1,
    ]
    load(folder)
    assert len(read_problems(index.catalog, "old")) == 1
    assert load(folder, workspace_url="https://acme.slack.com/home").updated == 1


def test_newer_export_brings_changes_and_keeps_what_it_no_longer_reaches(
    slack, general, mina, export, load, said
):
    stamps = [slack.post(general, mina, text) for text in ("aged out", "b", "deleted")]
    load(export())
    slack.delete(general, stamps[0])
    slack.edit(general, stamps[1], "edited")
    slack.delete(general, stamps[2])
    load(export())
    assert said() == [["aged out", "edited"]]


def test_two_exports_share_one_thread_and_the_later_edit(slack, general, mina, export, load, said):
    thread = slack.post(general, mina, "question")
    first = export("first")
    slack.edit(general, thread, "better question")
    slack.reply(general, thread, mina, "answer")
    load(export("second"), "second")
    assert load(first, "first").skipped == 0
    assert said() == [["better question", "answer"]]


@pytest.mark.parametrize("damage", ['[{"ts": ', "{}", "", "[" * 100_000], ids=len)
def test_damaged_day_fails_alone_and_loses_nothing(
    slack, general, mina, export, load, said, damage
):
    slack.post(general, mina, "monday")
    slack.post(general, mina, "tuesday", at=START + DAY)
    folder = export()
    load(folder)
    (folder / "general" / "2026-03-03.json").write_text(damage)
    for _ in range(2):
        (problem,) = load(folder, may_fail=True).problems
        assert problem.reason.startswith("general/2026-03-03.json")
    assert said() == [["monday"], ["tuesday"]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_odd_entries_and_logs_are_accounted_for(general, export, load, said, encoding):
    folder = export()
    (folder / "general").mkdir()
    day = [
        {"ts": "100.000001", "text": "draft"},
        {"ts": "100.000002", "text": "regret"},
        {"ts": 100.5, "text": "half a pair \ud83d", "user": None, "files": None, "blocks": 7},
        {"ts": "100.000001", "subtype": "message_changed", "text": "of an unknown shape"},
        {
            "ts": "101.0",
            "subtype": "message_changed",
            "message": {"ts": "100.000001", "text": "v2"},
        },
        {"ts": "102.0", "subtype": "message_deleted", "deleted_ts": "100.000002"},
        {"text": "no ts"},
        None,
    ]
    (folder / "general" / "1970-01-01.json").write_text(json.dumps(day), encoding=encoding)
    (folder / "general" / "canvas_in_the_conversation.json").write_text("[{}]")
    assert load(folder).skipped == len(day) - 2
    assert said() == [["v2", "half a pair"]]


def test_export_seeds_the_crawl(slack, general, mina, export, load, live, said):
    threads = [slack.post(general, mina, f"q{n}") for n in range(3)]
    for thread in threads:
        slack.reply(general, thread, mina, "a")
    load(export())
    slack.reply(general, threads[1], mina, "new")
    live()
    assert [call["ts"] for call in slack.calls("conversations.replies")] == [threads[1]]
    assert said() == [["q0", "a"], ["q1", "a", "new"], ["q2", "a"]]


@pytest.mark.parametrize("order", ["EL", "LE", "ELE", "LEL"])
def test_live_wins_in_either_order(slack, general, mina, export, load, live, said, stored, order):
    slack.post(general, mina, "behind the horizon", at=START - 200 * DAY)
    edited = slack.post(general, mina, "stale wording")
    slack.wait(DAY)
    lone, thread, gone_thread = (slack.post(general, mina, t) for t in ("stale", "q", "stale q"))
    replies = [slack.reply(general, ts, mina, "stale reply") for ts in (thread, gone_thread)]
    slack.reply(general, thread, mina, "a")
    folder = export()
    slack.edit(general, edited, "new wording")
    for ts in (lone, *replies, gone_thread):
        slack.delete(general, ts)
    slack.horizon = START - 90 * DAY
    for step in order:
        live() if step == "L" else load(folder, full=True)
    assert said() == [["behind the horizon"], ["new wording"], ["q", "a"]]
    assert "stale" not in stored()


@pytest.mark.parametrize("member", [True, False])
@pytest.mark.parametrize("order", ["EL", "ELE"])
def test_export_cannot_show_a_channel_that_turned_private(
    slack, general, mina, export, load, live, said, member, order
):
    slack.post(general, mina, "plans")
    folder = export()
    slack.change_channel(general, is_private=True, is_member=member)
    for step in order:
        live() if step == "L" else load(folder, full=True)
    assert said(Viewer(mina)) == []


def test_live_source_leaves_alone_what_only_the_export_chose(
    slack, general, mina, export, load, live, said
):
    slack.post(general, mina, "hello")
    slack.post(slack.add_channel("leads", private=True, member=False, members=[mina]), mina, "pay")
    load(export(), private_channels=["leads"])
    slack.change_channel(general, name="lobby")
    assert live(exclude=["lobby"]).deleted == 0
    assert said(Viewer(mina)) == [["hello"], ["pay"]]


def test_channel_that_turns_private_during_an_import_is_gone_after_the_next(
    slack, general, mina, export, load, live, crawl, said
):
    class Overtaken(SlackExportSource):
        def read(self, run):
            for event in super().read(run):
                if event == Checkpoint(f"channel:{general}", False):
                    live()
                yield event

    slack.post(general, mina, "plans")
    folder = export()
    slack.change_channel(general, is_private=True)
    assert not crawl(Overtaken("old", SlackExportSettings(path=folder), {}), "old").failed
    assert load(folder).deleted == 1
    assert said() == []


def test_canvases_of_an_export_are_counted(export, load):
    folder = export()
    (folder / "canvases.json").write_text('[{"id": "F1"}, {"id": "F2"}]')
    assert load(folder).skipped == 2


def test_folder_of_no_listed_channel_is_named(slack, general, mina, export, load):
    slack.post(general, mina, "hello")
    folder = export()
    (folder / "general").rename(folder / "garbled")
    assert [problem.title for problem in load(folder).problems] == ["garbled"]


@pytest.mark.parametrize("order", ["ba", "aba"])
def test_older_export_cannot_reopen_a_private_channel(
    slack, general, mina, export, load, said, order
):
    slack.post(general, mina, "plans")
    folders = {"a": export("a")}
    slack.change_channel(general, is_private=True)
    folders["b"] = export("b")
    for name in order:
        load(folders[name], name)
    assert said() == []


def test_one_document_of_an_export_is_read_alone(slack, general, mina, export, load):
    ts = slack.post(general, mina, "hello")
    folder = export()
    assert load(folder, only=slack_id(general, ts)).added == 1
    assert load(folder).added == 1


def test_an_export_without_users_is_indexed_and_says_why_people_are_ids(
    slack, general, mina, export, load
):
    slack.post(general, mina, "Parking is on B2.")
    folder = export()
    (folder / "users.json").unlink()
    report = load(folder)
    assert report.added == 1
    assert [p.title for p in report.problems if "lacks users.json" in p.reason] == ["users.json"]
