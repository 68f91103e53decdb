"""GitHub's REST API through httpx: one request at a time, within both kinds of rate limit."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from threading import Event
from typing import Any

import httpx

from index.errors import SunbaeError, UsageError
from index.http_headers import parse_http_date, read_retry_after
from ingest.github.settings import GitHubSettings
from ingest.pacing import Pacer
from ingest.retry import RetryPolicy, TransientError

PAGE_SIZE = 100

# The first is the one that every Enterprise Server has. The next is used once GitHub retires it.
_VERSIONS = ("2022-11-28", "2026-03-10")
_ATTEMPTS = 4
_SILENT_SECONDS = 60
_MAX_REDIRECTS = 5
# The sync ends after this many requests in a row have used up their attempts.
_MAX_FAILURES = 3
# All of a person's tokens share one hourly allowance, so this part is left for their other tools.
_SPARED_SHARE = 0.1
# GitHub asks for a minute's wait, doubling, when it throttles without naming a time. It may ban a
# client that keeps trying, so the sync ends once a request has been throttled this often.
_FIRST_THROTTLE_SECONDS, _MAX_THROTTLES = 60, 6
_HOUR = 3600

log = logging.getLogger(__name__)


class GitHubRequestError(SunbaeError):
    """One request failed, which need not end the sync. `status` is 0 if there was no good reply."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass(frozen=True, slots=True)
class Page:
    """One page of a list."""

    entries: list[Any]
    etag: str
    is_last: bool


class GitHubApi:
    """A paced and retrying client. `share` is the fraction of the rate limits that it may use.

    Without `waits`, a rate limit raises `SunbaeError` at once.
    """

    def __init__(
        self,
        settings: GitHubSettings,
        token: str,
        stop: Event,
        share: float = 1,
        waits: bool = True,
    ) -> None:
        self._settings, self._share, self._waits = settings, share, waits
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"}
        self._client = httpx.Client(headers=headers, timeout=_SILENT_SECONDS)
        self._pacer = Pacer(settings.requests_per_minute * share, stop)
        # The first wait is ten times the gap between requests: a second, at the default rate.
        self._retry = RetryPolicy(_ATTEMPTS, 600 / settings.requests_per_minute, stop)
        self._version = _VERSIONS[0]
        self._failures = self._throttles = 0
        self.requests = 0
        # What is left of the hourly allowance, or None on a server that sets no limit.
        self.remaining: int | None = None

    def close(self) -> None:
        self._client.close()

    def get(self, path: str) -> Any:
        """Return the JSON at a path. A redirect is an error, since it may tell of a transfer."""
        return self._json(self._send(self._settings.base_url + path))

    def get_repository(self, name: str) -> Any:
        """Return a repository's JSON, under its new name if it has been renamed."""
        response = self._send(f"{self._settings.base_url}/repos/{name}")
        if response.status_code in (400, 410) and self._version != _VERSIONS[-1]:
            self._version = _VERSIONS[-1]
            return self.get_repository(name)
        for _ in range(_MAX_REDIRECTS):
            if response.has_redirect_location:
                response = self._send(self._own_url(response, response.headers["location"]))
        return self._json(response)

    def pages(self, path: str, etag: str = "", **parameters: str) -> Iterator[Page]:
        """Yield the pages of a list, or none if its first page still has this `etag`."""
        url = str(httpx.URL(self._settings.base_url + path, params=parameters))
        url, used = str(httpx.URL(url).copy_set_param("per_page", PAGE_SIZE)), set[str]()
        while url:
            response = self._send(url, "" if used else etag)
            if response.status_code == 304 and not used:
                return
            used.add(url)
            entries, following = self._json(response), response.links.get("next", {}).get("url")
            url = self._own_url(response, following) if following else ""
            if not isinstance(entries, list) or url in used:
                raise GitHubRequestError(0, "GitHub sent a broken list; the next sync tries again.")
            yield Page(entries, response.headers.get("etag", ""), not url)

    def entries(self, path: str) -> list[Any]:
        """Return a whole list."""
        return [entry for page in self.pages(path) for entry in page.entries]

    def _own_url(self, response: httpx.Response, link: str) -> str:
        """Return the URL that a reply links to. Raises if the token may not be sent there."""
        with suppress(httpx.InvalidURL):
            url = response.url.join(link)
            if (url.scheme, url.netloc) == (response.url.scheme, response.url.netloc):
                return str(url)
        raise GitHubRequestError(
            0, "GitHub's reply leads to another host, which gets no token; check `base_url`."
        )

    def _json(self, response: httpx.Response) -> Any:
        status = response.status_code
        if status == 403:
            remedy = "give the token read access to Issues and Pull requests, and authorise it "
            raise GitHubRequestError(status, f"GitHub refused it (HTTP 403); {remedy}for SSO.")
        if status != 200:
            raise GitHubRequestError(
                status, f"GitHub answered HTTP {status}; the next sync tries again."
            )
        try:
            return response.json()
        except ValueError:
            raise GitHubRequestError(
                0, "The reply is not GitHub's JSON; check `base_url`, such as https://HOST/api/v3."
            ) from None

    def _send(self, url: str, etag: str = "") -> httpx.Response:
        """Make a request, and again while it is throttled or meets a passing fault."""
        self._throttles = 0
        try:
            response = self._retry.call(lambda: self._attempt(url, etag), self._pacer)
        except TransientError as error:
            # If GitHub is down, end the sync instead of failing each remaining request in turn.
            self._failures += 1
            reason = (
                f"GitHub failed ({error}); the next sync tries again."
                if error.answered
                else f"GitHub cannot be reached ({error}); check the network and `base_url`."
            )
            if self._failures >= _MAX_FAILURES or not error.answered:
                raise SunbaeError(reason) from None
            raise GitHubRequestError(0, reason) from None
        self._failures = 0
        return response

    def _attempt(self, url: str, etag: str) -> httpx.Response:
        self.requests += 1
        headers = {"X-GitHub-Api-Version": self._version}
        try:
            response = self._client.get(
                url, headers=headers | {"If-None-Match": etag} if etag else headers
            )
        except httpx.RequestError as error:
            # Its text may quote a header, so only its class is named.
            raise TransientError(type(error).__name__, answered=False) from None
        if response.status_code == 401:
            raise UsageError(
                f"GitHub refused the token; set {self._settings.token_env} to a current one."
            )
        if response.status_code >= 500:
            raise TransientError.of_response(response.status_code, response.headers)
        self.remaining = _number(response.headers, "x-ratelimit-remaining")
        if (seconds := self._throttle_seconds(response)) is not None:
            self._throttles += 1
            if self._throttles >= _MAX_THROTTLES or not self._waits:
                raise SunbaeError("GitHub's rate limit has been reached; try again in an hour.")
            _announce_wait(seconds)
            raise TransientError("rate limit", throttled=True, retry_after=seconds)
        self._spare_allowance(response.headers)
        return response

    def _throttle_seconds(self, response: httpx.Response) -> float | None:
        """Return how long a reply says to wait, or None if it does not tell of a rate limit."""
        if response.status_code not in (403, 429):
            return None
        if (seconds := read_retry_after(response.headers)) is not None:
            return seconds
        if self.remaining == 0 and (seconds := _until_reset(response.headers)) is not None:
            return seconds
        if response.status_code == 429 or "rate limit" in response.text.lower():
            return float(_FIRST_THROTTLE_SECONDS * 2**self._throttles)
        return None

    def _spare_allowance(self, headers: Mapping[str, str]) -> None:
        """Hold the next request until the allowance is renewed, if this sync has had its part."""
        limit = _number(headers, "x-ratelimit-limit") or 0
        spared = limit * max(_SPARED_SHARE, 1 - self._share)
        is_spent = self.remaining is not None and self.remaining <= spared
        if is_spent and self._waits and (seconds := _until_reset(headers)):
            _announce_wait(seconds)
            self._pacer.hold(seconds)


def _number(headers: Mapping[str, str], name: str) -> int | None:
    value = headers.get(name, "")
    return int(value) if value.isdecimal() else None


def _until_reset(headers: Mapping[str, str]) -> float | None:
    """Return the seconds until the hourly allowance is renewed, by GitHub's own clock."""
    if (reset := _number(headers, "x-ratelimit-reset")) is None:
        return None
    now = parse_http_date(headers.get("date")) or time.time()
    return min(max(reset - now, 1), _HOUR)


def _announce_wait(seconds: float) -> None:
    if seconds >= _FIRST_THROTTLE_SECONDS:
        log.warning("Waiting %d minutes for GitHub's rate limit.", round(seconds / 60))
