import pytest

from index.links import notion_id
from ingest.notion.live.source import NotionSource
from ingest.notion.settings import NotionSettings
from tests.standins.notion import Notion
from tests.views import view


@pytest.fixture
def notion():
    with Notion() as server:
        yield server


@pytest.fixture
def source(notion):
    """Builds a source with no rolling re-read, which would hide what a sync fails to notice."""

    def build(**settings):
        defaults = {"base_url": notion.url, "requests_per_minute": 600_000, "reread_requests": 0}
        environ = {"NOTION_TOKEN": notion.token}
        return NotionSource("test", NotionSettings(**defaults | settings), environ)

    return build


@pytest.fixture
def night(notion, source, crawl):
    """Syncs a day later. The stand-in's log then holds this sync's requests only."""

    def run(full=False, only=None, may_fail=False, **settings):
        notion.advance(days=1)
        notion.log.clear()
        report = crawl(source(**settings), full=full, only=only and notion_id(only))
        assert may_fail or report.error is None, report.error
        return report

    return run


@pytest.fixture
def age(notion):
    """Takes the pages made so far out of the latest minute, which every sync reads again."""

    def run():
        notion.advance(hours=1)
        notion.add_page("Latest")

    return run


@pytest.fixture
def indexed(index):
    """The document of a Notion id, or None."""
    return lambda id: view(index).document(notion_id(id))


@pytest.fixture
def titles(index):
    return lambda: sorted(document.title for document in view(index).documents())


@pytest.fixture
def catalog_text(index):
    """Everything that the catalog's tables hold."""

    def read():
        sql = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'"
        tables = index.catalog.all(sql)
        return repr(
            [
                [tuple(row) for row in index.catalog.all(f"SELECT * FROM {name}")]
                for (name,) in tables
            ]
        )

    return read
