"""Slack's Web API through slack-sdk, with per-method pacing, retries and pagination."""

import logging
from collections.abc import Callable, Iterator, Mapping
from http.client import HTTPException
from threading import Event as Flag
from types import MappingProxyType
from typing import Any, TypeVar
from urllib.request import Request

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from index.errors import SunbaeError, UsageError
from ingest.pacing import Pacer
from ingest.retry import RetryPolicy, TransientError
from ingest.slack.fields import Json, part, text
from ingest.slack.settings import SlackSettings

# How many items to ask for in each page of a listing.
PAGE_SIZE = 999
# How often to try a request, and a listing whose cursor keeps expiring.
ATTEMPTS = 4

# Requests a minute in Slack's rate-limit tiers. A method that is not listed below is in tier 3.
_TIER_2, _TIER_3, _TIER_4 = 20, 50, 100
_PER_MINUTE = MappingProxyType(
    {
        **dict.fromkeys(("conversations.list", "users.list"), _TIER_2),
        **dict.fromkeys(("auth.test", "conversations.members", "users.info", "download"), _TIER_4),
    }
)
BAD_TOKEN = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")
# Slack's error codes that are worth a retry.
_TRANSIENT_CODES = ("internal_error", "fatal_error", "service_unavailable", "request_timeout")
# The sync ends after this many requests in a row could not reach Slack. Downloads do not count.
_MAX_UNREACHED = 3

_T = TypeVar("_T")


class SlackRequestError(SunbaeError):
    """One request failed, which need not end the sync. `code` is Slack's name for the error."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(reason)
        self.code = code


class MissingScope(UsageError):
    """The app lacks a scope. This ends the sync, unless the caller can do without the method."""


def raise_if_transient(status: int, headers: Mapping[str, str]) -> None:
    """Raise `TransientError` for an HTTP status that is worth another attempt."""
    if status == 429 or status >= 500:
        raise TransientError.of_response(status, headers)


class SlackWebClient(WebClient):
    """A `WebClient` that does not send the token on after a redirect."""

    def _perform_urllib_http_request_internal(self, url: str, req: Request) -> dict[str, Any]:
        # urllib would repeat the token to whichever host a redirect names.
        # A retry sends the same request again, whose header has then been moved already.
        if token := req.headers.pop("Authorization", None):
            req.add_unredirected_header("Authorization", token)
        return super()._perform_urllib_http_request_internal(url, req)


class SlackApi:
    """A paced and retrying client. `share` is the fraction of the rate limits that it may use."""

    def __init__(self, settings: SlackSettings, token: str, stop: Flag, share: float = 1) -> None:
        self._settings, self._stop, self._share = settings, stop, share
        # Failures are reported once, as sentences; the SDK would also log every attempt.
        silent = logging.Logger(__name__, logging.CRITICAL)
        self._client = SlackWebClient(token, settings.base_url, retry_handlers=[], logger=silent)
        self._pacers: dict[str, Pacer] = {}
        self._unreached = 0
        self.requests = 0
        # The token's scopes, from the latest response that listed them.
        self.scopes: set[str] | None = None

    def call(self, method: str, **arguments: Any) -> Json:
        """Call an API method and return its JSON. Raises `SlackRequestError` if only it fails."""
        return self.send(method, lambda: self._attempt(method, arguments))

    def pages(self, method: str, key: str, **arguments: Any) -> Iterator[tuple[list[Any], bool]]:
        """Yield each page's items, found under `key`, and whether more pages follow.

        If the cursor expires the listing restarts, so items may repeat. A listing that breaks off
        or loops raises `SlackRequestError`, so that it is not taken for a complete one.
        """
        cursor, restarts = "", 0
        used: set[str] = set()
        while True:
            try:
                answer = self.call(method, limit=PAGE_SIZE, cursor=cursor or None, **arguments)
            except SlackRequestError as error:
                restarts += 1
                if error.code != "invalid_cursor" or restarts == ATTEMPTS:
                    raise
                cursor, used = "", set()
                continue
            cursor = text(part(answer, "response_metadata"), "next_cursor")
            is_incomplete = cursor in used or (answer.get("has_more") and not cursor)
            if is_incomplete or not isinstance(answer.get(key), list):
                raise _request_error(method, "an incomplete listing")
            yield answer[key], bool(cursor)
            if not cursor:
                return
            used.add(cursor)

    def objects(self, method: str, key: str, **arguments: Any) -> Iterator[Json]:
        """Yield the objects on all pages of a listing."""
        for page, _ in self.pages(method, key, **arguments):
            yield from (item for item in page if isinstance(item, dict))

    def send(self, method: str, attempt: Callable[[], _T]) -> _T:
        """Call `attempt` at the method's pace, and again after a `TransientError`."""
        rate = self._settings.requests_per_minute or _PER_MINUTE.get(method, _TIER_3)
        pacer = self._pacers[method] = self._pacers.get(method) or Pacer(
            rate * self._share, self._stop
        )

        def counted() -> _T:
            self.requests += 1
            return attempt()

        try:
            # The first wait is twice the gap between this method's requests.
            result = RetryPolicy(ATTEMPTS, 2 * 60 / rate, self._stop).call(counted, pacer)
        except TransientError as error:
            raise self._final_error(method, error) from None
        self._unreached = 0
        return result

    def _attempt(self, method: str, arguments: Json) -> Json:
        try:
            reply = self._client.api_call(method, params=arguments)
            answer, headers = reply.data, {name.lower(): v for name, v in reply.headers.items()}
            if "x-oauth-scopes" in headers:
                self.scopes = set(headers["x-oauth-scopes"].replace(",", " ").split())
        except SlackApiError as error:
            response = error.response
            raise_if_transient(response.status_code, response.headers)
            raise self._error(method, response.data) from None
        except (OSError, HTTPException) as error:
            raise TransientError(str(getattr(error, "reason", error)), answered=False) from None
        except (ValueError, AttributeError):
            answer = None
        if not isinstance(answer, dict):
            raise TransientError("an answer that is not Slack's JSON")
        return answer

    def _error(self, method: str, answer: Any) -> Exception:
        """Return the exception to raise for an error response from Slack."""
        code = text(answer, "error")
        if code in BAD_TOKEN:
            return UsageError(
                f"Slack refused the token ({code}); set {self._settings.token_env} to the app's "
                "current Bot User OAuth Token."
            )
        if code == "missing_scope":
            scope = text(answer, "needed") or f"for {method}"
            return MissingScope(
                f"The Slack app lacks the scope {scope}; add it under OAuth & Permissions and "
                "reinstall the app."
            )
        if code == "ratelimited":
            return TransientError(code, throttled=True)
        if not code.isidentifier():
            return TransientError("an answer that is not Slack's JSON")
        return TransientError(code) if code in _TRANSIENT_CODES else _request_error(method, code)

    def _final_error(self, method: str, error: TransientError) -> SunbaeError:
        """Return the exception to raise once a request has used up its attempts."""
        if error.answered:
            return _request_error(method, "ratelimited" if error.throttled else str(error))
        reason = f"Slack cannot be reached ({error}); check the network and `base_url`."
        # If the network is down, end the sync instead of failing each remaining request in turn.
        self._unreached += method != "download"
        return (
            SunbaeError(reason)
            if self._unreached >= _MAX_UNREACHED
            else SlackRequestError("", reason)
        )


def _request_error(method: str, code: str) -> SlackRequestError:
    return SlackRequestError(
        code, f"Slack answered {method} with {code}; the next sync tries again."
    )
