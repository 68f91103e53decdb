import httpx
import pytest

from index.viewer import Viewer
from ingest.files import MAX_FILE_BYTES
from ingest.slack.api.download import may_see_token
from tests.standins.server import Loopback, Response
from tests.standins.slack_workspace import DAY
from tests.views import view


class Elsewhere(Loopback):
    def __init__(self):
        self.tokens = []

    def respond(self, request):
        self.tokens.append(request.headers.get("Authorization"))
        return Response(b"from elsewhere", headers={"Content-Type": "text/plain"})


@pytest.fixture
def files(index):
    def read(viewer=None):
        found = view(index, viewer or Viewer.operator()).documents()
        return {document.title: document.body for document in found if document.kind == "file"}

    return read


def test_files_snippets_and_canvases_are_read_once(slack, general, mina, live, files, index):
    notes = slack.add_file("notes.md", "Wifi is on the wall.")
    snippet = slack.add_file("Untitled", "make deploy", mode="snippet")
    page = slack.add_file("page.html", "<html><body><p>Log in first.</p></body></html>")
    slack.add_canvas("Onboarding", "Ask Mina.", channels=[general])
    thread = slack.post(general, mina, "", files=[notes, page])
    slack.reply(general, thread, mina, "again", files=[notes, snippet])
    live()
    assert files() == {
        "notes.md": "Wifi is on the wall.",
        "Untitled": "make deploy",
        "page.html": "Log in first.",
        "Onboarding": "Ask Mina.",
    }
    document = view(index, Viewer()).document(f"slack:{general}:{notes}")
    assert (document.path, document.parent) == (("#general",), f"slack:{general}")
    assert len(slack.calls("download")) == 3
    live()
    assert slack.calls("download") == slack.calls("canvases.getContent") == []


def test_edited_and_deleted_files_are_noticed(slack, general, mina, live, files, stored):
    slack.post(general, mina, "first")
    ids = [slack.add_file(f"{name}.txt", f"{name} words") for name in ("a", "b", "c", "d")]
    stamps = [slack.post(general, mina, "here", files=[id]) for id in ids]
    canvas = slack.add_canvas("Plan", "one", channels=[general])
    live()
    slack.write_file(ids[0], "new words")
    slack.write_file(canvas, "two")
    slack.delete_file(ids[1])
    slack.delete(general, stamps[2])
    slack.delete_file(ids[3], "hidden_by_limit")
    live()
    assert files() == {"a.txt": "new words", "d.txt": "d words", "Plan": "two"}
    assert "b words" not in stored()


def test_file_behind_the_horizon_stays(slack, general, mina, live, files):
    slack.post(general, mina, "here", files=[slack.add_file("a.txt", "words")])
    live()
    slack.horizon = slack.now + DAY
    live(full=True)
    assert files() == {"a.txt": "words"}


def test_file_of_a_private_channel_has_its_audience(slack, mina, live, files):
    leads = slack.add_channel("leads", private=True, members=[mina])
    slack.add_canvas("Pay", "bands", channels=[leads])
    slack.add_canvas("Diary", "mine")
    assert live(private_channels=["leads"]).skipped == 1
    assert (files(Viewer()), files(Viewer(mina))) == ({}, {"Pay": "bands"})


@pytest.mark.parametrize("name", ["notes.txt", "page.html"])
def test_login_page_is_not_indexed(slack, general, mina, live, files, name):
    slack.post(general, mina, "here", files=[slack.add_file(name, "words")])
    slack.scopes.remove("files:read")
    (failure,) = (p for p in live(may_fail=True).problems if p.outcome == "failed")
    assert (files(), "files:read" in failure.reason) == ({}, True)
    slack.scopes.add("files:read")
    live()
    assert files() == {name: "words"}


@pytest.mark.parametrize("mode", ["tombstone", "hidden_by_limit"])
def test_file_with_only_id_and_mode_is_skipped(slack, general, mina, live, said, mode):
    id = slack.add_file("a.txt", "words")
    slack.post(general, mina, "here", files=[id])
    slack.delete_file(id, mode)
    assert live().skipped == 1
    assert said() == [["here\nFile: (not available)"]]


def test_unreadable_files_are_reported_without_needless_downloads(slack, general, mina, live):
    ids = [
        *(slack.add_file(f"{n}.png", b"x") for n in range(2)),
        slack.add_file("big.pdf", b"x", size=MAX_FILE_BYTES + 1),
        slack.add_file("sheet.csv", b"x", is_external=True),
        slack.add_file("broken.pdf", b"not a PDF"),
    ]
    slack.post(general, mina, "here", files=ids)
    assert live().skipped == 5
    assert slack.calls("download") == [{"file": ids[-1]}]
    assert (live().skipped, slack.calls("download")) == (5, [])


def test_failed_download_and_missing_canvas_keep_what_is_indexed(slack, general, mina, live, files):
    ids = [slack.add_file("a.txt", "words"), slack.add_canvas("Plan", "one")]
    slack.post(general, mina, "here", files=ids)
    live()
    slack.fail("download", 404)
    slack.fail("canvases.getContent", "canvas_not_found")
    report = live(full=True, may_fail=True)
    assert sorted((p.title, p.outcome) for p in report.problems if p.url) == [
        ("Plan", "skipped"),
        ("a.txt", "failed"),
    ]
    assert files() == {"a.txt": "words", "Plan": "one"}


def test_token_goes_to_no_other_host(slack, general, mina, live, files):
    with Elsewhere() as other:
        moved = slack.add_file("moved.txt", "words")
        foreign = slack.add_file("foreign.txt", "words", url_private_download=f"{other.url}/f")
        slack.fail("download", Response(b"", 302, {"Location": f"{other.url}/moved"}))
        slack.post(general, mina, "here", files=[moved, foreign])
        assert live().skipped == 1
    assert (other.tokens, files()) == ([None], {"moved.txt": "from elsewhere"})


@pytest.mark.parametrize(
    ("url", "trusted"),
    [
        ("https://files.slack.com/a", True),
        ("http://127.0.0.1:9002/a", True),
        ("http://127.0.0.1:9003/a", False),
        ("http://files.slack.com/a", False),
        ("https://notslack.com/a", False),
        ("https://slack.com.files.example/a", False),
        ("https://slack.com@files.example/a", False),
    ],
)
def test_which_addresses_count_as_slack(url, trusted):
    assert may_see_token(httpx.URL(url), httpx.URL("http://127.0.0.1:9002/api/")) == trusted
