import pytest

from index.viewer import Viewer
from ingest.slack.export.source import SlackExportSource
from ingest.slack.live.source import SlackSource
from ingest.slack.settings import SlackExportSettings, SlackSettings
from tests.standins.slack import Slack
from tests.views import view


@pytest.fixture
def slack():
    with Slack() as server:
        yield server


@pytest.fixture
def mina(slack):
    return slack.add_user("Mina Park")


@pytest.fixture
def general(slack):
    return slack.add_channel("general")


@pytest.fixture
def source(slack):
    def build(**settings):
        settings = {"base_url": slack.base_url, "requests_per_minute": 600_000} | settings
        return SlackSource("chat", SlackSettings(**settings), {"SLACK_BOT_TOKEN": slack.token})

    return build


@pytest.fixture
def live(slack, source, crawl):
    """Crawls the stand-in, whose log then holds this crawl's requests alone."""

    def run(full=False, only=None, stop=None, may_fail=False, **settings):
        slack.log.clear()
        report = crawl(source(**settings), "chat", full=full, only=only, stop=stop)
        assert may_fail or not report.failed, (report.error, report.problems)
        return report

    return run


@pytest.fixture
def load(crawl):
    """Reads an export."""

    def run(path, name="old", full=False, only=None, may_fail=False, **settings):
        export = SlackExportSource(name, SlackExportSettings(path=path, **settings), {})
        report = crawl(export, name, full=full, only=only)
        assert may_fail or not report.failed, (report.error, report.problems)
        return report

    return run


@pytest.fixture
def said(index):
    """What each thread and conversation says, oldest first, without speakers and times."""

    def read(viewer=None):
        found = view(index, viewer or Viewer.operator()).documents()
        return [
            [section.text.partition(" UTC): ")[2] for section in document.sections]
            for document in sorted(found, key=lambda document: document.id)
            if document.kind in ("thread", "conversation")
        ]

    return read


@pytest.fixture
def stored(index):
    """Everything in the catalog, as text."""
    tables = ("records", "contents", "problems", "cursors")
    return lambda: str([index.catalog.all(f"SELECT * FROM {table}") for table in tables])
