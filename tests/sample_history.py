"""The sample company's code as a git repository, with its pull requests on the GitHub stand-in."""

import shutil
import tomllib
from datetime import UTC, datetime, time
from pathlib import Path

from tests.repositories import Repo
from tests.standins.github import WEB

SAMPLE = Path(__file__).parents[1] / "data" / "sample"


def build_sample(github, folder):
    """Fills the stand-in and makes the repository in `folder`. Returns the repository's name."""
    sample = tomllib.loads((SAMPLE / "github" / "hanbit.toml").read_text())
    github.names |= sample["names"]
    site, repo = github.repository(sample["repository"]), Repo(folder)
    repo.git("remote", "add", "origin", f"{WEB}/{site.name}.git")
    shutil.copytree(SAMPLE / "code", folder, dirs_exist_ok=True)
    for commit in reversed([c for item in sample["items"] for c in item.get("commits", ())]):
        repo.write(_edited(repo, commit["path"], commit["new"], commit["old"]))
    repo.commit(
        {}, "--date=2026-01-05T00:00:00Z", author="Dana Ruiz", message="Import the services"
    )
    for written in sample["items"]:
        github.now = datetime.combine(written["day"], time(1), UTC)
        item = _write_discussion(site, written)
        if "merge" in written:
            _merge(site, repo, item, written)
    return site.name


def _edited(repo, path, old, new):
    text = (repo.folder / path).read_text()
    assert text.count(old) == 1, (path, old)
    return {path: text.replace(old, new)}


def _write_discussion(site, written):
    fields = {
        k: written[k] for k in ("title", "body", "user", "labels", "assignees") if k in written
    }
    files = written.get("files") or sorted({c["path"] for c in written.get("commits", ())})
    item = site.pull(files=files, **fields) if files else site.issue(**fields)
    for comment in written.get("comments", ()):
        site.comment(item, **comment)
    for thread in written.get("threads", ()):
        added = written["commits"][0]["new"].splitlines()
        hunk = "\n".join(("@@ -1 +1 @@", *(f"+{line}" for line in added)))
        place, first = {"path": thread["path"], "line": thread["line"], "hunk": hunk}, None
        for comment in thread["comments"]:
            posted = site.line_comment(item, reply_to=first, **place, **comment)
            first = first or posted
    for review in written.get("reviews", ()):
        site.review(item, **review)
    if written.get("closed"):
        site.close(item, "completed")
    return item


def _merge(site, repo, item, written):
    """Commits a pull request on a branch, and merges it in one of GitHub's three ways."""
    author, branch, commits = site.github.names[written["user"]], f"pull-{item['number']}", []
    repo.git("checkout", "-qb", branch)
    for commit in written["commits"]:
        files, at = _edited(repo, commit["path"], commit["old"], commit["new"]), site.github.tick()
        sha = repo.commit(files, f"--date={at}", author=author, message=commit["message"])
        commits.append((sha, commit["message"], at))
    repo.git("checkout", "-q", "main")
    if written["merge"] == "rebase":
        repo.git("cherry-pick", f"main..{branch}", author="GitHub")
    else:
        way = "--squash" if written["merge"] == "squash" else "--no-ff"
        repo.git("merge", "-q", "--no-commit", way, branch)
        message = f"{item['title']} (#{item['number']})"
        repo.commit({}, f"--date={site.github.tick()}", author=author, message=message)
    site.merge(item, repo.git("rev-parse", "HEAD"), commits)
