"""What must hold for both live sources alike."""

import re

import pytest

from index.viewer import Viewer
from ingest.masking import SecretMasker
from ingest.notion.settings import NotionSettings
from ingest.slack.settings import SlackSettings
from ingest.sync.engine import Sync
from ingest.sync.kinds import open_source
from tests.standins.notion import Notion
from tests.standins.slack import Slack
from tests.views import view


@pytest.fixture(params=["notion", "slack"])
def service(request):
    """A function that posts a text and a file, and one that opens the source."""
    with Notion() as notion, Slack() as slack:
        if request.param == "notion":
            settings = NotionSettings(base_url=notion.url, requests_per_minute=60_000)

            def post(text, name, data):
                notion.attach(
                    notion.add_page("Child", text, parent=notion.add_page("Top")), name, data
                )
                notion.advance(days=1)
        else:
            settings = SlackSettings(base_url=slack.base_url, requests_per_minute=60_000)

            def post(text, name, data):
                files = [slack.add_file(name, data)]
                slack.post(slack.add_channel("general"), slack.add_user("Ann"), text, files=files)

        environ = {"NOTION_TOKEN": notion.token, "SLACK_BOT_TOKEN": slack.token}
        yield post, lambda: open_source("test", settings, environ)


def test_a_companys_pattern_masks_text_but_not_ids_or_links(service, index):
    post, source = service
    post("The door code is 482913.", "note.txt", b"Spare code 771204.")
    sync = Sync(
        index=index, sources={"test": source}, masker=lambda: SecretMasker([re.compile(r"\d{6}")])
    )
    first, second = (sync.read("test")[1] for _ in range(2))
    assert (first.failed, second.failed, second.added, second.updated, second.deleted) == (0,) * 5
    documents = list(view(index, Viewer()).documents())
    assert sum(document.body.count("code") for document in documents) == 2
    assert not any("masked" in f"{d.id} {d.url} {d.parent}" for d in documents)
    stored = str([*documents, *index.catalog.all("SELECT value FROM records")])
    assert "482913" not in stored and "771204" not in stored
