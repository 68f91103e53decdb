"""A stand-in for GitHub's REST API, at an Enterprise Server's path.

Where GitHub's behaviour is unconfirmed it takes the worse case: neither a comment's edit or
deletion nor a review's edit moves the parent's `updated_at`.
"""

import hashlib
import json
import re
import time
from datetime import UTC, datetime, timedelta
from itertools import count
from urllib.parse import urlencode

from tests.standins.server import Loopback, Response

WEB = "https://github.fiction.example"


def error(status, message, **headers):
    return Response(
        {"message": message}, status, {k.replace("_", "-"): v for k, v in headers.items()}
    )


NOT_FOUND = error(404, "Not Found")


def account(login):
    return login and {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


class Repository:
    """A repository to write in. Its methods return the stored JSON, which a test may change."""

    def __init__(self, github, name, private):
        self.github, self.name, self.private, self.id = github, name, private, next(github.ids)
        self.old_names, self.items, self.pulls, self.gone = [], {}, {}, {}
        self.comments, self.line_comments, self.reviews = [], [], []
        self._numbers = count(1)

    def issue(self, title, body=None, user="mina", labels=(), assignees=(), **fields):
        number, now = fields.get("number") or next(self._numbers), self.github.tick()
        self.items[number] = {
            "id": next(self.github.ids),
            "number": number,
            "title": title,
            "body": body,
            "user": account(user),
            "state": "open",
            "state_reason": None,
            "labels": [{"name": name} for name in labels],
            "assignees": list(map(account, assignees)),
            "created_at": now,
            "updated_at": now,
            "closed_at": None,
        } | fields
        return self.items[number]

    def pull(self, title, body=None, files=(), **fields):
        item = self.issue(
            title, body, **{"pull_request": {"merged_at": None}, "draft": False} | fields
        )
        # An open pull request has the id of a trial merge.
        self.pulls[item["number"]] = {"merge_commit_sha": "0" * 40, "files": files, "commits": []}
        return item

    def merge(self, item, sha, commits=()):
        """`commits` are triples of an id, a message and the author's time."""
        self.close(item)
        item["pull_request"] = {"merged_at": item["closed_at"]}
        self.pulls[item["number"]] |= {"merge_commit_sha": sha, "commits": commits}

    def close(self, item, reason=None):
        self.edit(item, state="closed", state_reason=reason)
        item["closed_at"] = item["updated_at"]

    def edit(self, entry, **fields):
        entry.update(fields, updated_at=self.github.tick())

    def comment(self, item, body, user="jun"):
        return self._write(self.comments, item, body, user, "issuecomment-")

    def line_comment(self, item, body, user="jun", path="pay.py", hunk="", line=1, reply_to=None):
        comment = self._write(self.line_comments, item, body, user, "discussion_r")
        # `line` is null once later commits have changed the line.
        comment |= {"path": path, "diff_hunk": hunk, "line": None, "original_line": line}
        comment |= {"in_reply_to_id": reply_to["id"]} if reply_to else {}
        return comment

    def review(self, item, body="", state="APPROVED", user="jun"):
        review = self._write(self.reviews, item, body, user, "pullrequestreview-")
        now = review.pop("created_at") and review.pop("updated_at")
        review |= {"state": state} | ({} if state == "PENDING" else {"submitted_at": now})
        return review

    def remove(self, item, status=410):
        """Deletes an item (410), or transfers it to a repository in sight (301) or not (404)."""
        number = item["number"]
        del self.items[number]
        self.gone[number] = status
        for entries in (self.comments, self.line_comments, self.reviews):
            entries[:] = [entry for entry in entries if entry["parent"] != number]

    def rename(self, name):
        self.old_names.append(self.name)
        self.name = name

    def url(self, entry):
        """The page of an item, or of a comment or review."""
        number = entry.get("parent") or entry["number"]
        page = f"{WEB}/{self.name}/{'pull' if number in self.pulls else 'issues'}/{number}"
        return f"{page}#{entry['anchor']}" if "anchor" in entry else page

    def _write(self, entries, item, body, user, anchor):
        self.edit(item)
        id, now = next(self.github.ids), item["updated_at"]
        entries.append({"id": id, "body": body, "user": account(user), "created_at": now})
        entries[-1] |= {"updated_at": now, "parent": item["number"], "anchor": f"{anchor}{id}"}
        return entries[-1]


class GitHub(Loopback):
    token = "github_pat_standin"

    def __init__(self):
        self.ids, self.repositories = count(700_001), []
        self.now = datetime(2026, 3, 1, tzinfo=UTC)
        # The names on people's profiles, by login.
        self.names = {}
        self.versions = ["2022-11-28", "2026-03-10"]
        # Lower it to have lists paged without writing hundreds of entries.
        self.page_size = 100
        # The hourly allowance, what is left of it, and when it is renewed. None sets no limit.
        self.limit, self.remaining, self.reset = None, 0, 0
        # Each request's path below the base URL, with the status that it got.
        self.log = []
        # Is given each request's path and query. A response that it returns replaces the real one.
        self.fault = lambda path, query: None

    @property
    def base_url(self):
        return f"{self.url}/api/v3"

    def repository(self, name="acme/shop", private=False):
        self.repositories.append(Repository(self, name, private))
        return self.repositories[-1]

    def tick(self):
        self.now += timedelta(minutes=10)
        return f"{self.now:%Y-%m-%dT%H:%M:%SZ}"

    def respond(self, request):
        path = request.path.removeprefix("/api/v3")
        response = self._refuse(request) or self.fault(path, request.query)
        response = response or self._route(path, request.query)
        headers = dict(response.headers)
        if response.status == 200 and not isinstance(response.body, bytes):
            headers["ETag"] = (
                f'W/"{hashlib.sha256(json.dumps(response.body).encode()).hexdigest()}"'
            )
            if request.headers["If-None-Match"] == headers["ETag"]:
                response = Response(b"", 304)
        if self.limit:
            self.remaining = max(self.remaining - (response.status != 304), 0)
            limits = {"limit": self.limit, "remaining": self.remaining, "reset": self.reset}
            headers |= {f"x-ratelimit-{name}": value for name, value in limits.items()}
        self.log.append((path, response.status))
        return Response(response.body, response.status, headers)

    def _refuse(self, request):
        assert request.method == "GET" and request.headers["User-Agent"]
        assert request.headers["Accept"] == "application/vnd.github+json"
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return error(401, "Bad credentials")
        if request.headers["X-GitHub-Api-Version"] not in self.versions:
            return error(410, "This API version is no longer supported")
        if self.limit and time.time() >= self.reset:
            self.remaining, self.reset = self.limit, int(time.time()) + 3600
        return error(403, "API rate limit exceeded") if self.limit and not self.remaining else None

    def _route(self, path, query):
        if user := re.fullmatch("/users/(.+)", path):
            return Response(account(user[1]) | {"name": self.names.get(user[1])})
        named = re.fullmatch(r"/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(.*)", path)
        name, id, rest = named.groups() if named else (None, None, "")
        for repository in self.repositories:
            if str(repository.id) == id or repository.name.lower() == str(name).lower():
                return self._in_repository(repository, rest, query)
        for repository in self.repositories:
            if name in repository.old_names:
                location = f"{self.base_url}/repositories/{repository.id}{rest}"
                return error(301, "Moved Permanently", Location=location)
        return NOT_FOUND

    def _in_repository(self, repository, path, query):
        def listed(entries, number=None):
            own = [e for e in entries if number is None or e["parent"] == int(number)]
            return self._page(repository, path, query, [self._json(repository, e) for e in own])

        match path.split("/")[1:]:
            case []:
                about = {"id": repository.id, "full_name": repository.name}
                about |= {"html_url": f"{WEB}/{repository.name}", "private": repository.private}
                return Response(about | {"created_at": "2026-01-05T00:00:00Z"})
            case ["issues"]:
                state = query.get("state", "open")
                return listed(i for i in repository.items.values() if state in ("all", i["state"]))
            case ["issues", "comments"]:
                return listed(repository.comments)
            case ["pulls", "comments"]:
                return listed(repository.line_comments)
            case [_, number, *_] if int(number) not in repository.items:
                status = repository.gone.get(int(number), 404)
                return error(status, "Gone", Location=f"{self.base_url}/repos/acme/other/issues/1")
            case ["issues", number]:
                return Response(self._json(repository, repository.items[int(number)]))
            case ["issues", number, "comments"]:
                return listed(repository.comments, number)
            case ["pulls", number, "comments"]:
                return listed(repository.line_comments, number)
            case ["pulls", number, "reviews"]:
                return listed(repository.reviews, number)
            case ["pulls", number]:
                lines = sum(c["parent"] == int(number) for c in repository.line_comments)
                sha = repository.pulls[int(number)]["merge_commit_sha"]
                return Response({"merge_commit_sha": sha, "review_comments": lines})
            case ["pulls", number, "files"]:
                files = [{"filename": name} for name in repository.pulls[int(number)]["files"]]
                return self._page(repository, path, query, files)
            case ["pulls", number, "commits"]:
                commits = [
                    {"sha": sha, "commit": {"message": message, "author": {"date": date}}}
                    for sha, message, date in repository.pulls[int(number)]["commits"]
                ]
                return self._page(repository, path, query, commits)
        return NOT_FOUND

    def _json(self, repository, entry):
        own = {key: value for key, value in entry.items() if key not in ("parent", "anchor")}
        own["html_url"], api = repository.url(entry), f"{self.base_url}/repos/{repository.name}"
        if "parent" not in entry:
            return own | {
                "comments": sum(c["parent"] == own["number"] for c in repository.comments)
            }
        if entry["anchor"].startswith("issuecomment"):
            return own | {"issue_url": f"{api}/issues/{entry['parent']}"}
        return own | {"pull_request_url": f"{api}/pulls/{entry['parent']}"}

    def _page(self, repository, path, query, entries):
        """One page of a list. Only the `Link` header tells how to get the next."""
        if "page" in query:
            return error(422, "Pagination with the page parameter is not supported")
        if query.get("sort") == "updated":
            entries.sort(key=lambda e: e["updated_at"], reverse=query.get("direction") != "asc")
        start = int(query.get("after", "c0")[1:])
        end = start + min(int(query.get("per_page", 30)), self.page_size)
        following = urlencode(query | {"after": f"c{end}"})
        link = f'<{self.base_url}/repositories/{repository.id}{path}?{following}>; rel="next"'
        return Response(entries[start:end], headers={"Link": link} if end < len(entries) else {})
