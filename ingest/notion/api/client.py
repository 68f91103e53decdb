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
from index.http_headers import parse_http_date
from ingest.notion.records.types import Json
from ingest.notion.settings import NotionSettings
from ingest.pacing import Pacer
from ingest.retry import RetryPolicy, TransientError
from ingest.source import SyncStopped

# The version of Notion's API that every request asks for. From 2026-12-01 on, search and queries
# silently give only the title property, unless `filter_properties` names the others.
VERSION = "2026-03-11"
# How many times a request is tried before it counts as failed.
_ATTEMPTS = 6
# After this many requests in a row have run out of attempts, a test request checks whether Notion
# as a whole is down.
_FAILURES_BEFORE_PROBE = 3
# The results to ask for in one response. Notion allows no more.
_PAGE_SIZE = 100
# How long a file download may wait to connect, or for its next bytes.
_DOWNLOAD_TIMEOUT_SECONDS = 60


_T = TypeVar("_T")


class NotionApiError(Exception):
    """One request got no usable response. The message is a short cause, such as "HTTP 503"."""

    # Whether Notion itself says that the object does not exist or is not shared.
    not_found = False


class NotionUnavailable(NotionApiError):
    """Every attempt failed or gave an unusable response, so nothing is known about the object."""


class CursorRejected(NotionUnavailable):
    """Notion refused its own cursor partway through a list."""


class NotionRequestError(NotionApiError):
    """Notion rejected the request, and retrying would not help."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(f"HTTP {status}: {message.rstrip('.')}")
        self.status, self.code = status, code
        # A proxy's 404 says nothing about a page. Only Notion's own does.
        self.not_found = status == 404 and code == "object_not_found"


class NotionApi:
    """The connection to Notion for one sync. Any thread may use it.

    A `NotionApiError` concerns one request. A `SunbaeError`, raised for a rejected token or an
    outage, ends the sync.
    """

    def __init__(self, settings: NotionSettings, token: str) -> None:
        self.requests = 0
        # Whether any API request has succeeded.
        self.answered = False
        self._settings = settings
        self._closed = Event()
        self._pacer = Pacer(settings.requests_per_minute, self._closed)
        # The wait before the first retry: half a second at Notion's own rate limit, and less for a
        # server that allows more requests.
        first_wait = min(0.5, max(0.005, 300 / settings.requests_per_minute))
        self._retries = RetryPolicy(_ATTEMPTS, first_wait, self._closed)
        self._lock = Lock()
        # The number of requests in a row that have run out of attempts.
        self._failures = 0
        self._began: float | None = None
        certificates = httpx.create_ssl_context()
        self._client = Client(
            client=httpx.Client(
                verify=certificates, event_hooks={"response": [self._record_start_time]}
            ),
            auth=token,
            base_url=settings.base_url.rstrip("/").removesuffix("/v1"),
            notion_version=VERSION,
            retry=False,
            # A detached logger, or the SDK would log every expected 404 through its own handler.
            logger=logging.Logger("notion-client"),
            log_level=logging.ERROR,
        )
        # Files come from other hosts, so they use a separate client that never sends the token.
        self._files = httpx.Client(
            verify=certificates, follow_redirects=True, timeout=_DOWNLOAD_TIMEOUT_SECONDS
        )

    @property
    def began(self) -> float:
        """When the sync began, by Notion's clock, so that it can be compared with edit times."""
        return self._began or time.time()

    def close(self) -> None:
        self._closed.set()
        self._client.close()
        self._files.close()

    def get(self, path: str) -> Json:
        return self._request("GET", path, {})

    def paginate(self, method: str, path: str, parameters: Json | None = None) -> Iterator[Json]:
        """Yield each response of a paginated endpoint. The caller must check `is_incomplete`."""
        parameters = {**(parameters or {}), "page_size": _PAGE_SIZE}
        cursors: set[str] = set()
        while True:
            try:
                response = self._request(method, path, parameters)
            except NotionRequestError as error:
                if cursors and error.status == 400:
                    raise CursorRejected(str(error)) from None
                raise
            if "results" not in response and response.get("object") != "property_item":
                raise NotionUnavailable("a list without results")
            yield response
            if not response.get("has_more"):
                return
            if not (cursor := response.get("next_cursor")) or cursor in cursors:
                raise NotionUnavailable("a list that does not advance")
            cursors.add(cursor)
            parameters = {**parameters, "start_cursor": cursor}

    def download(self, url: str, limit: int) -> bytes | None:
        """Return a file's bytes, or None if it has more than `limit` bytes."""

        def attempt() -> bytes | None:
            if self._closed.is_set():
                raise SyncStopped
            self._count_request()
            try:
                with self._files.stream("GET", url) as response:
                    if response.is_success:
                        return _read_up_to(response, limit)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                # Give only the error's type, since its message may hold the signed URL.
                raise TransientError(type(error).__name__) from None
            if _worth_retrying(response.status_code):
                raise TransientError.of_response(response.status_code, response.headers)
            raise NotionUnavailable(f"HTTP {response.status_code}")

        return self._with_retries(attempt)

    def outage_error(self, cause: object) -> SunbaeError:
        """Return the error that ends a sync because Notion cannot be reached."""
        return SunbaeError(
            f"Notion does not answer at {self._settings.base_url} ({cause}); "
            "check base_url and the network, then sync again."
        )

    def _request(self, method: str, path: str, parameters: Json) -> Json:
        """Send a request with retries. Raise `SunbaeError` if Notion as a whole is down."""
        try:
            return self._request_with_retries(method, path, parameters)
        except NotionUnavailable as error:
            with self._lock:
                self._failures += 1
            if self._failures >= _FAILURES_BEFORE_PROBE:
                if not self.answered:
                    raise self.outage_error(error) from None
                # Try a small search first, so that a few pages that always fail are not mistaken
                # for an outage.
                try:
                    self._request_with_retries("POST", "search", {"page_size": 1})
                except NotionApiError:
                    raise self.outage_error(error) from None
            raise

    def _request_with_retries(self, method: str, path: str, parameters: Json) -> Json:
        return self._with_retries(
            partial(self._request_once, method, path, parameters), self._pacer
        )

    def _with_retries(self, attempt: Callable[[], _T], pacer: Pacer | None = None) -> _T:
        try:
            return self._retries.call(attempt, pacer)
        except TransientError as error:
            raise NotionUnavailable(str(error)) from None

    def _request_once(self, method: str, path: str, parameters: Json) -> Json:
        query, body = (parameters, None) if method == "GET" else (None, parameters)
        self._count_request()
        try:
            response = self._client.request(path, method, query, body)
        except HTTPResponseError as error:
            self._raise_if_final(error)
            raise TransientError.of_response(error.status, error.headers) from None
        except InvalidPathParameterError:
            raise NotionRequestError(400, "", "the SDK does not accept this id") from None
        except (RequestTimeoutError, httpx.HTTPError, ValueError) as error:
            raise TransientError(type(error).__name__) from None
        if not isinstance(response, dict) or response.get("object") == "error":
            raise TransientError("an answer that is not Notion's")
        self._failures, self.answered = 0, True
        return response

    def _raise_if_final(self, error: HTTPResponseError) -> None:
        """Raise for an HTTP error that a retry would not fix."""
        if error.status == 401:
            raise SunbaeError(
                f"Notion refused the token in {self._settings.token_env}; "
                "copy the integration's current secret into it."
            ) from None
        if not _worth_retrying(error.status):
            code = getattr(error.code, "value", error.code)
            raise NotionRequestError(error.status, code, str(error)) from None

    def _count_request(self) -> None:
        with self._lock:
            self.requests += 1

    def _record_start_time(self, response: httpx.Response) -> None:
        """Take the sync's start time from the `Date` header of the first response."""
        self._began = self._began or parse_http_date(response.headers.get("Date")) or time.time()


def is_incomplete(response: Json) -> bool:
    """Whether Notion says that it ended a listing before the last result."""
    return (response.get("request_status") or {}).get("type") == "incomplete"


def _worth_retrying(status: int) -> bool:
    return status in (408, 409, 429) or status >= 500


def _read_up_to(response: httpx.Response, limit: int) -> bytes | None:
    """Return a response's body, or None as soon as it proves longer than `limit` bytes."""
    length = response.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > limit:
        return None
    data = bytearray()
    for piece in response.iter_bytes():
        data += piece
        if len(data) > limit:
            return None
    return bytes(data)
