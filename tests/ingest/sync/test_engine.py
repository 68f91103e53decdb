from dataclasses import replace
from threading import Barrier, Event

import pytest
from filelock import FileLock

from index.errors import SunbaeError, UsageError
from index.reports.coverage import read_coverage
from index.store.runs import read_problems
from index.viewer import Viewer
from ingest.source import (
    Checkpoint,
    Failed,
    ListingComplete,
    ProblemsCleared,
    Progress,
    Removed,
    Skipped,
    Unchanged,
)
from ingest.sync.engine import EMBEDDING, Sync
from tests.documents import Given, day, page
from tests.views import view

ALL = Viewer.operator()
A, B, C = (page(title, f"All about {title}.") for title in ("Apples", "Boats", "Clocks"))


def counts(report):
    return report.added, report.updated, report.deleted, report.unchanged, report.embedded


def held(index):
    return {document.title: document.source for document in view(index).documents()}


def test_only_changed_text_is_embedded(sync):
    assert counts(sync(Given(A, B, C))) == (3, 0, 0, 0, 3)
    assert counts(sync(Given(A, B, C))) == (0, 0, 0, 3, 0)
    touched, edited = replace(A, last_edited_time=day(2)), page("Boats", "Ships too.")
    assert counts(sync(Given(touched, edited, Removed(C.id)))) == (0, 2, 1, 0, 1)


def test_a_removed_documents_text_and_vector_are_gone(index, sync):
    sync(Given(A))
    sync(Given(Removed(A.id)))
    for table in ("documents", "contents", "links", "chunks", "keywords", "vectors", "outbox"):
        assert index.catalog.one(f"SELECT count(*) FROM {table}") == (0,)
    assert index.catalog.all("SELECT * FROM totals") == [(0, 0, 0, 0, 0), (0, 0, 0, 0, 1)]


def test_only_a_complete_listing_removes_what_it_did_not_name(index, crawl):
    crawl(Given(A, B, C))
    assert crawl(Given(A)).deleted == 0
    assert (
        crawl(Given(Unchanged(A.id), Failed(B.id, "It timed out."), ListingComplete())).deleted == 1
    )
    assert set(held(index)) == {"Apples", "Boats"}


@pytest.mark.parametrize("error", [SunbaeError("The service is down."), KeyError("surprise")])
def test_one_failing_source_ends_no_other_and_keeps_its_work(index, error):
    sources = {"bad": lambda: Given(replace(A, source="bad"), error), "test": lambda: Given(B)}
    report = Sync(index=index, sources=sources).run()
    assert [(s.added, s.failed, s.embedded) for s in report.sources] == [(1, 1, 1), (1, 0, 1)]
    assert report.exit_status == 3
    assert read_coverage(index.catalog, "bad", "x").last_success is None
    assert read_coverage(index.catalog, "test", "x").last_success is not None


@pytest.mark.parametrize(
    ("events", "status"),
    [
        ((A, Skipped("x", "A scan.")), 0),
        ((A, Failed("x", "A time-out.")), 3),
        ((SunbaeError("Down."),), 1),
        ((UsageError("No token."),), 2),
    ],
)
def test_exit_status(index, events, status):
    assert Sync(index=index, sources={"test": lambda: Given(*events)}).run().exit_status == status


def test_a_document_that_cannot_be_stored_fails_alone_and_is_not_checked_off(index, crawl):
    report = crawl(Given(replace(A, last_edited_time="never"), Checkpoint("done", 1), B))
    assert (report.added, report.failed) == (1, 1)
    assert index.catalog.all("SELECT * FROM cursors") == []


def test_a_stopped_sync_is_finished_by_the_next(index, sync):
    stop = Event()
    first = sync(Given(A, Checkpoint("after", "A"), lambda run: stop.set(), B, C), stop=stop)
    assert "stopped" in first.error
    seen = []
    second = sync(Given(lambda run: seen.append(run.state.cursor("after")), B, C))
    assert seen == ["A"]
    assert first.embedded + second.embedded == index.chroma.count() == 3


def test_sources_run_side_by_side(index):
    meeting = Barrier(2, timeout=60)
    sources = {name: lambda: Given(lambda run: meeting.wait()) for name in ("one", "two")}
    assert Sync(index=index, sources=sources).run().exit_status == 0


def test_a_source_is_never_synced_twice_at_once(index, sync):
    with FileLock(index.folder / "source-test.lock"):
        assert "Another sync of test is running" in sync(Given(A)).error
    assert held(index) == {}


def test_progress_is_reported_for_reading_and_embedding(index):
    seen = {}
    source = Given(A, B, Progress(2, 2, "pages"))
    Sync(index=index, sources={"test": lambda: source}, progress=seen.__setitem__).run()
    assert seen["test"] == Progress(2, 2, "pages")
    assert seen[EMBEDDING].done == 2


def test_a_problem_stands_until_its_subject_is_read_again(index, crawl):
    crawl(Given(A, Skipped(A.id, "A scan.", count=2), Failed("C1", "Not a member.")))
    crawl(Given(SunbaeError("Down.")))
    assert [p.reason for p in read_problems(index.catalog, "test")] == [
        "Not a member.",
        "Down.",
        "A scan.",
    ]
    crawl(Given(ProblemsCleared("C1")))
    assert (
        read_coverage(index.catalog, "test", "x").skipped,
        read_coverage(index.catalog, "test", "x").failed,
    ) == (2, 0)
    crawl(Given(A))
    assert read_problems(index.catalog, "test") == []


@pytest.mark.parametrize("live_first", [True, False])
def test_live_wins_over_an_export_in_either_order(index, crawl, live_first):
    exported = [replace(d, source="old", last_edited_time=day(9)) for d in (A, B, C)]
    runs = [
        (Given(A, Removed(B.id)), "test"),
        (Given(*exported, ListingComplete(), live=False), "old"),
    ]
    for source, name in runs if live_first else reversed(runs):
        crawl(source, name)
    assert held(index) == {"Apples": "test", "Clocks": "old"}


def test_a_new_export_time_alone_changes_nothing(crawl):
    undated = replace(A, edit_time_known=False)
    crawl(Given(undated, live=False))
    assert crawl(Given(replace(undated, last_edited_time=day(20)), live=False)).unchanged == 1


def test_records_page_in_order_while_they_are_written(crawl):
    seen = []

    def use(run):
        run.state.keep("s", {f"{n:04}": n for n in range(700)})
        for key, value in run.state.records.scan("s", "0010", "0600", reverse=True):
            seen.append(value)
            run.state.keep("s", {key: None})

    assert crawl(Given(use)).error is None
    assert seen == list(range(600, 9, -1))
