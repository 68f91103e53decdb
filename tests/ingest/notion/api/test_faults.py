"""Limits are kept, faults are retried, and no failure deletes anything."""

from threading import Event, Lock

import pytest

from index.errors import UsageError
from index.store.runs import read_problems
from ingest.notion.live.source import NotionSource
from ingest.notion.settings import NotionSettings
from ingest.pacing import Pacer
from tests.standins.notion import block
from tests.standins.server import Response


@pytest.mark.parametrize("environ", [{}, {"NOTION_TOKEN": " "}, {"NOTION_TOKEN": "비밀\nword"}])
def test_missing_or_garbled_token_is_a_usage_error(environ):
    with pytest.raises(UsageError, match="NOTION_TOKEN") as raised:
        NotionSource("wiki", NotionSettings(), environ)
    assert "word" not in str(raised.value)


@pytest.mark.parametrize("status", [0, 409, 429, 500, 502, 503, 504, 529])
def test_every_kind_of_request_is_retried(notion, night, indexed, status):
    row = notion.add_row(notion.add_database("Tasks"), "Task", "Body.")
    notion.unsearchable.add(row)
    for request in ("search", "query", "children"):
        notion.fail(request, status, times=2)

    report = night()

    assert (indexed(row).body, report.problems) == ("Body.", ())
    assert report.requests == len(notion.log)


@pytest.mark.parametrize(
    ("status", "header"), [(429, "300"), (503, "300"), (429, "Tue, 03 Mar 2026 09:05:00 GMT")]
)
def test_any_retry_after_holds_back_every_request(notion, night, monkeypatch, status, header):
    held = []
    monkeypatch.setattr(Pacer, "hold", lambda _, seconds: held.append(seconds))
    notion.add_page("Page")
    notion.fail("children", status, times=1, headers={"Retry-After": header})
    assert (night().added, held) == (1, [300])


def test_sync_can_be_stopped_during_a_long_retry_after(notion, source, crawl, monkeypatch):
    stop, hold = Event(), Pacer.hold
    monkeypatch.setattr(Pacer, "hold", lambda *arguments: (hold(*arguments), stop.set()))
    notion.fail("search", 429, headers={"Retry-After": 3600})
    assert "stopped" in crawl(source(), stop=stop).error


def test_requests_overlap_and_keep_to_the_rate_limit(notion, night, monkeypatch):
    notion.requests_per_minute = 1500
    for n in range(25):
        notion.add_page(f"Page {n}")
    lock, second = Lock(), Event()

    class HeldUntilAnother(dict):
        def get(self, *arguments):
            if lock.acquire(blocking=False):
                notion._lock.release()
                overlapped.append(second.wait(10))
                notion._lock.acquire()
            second.set()
            return super().get(*arguments)

    overlapped, notion.comments = [], HeldUntilAnother()
    assert night(requests_per_minute=1500).added == 25
    assert (overlapped, notion.throttled) == ([True], 0)


@pytest.mark.parametrize(
    "answer",
    [0, 401, 403, 503, Response(b"<html>Sign in</html>"), Response({}), Response(b"No route", 404)],
    ids=["dropped", "revoked", "forbidden", "down", "portal", "empty", "proxy"],
)
@pytest.mark.parametrize("after", [0, 1])
def test_outage_or_revoked_token_deletes_nothing(notion, night, index, answer, after):
    top = notion.add_page("Top", "Text.")
    notion.add_row(notion.add_database("Tasks", parent=top), "Task")
    notion.unsearchable.add(notion.add_page("Omitted", parent=top))
    night()
    notion.fail("", answer, after=after)

    report = night(may_fail=True)

    assert (report.deleted, report.updated, report.unchanged) == (0, 0, 4)
    assert report.failed
    assert "unexpectedly" not in (report.error or "")
    notion.faults.clear()
    assert (night().unchanged, read_problems(index.catalog, "test")) == (4, [])


def test_revoked_token_is_named_but_not_shown(notion, source, crawl):
    built, token = source(), notion.token
    notion.token = "another"
    error = crawl(built).error
    assert "NOTION_TOKEN" in error
    assert token not in error


def test_outage_ends_the_sync_instead_of_trying_every_page(notion, night):
    for n in range(200):
        notion.add_page(f"Page {n}")
    notion.fail("", after=3)
    report = night(may_fail=True)
    assert "does not answer" in report.error
    assert report.requests < 200


def test_pages_that_always_fail_do_not_end_the_sync(notion, night, index):
    pages = [notion.add_page(f"Page {n}", "Text.") for n in range(6)]
    for page in pages[1:]:
        notion.fail(f"blocks/{page}", 500)

    report = night()

    assert (report.added, report.failed) == (1, 5)
    notion.faults.clear()
    assert (night().added, read_problems(index.catalog, "test")) == (5, [])


def test_subtree_that_answers_400_is_skipped_and_the_rest_indexed(
    notion, age, night, indexed, index
):
    page = notion.add_page("Page", "Before.", block("toggle", "More", ["Hidden."]), "After.")
    toggle = notion.children[page][1]
    notion.fail(f"blocks/{toggle}", 400)
    age()

    report = night()

    assert indexed(page).body == "Before.\n\n- More\n\nAfter."
    assert (report.skipped, report.failed) == (1, 0)
    assert report.problems[0].url.endswith(toggle.replace("-", ""))
    night()
    assert len(read_problems(index.catalog, "test")) == 1


def test_failed_parts_keep_their_text_and_are_tried_again(notion, age, night, indexed):
    page = notion.add_page("Page", "Old.", block("toggle", "More", ["Inside."]))
    toggle = notion.children[page][1]
    notion.attach(toggle, "notes.txt", b"Attached.")
    notion.comment(page, "Remark.")
    night()
    notion.edit(page, "New.")
    notion.edit(notion.children[toggle][0], "Changed.")
    age()
    notion.fail(f"blocks/{toggle}")
    notion.fail(f"block_id': '{page}")

    report = night()

    assert (report.failed, report.deleted) == (2, 0)
    assert all(word in indexed(page).body for word in ("New.", "Inside.", "Remark."))
    notion.faults.clear()
    night()
    assert "Changed." in indexed(page).body


def test_failed_later_page_of_blocks_is_not_the_end_of_the_list(notion, night, indexed):
    page = notion.add_page("Long", *(f"Line {n}." for n in range(101)))
    night()
    notion.edit(page, "Edited.")
    notion.fail("start_cursor", 400)
    assert night().failed == 1
    assert len(indexed(page).sections) == 101


def test_list_that_never_advances_fails_one_page(notion, night):
    page = notion.add_page("Page")
    loop = {"object": "list", "results": [], "has_more": True, "next_cursor": "again"}
    notion.fail(f"blocks/{page}", Response(loop))
    assert night().failed == 1


def test_failure_of_a_page_that_was_never_indexed_leaves_with_it(notion, night, index):
    notion.add_page("Fine")
    page = notion.add_page("Broken")
    notion.fail(f"blocks/{page}", 500)
    assert night().failed == 1
    notion.trash(page)
    assert (night().deleted, read_problems(index.catalog, "test")) == (0, [])


def test_page_unshared_between_listing_and_reading_is_no_failure(notion, night, titles):
    page = notion.add_page("Fleeting")
    notion.freeze_search()
    notion.unshare(page)
    assert (night().problems, titles()) == ((), [])


def test_failed_comments_keep_their_files(notion, night):
    page = notion.add_page("Page")
    notion.comment(page, "See this.", attachments=[notion.hosted("reply.txt", b"Agreed.")])
    night()
    notion.fail("comments")
    report = night(full=True)
    assert (report.failed, report.deleted, report.unchanged) == (1, 0, 2)


def test_half_of_an_emoji_costs_nothing_else(notion, night, indexed):
    page = notion.add_page("Party \ud83c", "Cake \ud83c")
    assert night().problems == ()
    assert indexed(page).text.split() == ["Party", "Cake"]


def test_integration_with_no_page_is_told_how_to_get_one(night):
    assert "Connections" in night().problems[0].reason
