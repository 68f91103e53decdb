import os

import pytest

from index.code_links import linked_lines
from index.reports.coverage import read_coverage
from index.viewer import Viewer
from ingest.git.forge import web_address
from ingest.git.settings import GitSettings
from ingest.git.source import GitSource
from tests.repositories import Repo
from tests.views import view

ALL = Viewer.operator()
PAY = "def charge(card):\n    return card.pay()\n\n\ndef refund(card):\n    return card.undo()\n"


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


def source(repo, **settings):
    place = {} if "url" in settings else {"path": repo.folder}
    return GitSource("test", GitSettings(**place, **settings), os.environ)


def held(index):
    return {document.id.split(":", 2)[2]: document for document in view(index).documents()}


def test_only_committed_content_of_the_branch_is_read(repo, index, crawl):
    repo.commit({"a.py": "A = 1\n"})
    repo.git("checkout", "-qb", "next")
    repo.commit({"b.py": "B = 1\n"})
    (repo.folder / "a.py").write_text("A = 2\n")
    (repo.folder / "c.py").write_text("C = 1\n")
    crawl(source(repo))
    assert {path: d.body for path, d in held(index).items()} == {"a.py": "A = 1", "b.py": "B = 1"}
    assert crawl(source(repo, branch="main")).deleted == 1


def test_a_commit_embeds_only_the_chunks_that_it_changed(repo, sync):
    repo.commit({"pay.py": PAY, "other.py": "def other():\n    pass\n"})
    assert sync(source(repo)).embedded == 3
    repo.commit({"pay.py": "\n\n" + PAY.replace("undo", "reverse")})
    report = sync(source(repo))
    assert (report.updated, report.unchanged, report.embedded) == (1, 1, 1)
    assert sync(source(repo)).unchanged == 2


def test_renames_deletions_and_rewritten_history_end_as_a_fresh_read(repo, index, crawl):
    repo.git("remote", "add", "origin", "git@github.com:acme/app.git")
    repo.commit({"a.py": PAY, "b.py": "B = 1\n", "c.py": "C = 1\n"})
    crawl(source(repo))
    repo.commit({"a.py": None, "src/a.py": PAY, "b.py": None})
    report = crawl(source(repo))
    assert (report.added, report.deleted, report.unchanged) == (1, 2, 1)
    repo.git("checkout", "-q", "--orphan", "anew")
    squashed = repo.commit({}, author="Mina")
    repo.git("branch", "-D", "main")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    crawl(source(repo))
    assert {(d.revision.commit, d.authors[0].name) for d in held(index).values()} == {
        (squashed, "Mina")
    }
    assert crawl(source(repo), full=True).unchanged == 2


def test_a_file_links_to_the_commit_that_holds_its_lines_even_after_a_merge(repo, index, crawl):
    repo.commit({"pay.py": PAY})
    repo.git("checkout", "-qb", "side")
    side = repo.commit({"pay.py": PAY.replace("pay()", "bill()"), "side.py": "S = 1\n"})
    repo.git("checkout", "-q", "main")
    repo.commit({"pay.py": PAY.replace("undo", "reverse")})
    repo.git("merge", "-q", "--no-edit", "side")
    crawl(source(repo))
    commits = {path: document.revision.commit for path, document in held(index).items()}
    assert commits == {"pay.py": repo.git("rev-parse", "HEAD"), "side.py": side}


AZURE = (
    "https://dev.azure.com/acme/retail/_git/shop?path=/{path}&version=GC{commit}"
    "&line=5&lineEnd=6&lineStartColumn=1&lineEndColumn=1000"
)
DATA_CENTER = "https://git.acme.io/projects/RET/repos/shop"
DATA_CENTER_LINES = DATA_CENTER + "/browse/{path}?at={commit}#5-6"


@pytest.mark.parametrize(
    ("remote", "settings", "link"),
    [
        (
            "https://me:hunter2@github.com/acme/app.git",
            {},
            "https://github.com/acme/app/blob/{}#L5-L6",
        ),
        ("git@gitlab.acme.io:a/b/app.git", {}, "https://gitlab.acme.io/a/b/app/-/blob/{}#L5-6"),
        (
            "ssh://git@git.acme.io:2222/a/app",
            {"forge": "gitlab"},
            "https://git.acme.io/a/app/-/blob/{}#L5-6",
        ),
        (
            "work:app",
            {"web_url": "https://code.acme.io/a/app/"},
            "https://code.acme.io/a/app/blob/{}#L5-L6",
        ),
        (
            "git@bitbucket.org:acme/shop.git",
            {},
            "https://bitbucket.org/acme/shop/src/{}#pay%231.py-5:6",
        ),
        ("https://acme@dev.azure.com/acme/retail/_git/shop", {}, AZURE),
        ("git@ssh.dev.azure.com:v3/acme/retail/shop", {}, AZURE),
        ("work:shop", {"forge": "bitbucket", "web_url": DATA_CENTER}, DATA_CENTER_LINES),
        ("https://git.acme.io/scm/ret/shop.git", {"forge": "bitbucket"}, DATA_CENTER_LINES),
        ("ssh://git@git.acme.io:7999/ret/shop.git", {"forge": "bitbucket"}, DATA_CENTER_LINES),
    ],
)
def test_links_go_to_the_lines_at_the_commit(repo, index, crawl, remote, settings, link):
    repo.git("remote", "add", "origin", remote)
    commit = repo.commit({"결제 api/pay#1.py": PAY})
    crawl(source(repo, **settings))
    (document,) = held(index).values()
    path = "%EA%B2%B0%EC%A0%9C%20api/pay%231.py"
    assert document.sections[1].url == link.format(f"{commit}/{path}", commit=commit, path=path)
    assert (linked_lines(document.sections[1].url), linked_lines(document.url)) == (
        range(5, 7),
        range(0),
    )
    assert view(index).document(document.sections[1].url.replace(commit, "main")) == document
    assert b"hunter2" not in b"".join(f.read_bytes() for f in index.folder.glob("catalog.sqlite*"))


@pytest.mark.parametrize(
    "remote",
    [
        "https://tok3n@h.io/a/b",
        "https://u:p/a@ss@h.io/a/b.git",
        "https://h.io/a/b.git?private_token=x",
    ],
)
def test_no_form_of_credential_reaches_a_link(remote):
    assert web_address(remote) == "https://h.io/a/b"


def test_what_is_not_worth_reading_is_skipped_and_counted(repo, index, crawl):
    (repo.folder / "link.py").symlink_to("/etc/hostname")
    left_out = {
        "logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        "node_modules/a/x.js": "x",
        "node_modules/b/y.js": "y",
        "api_pb2.py": "x = 1",
        "client.go": "// Code generated by oapi. DO NOT EDIT.\npackage a\n",
        "bundle.js": "var a=1;" * 900,
        "schema/types.ts": "type A = 1",
        "package-lock.json": "{}",
        "uv.lock": "",
        "big.sql": "select 1;\n" * 120_000,
        "app/.env.production": "PASSWORD=hunter2",
        "config/secrets.yaml": "password: hunter2",
        "deploy.pem": "hunter2",
        "tests/test_a.py": "x = 1",
    }
    kept = {
        ".gitattributes": "schema/** linguist-generated\n",
        "secrets.py": "",
        "block.py": "x = 1",
    }
    repo.commit(left_out | kept)
    report = crawl(source(repo, exclude=["tests/"]))
    assert (held(index).keys(), report.skipped, report.failed) == (
        kept.keys(),
        len(left_out) + 1,
        0,
    )
    repo.commit({"logo.png": None, "block.py": "x = 2"})
    crawl(source(repo, exclude=["tests/"]))
    assert read_coverage(index.catalog, "test", "git").skipped == len(left_out)
    crawl(source(repo, include=["b*.py"]))
    assert list(held(index)) == ["block.py"]


def test_a_key_in_code_is_masked_and_the_lines_keep_their_numbers(repo, index, crawl):
    key = "-----BEGIN RSA PRIVATE KEY-----\n" + "MIIEowIBAAKCAQEA0Z3VS5JJcds3xfn\n" * 70
    repo.commit({"k.py": f'KEY = """{key}-----END RSA PRIVATE KEY-----"""\r\n\r\n' + PAY})
    assert crawl(source(repo)).masked == 1
    document = held(index)["k.py"]
    assert "MIIE" not in document.text and document.sections[-1].line == 78


def test_nothing_of_the_repository_is_run(repo, tmp_path, crawl):
    repo.commit({"a.py": PAY, ".gitattributes": "* diff=x filter=x\n"})
    signed = repo.git("cat-file", "commit", "HEAD").replace(
        "\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n", 1
    )
    (tmp_path / "signed").write_text(signed + "\n")
    repo.git("update-ref", "HEAD", repo.git("hash-object", "-wt", "commit", tmp_path / "signed"))
    trap = tmp_path / "trap"
    trap.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    trap.chmod(0o755)
    keys = "core.fsmonitor core.pager diff.external diff.x.textconv filter.x.smudge gpg.program"
    for key in (*keys.split(), "uploadpack.packObjectsHook"):
        repo.git("config", key, str(trap))
    repo.git("config", "log.showSignature", "true")
    assert crawl(source(repo)).added == 2
    assert crawl(source(repo, url=repo.folder.as_uri()), full=True).error is None
    assert not (tmp_path / "ran").exists()


def test_a_remote_is_fetched_and_follows_a_forced_push(repo, index, crawl):
    repo.commit({"a.py": "A = 1\n"})
    remote = source(repo, url=repo.folder.as_uri(), branch="main")
    assert crawl(remote).added == 1
    repo.commit({"a.py": "A = 2\n"}, "--amend")
    crawl(remote)
    assert held(index)["a.py"].body == "A = 2"
    repo.folder.rename(repo.folder.with_name("gone"))
    report = crawl(remote)
    assert "check its url" in report.error and report.unchanged == 1


def test_a_wrong_place_or_branch_says_so(repo, tmp_path, crawl):
    assert "has no commit" in crawl(source(repo)).error
    repo.commit({"src/a.py": PAY})
    assert "no branch dev" in crawl(source(repo, branch="dev")).error
    inner = GitSource("test", GitSettings(path=repo.folder / "src"), os.environ)
    assert "not the top of a git repository" in crawl(inner).error
    for wrong in (
        {"url": "ext::sh -c x"},
        {"url": "--upload-pack=x"},
        {"path": ".", "branch": "-x"},
    ):
        with pytest.raises(ValueError, match=r"its (url|branch)"):
            GitSettings(**wrong)
