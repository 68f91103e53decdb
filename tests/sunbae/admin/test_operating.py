import json
import os
import shutil
import sqlite3
from contextlib import closing
from threading import Event, Thread

import numpy as np
import pytest

import sunbae
from agent.answering.agent import AskOptions
from index.links import slack_permalink
from index.store.chroma import ChromaPoint
from sunbae.home import Home
from sunbae.services import Services
from tests.conftest import ROOT
from tests.standins.chat import Chat
from tests.standins.server import Response
from tests.standins.slack_bot import until
from tests.sunbae.serving import on_disk


@pytest.fixture
def company(cli, services):
    notion, slack, ann, general = services.notion, services.slack, services.ann, services.general
    services.hr = notion.add_page("HR", "Policies.")
    services.pay = notion.add_page("Pay bands", "Level two earns quokka coins.", parent=services.hr)
    notion.attach(services.pay, "bands.txt", b"Level three earns axolotl coins.")
    notion.add_row(notion.add_database("Tasks", parent=services.hr), "Paint")
    notion.add_page("Parking", "Staff park on level B3.")
    notion.advance(days=1)
    services.thread = slack.post(general, ann, "Where is the stapler?")
    services.reply = slack.reply(general, services.thread, ann, "In the narwhal drawer.")
    slack.post(general, ann, "", subtype="channel_join")
    slack.add_channel("design", member=False)
    assert cli("sync").status == 0
    return services


def test_coverage_is_broken_down_and_adds_up(cli, company):
    wiki, chat = sources = cli("inspect", "--json").json["sources"]
    assert {p["name"]: p["documents"] for p in wiki["parts"]} == {"HR": 3, "Tasks": 2, "Parking": 1}
    parts = {part["name"]: part for part in chat["parts"]}
    assert (parts["#general"]["found"], parts["#general"]["first"]) == (2, "2026-03-02")
    assert parts["#design"]["skipped"] == 1 and chat["runs"][0]["outcome"] == "done"
    for source in sources:
        assert source["found"] == source["documents"] + source["skipped"] + source["failed"]
        for count in ("found", "documents", "skipped", "failed", "chunks"):
            assert sum(part[count] for part in source["parts"]) == source[count]
    assert all(text in cli("inspect").out for text in ("in wiki", "#design", "/invite @Sunbae"))


def test_a_notion_root_is_limited_to_a_channels_members_and_named_people(cli, company):
    slack, ann = company.slack, company.ann
    bo, cy = slack.add_user("Bo Kim"), slack.add_user("Cy")
    slack.add_channel("people", members=[bo])
    limit = f'root_readers."{company.notion.link(company.hr)}" = ["#people", "@cy", "@typo"]'
    company.configure(wiki=limit)

    def sees(user, word="quokka"):
        return word in cli("search", word, "--as", user).out

    assert not sees(ann) and not sees(ann, "axolotl") and sees(ann, "B3")
    cli("sync")
    assert [sees(user) for user in (ann, bo, cy)] == [False, True, True]
    slack.users[cy]["name"], slack.users[ann]["name"] = "former", "cy"
    cli("sync")
    assert [sees(user) for user in (ann, cy)] == [False, True]
    (shown,) = cli("inspect", "--access", "--json").json["limits"]
    assert (shown["name"], shown["documents"], shown["unknown"]) == ("HR", 5, ["@typo"])
    assert f"Bo Kim ({bo})" in cli("inspect", "--access").out
    story = cli("inspect", company.notion.link(company.pay)).out
    assert "visible to the readers of HR" in story and "1. HR > Pay bands: Level two" in story


def test_a_sync_that_began_before_a_limit_was_set_does_not_lift_it(cli, company):
    with sunbae.open() as earlier:
        company.configure(wiki="readers = []")
        assert "B3" not in cli("search", "park", "--as", company.ann).out
        earlier.sync()
        assert not any("B3" in hit.passage for hit in earlier.search("park", as_user=company.ann))


def test_an_unknown_viewer_and_a_guest_are_refused(cli, company):
    guest = company.slack.add_user("Guest", is_restricted=True)
    cli("sync")
    assert [cli("search", "park", "--as", who).status for who in ("U404", guest)] == [2, 2]
    company.configure(rest="[access]\nguests = true")
    assert "B3" in cli("search", "park", "--as", guest).out


def test_verify_lists_what_differs_without_changing_it_and_repair_mends_it(cli, company):
    assert cli("inspect", "--verify").status == 0
    company.slack.edit(company.general, company.reply, "In the other drawer.")
    company.notion.trash(company.pay)
    with Services(Home.at(None)) as app:
        with app.index.catalog.transaction() as db:
            db.execute("DELETE FROM documents WHERE title = 'Parking'")
            sql = "SELECT c.id FROM chunks c JOIN documents d ON d.id = document WHERE title = ?"
            hr, tasks, paint = (
                db.execute(sql, (t,)).fetchone()[0] for t in ("HR", "Tasks", "Paint")
            )
            db.execute("DELETE FROM keywords WHERE rowid = ?", (paint,))
        app.index.chroma.write(
            [ChromaPoint(tasks, np.ones(384, np.float32), "other", {"a": "b"})], [hr]
        )
    before, verdict = cli("dump").out, cli("inspect", "--verify", "--json")
    assert verdict.status == 1 and cli("dump").out == before
    assert {(d["where"], d["what"], d["title"]) for d in verdict.json["differences"]} == {
        ("catalog", "missing", "Parking"),
        ("catalog", "stale", "Where is the stapler?"),
        ("catalog", "stale", "HR"),
        ("catalog", "orphaned", "Pay bands"),
        ("catalog", "orphaned", "bands.txt"),
        ("keywords", "missing", "Paint"),
        ("chroma", "missing", "HR"),
        ("chroma", "stale", "Tasks"),
        ("chroma", "orphaned", ""),
    }
    assert [cli("inspect", "--verify", *more).status for more in (["--repair"], [])] == [0, 0]
    company.slack.fail("conversations.history", "fatal_error")
    unread = cli("inspect", "--verify")
    assert unread.status == 1 and "not compared" in unread.out


def test_what_is_forgotten_leaves_the_disk_and_does_not_come_back(cli, home, company):
    slack, words = company.slack, ("quokka", "axolotl", "narwhal")
    cli("ask", "What does level two earn?", "--thread", "t")
    cli("ask", "Where is the stapler?")
    assert all(on_disk(home, word) for word in words)
    reply = slack_permalink(slack.workspace_url, company.general, company.reply, company.thread)
    for link in (company.notion.link(company.pay), reply):
        assert cli("forget", link).status == 0
    assert [on_disk(home, word) for word in words] == [[], [], []]
    company.notion.edit(company.pay, "Level two earns more quokka coins.")
    slack.reply(company.general, company.thread, company.ann, "The narwhal drawer is locked.")
    assert [cli("sync", *more).status for more in ([], ["--full"])] == [0, 0]
    assert [on_disk(home, word) for word in words] == [[], [], []]
    assert "forgotten" in cli("inspect", reply).out and "B3" in cli("search", "parking").out
    assert cli("inspect", "--verify").status == 0


def test_a_removed_source_leaves_the_settings_and_the_disk(cli, home, company):
    cli("ask", "Where is the stapler?")
    assert "Removed chat" in cli("remove", "chat").out
    assert on_disk(home, "narwhal") == [] and on_disk(home, "quokka")
    assert [source["name"] for source in cli("inspect", "--json").json["sources"]] == ["wiki"]
    assert cli("remove", "chat").status == 2


def test_gaps_group_what_found_nothing_and_list_old_pages_that_are_often_cited(cli, notes):
    os.utime(notes / "leave.md", (0, 0))
    cli("add", notes)
    dogs = ["Can I bring my dog to work?", "Are dogs allowed in the office?"]
    cli("ask", "-", stdin="\n".join((*dogs, "Who painted the Sistine Chapel?")))
    with Services(Home.at(None)) as app:
        ids = [app.agent.ask("How much annual leave is there?", AskOptions()).id for _ in range(3)]
        app.journal.vote(ids[0], "U1", False, "Out of date")
    report = cli("inspect", "--gaps", "--json").json
    assert [gap["asked"] for gap in report["gaps"]] == [2, 1, 1]
    assert report["gaps"][0]["questions"] == dogs[::-1]
    assert [(page["title"], page["cited"]) for page in report["old_pages"]] == [("Annual leave", 3)]
    assert "Reason: Out of date" in cli("inspect", "--gaps").out
    assert [case["note"] for case in cli("feedback").lines] == ["Voted down. Out of date"]


def test_doctor_names_each_fault_with_its_remedy(cli, home, company):
    healthy = cli("doctor")
    assert healthy.status == 0 and "failed" not in healthy.out
    company.slack.scopes.remove("files:read")
    company.notion.capabilities.remove("comments")
    shutil.rmtree(home / "chroma")
    with Chat(Response({"error": {"message": "no such model"}}, 404)) as chat:
        company.configure(rest=f'[llm]\nbase_url = "{chat.base_url}"\nmodel = "m"')
        with (home / ".env").open("a") as tokens:
            tokens.write("SLACK_APP_TOKEN=wrong\n")
        result = cli("doctor")
    remedies = (
        "scopes files:read",
        "“Read comments”",
        "rebuild",
        "connections:write",
        "no such model",
    )
    assert result.status == 1 and [text for text in remedies if text not in result.out] == []


def test_a_backup_made_during_a_sync_restores(cli, home, company, tmp_path):
    cli("ask", "Where is the stapler?")
    before, release = cli("dump").out, Event()
    company.slack.log.clear()
    company.slack.fail("conversations.history", lambda: release.wait(60))
    with sunbae.open() as app:
        (syncing := Thread(target=app.sync)).start()
        until(lambda: company.slack.calls("conversations.history"))
        assert cli("backup", tmp_path / "copy").status == 0
        release.set()
        syncing.join()
    assert on_disk(tmp_path / "copy", company.slack.token) == []
    assert [cli(command, tmp_path / "copy").status for command in ("backup", "restore")] == [2, 2]
    new = ("--home", tmp_path / "new")
    assert cli("restore", tmp_path / "copy", *new).status == 0
    assert cli("dump", *new).out == before and "stapler" in cli("trace", *new).out
    shutil.copy(home / ".env", tmp_path / "new")
    assert cli("inspect", "--verify", *new).status == 0


def test_a_sync_that_would_delete_most_of_a_large_source_asks_for_a_flag(cli, notes, monkeypatch):
    monkeypatch.setattr("ingest.sync.event_writer.LARGE_SOURCE", 2)
    cli("add", notes)
    for file in notes.iterdir():
        file.unlink()
    for _ in range(2):
        refused = cli("sync")
        assert (
            refused.status == 1 and "delete 2 of 2" in refused.err and len(cli("dump").lines) == 2
        )
    assert cli("sync", "--allow-deletions", "--json").json["sources"][0]["deleted"] == 2


def test_a_mass_removal_that_is_held_back_is_closed_to_viewers_until_it_returns(
    cli, company, monkeypatch
):
    monkeypatch.setattr("ingest.sync.event_writer.LARGE_SOURCE", 2)
    company.notion.trash(company.hr)
    assert "--allow-deletions" in cli("sync", "--full").err
    assert [
        "quokka" in cli("search", "coins", *who).out for who in ([], ["--as", company.ann])
    ] == [True, False]
    company.notion.trash(company.hr, in_trash=False)
    assert cli("sync", "--full").status == 0
    assert "quokka" in cli("search", "coins", "--as", company.ann).out


@pytest.mark.parametrize("file", ["catalog.sqlite", "journal.sqlite"])
def test_a_home_of_a_newer_version_is_refused_untouched(cli, home, notes, file):
    cli("add", notes), cli("ask", "leave")
    with closing(sqlite3.connect(home / file)) as db:
        db.execute("PRAGMA user_version = 999")
    before = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    result = cli("sync")
    assert result.status == 1 and "upgrade Sunbae" in result.err
    assert {path: path.read_bytes() for path in home.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    "kept", sorted((ROOT / "tests" / "homes").glob("format-*")), ids=lambda p: p.name
)
def test_a_home_of_each_format_opens_whole(cli, home, kept):
    shutil.copytree(kept, home, dirs_exist_ok=True)
    expected = [json.loads(line) for line in (kept / "dump.jsonl").read_text().splitlines()]
    assert [{key: line[key] for key in expected[0]} for line in cli("dump").lines] == expected
    ann, bo = (line["id"][11:] for line in expected if line["kind"] == "person")
    for word in ("frozen", "coins"):
        assert [word in cli("search", word, "--as", who).out for who in (ann, bo)] == [True, False]
    assert "def refund" in cli("ask", "refund()").out
    assert cli("feedback").lines[0]["question"] == "Where do staff park?"
    assert "forgotten" in cli("inspect", (kept / "forgotten.txt").read_text().strip()).out
    if any(line["kind"] == "answer" for line in expected):
        assert cli("ask", "Which level is ours?", "--json").json["mode"] == "verified"
        assert cli("curate", "list", "--json").json["marks"][0]["mark"] == "pin"
        assert cli("token", "list", "--json").json["tokens"][0]["user"] == "U1"


@pytest.mark.parametrize("names_its_model", [False, True])
def test_a_released_home_answers_throughout_a_change_of_model(
    cli, home, notes, embedder, monkeypatch, names_its_model
):
    shutil.copytree(ROOT / "tests" / "homes" / "format-3-1", home, dirs_exist_ok=True)
    released = "ibm-granite/granite-embedding-107m-multilingual"
    settings = f'[embedding]\nmodel = "{released}"\n' if names_its_model else ""
    with (home / "sunbae.toml").open("a") as file:
        file.write(f"\n{settings}")
    answered_by = []

    def ask():
        with sunbae.open(home) as app:
            assert "level B3" in app.ask("Where do staff park?", model="none").answer
            answered_by.append(app._services.index.embedder.name)

    def embed_passages(texts, embed=embedder.embed_passages):
        ask()
        return embed(texts)

    monkeypatch.setattr(embedder, "embed_passages", embed_passages)
    ask()
    assert cli("add", notes, "--name", "notes").status == 0
    ask()
    if names_its_model:
        assert answered_by == [released, released]
    else:
        assert answered_by[:2] == [released, released]
        assert answered_by[-1] == embedder.name
