"""After `forget` or `remove`, no file of the home holds the text. All of it is fiction."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

import sunbae
from index.links import slack_permalink
from sunbae.admin.erase import forget
from tests.agent.cases.exports import write_notion
from tests.conftest import ROOT
from tests.standins.chat import Chat
from tests.standins.slack_bot import until
from tests.sunbae.serving import on_disk, served

PAY, QUESTION = "# Pay\n\nLevel two earns quokka coins.", "What does level two earn?"


@pytest.fixture
def pay(cli, home, notes):
    """A file that is indexed, and that an answer has quoted."""
    (file := notes / "pay.md").write_text(PAY)
    cli("add", notes, "--name", "notes")
    assert "quokka" in cli("ask", QUESTION).out
    assert {"catalog.sqlite", "journal.sqlite", "chroma.sqlite3"} <= set(on_disk(home, "quokka"))
    return file


def erasing(command, file):
    return ("forget", file.as_uri()) if command == "forget" else ("remove", "notes")


@pytest.mark.parametrize("command", ["forget", "remove"])
def test_a_file_that_was_deleted_earlier_is_erased_too(cli, home, notes, command):
    (file := notes / "pay.md").write_text(PAY)
    for other in ("leave.md", "parking.md"):
        shutil.move(notes / other, notes.parent / other)
    cli("add", notes, "--name", "notes")
    assert "quokka" in cli("ask", QUESTION).out
    file.unlink()
    (notes / "desks.md").write_text("Desks are on the third floor.")
    assert cli("sync").status == 0 and on_disk(home, "quokka")
    assert cli(*erasing(command, file)).status == 0
    assert on_disk(home, "quokka") == []


def test_the_rest_of_chroma_is_kept_and_works(cli, home, pay, monkeypatch):
    monkeypatch.setattr("index.store.chroma.Chroma.clear", lambda _: pytest.fail("rebuilt"))
    assert cli("forget", pay.as_uri()).status == 0 and on_disk(home, "quokka") == []
    assert cli("inspect", "--verify").status == 0
    with sunbae.open() as app:
        index = app._services.index
        assert len(index.chroma.nearest(index.embedder.embed_query("leave"), 5)) == 2


class Killed(BaseException):
    pass


@pytest.mark.parametrize("command", ["forget", "remove"])
@pytest.mark.parametrize(
    ("step", "then"),
    [
        ("sunbae.erasures.open_erasures", "again"),
        ("agent.journal.journal.Journal.forget", "again"),
        ("index.store.sqlite_file.SqliteFile.compact", "inspect"),
        ("index.store.chroma.Chroma.overwrite_deleted", "again"),
    ],
)
def test_whatever_runs_next_finishes_an_interrupted_erasure(cli, home, pay, command, step, then):
    """`benchmarks.kills` does the same with real kills, at random points."""

    def kill(*_):
        raise Killed

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        patch.setattr("sunbae.services.resume_erasures", lambda *_: [])
        patch.setattr(step, kill)
        cli(*erasing(command, pay))
    assert on_disk(home, "quokka")
    assert cli(*(erasing(command, pay) if then == "again" else [then])).status == 0
    assert on_disk(home, "quokka") == []
    assert ("notes" in (home / "sunbae.toml").read_text()) == (command == "forget")


@pytest.mark.parametrize("command", ["forget", "remove"])
def test_a_question_in_flight_leaves_nothing_behind(cli, home, pay, command):
    release = Event()
    with Chat(lambda body: release.wait(60) and "Quokka coins. [E1]") as chat:
        with (home / "sunbae.toml").open("a") as settings:
            settings.write(f'\n[llm]\nbase_url = "{chat.base_url}"\nmodel = "m"\n')
        with sunbae.open() as app, ThreadPoolExecutor() as pool:
            asking = pool.submit(app.ask, QUESTION, thread="t")
            until(lambda: chat.requests)
            assert cli(*erasing(command, pay)).status == 0
            release.set()
            asking.result()
            assert on_disk(home, "quokka") == []


@pytest.fixture
def company(tmp_path, loaded_models):
    with served(tmp_path) as own:
        yield own


def test_the_bots_own_answer_is_neither_kept_nor_read_again(company, tmp_path):
    slack, file = company.slack, tmp_path / "notes" / "pay.md"
    file.write_text(PAY)
    company.app.sync()
    company.chat.replies = ["Level two earns quokka coins. [E1]", "NOT FOUND"]
    asked = slack.say(company.mina, QUESTION, company.general)
    assert "quokka" in slack.answer(asked)[0]["text"]
    company.app.sync()
    file.unlink()
    forget(company.services, file.as_uri())
    assert on_disk(tmp_path, "quokka") == []
    slack.answer(slack.say(company.mina, "and level three?", company.general, asked["ts"]))
    assert QUESTION in company.chat.prompt(-1) and on_disk(tmp_path, "quokka") == []


def test_a_thread_that_the_bot_read_as_history_is_erased(company, tmp_path, monkeypatch):
    slack, general = company.slack, company.general
    thread = slack.post(general, company.jun, "Level two earns quokka coins.")
    slack.reply(general, thread, company.mina, "Good to know.")
    company.app.sync()
    monkeypatch.setattr("agent.run.question_run._FIRST_SEARCHES", ("search_document",))
    slack.answer(slack.say(company.mina, "How much annual leave?", general, thread))
    assert "quokka" in company.chat.prompt(0)
    forget(company.services, slack_permalink(slack.workspace_url, general, thread))
    assert on_disk(tmp_path, "quokka") == []
    slack.answer(slack.say(company.mina, "And next year?", general, thread))
    assert on_disk(tmp_path, "quokka") == []


@pytest.mark.parametrize("subpages", [False, True])
def test_a_live_database_goes_with_its_rows_and_a_page_with_its_subpages_if_asked(
    cli, home, services, subpages
):
    notion = services.notion
    top = notion.add_page("People", "Policies.")
    bands = notion.add_database("Bands", parent=top)
    second = notion.add_data_source(bands, "Old bands")
    row = notion.add_row(bands, "Band one", "A quokka band.")
    notion.add_row(second, "quokka two")
    notion.attach(row, "a.txt", b"quokka again")
    notion.add_page("Notes", "An ibex.", parent=row)
    notion.add_page("Parking", "Staff park on level B3.")
    notion.advance(days=1)
    cli("sync")
    forgotten = (notion.link(top), "--subpages") if subpages else (notion.link(bands),)
    assert cli("forget", *forgotten).status == 0
    for source in (bands, second, notion.add_data_source(bands, "New bands")):
        notion.add_row(source, "quokka later", "A later quokka.")
    notion.add_page("Later", "Another ibex.", parent=top)
    assert cli("sync").status == 0
    titles = {line["title"] for line in cli("dump").lines if line["source"] == "wiki"}
    assert titles == ({"Parking"} if subpages else {"Parking", "People", "Notes", "Later"})
    assert on_disk(home, "quokka") == [] and bool(on_disk(home, "ibex")) != subpages


def test_an_exported_database_goes_with_its_rows(cli, home, tmp_path):
    rows, pages = [("quokka", "Ann", "Done")], [("Parking", "Staff park on level B3.")]
    cli("add", write_notion(tmp_path / "dump", rows, pages))
    cli("ask", "quokka")
    (database,) = (line for line in cli("dump").lines if line["kind"] == "database")
    assert cli("forget", database["url"]).status == 0 and on_disk(home, "quokka") == []
    shutil.rmtree(tmp_path / "dump")
    write_notion(tmp_path / "dump", [*rows, ("quokka later", "Bo", "Open")], pages)
    assert cli("sync").status == 0 and on_disk(home, "quokka") == []
    assert [line["title"] for line in cli("dump").lines] == ["Parking"]


def test_a_released_home_is_erased_with_the_copy_that_its_migration_made(cli, home):
    shutil.copytree(ROOT / "tests" / "homes" / "format-3-1", home, dirs_exist_ok=True)
    (home / "dump.jsonl").unlink()
    assert cli("remove", "wiki").status == 0 and on_disk(home, "level b3") == []
