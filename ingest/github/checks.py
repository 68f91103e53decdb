"""`doctor`'s checks of a GitHub source, and the calls that `doctor --live` makes."""

from collections.abc import Generator, Iterator
from contextlib import closing
from threading import Event
from typing import Any

from ingest.github.client import GitHubApi, GitHubRequestError
from ingest.github.settings import GitHubSettings
from ingest.github.source import find_repository, read_token, unchosen_readers
from ingest.shapes import compare
from ingest.source_kind import DoctorContext, Finding

_WRITING = {"user": dict | None, "body": str | None, "html_url": str}
_TIMES = {"created_at": str, "updated_at": str}
_ITEM = _WRITING | _TIMES | {"number": int, "title": str, "state": str, "comments": int}
_COMMENT = _WRITING | _TIMES | {"id": int, "issue_url": str}
_LINE_COMMENT = _WRITING | _TIMES | {"id": int, "pull_request_url": str, "path": str}
_REPOSITORY = {"id": int, "full_name": str, "html_url": str, "private": bool}
_NEWEST_FIRST = {"sort": "updated", "direction": "desc"}
# The lists of one pull request, with the shape of an entry.
_PULL_LISTS = {
    "issues/{}/comments": _COMMENT,
    "pulls/{}/comments": _LINE_COMMENT,
    "pulls/{}/reviews": _WRITING | {"id": int, "state": str, "submitted_at": str | None},
    "pulls/{}/files": {"filename": str},
    "pulls/{}/commits": {"sha": str, "commit": {"message": str, "author": {"date": str}}},
}


def diagnose(settings: GitHubSettings, context: DoctorContext) -> Iterator[Finding]:
    """Check that the token reads each repository, and that readers are chosen for private ones."""
    with closing(_open_api(settings, context)) as api:
        for name in settings.repositories:
            try:
                repository = find_repository(api, name)
                # The two lists need a permission each.
                for path in ("issues/comments", "pulls/comments"):
                    next(api.pages(f"/repos/{repository.full_name}/{path}"))
            except GitHubRequestError as error:
                yield "failed", f"{name}: {error}"
                continue
            if repository.private and not settings.has_chosen_readers:
                yield "failed", unchosen_readers([name])
            elif repository.full_name.lower() != name:
                yield "warning", f"{name} is now {repository.full_name}; list it by that name."
            else:
                yield "ok", f"The token reads the pull requests and issues of {name}."
        if api.remaining is not None:
            yield "ok", f"{api.remaining:,} requests are left of this hour's allowance."


def probe(settings: GitHubSettings, context: DoctorContext) -> Iterator[Finding]:
    """Make each call that a sync relies on, on the first repository."""
    with closing(_open_api(settings, context)) as api:
        reply = api.get_repository(settings.repositories[0])
        yield compare("GET repository", reply, _REPOSITORY)
        root = f"/repos/{reply['full_name']}/"
        items = yield from _call(api, root, "issues", [_ITEM], state="all", **_NEWEST_FIRST)
        yield from _call(api, root, "issues/comments", [_COMMENT], **_NEWEST_FIRST)
        yield from _call(api, root, "pulls/comments", [_LINE_COMMENT], **_NEWEST_FIRST)
        merged = (item for item in items if (item.get("pull_request") or {}).get("merged_at"))
        if not (pull := next(merged, None)):
            yield (
                "warning",
                "No merged pull request is recent, so the calls for one were not tried.",
            )
            return
        yield from _call(api, root, "issues/{}", _ITEM, pull["number"])
        shape = {"merge_commit_sha": str, "review_comments": int}
        yield from _call(api, root, "pulls/{}", shape, pull["number"])
        for path, entry in _PULL_LISTS.items():
            yield from _call(api, root, path, [entry], pull["number"])
        if pull["user"]:
            yield from _call(api, "/", "users/{}", {"name": str | None}, pull["user"]["login"])


def _open_api(settings: GitHubSettings, context: DoctorContext) -> GitHubApi:
    return GitHubApi(settings, read_token(settings, context.environ), Event(), waits=False)


def _call(
    api: GitHubApi, root: str, path: str, shape: Any, name: object = "", **parameters: str
) -> Generator[Finding, None, Any]:
    """Yield the findings for a call, and return its reply, or the first page of a list."""
    call, full_path = f"GET {path.format('*')}", root + path.format(name)
    try:
        is_list = isinstance(shape, list)
        reply = next(api.pages(full_path, **parameters)).entries if is_list else api.get(full_path)
    except GitHubRequestError as error:
        yield "failed", f"{call}: {f'HTTP {error.status}' if error.status else 'no usable reply'}."
        return []
    yield compare(call, reply, shape)
    stamps = [entry["updated_at"] for entry in reply] if "sort" in parameters else []
    if stamps != sorted(stamps, reverse=True):
        yield "failed", f"{call}: the latest changed does not come first."
    return reply
