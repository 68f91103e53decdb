"""OCR in a sync, with the real engine, for every kind of source that has files."""

import os
import shutil
from functools import partial
from types import SimpleNamespace

import pytest
from PIL import Image, ImageDraw, ImageFont

from index.store.runs import read_problems, read_waiting_scans
from ingest.files import UnreadableFile
from ingest.files.formats import read_picture
from ingest.files.ocr.languages import NOT_INSTALLED, find_languages
from ingest.files.reader import load_ocr
from ingest.files.worker import Worker
from ingest.folder.kind import FolderSettings
from ingest.notion.settings import NotionExportSettings, NotionSettings
from ingest.slack.settings import SlackSettings
from ingest.sync.engine import Sync
from ingest.sync.kinds import open_source
from ingest.sync.ocr_budget import OcrBudget
from tests.ingest.files.make import FONT, as_png, draw_text, make_pdf, scanned, write
from tests.standins.notion import Notion
from tests.standins.notion_workspace import block
from tests.standins.slack import Slack
from tests.views import view

LANGUAGES = find_languages(os.environ)
pytestmark = pytest.mark.skipif(not LANGUAGES, reason=NOT_INSTALLED)
CARD = "법인카드 한도는 한 달에 700,000원입니다."


@pytest.fixture
def ocr_runs(monkeypatch):
    """The names of the files whose pictures went to OCR, once for each picture."""
    names, run = [], Worker.run

    def counting(worker, seconds, function, *arguments):
        names.extend(arguments[:1] if function is read_picture else ())
        return run(worker, seconds, function, *arguments)

    monkeypatch.setattr(Worker, "run", counting)
    return names


@pytest.fixture
def place(request, tmp_path, index):
    """A source of the kind given, a folder by default, with `add(name, data)` and `sync`."""
    kind = getattr(request, "param", "folder")
    with Notion() as notion, Slack() as slack:
        page, channel = notion.add_page("Rules", "See below."), slack.add_channel("general")
        folder = tmp_path / "Rules" if kind == "export" else tmp_path
        folder.mkdir(exist_ok=True)
        if kind == "export":
            (tmp_path / f"Rules {'a' * 32}.md").write_text("# Rules")

        def add(name, data):
            (folder / name).write_bytes(data)
            slack.post(channel, "U1", "See below.", files=[slack.add_file(name, data)])
            type = "image" if name.endswith(".png") else "file"
            notion.append(page, block(type, **notion.hosted(name, data)))
            notion.advance(days=1)

        fast = {"requests_per_minute": 600_000}
        settings = {
            "folder": FolderSettings(path=tmp_path),
            "export": NotionExportSettings(path=tmp_path),
            "notion": NotionSettings(base_url=notion.url, **fast),
            "slack": SlackSettings(base_url=slack.base_url, **fast),
        }[kind]
        environ = {"NOTION_TOKEN": notion.token, "SLACK_BOT_TOKEN": slack.token}

        def sync(pictures=9, load=lambda: LANGUAGES, **options):
            sources = {"test": partial(open_source, "test", settings, environ)}
            ocr = OcrBudget(pictures, load)
            return Sync(index=index, sources=sources, ocr=ocr, **options).run().sources[0]

        yield SimpleNamespace(add=add, sync=sync)


def files(index):
    return {d.title.split(".")[0]: d.body for d in view(index).documents() if d.kind == "file"}


def waiting(index):
    problems = read_problems(index.catalog, "test")
    return sorted(problem.title for problem in problems if "wait for OCR" in problem.reason)


@pytest.mark.parametrize("place", ["folder", "export", "notion", "slack"], indirect=True)
def test_scans_wait_and_are_then_read_once_within_the_budget(place, index, ocr_runs):
    place.add("lease.pdf", make_pdf([write, scanned(CARD), scanned("The deposit is 18,500 won.")]))
    shot = as_png(draw_text("Connection failed with error 4719."))
    place.add("shot.png", shot)
    place.add("copy.png", shot)
    assert place.sync(pictures=0).failed == 0
    assert (list(files(index)), waiting(index)) == (
        ["lease"],
        ["copy.png", "lease.pdf", "shot.png"],
    )
    place.sync(pictures=2)
    assert len(ocr_runs) == 2 and waiting(index)
    report = place.sync()
    assert (len(ocr_runs), waiting(index), report.skipped, report.failed) == (3, [], 0, 0)
    found = files(index)
    assert found["lease"].endswith(
        f"# Page 2 (OCR)\n\n{CARD}\n\n# Page 3 (OCR)\n\nThe deposit is 18,500 won."
    )
    assert found["shot"] == found["copy"] == "# Picture (OCR)\n\nConnection failed with error 4719."
    again = place.sync(full=True)
    assert (len(ocr_runs), again.updated, again.deleted, files(index)) == (3, 0, 0, found)


def test_ocr_starts_when_text_is_searchable_and_its_text_is_too(place, index):
    place.add("leave.md", b"Everyone gets 15 days.")
    place.add("card.png", as_png(draw_text(CARD)))
    queued = []

    def load():
        queued.append((len(files(index)), index.catalog.one("SELECT count(*) FROM outbox")[0]))
        return LANGUAGES

    report = place.sync(load=load)
    assert (queued, report.added, report.embedded, report.skipped) == ([(1, 0)], 2, 2, 0)


def test_a_renamed_scan_is_not_read_again_and_a_changed_one_leaves_nothing(
    place, tmp_path, index, ocr_runs
):
    place.add("a.png", as_png(draw_text(CARD)))
    place.add("photo.png", as_png(Image.new("L", (500, 500), 90)))
    assert [p.title for p in place.sync().problems if "holds no text" in p.reason] == ["photo.png"]
    shutil.move(tmp_path / "a.png", tmp_path / "b.png")
    place.sync(full=True)
    assert (sorted(ocr_runs), list(files(index))) == (["a.png", "photo.png"], ["b"])
    place.add("b.png", as_png(draw_text("Another picture")))
    place.sync(pictures=0)
    assert (files(index), waiting(index)) == ({}, ["b.png"])
    assert "법인카드" not in str(index.catalog.all("SELECT * FROM ocr_texts"))


def test_without_its_model_ocr_waits_and_says_how_to_install_it(place, tmp_path, index, caplog):
    place.add("a.png", as_png(draw_text(CARD)))
    models = tmp_path / ".models"
    models.mkdir()
    load = partial(load_ocr, {"TESSDATA_PREFIX": str(models)})
    for fault in ("is missing", "is damaged"):
        assert place.sync(load=load).failed == 0
        assert f"{fault}; run `apt install" in caplog.text
        (models / "Hangul.traineddata").write_bytes(b"half a download")
    assert len(read_waiting_scans(index.catalog, "test")) == 1


def test_a_picture_that_ocr_fails_on_is_listed_and_the_rest_is_indexed(place, index, monkeypatch):
    place.add("a.pdf", make_pdf([scanned("The first page"), scanned(CARD)]))
    run = Worker.run

    def failing(worker, seconds, function, *arguments):
        if function is read_picture and arguments[2].endswith(":0"):
            raise UnreadableFile("The file's reader crashed.")
        return run(worker, seconds, function, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Worker, "run", failing)
        (problem,) = place.sync().problems
    assert problem.reason.startswith("OCR could not read page 1;") and CARD in files(index)["a"]
    assert place.sync(full=True).problems == () and "The first page" in files(index)["a"]


def test_the_budget_is_shared_and_what_one_source_leaves_goes_to_the_next():
    shares = {}
    waiting = {"large": list("abcd"), "none": [], "small": ["a"]}
    for name, task in OcrBudget(10, lambda: LANGUAGES).share(waiting):
        shares[name] = task.pictures
        task.pictures -= 1
    assert shares == {"small": 5, "large": 9}


def test_a_tilted_sideways_scan_of_a_table_keeps_its_cells():
    rows = [["직급", "숙박비", "식비"], ["팀장", "110,000", "36,000"], ["사원", "", "28,000"]]
    image = draw_text("국내 출장비 기준은 다음과 같습니다.", size=(1000, 400))
    pen = ImageDraw.Draw(image)
    for r, row in enumerate(rows):
        for c, text in enumerate(row):
            x, y = 30 + 250 * c, 100 + 70 * r
            pen.rectangle((x, y, x + 250, y + 70), outline=0)
            pen.text((x + 15, y + 20), text, 0, ImageFont.truetype(FONT, 28))
    turned = image.rotate(91, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    found = read_picture("a.png", as_png(turned), "0", LANGUAGES)
    assert found.endswith("| 팀장 | 110,000 | 36,000 |\n| 사원 |  | 28,000 |")
