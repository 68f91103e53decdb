"""Slack's Web API through slack-sdk: paced by method, retried, and paged to the end."""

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

PAGE = 999
ATTEMPTS = 4

_TIER_2, _TIER_3, _TIER_4 = 20, 50, 100
_PER_MINUTE = MappingProxyType(
    {
        **dict.fromkeys(("conversations.list", "users.list"), _TIER_2),
        **dict.fromkeys(("auth.test", "conversations.members", "users.info", "download"), _TIER_4),
    }
)
_BAD_TOKEN = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")
_PASSING = ("internal_error", "fatal_error", "service_unavailable", "request_timeout")
_MAX_UNREACHED = 3

_T = TypeVar("_T")


class SlackRequestError(SunbaeError):
    """One request failed, which need not end the sync. `code` is Slack's name for the error."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(reason)
        self.code = code


class MissingScope(UsageError):
    """Ends the sync, unless the caller can do without the method."""


def raise_if_transient(status: int, headers: Mapping[str, str]) -> None:
    """Raise `TransientError` for an HTTP status that is worth another attempt."""
    if status == 429 or status >= 500:
        raise TransientError.of_response(status, headers)


class SlackWebClient(WebClient):
    def _perform_urllib_http_request_internal(self, url: str, req: Request) -> dict[str, Any]:
        # urllib would repeat the token to whichever host a redirect names.
        req.add_unredirected_header("Authorization", req.headers.pop("Authorization"))
        return super()._perform_urllib_http_request_internal(url, req)


class SlackApi:
    def __init__(self, settings: SlackSettings, token: str, stop: Flag, share: float = 1) -> None:
        self._settings, self._stop, self._share = settings, stop, share
        # Failures are reported once, as sentences; the SDK would also log every attempt.
        silent = logging.Logger(__name__, logging.CRITICAL)
        self._client = SlackWebClient(token, settings.base_url, retry_handlers=[], logger=silent)
        self._pacers: dict[str, Pacer] = {}
        self._unreached = 0
        self.requests = 0
        # The token's scopes, once Slack has named them.
        self.scopes: set[str] | None = None

    def call(self, method: str, **arguments: Any) -> Json:
        return self.send(method, lambda: self._attempt(method, arguments))

    def pages(self, method: str, key: str, **arguments: Any) -> Iterator[tuple[list[Any], bool]]:
        """Each page's items and whether more follow. An expired cursor starts the pages again."""
        cursor, restarts = "", 0
        used: set[str] = set()
        while True:
            try:
                answer = self.call(method, limit=PAGE, cursor=cursor or None, **arguments)
            except SlackRequestError as refusal:
                restarts += 1
                if refusal.code != "invalid_cursor" or restarts == ATTEMPTS:
                    raise
                cursor, used = "", set()
                continue
            cursor = text(part(answer, "response_metadata"), "next_cursor")
            is_cut = cursor in used or (answer.get("has_more") and not cursor)
            if is_cut or not isinstance(answer.get(key), list):
                raise _refusal(method, "an incomplete listing")
            yield answer[key], bool(cursor)
            if not cursor:
                return
            used.add(cursor)

    def objects(self, method: str, key: str, **arguments: Any) -> Iterator[Json]:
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
            raise self._given_up(method, error) from None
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
        code = text(answer, "error")
        if code in _BAD_TOKEN:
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
        return TransientError(code) if code in _PASSING else _refusal(method, code)

    def _given_up(self, method: str, retry: TransientError) -> SunbaeError:
        if retry.answered:
            return _refusal(method, "ratelimited" if retry.throttled else str(retry))
        reason = f"Slack cannot be reached ({retry}); check the network and `base_url`."
        # With the network down, going on would only fail every thread in turn.
        self._unreached += method != "download"
        return (
            SunbaeError(reason)
            if self._unreached >= _MAX_UNREACHED
            else SlackRequestError("", reason)
        )


def _refusal(method: str, code: str) -> SlackRequestError:
    return SlackRequestError(
        code, f"Slack answered {method} with {code}; the next sync tries again."
    )
