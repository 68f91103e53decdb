import time
from threading import Event

import pytest

from index.store.runs import read_problems
from ingest.sync.engine import Sync
from ingest.sync.verify import verify
from tests.standins.github import error
from tests.standins.server import Response
from tests.views import view


@pytest.fixture
def a_week_later(monkeypatch):
    later = time.time() + 7 * 86400
    return lambda: monkeypatch.setattr("ingest.github.crawl.time.time", lambda: later)


def test_a_night_with_no_change_costs_four_requests_and_the_rereads(github, shop, live):
    github.page_size = 3
    for number in range(8):
        pull = shop.pull(f"Change {number}")
        shop.comment(pull, "Why?"), shop.line_comment(pull, "Here."), shop.review(pull)
    assert live().added == 9
    reread = set()
    for _ in range(2):
        report = live()
        assert [status for _, status in github.log] == [200, 304, 304, 304, *[200] * 5]
        assert (report.requests, report.updated) == (9, 0)
        reread |= {path for path, _ in github.log[4:]}
    assert len(reread) == 8


CHANGES = {
    "new comment": lambda shop, pull: shop.comment(pull, "New"),
    "edited comment": lambda shop, pull: shop.edit(shop.comments[0], body="Edited"),
    "edit within the second": lambda shop, pull: shop.comments[0].update(body="Edited"),
    "deleted comment": lambda shop, pull: shop.comments.pop(0),
    "edited line comment": lambda shop, pull: shop.edit(shop.line_comments[0], body="Edited"),
    "deleted line comment": lambda shop, pull: shop.line_comments.pop(0),
    "edited review": lambda shop, pull: shop.reviews[0].update(body="Edited"),
    "edited description": lambda shop, pull: shop.edit(pull, body="Edited"),
    "merge": lambda shop, pull: shop.merge(pull, "a" * 40),
}


def test_each_kind_of_change_is_noticed_by_the_next_sync(github, live, rows):
    made = {}
    for number, name in enumerate(CHANGES):
        shop = github.repository(f"acme/r{number}")
        made[name] = shop, shop.pull(name, "Why")
        shop.comment(made[name][1], "One"), shop.line_comment(made[name][1], "Two")
        shop.review(made[name][1], "Three")
        shop.issue(f"Untouched {number}")
    listed = {"repositories": [shop.name for shop in github.repositories]}
    live(**listed)
    before = rows()
    for name, change in CHANGES.items():
        change(*made[name])
    live(**listed)
    assert {name for name, row in rows().items() if row.body != before[name].body} == {*CHANGES}
    assert live(full=True, **listed).updated == 0


def test_deletions_beyond_the_first_page_are_noticed_within_a_week(
    github, shop, live, rows, a_week_later
):
    github.page_size = 2
    pulls = [shop.pull(f"Change {number}") for number in range(6)]
    for pull in pulls:
        shop.comment(pull, "Quokka"), shop.line_comment(pull, "Narwhal")
    live()
    shop.remove(pulls[0]), shop.comments.pop(0), shop.line_comments.pop(1)
    assert live(reread=0).unchanged == 7
    a_week_later()
    report = live(reread=0)
    assert (report.deleted, report.updated) == (1, 2)
    assert "Quokka" not in rows()["Change 1"].text and "Narwhal" not in rows()["Change 2"].text
    assert live(reread=0).requests == 4


def test_more_changes_than_a_page_holds_are_all_read(github, shop, live, rows):
    github.page_size = 2
    comments = [shop.comment(shop.issue(f"Bug {number}"), "Old") for number in range(7)]
    live()
    for comment in comments[:5]:
        shop.edit(comment, body="New")
    assert live().updated == 5


@pytest.mark.parametrize("status", [410, 301, 404])
def test_a_deleted_or_transferred_issue_is_removed_and_not_followed(
    github, shop, live, rows, status
):
    issue = shop.issue("Gone")
    github.repository("acme/other").issue("Elsewhere")
    live()
    shop.remove(issue, status)
    assert live().deleted == 1 and not rows()


def test_nothing_is_removed_without_proof(github, shop, live, rows, index):
    shop.issue("Kept")
    live()
    # The list lacks it, but a look-up finds it.
    github.fault = lambda path, _: error(200, "") if path.endswith("/issues") else None
    assert live(may_fail=True).failed == 1
    github.fault = lambda path, _: Response([]) if path.endswith("/issues") else None
    assert live().deleted == 0

    def lose_access_midway(path, _):
        github.repositories = [] if path.endswith("/issues/1") else github.repositories
        return Response([]) if path.endswith("/issues") else None

    github.fault = lose_access_midway
    assert live(full=True, may_fail=True).failed == 1
    assert "check its name" in live(may_fail=True).error
    assert rows().keys() == {"Kept"}
    github.fault, github.repositories = lambda *_: None, [shop]
    live()
    assert not read_problems(index.catalog, "talk")


def test_a_renamed_repository_keeps_its_documents_under_both_names(github, shop, live, rows, index):
    pull = shop.pull("Round up")
    live()
    id, old_link = rows()["Round up"].id, shop.url(pull)
    shop.rename("acme/store")
    for name in ("acme/shop", "acme/store"):
        report = live(repositories=[name])
        assert (report.added, report.deleted, rows()["Round up"].url) == (0, 0, shop.url(pull))
    assert {view(index).document(link).id for link in (old_link, shop.url(pull), "store#1")} == {id}
    github.repository("acme/shop").issue("Newcomer")
    live(repositories=["acme/store", "acme/shop"])
    assert rows().keys() == {"Round up", "Newcomer"}


def test_a_repository_that_leaves_the_settings_is_removed(github, shop, live, index):
    shop.issue("Kept"), github.repository("acme/old").pull("Quokka")
    assert live(repositories=["acme/shop", "acme/old", "acme/typo"], may_fail=True).failed == 1
    assert live().deleted == 2 and not read_problems(index.catalog, "talk")
    assert "Quokka" not in str(index.catalog.all("SELECT * FROM records"))
    assert live(repositories=["acme/shop", "acme/old"]).added == 2


def test_a_stopped_sync_has_each_repositorys_newest_and_resumes(github, shop, live, rows):
    docs, stop = github.repository("acme/docs"), Event()
    for number in range(1, 4):
        shop.pull(f"Shop {number}"), docs.pull(f"Docs {number}")
    both = {"repositories": ["acme/shop", "acme/docs"], "reread": 0}
    github.fault = lambda path, _: stop.set() if path.endswith("/pulls/2") else None
    assert live(stop=stop, may_fail=True, **both).error
    assert rows().keys() == {"Shop 3", "Docs 3"}
    github.fault = lambda *_: None
    assert live(**both).added == 4
    assert not [path for path, _ in github.log if "/3" in path]


def test_an_item_that_fails_keeps_its_text_and_is_tried_again(github, shop, live, rows):
    pull = shop.pull("Flaky")
    shop.review(pull, "First")
    live()
    shop.review(pull, "Second"), shop.issue("Fine")
    github.fault = lambda path, _: error(502, "") if path.endswith("/reviews") else None
    report = live(may_fail=True)
    assert (report.failed, report.error) == (1, None)
    assert "First" in rows()["Flaky"].text and "Fine" in rows()
    github.fault = lambda *_: None
    live(reread=0)
    assert "Second" in rows()["Flaky"].text


def test_a_list_that_breaks_off_is_read_again(github, shop, live, a_week_later):
    github.page_size = 2
    live()
    for number in range(5):
        shop.issue(f"Bug {number}")
    github.fault = lambda _, query: error(422, "Too deep") if query.get("after") == "c4" else None
    assert live(may_fail=True).failed == 1
    fault, github.fault = github.fault, lambda *_: None
    assert live().added == 1
    # Once nothing new can lie that deep, the refusal is no failure.
    github.fault = fault
    a_week_later()
    assert live().deleted == 0


def test_verify_finds_and_repairs_an_old_reviews_edit(shop, source, sync, index):
    review = shop.review(shop.pull("Round up"), "Good.")
    sync(source(), "talk")
    review["body"] = "Bad."
    whole = Sync(index=index, sources={"talk": source})
    assert [d.title for d in verify(whole, repair=False).differences] == ["Round up (#1)"]
    assert verify(whole, repair=True).repaired and verify(whole, repair=False).is_clean
