"""Notion's API, with the pacing, retries and paging that its SDK leaves to the caller."""

import logging
import time
from collections.abc import Callable, Iterator
from functools import partial
from threading import Event, Lock
from typing import TypeVar

import httpx
from notion_client import Client
from notion_client.errors import HTTPResponseError, InvalidPathParameterError, RequestTimeoutError

from index.errors import SunbaeError
from ingest.notion.records.types import Json
from ingest.notion.settings import NotionSettings
from ingest.pacing import Pacer
from ingest.retry import RetryPolicy, TransientError, parse_http_date
from ingest.source import SyncStopped

VERSION = "2026-03-11"
_ATTEMPTS = 6
# After this many requests in a row have run out of attempts, Notion as a whole may be down.
_FAILURES_BEFORE_PROBE = 3


_T = TypeVar("_T")


class NotionApiError(Exception):
    """One request got no usable answer. The text is a short cause, such as "HTTP 503"."""

    # Whether Notion itself says that the thing does not exist or is not shared.
    not_found = False


class NotionUnavailable(NotionApiError):
    """Every attempt failed, so nothing is known."""


class CursorRejected(NotionUnavailable):
    """Notion refused its own cursor partway through a list."""


class NotionRequestError(NotionApiError):
    """Notion answered, and asking again would not help."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(f"HTTP {status}: {message.rstrip('.')}")
        self.status = status
        # A proxy's 404 says nothing about a page. Only Notion's own does.
        self.not_found = status == 404 and code == "object_not_found"


class NotionApi:
    """One sync's connection. Any thread may use it. `SunbaeError` from it ends the sync."""

    def __init__(self, settings: NotionSettings, token: str) -> None:
        self.requests = 0
        self.answered = False
        self._settings = settings
        self._closed = Event()
        self._pacer = Pacer(settings.requests_per_minute, self._closed)
        # Half a second at Notion's own rate limit, and less for a server that allows more.
        first_wait = min(0.5, max(0.005, 300 / settings.requests_per_minute))
        self._retries = RetryPolicy(_ATTEMPTS, first_wait, self._closed)
        self._lock = Lock()
        self._failures = 0
        self._began: float | None = None
        certificates = httpx.create_ssl_context()
        self._client = Client(
            client=httpx.Client(verify=certificates, event_hooks={"response": [self._read_clock]}),
            auth=token,
            base_url=settings.base_url.rstrip("/").removesuffix("/v1"),
            notion_version=VERSION,
            retry=False,
            # The SDK would log every expected 404, through a handler of its own.
            logger=logging.Logger("notion-client"),
            log_level=logging.ERROR,
        )
        # Files come from other hosts, so they get a client that has never seen the token.
        self._files = httpx.Client(verify=certificates, follow_redirects=True, timeout=60)

    @property
    def began(self) -> float:
        """When the sync began by Notion's clock, which is the one that stamps edits."""
        return self._began or time.time()

    def close(self) -> None:
        self._closed.set()
        self._client.close()
        self._files.close()

    def get(self, path: str) -> Json:
        return self._request("GET", path, {})

    def pages(self, method: str, path: str, parameters: Json | None = None) -> Iterator[Json]:
        """Each answer of a paged listing. The caller must look at `is_incomplete`."""
        parameters = {**(parameters or {}), "page_size": 100}
        cursors: set[str] = set()
        while True:
            try:
                answer = self._request(method, path, parameters)
            except NotionRequestError as refusal:
                if cursors and refusal.status == 400:
                    raise CursorRejected(str(refusal)) from None
                raise
            if "results" not in answer and answer.get("object") != "property_item":
                raise NotionUnavailable("a list without results")
            yield answer
            if not answer.get("has_more"):
                return
            if not (cursor := answer.get("next_cursor")) or cursor in cursors:
                raise NotionUnavailable("a list that does not advance")
            cursors.add(cursor)
            parameters = {**parameters, "start_cursor": cursor}

    def download(self, url: str, limit: int) -> bytes | None:
        """A file's bytes, or None if there are more than `limit`."""

        def attempt() -> bytes | None:
            if self._closed.is_set():
                raise SyncStopped
            self._count()
            try:
                with self._files.stream("GET", url) as response:
                    if response.is_success:
                        return _at_most(response, limit)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                # The error's own text may hold the signed address.
                raise TransientError(type(error).__name__) from None
            if _worth_retrying(response.status_code):
                raise TransientError.of_response(response.status_code, response.headers)
            raise NotionUnavailable(f"HTTP {response.status_code}")

        return self._with_retries(attempt)

    def outage(self, cause: object) -> SunbaeError:
        return SunbaeError(
            f"Notion does not answer at {self._settings.base_url} ({cause}); "
            "check base_url and the network, then sync again."
        )

    def _request(self, method: str, path: str, parameters: Json) -> Json:
        try:
            return self._retried(method, path, parameters)
        except NotionUnavailable as error:
            with self._lock:
                self._failures += 1
            if self._failures >= _FAILURES_BEFORE_PROBE:
                if not self.answered:
                    raise self.outage(error) from None
                # A few pages that always fail must not pass for an outage.
                try:
                    self._retried("POST", "search", {"page_size": 1})
                except NotionApiError:
                    raise self.outage(error) from None
            raise

    def _retried(self, method: str, path: str, parameters: Json) -> Json:
        return self._with_retries(partial(self._attempt, method, path, parameters), self._pacer)

    def _with_retries(self, attempt: Callable[[], _T], pacer: Pacer | None = None) -> _T:
        try:
            return self._retries.call(attempt, pacer)
        except TransientError as error:
            raise NotionUnavailable(str(error)) from None

    def _attempt(self, method: str, path: str, parameters: Json) -> Json:
        query, body = (parameters, None) if method == "GET" else (None, parameters)
        self._count()
        try:
            answer = self._client.request(path, method, query, body)
        except HTTPResponseError as error:
            self._raise_if_final(error)
            raise TransientError.of_response(error.status, error.headers) from None
        except InvalidPathParameterError:
            raise NotionRequestError(400, "", "the SDK does not accept this id") from None
        except (RequestTimeoutError, httpx.HTTPError, ValueError) as error:
            raise TransientError(type(error).__name__) from None
        if not isinstance(answer, dict) or answer.get("object") == "error":
            raise TransientError("an answer that is not Notion's")
        self._failures, self.answered = 0, True
        return answer

    def _raise_if_final(self, error: HTTPResponseError) -> None:
        if error.status == 401:
            raise SunbaeError(
                f"Notion refused the token in {self._settings.token_env}; "
                "copy the integration's current secret into it."
            ) from None
        if not _worth_retrying(error.status):
            code = getattr(error.code, "value", error.code)
            raise NotionRequestError(error.status, code, str(error)) from None

    def _count(self) -> None:
        with self._lock:
            self.requests += 1

    def _read_clock(self, response: httpx.Response) -> None:
        self._began = self._began or parse_http_date(response.headers.get("Date")) or time.time()


def is_incomplete(answer: Json) -> bool:
    return (answer.get("request_status") or {}).get("type") == "incomplete"


def _worth_retrying(status: int) -> bool:
    return status in (408, 409, 429) or status >= 500


def _at_most(response: httpx.Response, limit: int) -> bytes | None:
    length = response.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > limit:
        return None
    data = bytearray()
    for piece in response.iter_bytes():
        data += piece
        if len(data) > limit:
            return None
    return bytes(data)
