"""Files as a user adds them: those that are easy to misread, their names, and forgetting."""

import os
import shutil

import pytest

from ingest.files.ocr.languages import NOT_INSTALLED, find_languages
from tests.expected_files import find_faults, read_cases
from tests.ingest.files.make import as_png, draw_text

needs_ocr = pytest.mark.skipif(not find_languages(os.environ), reason=NOT_INSTALLED)


@needs_ocr
def test_every_file_that_is_easy_to_misread_reads_right(cli, shared):
    assert cli("add", shared / "files").status == 0
    texts = {d["id"].rpartition(":")[2]: f"{d['title']}\n{d['text']}" for d in cli("dump").lines}
    cases = read_cases(shared / "files")
    faults = {case["file"]: find_faults(case, texts[case["file"]]) for case in cases}
    assert len(faults) == 24 and {file: found for file, found in faults.items() if found} == {}


def test_a_file_is_found_by_its_name_whatever_its_heading_says(cli, notes):
    files = {
        "vendor_scorecard_2026.md": "# Yearly review\n\nNorthpine 4.5, Bellmarsh 3.9.",
        "협력사평가표_2026.md": "# 연간 검토\n\n누리인쇄 4.5점, 다온물류 3.9점.",
        **{f"en{n}.md": f"# Vendor rule {n}\n\nScore each vendor in 2026." for n in range(4)},
        **{f"ko{n}.md": f"# 협력사 규정 {n}\n\n2026년에는 협력사를 평가한다." for n in range(4)},
    }
    for name, text in files.items():
        (notes / name).write_text(text)
    cli("add", notes)
    for name, title, words in (
        ("vendor_scorecard_2026", "Yearly review", "vendor scorecard"),
        ("협력사평가표_2026", "연간 검토", "협력사 평가표"),
    ):
        for query in (f"{name}.md", name, words):
            assert cli("search", query, "--json").json["hits"][0]["title"] == title, query


@needs_ocr
def test_what_ocr_reads_is_masked_and_can_be_forgotten(cli, notes, home):
    (home / "sunbae.toml").write_text('[masking]\npatterns = ["\\\\d{6}"]\n')
    (notes / "door.png").write_bytes(as_png(draw_text("The marmalade room has code 482913.")))
    cli("add", notes)

    def stored(word):
        return any(word in file.read_bytes() for file in home.rglob("*") if file.is_file())

    assert stored(b"marmalade") and not stored(b"482913")
    assert cli("forget", (notes / "door.png").as_uri()).status == 0
    assert cli("sync", "--full").status == 0
    assert not stored(b"marmalade")
    assert "OCR" not in cli("inspect").out


def test_doctor_and_inspect_say_what_waits_for_ocr(cli, notes, tmp_path, monkeypatch):
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    (notes / "door.png").write_bytes(as_png(draw_text("Words")))
    assert cli("add", notes).status == 0
    assert "wait for OCR" in (shown := cli("inspect").out) and "door.png" in shown
    assert "tesseract-ocr-script-hang" in cli("doctor").out


def test_a_zipped_export_whose_names_have_no_ids_is_added(cli, tmp_path):
    (tmp_path / "wiki" / "Home").mkdir(parents=True)
    for name in ("Home", "Home/Bicycles"):
        (tmp_path / "wiki" / f"{name}.md").write_text("Park in B2.")
    added = cli("add", shutil.make_archive(tmp_path / "wiki", "zip", tmp_path / "wiki"), "--json")
    assert [(s["name"], s["added"]) for s in added.json["sources"]] == [("notion-export", 2)]
