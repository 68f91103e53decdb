import os

import pytest

from ingest.git.settings import GitSettings
from ingest.git.source import GitSource
from tests.repositories import Repo
from tests.views import view

LINES = {name: f"{name} = '{name * 30}'" for name in "abcdefgh"}


def text(*names):
    return "".join(f"{LINES.get(name, name)}\n" for name in names)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def history(repo, index, crawl):
    """Syncs, and returns the messages of the commits of a file, or of some of its lines."""

    def read(path, *lines, folder=repo.folder):
        report = crawl(GitSource("test", GitSettings(path=folder), os.environ))
        assert not report.error
        changes = view(index).document(f"file:test:{path}").revision.history
        return [c.message for c in changes if not lines or c.shaped(lines[0], lines[-1])]

    return read


def test_lines_are_followed_through_edits_insertions_and_a_rename(repo, history):
    repo.commit({"old.py": text(*"abcdef")}, message="Add")
    repo.commit({"old.py": text("a", "b = 2", *"cdef")}, message="Edit b")
    assert history("old.py") == ["Edit b", "Add"]
    repo.commit({"old.py": text("g", "h", "a", "b = 2", *"cdef")}, message="Insert")
    repo.commit({"old.py": None, "new.py": text("g", "h", "a", "b = 3", *"cdef")}, message="Move")
    repo.commit({"new.py": text("g", "h", "a", "b = 3", *"cdf")}, message="Drop e")
    repo.commit({"new.py": text("g", "h", f"  {LINES['a']}", "b = 3", *"cdf")}, message="Indent")
    assert history("new.py") == ["Indent", "Drop e", "Move", "Insert", "Edit b", "Add"]
    assert history("new.py", 1, 2) == ["Insert"]
    assert history("new.py", 3) == history("new.py", 5, 6) == history("new.py", 7) == ["Add"]
    assert history("new.py", 4) == ["Move", "Edit b", "Add"]
    assert history("new.py", 6, 7) == ["Drop e", "Add"]


def test_each_side_of_a_merge_counts_for_its_own_lines(repo, history):
    repo.commit({"x.py": text(*"abcdef")}, message="Add")
    repo.git("checkout", "-qb", "side")
    repo.commit({"x.py": text("g", "a = 1", *"bcdef")}, message="Side")
    repo.git("checkout", "-q", "main")
    repo.commit({"x.py": None, "y.py": text(*"abcde", "f = 1")}, message="Main")
    repo.git("merge", "-q", "--no-commit", "side")
    repo.commit({"y.py": text("g", "a = 1", *"bc", "h", *"de", "f = 1")}, message="Merge")
    found = [history("y.py", line) for line in (2, 3, 5, 8)]
    assert found == [["Side", "Add"], ["Add"], ["Merge"], ["Main", "Add"]]


def test_a_change_that_was_undone_between_two_syncs_is_known(repo, history):
    repo.commit({"x.py": text(*"ab")}, message="Add")
    history("x.py")
    repo.commit({"x.py": text(*"ac")}, message="Try")
    repo.commit({"x.py": text(*"ab")}, message="Revert")
    assert history("x.py", 2) == ["Revert", "Try", "Add"]


def test_a_long_history_is_cut_and_a_message_is_masked(repo, history, index, monkeypatch):
    for module in ("history", "source"):
        monkeypatch.setattr(f"ingest.git.{module}.MAX_CHANGES", 2)
    for number in range(4):
        repo.commit({"x.py": f"x = {number}\n"}, message=f"{number}: AKIAIOSFODNN7EXAMPLF")
    assert history("x.py", 1) == ["3: [masked]", "2: [masked]"]
    assert view(index).document("file:test:x.py").revision.is_history_cut


def test_a_clone_without_old_contents_gives_each_commit_for_all_lines(repo, history, tmp_path):
    repo.commit({"x.py": text(*"ab"), "old.py": text(*"cde")}, message="Add")
    repo.commit({"x.py": text(*"ac"), "old.py": None, "new.py": text(*"cdf")}, message="Edit")
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.folder.as_uri(), tmp_path / "partial")
    assert history("x.py", 1, folder=tmp_path / "partial") == ["Edit", "Add"]


def test_a_home_from_before_histories_gets_them_without_embedding(repo, history, index, sync):
    repo.commit({"x.py": text(*"ab")}, message="Add")
    source = GitSource("test", GitSettings(path=repo.folder), os.environ)
    sync(source)
    with index.catalog.transaction() as db:
        db.execute("UPDATE cursors SET value = json_remove(value, '$.version', '$[3]')")
        db.execute("UPDATE contents SET json = json_remove(json, '$.revision.history')")
        db.execute("UPDATE documents SET fingerprint = 'older'")
    report = sync(source)
    assert (report.updated, report.embedded, history("x.py")) == (1, 0, ["Add"])
