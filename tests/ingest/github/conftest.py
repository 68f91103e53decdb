import pytest

from index.viewer import Viewer
from ingest.github.settings import GitHubSettings
from ingest.github.source import GitHubSource
from tests.standins.github import GitHub
from tests.views import view


@pytest.fixture
def github():
    with GitHub() as server:
        yield server


@pytest.fixture
def shop(github):
    return github.repository("acme/shop")


@pytest.fixture
def source(github):
    def build(name="talk", token=github.token, **settings):
        own = {"base_url": github.base_url, "requests_per_minute": 6e6}
        own |= {"repositories": ["acme/shop"]} | settings
        return GitHubSource(name, GitHubSettings(**own), {"GITHUB_TOKEN": token})

    return build


@pytest.fixture
def live(github, source, crawl):
    """Crawls the stand-in, whose log then holds this crawl's requests alone."""

    def run(name="talk", full=False, only=None, stop=None, may_fail=False, **settings):
        github.log.clear()
        report = crawl(source(name, **settings), name, full=full, only=only, stop=stop)
        assert may_fail or not report.failed, (report.error, report.problems)
        return report

    return run


@pytest.fixture
def rows(index):
    """The pull requests and issues that a viewer may read, by their titles without the number."""

    def read(viewer=None):
        found = view(index, viewer or Viewer.operator()).documents()
        return {d.title.rpartition(" (#")[0]: d for d in found if d.kind == "row"}

    return read
