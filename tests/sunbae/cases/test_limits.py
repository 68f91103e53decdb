"""Limits fail closed. Ann is a reader and Bo is not. All of it is fiction."""

import shutil
import zlib
from types import SimpleNamespace

import pytest

from tests.standins.slack_workspace import DAY

ANN_ONLY = '["Ann"]'


def uuid(title):
    return f"{zlib.crc32(title.encode()):032x}"


PEOPLE = f"https://www.notion.so/People-{uuid('People')}"
PAY, PARKING = "We pay in quokka coins.", "Staff park on level B3."


@pytest.fixture
def company(cli, home, services):
    slack, ann = services.slack, services.ann
    bo = slack.add_user("Bo")

    def readers(word):
        """Who finds the word, of Ann and Bo."""
        assert word in cli("dump").out
        found = (word in cli("search", word, "-k", 20, "--as", who).out for who in (ann, bo))
        return [name for name, sees in zip(("Ann", "Bo"), found, strict=True) if sees]

    def only(*tables):
        (home / "sunbae.toml").write_text("\n".join(tables))

    live = f'[sources.chat]\nkind = "slack"\nbase_url = "{slack.base_url}"\n'
    live += "requests_per_minute = 600000\n"
    return SimpleNamespace(**vars(services), bo=bo, readers=readers, only=only, live=live)


def slack_export(name, path, settings=""):
    return f'[sources.{name}]\nkind = "slack-export"\npath = "{path}"\n{settings}\n'


def notion_export(name, folder, files, settings=f'root_readers."{PEOPLE}" = {ANN_ONLY}'):
    """`files` maps a page's path, without its id, to its text."""
    for path, text in files.items():
        title = path.rpartition("/")[2]
        file = folder / f"{path} {uuid(title)}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"# {title}\n\n{text}\n")
    return f'[sources.{name}]\nkind = "notion-export"\npath = "{folder}"\n{settings}\n'


@pytest.mark.parametrize("second", ["live", "live at once", "export"])
def test_what_a_limited_export_gave_stays_closed_when_another_source_takes_it_over(
    cli, company, tmp_path, second
):
    slack, general = company.slack, company.general
    slack.post(general, company.ann, "The old quokka plan.")
    slack.wait(DAY)
    slack.horizon = slack.now
    thread = slack.post(general, company.ann, "The narwhal budget.")
    limited = slack_export("old", slack.export(tmp_path / "old"), f"readers = {ANN_ONLY}")
    if second != "live at once":
        company.only(limited)
        assert cli("sync").status == 0
    slack.reply(general, thread, company.ann, "Agreed.")
    slack.wait(DAY)
    slack.post(general, company.ann, "Lunch is axolotl soup.")
    other = slack_export("new", slack.export(tmp_path / "new")) if second == "export" else None
    company.only(limited, other or company.live)
    for flags in ([], ["--full"]):
        assert cli("sync", *flags).status == 0
        assert [company.readers(word) for word in ("quokka", "narwhal")] == [["Ann"], ["Ann"]]
    assert company.readers("axolotl") == ["Ann", "Bo"]
    assert "sunbae lift old" in cli("remove", "old").err
    cli("sync")
    assert company.readers("narwhal") == ["Ann"]
    assert cli("lift", "old").status == 0 and company.readers("narwhal") == ["Ann", "Bo"]


def test_a_folder_above_a_limited_one_does_not_open_its_files(cli, company, notes):
    (notes / "pay").mkdir()
    (notes / "pay" / "bands.md").write_text(PAY)
    table = '[sources.{}]\nkind = "folder"\npath = "{}"\n'.format
    company.only(
        company.live, table("all", notes), table("pay", notes / "pay"), "readers = ['Ann']"
    )
    assert cli("sync").status == 0
    assert (company.readers("quokka"), company.readers("leave")) == (["Ann"], ["Ann", "Bo"])


@pytest.mark.parametrize("who_says_so", ["chat", "old"])
def test_who_leaves_a_channel_that_only_an_export_indexes_loses_it(
    cli, company, tmp_path, who_says_so
):
    slack = company.slack
    leads = slack.add_channel("leads", private=True, members=[company.ann, company.bo])
    slack.post(leads, company.ann, PAY)
    named = 'private_channels = ["leads"]'
    older = slack_export("older", slack.export(tmp_path / "older"), named)
    tables = (slack_export("old", slack.export(tmp_path / "old"), named), company.live)
    company.only(*tables)
    cli("sync", "old"), cli("sync", "chat")
    assert company.readers("quokka") == ["Ann", "Bo"]
    slack.members[leads].remove(company.bo)
    if who_says_so == "old":
        slack.export(tmp_path / "old")
    assert cli("sync", who_says_so).status == 0
    assert company.readers("quokka") == ["Ann"]
    company.only(older, *tables)
    cli("sync", "older", "old", "--full")
    assert company.readers("quokka") == ["Ann"]


def test_a_root_that_matches_nothing_closes_its_source_until_it_is_corrected(cli, company):
    notion = company.notion
    people = notion.add_page("People")
    notion.add_page("Pay", PAY, parent=people)
    notion.add_page("Parking", PARKING)
    right = notion.link(people)
    wrong = right[:-1] + ("1" if right[-1] == "0" else "0")
    company.configure(wiki=f'root_readers."{wrong}" = {ANN_ONLY}')
    failed = cli("sync")
    assert failed.status == 3 and wrong in failed.err
    assert cli("doctor").status == 1 and wrong in cli("inspect", "--access").out
    assert [company.readers(word) for word in ("quokka", "B3")] == [["Ann"], ["Ann"]]
    company.configure()
    assert company.readers("quokka") == ["Ann"]
    for link, parking in ((right, ["Ann", "Bo"]), (wrong, ["Ann"]), (right, ["Ann", "Bo"])):
        company.configure(wiki=f'root_readers."{link}" = {ANN_ONLY}')
        assert [company.readers(word) for word in ("quokka", "B3")] == [["Ann"], parking]
    synced = cli("sync")
    assert synced.status == 0 and "limit" not in synced.err


@pytest.mark.parametrize("was_shared", [False, True])
def test_a_page_whose_line_of_parents_breaks_off_is_closed(cli, company, was_shared):
    notion = company.notion
    people = notion.add_page("People")
    reviews = notion.add_page("Reviews", parent=None if was_shared else people)
    pay = notion.add_page("Pay", PAY, parent=reviews)
    notion.add_row(notion.add_database("Bands", parent=pay), "narwhal")
    notion.add_page("Parking", PARKING)
    company.configure(wiki=f'root_readers."{notion.link(people)}" = {ANN_ONLY}')
    if was_shared:
        cli("sync")
        assert company.readers("quokka") == ["Ann", "Bo"]
    notion.unshare(reviews)
    notion.shared.add(pay)
    remedy = "share the pages above them"
    assert remedy in cli("sync").err
    assert remedy in cli("doctor").out and remedy in cli("inspect", "--access").out
    assert [company.readers(w) for w in ("quokka", "narwhal", "B3")] == [
        ["Ann"],
        ["Ann"],
        ["Ann", "Bo"],
    ]


def test_a_page_beside_the_root_stays_open_below_an_unshared_parent(cli, company):
    notion = company.notion
    top = notion.add_page("Company")
    people = notion.add_page("People", PAY, parent=top)
    notion.shared |= {people, notion.add_page("Parking", PARKING, parent=top)}
    notion.unshare(top)
    company.configure(wiki=f'root_readers."{notion.link(people)}" = {ANN_ONLY}')
    cli("sync")
    assert [company.readers(word) for word in ("quokka", "B3")] == [["Ann"], ["Ann", "Bo"]]


TO_PAY = f"[Pay](Pay%20{uuid('Pay')}.md)"
TO_PEOPLE = f"[People](People%20{uuid('People')}.md)"


@pytest.mark.parametrize(
    ("files", "is_parking_open"),
    [
        ({"People": f"See {TO_PAY} too.", "Pay": PAY}, False),
        ({"People": TO_PAY, "Home": f"{TO_PAY}\n\n{TO_PEOPLE}", "Pay": PAY}, False),
        ({f"People {uuid('People')}/Pay": PAY}, True),
        ({"People/Pay": PAY}, False),
        ({"People": TO_PAY, "People/Reviews/Pay": PAY}, True),
        ({"People": TO_PAY, "Peo/Pay": PAY, "Home": "", "Home/Desks": ""}, True),
    ],
    ids=["unlinked", "linked twice", "folder with id", "bare folder", "gap", "folder renamed"],
)
def test_an_exported_page_that_may_be_below_a_root_is_closed(
    cli, company, tmp_path, files, is_parking_open
):
    company.only(company.live, notion_export("dump", tmp_path / "d", files | {"Parking": PARKING}))
    said = cli("sync").err
    assert company.readers("quokka") == ["Ann"]
    assert ("Bo" in company.readers("B3")) == is_parking_open == (PEOPLE not in said)


def test_an_export_of_a_subpage_alone_does_not_open_it(cli, company, tmp_path):
    whole = notion_export("whole", tmp_path / "whole", {"People": "", "People/Pay": PAY})
    part = {"Pay": PAY, "Pay/Bands": "The narwhal band."}
    company.only(company.live, whole, notion_export("part", tmp_path / "part", part, ""))
    cli("sync", "whole"), cli("sync")
    assert [company.readers(word) for word in ("quokka", "narwhal")] == [["Ann"], ["Ann"]]
    cli("remove", "whole"), cli("sync")
    assert [company.readers(word) for word in ("quokka", "narwhal")] == [["Ann"], ["Ann"]]


@pytest.mark.parametrize("link", ["", PEOPLE])
def test_a_limit_that_is_cut_from_the_settings_holds_until_it_is_lifted(
    cli, home, company, tmp_path, link
):
    key, files = f'root_readers."{link}"' if link else "readers", {"People": "", "People/Pay": PAY}

    def limit(names):
        table = notion_export("dump", tmp_path / "d", files, f"{key} = {names}" if names else "")
        company.only(company.live, table)

    limit('["Bo"]')
    cli("sync")
    assert company.readers("quokka") == ["Bo"] and cli("lift", "dump", link).status == 2
    limit(ANN_ONLY)
    assert company.readers("quokka") == ["Ann"]
    limit(None)
    act = f"`sunbae lift dump {link}".strip() + "`"
    assert act in cli("sync").err and act in cli("doctor").out
    assert act in cli("inspect", "--access").out and company.readers("quokka") == ["Ann"]
    shutil.copy(home / "sunbae.toml", tmp_path / "kept")
    (home / "sunbae.toml").write_text("")
    assert company.readers("quokka") == ["Ann"]
    shutil.copy(tmp_path / "kept", home / "sunbae.toml")
    assert [cli("lift", "dump", link).status for _ in range(2)] == [0, 2]
    assert company.readers("quokka") == ["Ann", "Bo"] and "lift" not in cli("sync").err
