import os
import shutil
import unicodedata

import pytest

from index.reports.coverage import read_coverage
from index.viewer import Viewer
from ingest.folder.source import FolderSource
from tests.views import view

ALL = Viewer.operator()


@pytest.fixture
def read(tmp_path, crawl):
    return lambda **options: crawl(FolderSource("test", tmp_path), **options)


def test_files_become_documents_with_titles_paths_and_links(tmp_path, index, read):
    (tmp_path / "hr").mkdir()
    (tmp_path / "hr" / "leave #1.md").write_text("# Annual leave\n\n15 days.")
    (tmp_path / unicodedata.normalize("NFD", "주차.txt")).write_bytes(
        "지하 3층\r\n".encode("cp949")
    )
    read()
    leave, parking = view(index).documents()
    assert (leave.text, parking.text) == ("hr > Annual leave\n\n15 days.", "주차\n\n지하 3층")
    assert view(index).document((tmp_path / "hr" / "leave #1.md").as_uri()) == leave


def test_edits_and_deletions_are_noticed_even_with_the_old_time(tmp_path, index, read):
    for name in "abc":
        (tmp_path / f"{name}.md").write_text("one")
    read()
    before = (tmp_path / "a.md").stat()
    (tmp_path / "a.md").write_text("two")
    os.utime(tmp_path / "a.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    (tmp_path / "b.md").unlink()
    report = read()
    assert (report.updated, report.deleted, report.unchanged) == (1, 1, 1)
    assert [document.body for document in view(index).documents()] == ["two", "one"]


def test_what_cannot_be_read_is_listed_and_hidden_files_are_not(tmp_path, tmp_path_factory, read):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "secret.md").write_text("outside")
    (tmp_path / "link.md").symlink_to(outside / "secret.md")
    (tmp_path / "linked").symlink_to(outside)
    os.mkfifo(tmp_path / "pipe.txt")
    for name in ("photo.png", "broken.pdf", ".hidden.md"):
        (tmp_path / name).write_bytes(b"x")
    report = read()
    assert (report.added, report.failed) == (0, 0)
    assert {p.title for p in report.problems} == {
        "link.md",
        "linked",
        "pipe.txt",
        "photo.png",
        "broken.pdf",
    }


def test_a_file_that_turns_unreadable_loses_its_old_text(tmp_path, index, read):
    (tmp_path / "a.txt").write_text("old")
    read()
    (tmp_path / "a.txt").write_bytes(bytes(range(32)) * 99)
    assert (read().deleted, read_coverage(index.catalog, "test", "folder").skipped) == (1, 1)
    (tmp_path / "a.txt").write_text("new")
    assert (read().added, read_coverage(index.catalog, "test", "folder").skipped) == (1, 0)


def test_a_missing_folder_deletes_nothing(tmp_path, read):
    (tmp_path / "a.md").write_text("kept")
    read()
    shutil.rmtree(tmp_path)
    report = read()
    assert "does not exist" in report.error
    assert (report.deleted, report.unchanged) == (0, 1)


def test_a_name_that_is_not_utf8_is_indexed(tmp_path, read):
    (tmp_path / os.fsdecode(b"caf\xe9.md")).write_text("coffee")
    assert read().added == 1
