import shutil
import stat
import subprocess
import sys
import tomllib
import zipfile

import pytest

from index.links import slack_permalink
from tests.conftest import ROOT
from tests.repositories import Repo
from tests.standins.chat import Chat
from tests.standins.notion import Notion
from tests.standins.slack import Slack

HIT = {"id", "source", "title", "url", "score", "last_edited_time", "preview"}
COUNTS = {"added", "updated", "deleted", "unchanged", "skipped", "failed", "requests", "embedded"}
QUESTION = "How many days of annual leave do I get?"


def sources(home):
    return tomllib.loads((home / "sunbae.toml").read_text()).get("sources", {})


def export(folder, *titles):
    folder.mkdir()
    for title in titles:
        (folder / f"{title} {ord(title[0]):032x}.md").write_text(f"# {title}\n\nAbout {title}.")
    return folder


def assert_one_sentence(result, status, words):
    assert (result.status, result.out) == (status, "")
    assert len(result.err.splitlines()) == 1 and words in result.err


def test_json_has_the_promised_fields(cli, notes):
    (added,) = cli("add", notes, "--json").json["sources"]
    assert (added["name"], added["added"], added["embedded"]) == ("my-notes", 2, 2)
    assert added.keys() >= COUNTS
    (again,) = cli("sync", "--json").json["sources"]
    assert (again["unchanged"], again["embedded"]) == (2, 0)

    searches = cli("search", "-", "-k", 1, "--json", stdin="\ufeff주차는?\r\n\nleave\n").lines
    assert [(s["query"], s["hits"][0]["title"]) for s in searches] == [
        ("주차는?", "주차장 이용 안내"),
        ("leave", "Annual leave"),
    ]
    assert searches[0]["hits"][0].keys() >= HIT

    found, lost = cli("ask", "-", "--json", stdin=f"{QUESTION}\nWho painted Guernica?\n").lines
    assert (found["status"], found["mode"], lost["status"]) == ("answered", "quotes", "not_found")
    assert found["sources"][0].keys() >= HIT and "seconds" in found["usage"]
    assert found["steps"][0].keys() == {"tool", "args", "observation"}

    (covered,) = cli("inspect", "--json").json["sources"]
    assert [covered[key] for key in ("kind", "documents", "chunks", "failed")] == [
        "folder",
        2,
        2,
        0,
    ]
    assert covered["last_success"].endswith("Z")
    assert cli("dump").lines[0] | {"last_edited_time": None} == {
        "id": "file:my-notes:leave.md",
        "source": "my-notes",
        "kind": "file",
        "title": "Annual leave",
        "url": (notes / "leave.md").as_uri(),
        "last_edited_time": None,
        "text": "Annual leave\n\nEveryone gets 15 days of annual leave.",
    }


def test_steps_go_to_standard_error_and_the_answer_ends_with_its_sources(cli, home, notes):
    with Chat("Answer: You get 15 days.\x1b[2J [E1]") as chat:
        (home / "sunbae.toml").write_text(f'[llm]\nbase_url = "{chat.base_url}"\nmodel = "m"\n')
        cli("add", notes)
        result = cli("ask", QUESTION)
    assert "→ search_document" in result.err and "[SEARCH DOCUMENT]: Found 2" in result.err
    assert result.out.endswith(f"[1] Annual leave\n    {(notes / 'leave.md').as_uri()}\n")
    assert "\x1b" not in result.out


def test_people_read_times_in_the_companys_zone_and_json_stays_in_utc(cli, home, notes):
    (home / "sunbae.toml").write_text('[schedule]\ntimezone = "Asia/Seoul"\n')
    cli("add", notes)
    cli("ask", QUESTION)
    for command in (["inspect"], ["trace"], ["trace", "--list"]):
        assert "+09:00" in cli(*command).out
    assert cli("trace", "--json").json["asked_at"].endswith("Z")
    assert "+09:00" not in cli("inspect", "--json").out


def test_a_deleted_page_is_not_quoted_after_the_next_sync(cli, notes):
    cli("add", notes)
    (notes / "leave.md").unlink()
    cli("sync")
    result = cli("ask", QUESTION)
    assert (result.status, "15 days" in result.out, "Not found" in result.out) == (0, False, True)


def test_search_explains_and_filters(cli, notes):
    cli("add", notes)
    assert "meaning 0." in cli("search", "leave", "--explain").out
    assert cli("search", "leave", "--before", "2001-01-01", "--json").json["hits"] == []
    assert_one_sentence(cli("search", "x", "--source", "mynotes"), 2, "did you mean my-notes?")


def test_inspect_gives_reasons_and_the_story_of_a_link(cli, notes):
    (notes / "talk.mp4").write_bytes(b"x")
    assert cli("add", notes).status == 0
    assert "1 skipped. Files of type .mp4" in cli("inspect").out
    assert "in 1 chunk, visible to everyone" in cli("inspect", (notes / "leave.md").as_uri()).out
    assert "Skipped: Files of type .mp4" in cli("inspect", (notes / "talk.mp4").as_uri()).out
    assert "Not indexed" in cli("inspect", "https://www.notion.so/" + "a" * 32).out


def test_adding_keeps_comments_and_never_doubles_a_source(cli, home, notes, monkeypatch):
    (home / "sunbae.toml").write_text("# ours\n[schedule]\ncron = '@daily'  # quiet hours\n")
    cli("add", notes)
    monkeypatch.chdir(notes)
    cli("add", ".")
    assert sources(home) == {"my-notes": {"kind": "folder", "path": str(notes)}}
    assert "# quiet hours" in (home / "sunbae.toml").read_text()


def test_a_newer_export_updates_its_source_and_a_small_one_does_not(cli, home, tmp_path):
    cli("add", export(tmp_path / "may", "Apples", "Boats", "Clocks"))
    (newer,) = cli("add", export(tmp_path / "june", "Apples", "Boats", "Doors"), "--json").json[
        "sources"
    ]
    assert [newer[key] for key in ("added", "deleted", "unchanged", "embedded")] == [1, 1, 2, 1]
    cli("add", export(tmp_path / "one", "Apples"))
    assert sources(home)["notion-export"]["path"] == str(tmp_path / "june")
    assert len(cli("dump").lines) == 3


def test_a_slack_export_without_its_address_warns_and_can_be_given_it_later(cli, tmp_path):
    with Slack() as slack:
        slack.post(slack.add_channel("general"), slack.add_user("Ann"), "Hello there")
        slack.export(tmp_path / "export")
    assert "--workspace-url" in cli("add", tmp_path / "export").err
    assert all(line["url"].startswith("https://slack.com/") for line in cli("dump").lines)
    cli("add", tmp_path / "export", "--workspace-url", "https://acme.slack.com")
    assert all(line["url"].startswith("https://acme.slack.com/") for line in cli("dump").lines)


def test_as_shows_a_private_channel_only_to_its_members(cli, home):
    with Slack() as slack:
        ann, bo = slack.add_user("Ann"), slack.add_user("Bo")
        slack.post(
            slack.add_channel("leads", private=True, members=[ann]), ann, "Bonuses are frozen"
        )
        (home / ".env").write_text(f"SLACK_BOT_TOKEN={slack.token}\n")
        (home / "sunbae.toml").write_text(
            f'[sources.chat]\nkind = "slack"\nbase_url = "{slack.base_url}"\n'
            'private_channels = ["leads"]\nrequests_per_minute = 60000\n'
        )
        assert cli("sync").status == 0
    for command in ("search", "ask"):
        seen = [
            "frozen" in cli(command, "bonus", *who).out for who in ((), ("--as", ann), ("--as", bo))
        ]
        assert seen == [True, True, False]


def test_one_notion_link_is_read_again_and_the_token_is_kept_nowhere(cli, home, monkeypatch):
    with Notion() as notion:
        page, other = notion.add_page("Parking", "Level B3."), notion.add_page("Leave", "15 days.")
        monkeypatch.setenv("NOTION_TOKEN", notion.token)
        (home / "sunbae.toml").write_text(
            f'[sources.wiki]\nkind = "notion"\nbase_url = "{notion.url}"\n'
            "requests_per_minute = 60000\n"
        )
        first = cli("--verbose", "sync")
        notion.edit(page, f"Level B4, says {notion.token}.")
        notion.edit(other, "16 days.")
        assert cli("sync", notion.link(page), "--json").json["sources"][0]["updated"] == 1
    dumped = cli("dump").out
    assert "Level B4" in dumped and "15 days" in dumped
    assert notion.token not in first.err + dumped


def test_the_link_of_a_reply_reads_its_thread_again(cli, home):
    with Slack() as slack:
        ann, general = slack.add_user("Ann"), slack.add_channel("general")
        parent = slack.post(general, ann, "Where is the stapler?")
        reply = slack.reply(general, parent, ann, "Drawer 8")
        (home / ".env").write_text(f"SLACK_BOT_TOKEN={slack.token}\n")
        (home / "sunbae.toml").write_text(
            f'[sources.chat]\nkind = "slack"\nbase_url = "{slack.base_url}"\n'
            "requests_per_minute = 60000\n"
        )
        cli("sync")
        slack.edit(general, reply, "Drawer 9")
        assert (
            cli("sync", slack_permalink("https://a.slack.com", general, reply, parent)).status == 0
        )
    assert "Drawer 9" in cli("dump").out


def test_one_failing_source_among_others_exits_3(cli, home, notes):
    (home / "sunbae.toml").write_text('[sources.wiki]\nkind = "notion"\n')
    cli("add", notes)
    result = cli("sync", "--json")
    assert (result.status, [s["failed"] for s in result.json["sources"]]) == (3, [1, 0])
    assert "NOTION_TOKEN" in cli("inspect").out


@pytest.mark.parametrize(
    ("kind", "variable"), [("notion", "NOTION_TOKEN"), ("slack", "SLACK_BOT_TOKEN")]
)
def test_a_missing_token_is_one_sentence(cli, home, kind, variable):
    (home / "sunbae.toml").write_text(f'[sources.a]\nkind = "{kind}"\n')
    assert_one_sentence(cli("sync"), 2, variable)


def test_a_wrong_path_or_a_broken_zip_is_one_sentence_and_adds_nothing(cli, home, tmp_path):
    whole = shutil.make_archive(tmp_path / "whole", "zip", ROOT / "data" / "sample" / "notion")
    (tmp_path / "cut.zip").write_bytes((tmp_path / "whole.zip").read_bytes()[:3000])
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("notes.md", "text")
    assert_one_sentence(cli("add", tmp_path / "nowhere"), 2, "does not exist")
    assert_one_sentence(cli("add", tmp_path / "cut.zip"), 1, "download the export again")
    assert_one_sentence(cli("add", tmp_path / "other.zip"), 2, "unpack it")
    assert_one_sentence(cli("add", whole, "--name", "a/b"), 2, "cannot be the name")
    assert not (home / "sunbae.toml").exists()


def test_a_misspelt_setting_is_one_sentence(cli, home):
    (home / "sunbae.toml").write_text('[schedule]\ncorn = "0 3 * * *"\n')
    assert_one_sentence(cli("inspect"), 2, "did you mean cron?")


@pytest.mark.parametrize(
    ("command", "status"), [("ask x", 1), ("search x", 1), ("sync", 2), ("schedule", 2)]
)
def test_an_empty_index_is_one_sentence(cli, command, status):
    assert_one_sentence(cli(*command.split()), status, "sunbae add PATH")


def test_init_prints_the_manifest_and_connects_what_has_a_token(cli, home, monkeypatch):
    monkeypatch.setenv("NOTION_TOKEN", "anything")
    assert "channels:history" in cli("init").out
    assert sources(home) == {"notion": {"kind": "notion"}}
    cli("init", "--slack")
    assert list(sources(home)) == ["notion", "slack"]
    assert stat.S_IMODE((home / ".env").stat().st_mode) == 0o600


def test_home_may_stand_before_or_after_the_command(cli, notes, tmp_path):
    cli("--home", tmp_path / "other", "add", notes)
    assert len(cli("dump", "--home", tmp_path / "other").lines) == 2
    assert cli("dump").lines == []


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], "chromadb onnxruntime tokenizers kiwipiepy"),
        (["inspect"], "chromadb onnxruntime tokenizers kiwipiepy"),
        (["search", "leave"], ""),
    ],
)
def test_a_command_imports_no_library_that_it_can_do_without(cli, notes, arguments, unwanted):
    cli("add", notes)
    command = [sys.executable, "-X", "importtime", "-m", "sunbae", *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    never = {"torch", "transformers", "sentence_transformers", "llama_index"}
    assert not imported & {*never, *unwanted.split()}


def test_the_query_script_is_ask_even_in_an_ascii_locale(cli, notes, monkeypatch):
    cli("add", notes)
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = subprocess.run(
        [sys.executable, ROOT / "query.py", "주차는?"], capture_output=True, check=True
    )
    assert "[1] 주차장 이용 안내" in done.stdout.decode()


def test_a_repository_is_added_by_its_path_or_url_and_a_wrong_branch_changes_nothing(cli, tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"pay.py": "def refund():\n    pass\n"})
    assert cli("add", repo.folder, "--json").json["sources"][0]["name"] == "shop"
    assert cli("add", repo.folder.as_uri(), "--name", "far", "--branch", "main").status == 0
    assert cli("add", repo.folder, "--branch", "nope").status == 2
    assert cli("sync").status == 0
    assert [s["kind"] for s in cli("inspect", "--json").json["sources"]] == ["git", "git"]
