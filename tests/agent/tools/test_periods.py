"""Questions about a period, and times in the company's zone."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from agent.tools.registry import make_tools
from agent.tools.tool import ToolContext
from index.document import Section
from index.search.view import IndexView
from index.store.index import Index
from index.viewer import Viewer
from ingest.sync.engine import Sync
from tests.documents import JUN, Given, day, page, thread
from tests.views import searcher_of


def messages(channel, *said, **fields):
    """A thread of (time, text) pairs, written as a sync writes them."""
    base = thread(channel, said[0][0], *((JUN, text) for _, text in said), **fields)
    sections = tuple(
        Section(f"**Jun** ({time:%Y-%m-%d %H:%M} UTC): {text}", section.url, JUN, time)
        for section, (time, text) in zip(base.sections, said, strict=True)
    )
    return replace(base, sections=sections, last_edited_time=said[-1][0])


WEEK = [messages("deploy", (day(2) + timedelta(hours=9 * n), f"Release r{n}.")) for n in range(10)]
OLD = messages("help", (day(3), "The kiln is moved."), (day(20, 4), "Thanks"))
EARLY = messages("help", (datetime(2026, 3, 9, 23, 30, tzinfo=UTC), "The ferry is late."))
LONG = messages("logs", *((day(4) + timedelta(minutes=n), f"Line {n}. " * 90) for n in range(12)))
SECRET = messages("leads", (day(4), "The bonus is frozen."), audience="slack:CLEADS")
PAGES = [page(f"Rule {n}", "A rule.", last_edited_time=day(n)) for n in (1, 10, 20)]


@pytest.fixture(scope="module")
def seoul(tmp_path_factory, embedder, analyzer):
    index = Index(tmp_path_factory.mktemp("seoul"), embedder, analyzer=analyzer)
    Sync(index=index, sources={"t": lambda: Given(*WEEK, OLD, EARLY, LONG, SECRET, *PAGES)}).run()
    yield IndexView(searcher_of(index), Viewer(), ZoneInfo("Asia/Seoul"))
    index.close()


@pytest.fixture
def tools(seoul):
    return make_tools(ToolContext(seoul))


def test_a_channels_period_is_listed_whole_and_in_order(tools):
    shown = tools["browse_slack"](channel="#deploy", after="2026-03-02", before="2026-03-09")
    assert [e.hit.id for e in shown.parts] == [document.id for document in WEEK]
    assert "Found 10 messages in #deploy from 2026-03-02 up to 2026-03-08" in shown.render()
    assert "There is more" not in shown.render()


def test_a_long_period_says_that_there_is_more_and_loses_nothing(tools):
    first = tools["browse_slack"](channel="logs")
    pages = [tools["browse_slack"](channel="logs", page=n + 1) for n in range(first.pages)]
    assert "There is more: ask for page 2" in first.render()
    assert "\n\n".join(e.hit.passage for shown in pages for e in shown.parts) == LONG.body


def test_browsing_shows_only_the_periods_messages_that_the_asker_may_read(tools):
    shown = tools["browse_slack"](after="2026-03-03", before="2026-03-05").render()
    assert "kiln" in shown and "Thanks" not in shown and "bonus" not in shown
    assert tools["browse_slack"](after="2027-01-01").status == "empty"


@pytest.mark.parametrize(
    ("after", "before", "is_found"),
    [
        ("2026-03-01", "2026-03-08", True),
        (None, "2026-03-08", True),
        ("2026-04-20", None, True),
        ("2026-03-08", "2026-04-01", False),
    ],
)
def test_a_thread_is_found_by_the_date_of_any_of_its_messages(tools, after, before, is_found):
    found = tools["search_slack"](query="kiln", after=after, before=before).results
    assert (OLD.id in [e.hit.id for e in found]) is is_found


def test_a_message_is_shown_and_filtered_in_the_companys_zone_and_json_stays_utc(tools):
    found = tools["search_slack"](query="ferry", after="2026-03-10", k=1)
    for shown in (found, tools["get_slack_thread_conversations"](permalink=EARLY.url)):
        assert "(2026-03-10 08:30 KST)" in shown.render() and "03-09" not in shown.render()
    stored = found.results[0].hit.to_json()
    assert stored["last_edited_time"] == "2026-03-09T23:30:00Z" and "23:30 UTC" in stored["preview"]


def test_documents_are_listed_and_searched_by_their_last_edit(tools):
    listed = tools["list_changed_documents"](after="2026-03-05")
    assert [e.hit.title for e in listed.parts] == ["Rule 20", "Rule 10"]
    found = tools["search_document"](query="rule", after="2026-03-05", before="2026-03-15")
    assert [e.hit.title for e in found.results] == ["Rule 10"]
